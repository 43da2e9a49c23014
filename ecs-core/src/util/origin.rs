//! The system or job behind a command, an event or a fault.

use std::fmt;

/// Who recorded commands, or had a fault.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    pub(crate) system: Option<&'static str>,
    pub(crate) job: Option<&'static str>,
}

#[cfg(feature = "serde")]
impl Origin {
    /// What a save knows it by.
    pub(crate) fn key(self) -> String {
        [self.system, self.job].map(Option::unwrap_or_default).join("/")
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.system, self.job) {
            (Some(system), Some(job)) if system != job => {
                write!(f, "job `{job}` of system `{system}`")
            }
            (Some(system), _) => write!(f, "system `{system}`"),
            (None, Some(job)) => write!(f, "job `{job}`"),
            (None, None) => f.write_str("a command buffer"),
        }
    }
}
