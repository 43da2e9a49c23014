//! The renderer and the glTF reader report some failures only by panicking.

use std::panic::{self, AssertUnwindSafe};

/// Calls `action`, and returns the message of its panic without printing it.
pub(super) fn to_error<T>(action: impl FnOnce() -> T) -> Result<T, String> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let result = panic::catch_unwind(AssertUnwindSafe(action));
    panic::set_hook(hook);
    result.map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().unwrap_or(&"no cause given").to_string(),
    })
}
