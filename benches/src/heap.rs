//! Counts heap bytes for the `memory` row.
//!
//! Sizes are those requested, without the allocator's own overhead. While
//! nothing is being counted, an allocation pays for one load and one branch.
//!
//! All atomics are relaxed: they publish no other data, and any thread that
//! allocates for the counted work is started and awaited inside that work.

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::BTreeMap;
use std::mem;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

static COUNTING: AtomicBool = AtomicBool::new(false);
static RUST_BYTES: AtomicIsize = AtomicIsize::new(0);

/// Sizes of live C allocations by address, since `free` is not told the size.
static C_BLOCKS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

/// Returns how many more bytes are allocated after `work` than before.
pub fn bytes_kept_by(work: impl FnOnce()) -> isize {
    RUST_BYTES.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
    work();
    // The map is dropped while still counting, so its own nodes cancel out.
    let c_bytes: usize = mem::take(&mut *C_BLOCKS.lock().unwrap()).into_values().sum();
    COUNTING.store(false, Relaxed);
    RUST_BYTES.load(Relaxed) + c_bytes as isize
}

#[inline]
pub fn note_c_alloc(address: usize, size: usize) {
    if COUNTING.load(Relaxed) {
        C_BLOCKS.lock().unwrap().insert(address, size);
    }
}

#[inline]
pub fn note_c_free(address: usize) {
    if COUNTING.load(Relaxed) {
        C_BLOCKS.lock().unwrap().remove(&address);
    }
}

/// Hands the allocator's free pages back to the system. Only glibc offers this.
pub fn release_free_pages() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` has no preconditions and leaves live blocks alone.
    unsafe {
        libc::malloc_trim(0);
    }
}

struct Counting;

#[inline]
fn count(bytes: isize) {
    if COUNTING.load(Relaxed) {
        RUST_BYTES.fetch_add(bytes, Relaxed);
    }
}

// SAFETY: Every request goes to `System` unchanged, and counting neither
// allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: The caller vouches for `layout`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: The caller vouches for `layout`.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(new_size as isize - layout.size() as isize);
        // SAFETY: `block` came from this allocator, hence from `System`, and
        // the caller vouches for both sizes.
        unsafe { System.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: `block` came from this allocator, hence from `System`, with `layout`.
        unsafe { System.dealloc(block, layout) }
    }
}
