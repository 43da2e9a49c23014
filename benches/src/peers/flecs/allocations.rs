//! Shows flecs's C allocations to the byte counter.

use std::ffi::c_void;

use flecs_ecs::core::ecs_os_api;

use crate::heap;

/// Must run before the first world is created.
pub fn init() {
    ecs_os_api::add_init_hook(Box::new(|api| {
        api.malloc_ = Some(malloc);
        api.calloc_ = Some(calloc);
        api.realloc_ = Some(realloc);
        api.free_ = Some(free);
    }));
}

extern "C-unwind" fn malloc(size: i32) -> *mut c_void {
    // SAFETY: `malloc` accepts any size.
    noted(unsafe { libc::malloc(size as usize) }, size)
}

extern "C-unwind" fn calloc(size: i32) -> *mut c_void {
    // SAFETY: `calloc` accepts any size.
    noted(unsafe { libc::calloc(1, size as usize) }, size)
}

/// # Safety
///
/// `block` must be null or a live block from the C allocator.
unsafe extern "C-unwind" fn realloc(block: *mut c_void, size: i32) -> *mut c_void {
    heap::note_c_free(block.addr());
    // SAFETY: The caller vouches for `block`.
    noted(unsafe { libc::realloc(block, size as usize) }, size)
}

/// # Safety
///
/// `block` must be null or a live block from the C allocator.
unsafe extern "C-unwind" fn free(block: *mut c_void) {
    heap::note_c_free(block.addr());
    // SAFETY: The caller vouches for `block`.
    unsafe { libc::free(block) }
}

fn noted(block: *mut c_void, size: i32) -> *mut c_void {
    heap::note_c_alloc(block.addr(), size as usize);
    block
}
