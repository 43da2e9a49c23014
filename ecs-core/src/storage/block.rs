//! Raw memory for columns, and the reuse of what emptied tables leave behind.

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

/// Columns start on a cache line, so a wide load or a 64-byte matrix never straddles two.
const CACHE_LINE: usize = 64;

/// Uninitialised, aligned bytes. It drops no values.
///
/// The allocator is asked for byte alignment and some slack, since `realloc` copies any block with
/// a larger alignment, where it could have remapped the pages.
pub(super) struct Block {
    data: NonNull<u8>,
    /// Zero if nothing is allocated.
    bytes: usize,
    /// How far `data` lies into the allocation. Rust has no alignment that needs more bits.
    offset: u32,
    align: u32,
}

// SAFETY: A block owns its memory. Columns put only `Send + Sync` values in it.
unsafe impl Send for Block {}
// SAFETY: As for `Send`.
unsafe impl Sync for Block {}

impl Block {
    pub(super) fn new(item: Layout) -> Self {
        Self::empty(item.align().max(CACHE_LINE) as u32)
    }

    fn empty(align: u32) -> Self {
        let data = NonNull::new(ptr::without_provenance_mut(align as usize))
            .expect("no alignment is zero");
        Self { data, bytes: 0, offset: 0, align }
    }

    /// Aligned even while the block is empty.
    #[inline(always)]
    pub(super) fn data(&self) -> *mut u8 {
        self.data.as_ptr()
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::empty(self.align))
    }

    fn base(&self) -> *mut u8 {
        self.data().wrapping_sub(self.offset as usize)
    }

    fn layout(&self, bytes: usize) -> Layout {
        Layout::array::<u8>(bytes.saturating_add(self.align as usize))
            .expect("a column is too large")
    }

    /// Changes the size and keeps the first `used` bytes.
    pub(super) fn resize(&mut self, bytes: usize, used: usize) {
        assert!(used <= bytes.min(self.bytes));
        if bytes == 0 {
            return drop(self.take());
        }
        let layout = self.layout(bytes);
        // SAFETY: Neither layout is empty, and `base` was allocated with the old one. An offset is
        // less than `align`, so `used` bytes from either lie inside the new allocation.
        unsafe {
            let base = match self.bytes {
                0 => alloc::alloc(layout),
                old => alloc::realloc(self.base(), self.layout(old), layout.size()),
            };
            if base.is_null() {
                alloc::handle_alloc_error(layout);
            }
            prefer_huge_pages(base, layout.size());
            let (offset, old_offset) =
                (base.addr().wrapping_neg() % self.align as usize, self.offset as usize);
            if offset != old_offset {
                ptr::copy(base.add(old_offset), base.add(offset), used);
            }
            (self.data, self.bytes, self.offset) =
                (NonNull::new_unchecked(base.add(offset)), bytes, offset as u32);
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.bytes > 0 {
            // SAFETY: `resize` allocated `base` with this layout.
            unsafe { alloc::dealloc(self.base(), self.layout(self.bytes)) }
        }
    }
}

/// Large blocks that no table is using.
///
/// A growing column takes one that fits. If none does, as many bytes are freed as it is about to
/// allocate, so the peak stays flat when entities move on to other archetypes.
#[derive(Default)]
pub(super) struct Spare(Vec<Block>);

impl Spare {
    /// Smaller blocks are left to the allocator.
    pub(super) const MIN_BYTES: usize = 16 * 1024;

    pub(super) fn put(&mut self, block: Block) {
        if block.bytes >= Self::MIN_BYTES {
            self.0.push(block);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.0.iter().map(Block::bytes).sum()
    }

    /// The tightest block that holds `bytes` and wastes at most as many.
    fn fit(&self, bytes: usize, align: u32) -> Option<usize> {
        let fits = |block: &Block| {
            block.align == align && block.bytes >= bytes && block.bytes / 2 <= bytes
        };
        (0..self.0.len()).filter(|&i| fits(&self.0[i])).min_by_key(|&i| self.0[i].bytes)
    }

    pub(super) fn can_grow(&self, block: &Block, bytes: usize) -> bool {
        self.fit(bytes, block.align).is_some()
    }

    /// Makes `block` hold at least `bytes`, keeping the first `used`.
    pub(super) fn grow(&mut self, block: &mut Block, bytes: usize, used: usize) {
        if bytes <= block.bytes {
            return;
        }
        if bytes >= Self::MIN_BYTES {
            if let Some(index) = self.fit(bytes, block.align) {
                let larger = self.0.swap_remove(index);
                assert!(used <= block.bytes);
                // SAFETY: The blocks are distinct, and both hold `used` bytes.
                unsafe { ptr::copy_nonoverlapping(block.data(), larger.data(), used) };
                return self.put(std::mem::replace(block, larger));
            }
            let mut freed = 0;
            while freed < bytes - block.bytes
                && let Some(unfit) = self.0.pop()
            {
                freed += unfit.bytes;
            }
        }
        block.resize(bytes, used);
    }
}

/// `copy_nonoverlapping` without a call, for the sizes that components have.
///
/// # Safety
///
/// As for `copy_nonoverlapping`.
#[inline(always)]
pub(super) unsafe fn copy_value(from: *const u8, to: *mut u8, bytes: usize) {
    /// # Safety
    ///
    /// `N` bytes from `offset` on must lie within the value.
    #[inline(always)]
    unsafe fn piece<const N: usize>(from: *const u8, to: *mut u8, offset: usize) {
        // SAFETY: The piece lies within both values. The bytes may be padding, or parts of pointers.
        unsafe { *(to.add(offset) as *mut MaybeUninit<[u8; N]>) = *(from.add(offset) as *const _) }
    }
    // SAFETY: Each arm copies pieces no larger than the value, of which the last ends with it.
    unsafe {
        match bytes {
            8..=16 => _ = (piece::<8>(from, to, 0), piece::<8>(from, to, bytes - 8)),
            17..=32 => _ = (piece::<16>(from, to, 0), piece::<16>(from, to, bytes - 16)),
            33..=64 => _ = (piece::<32>(from, to, 0), piece::<32>(from, to, bytes - 32)),
            4..=7 => _ = (piece::<4>(from, to, 0), piece::<4>(from, to, bytes - 4)),
            0 => {}
            _ => {
                std::hint::cold_path();
                std::ptr::copy_nonoverlapping(from, to, bytes);
            }
        }
    }
}

/// Calls a copy of `body` that is compiled for sizes like this one, so that `copy_value` takes no branch in it.
#[inline(always)]
pub(super) fn with_fixed_size(bytes: usize, body: impl Fn(usize)) {
    match bytes {
        0 => body(0),
        4 => body(4),
        8..=16 => body(bytes),
        17..=32 => body(bytes),
        33..=64 => body(bytes),
        _ => body(bytes),
    }
}

/// Starts to load the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: Every x86-64 processor has SSE, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}

/// Asks Linux to back a large allocation with huge pages. Filling it then takes far fewer page
/// faults, and reaching into it at random far fewer walks of the page tables.
pub(super) fn prefer_huge_pages(base: *mut u8, bytes: usize) {
    #[cfg(all(target_os = "linux", not(miri)))]
    if bytes >= 2 << 20 {
        // SAFETY: This advice changes no contents and no access rights, so it does no harm to the
        // rest of the first and last page. If the kernel refuses it, nothing happens.
        unsafe {
            // Whole pages, or the mapping would be split and `realloc` could not move it.
            let offset = base.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise(base.wrapping_sub(offset).cast(), offset + bytes, libc::MADV_HUGEPAGE);
        }
    }
    let _ = (base, bytes);
}
