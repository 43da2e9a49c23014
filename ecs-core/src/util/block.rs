//! Raw memory for columns, and the reuse of what emptied tables leave behind.

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

/// Columns start on a cache line, so a wide load or a 64-byte matrix never straddles two.
const CACHE_LINE: usize = 64;

/// The offset of a block that has pages of its own, and is unknown to the allocator.
const MAPPED: u32 = u32::MAX;

/// A block gets pages of its own when it grows to the first size, or starts with the second.
const MAPPED_FROM: (usize, usize) = (512 << 10, 16 << 20);

/// Fewer bytes than this are not worth a call to the system.
const POPULATED_FROM: usize = 128 << 10;

/// Uninitialised, aligned bytes. It drops no values.
///
/// The allocator is asked for byte alignment and some slack, since `realloc` copies any block with
/// a larger alignment, where it could have remapped the pages.
pub(crate) struct Block {
    data: NonNull<u8>,
    /// Zero if nothing is allocated.
    bytes: usize,
    /// How far `data` lies into the allocation, or `MAPPED`. Rust has no alignment that needs more bits.
    offset: u32,
    align: u32,
}

// SAFETY: A block owns its memory. Columns put only `Send + Sync` values in it.
unsafe impl Send for Block {}
// SAFETY: As for `Send`.
unsafe impl Sync for Block {}

impl Block {
    pub(crate) fn new(item: Layout) -> Self {
        Self::empty(item.align().max(CACHE_LINE) as u32)
    }

    fn empty(align: u32) -> Self {
        let data = NonNull::new(ptr::without_provenance_mut(align as usize))
            .expect("no alignment is zero");
        Self { data, bytes: 0, offset: 0, align }
    }

    /// Aligned even while the block is empty.
    #[inline(always)]
    pub(crate) fn data(&self) -> *mut u8 {
        self.data.as_ptr()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn take(&mut self) -> Self {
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
    pub(crate) fn resize(&mut self, bytes: usize, used: usize) {
        assert!(used <= bytes.min(self.bytes));
        if bytes == 0 {
            return drop(self.take());
        }
        let layout = self.layout(bytes);
        let is_mapped = self.offset == MAPPED;
        let has_grown = is_mapped || (1..bytes).contains(&self.bytes);
        let maps = pages::EXIST
            && self.align as usize <= pages::ALIGN
            && bytes >= if has_grown { MAPPED_FROM.0 } else { MAPPED_FROM.1 };
        if maps && is_mapped {
            // SAFETY: `pages::map` gave this many bytes there.
            let data = unsafe { pages::remap(self.data, self.bytes, bytes) };
            (self.data, self.bytes) =
                (data.unwrap_or_else(|| alloc::handle_alloc_error(layout)), bytes);
            return;
        } else if maps || is_mapped {
            let mut other = Self::empty(self.align);
            if maps {
                let data = pages::map(bytes).unwrap_or_else(|| alloc::handle_alloc_error(layout));
                (other.data, other.bytes, other.offset) = (data, bytes, MAPPED);
            } else {
                other.resize(bytes, 0);
            }
            // SAFETY: The blocks are distinct, and both hold `used` bytes.
            unsafe { ptr::copy_nonoverlapping(self.data(), other.data(), used) };
            return *self = other;
        }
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
            pages::prefer_huge(base, layout.size());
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
        if self.offset == MAPPED {
            // SAFETY: `pages::map` gave this many bytes there.
            unsafe { pages::unmap(self.data, self.bytes) }
        } else if self.bytes > 0 {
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
pub(crate) struct Spare(Vec<Block>);

impl Spare {
    /// Smaller blocks are left to the allocator.
    pub(crate) const MIN_BYTES: usize = 16 * 1024;

    pub(crate) fn put(&mut self, block: Block) {
        if block.bytes >= Self::MIN_BYTES {
            self.0.push(block);
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.iter().map(Block::bytes).sum()
    }

    /// The tightest block that holds `bytes` and wastes at most as many.
    fn fit(&self, bytes: usize, align: u32) -> Option<usize> {
        let fits = |block: &Block| {
            block.align == align && block.bytes >= bytes && block.bytes / 2 <= bytes
        };
        (0..self.0.len()).filter(|&i| fits(&self.0[i])).min_by_key(|&i| self.0[i].bytes)
    }

    pub(crate) fn can_grow(&self, block: &Block, bytes: usize) -> bool {
        self.fit(bytes, block.align).is_some()
    }

    /// Makes `block` hold at least `bytes`, keeping the first `used`.
    pub(crate) fn grow(&mut self, block: &mut Block, bytes: usize, used: usize) {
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
pub(crate) unsafe fn copy_value(from: *const u8, to: *mut u8, bytes: usize) {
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
pub(crate) fn with_fixed_size(bytes: usize, body: impl Fn(usize)) {
    match bytes {
        0 => body(0),
        4 => body(4),
        8..=16 => body(bytes),
        17..=32 => body(bytes),
        33..=64 => body(bytes),
        _ => body(bytes),
    }
}

/// Has the system bring in the pages of memory that is about to be filled. One call is far cheaper than a fault for each.
#[inline]
pub(crate) fn populate<T>(memory: *const [T]) {
    if memory.len() * size_of::<T>() >= POPULATED_FROM {
        pages::populate(memory.cast(), memory.len() * size_of::<T>());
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

/// Memory straight from Linux. It keeps its place within a huge page, so it grows by moving whole tables of pages. An
/// allocator would copy it, or move it page by page, and either stalls a frame.
#[cfg(all(target_os = "linux", target_pointer_width = "64", not(miri)))]
mod pages {
    use std::ptr::{self, NonNull};
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    pub(super) const EXIST: bool = true;
    /// No smaller than any page.
    pub(super) const ALIGN: usize = 64 << 10;
    const HUGE: usize = 2 << 20;

    fn page() -> usize {
        // SAFETY: It only reads a setting.
        unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
    }

    pub(super) fn map(bytes: usize) -> Option<NonNull<u8>> {
        // The columns of a table would otherwise come to new huge pages, and have them cleared, all in one frame.
        static MAPPINGS: AtomicUsize = AtomicUsize::new(0);
        map_at(HUGE - MAPPINGS.fetch_add(1, Relaxed) % 8 * ALIGN, bytes)
    }

    /// Maps at an address that lies as far into its huge page as `like` does.
    fn map_at(like: usize, bytes: usize) -> Option<NonNull<u8>> {
        let (bytes, flags) =
            (bytes.next_multiple_of(page()), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: The kernel picks an unused place, and only the ends of that are given back.
        unsafe {
            let base = libc::mmap(
                ptr::null_mut(),
                bytes + HUGE,
                libc::PROT_READ | libc::PROT_WRITE,
                flags,
                -1,
                0,
            );
            if base == libc::MAP_FAILED {
                return None;
            }
            let head = like.wrapping_sub(base.addr()) % HUGE;
            if head > 0 {
                libc::munmap(base, head);
            }
            libc::munmap(base.add(head + bytes), HUGE - head);
            libc::madvise(base.add(head), bytes, libc::MADV_HUGEPAGE);
            NonNull::new(base.add(head).cast())
        }
    }

    /// # Safety
    /// `map` or this gave `data` for `old` bytes. It is not used again, unless this fails.
    pub(super) unsafe fn remap(data: NonNull<u8>, old: usize, bytes: usize) -> Option<NonNull<u8>> {
        let (place, flags) =
            (map_at(data.addr().get(), bytes)?, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED);
        // SAFETY: Both mappings are the caller's, and the first replaces the second.
        let moved =
            unsafe { libc::mremap(data.as_ptr().cast(), old, bytes, flags, place.as_ptr()) };
        (moved != libc::MAP_FAILED).then_some(place)
    }

    /// # Safety
    /// `map` or `remap` gave `data` for as many bytes, and it is not used again.
    pub(super) unsafe fn unmap(data: NonNull<u8>, bytes: usize) {
        // SAFETY: The mapping is the caller's.
        unsafe { libc::munmap(data.as_ptr().cast(), bytes) };
    }

    pub(super) fn populate(first: *const u8, bytes: usize) {
        let offset = first.addr() % page();
        // SAFETY: This advice changes no contents and no access rights. A kernel that is too old for it refuses it.
        unsafe {
            libc::madvise(
                first.wrapping_sub(offset).cast_mut().cast(),
                offset + bytes,
                libc::MADV_POPULATE_WRITE,
            )
        };
    }

    /// Asks for huge pages for a large allocation. Filling it then takes far fewer page faults, and reaching into it
    /// at random far fewer walks of the page tables.
    pub(super) fn prefer_huge(base: *mut u8, bytes: usize) {
        if bytes >= HUGE {
            // Whole pages, or the allocator's mapping would be split.
            let offset = base.addr() % page();
            // SAFETY: This advice changes no contents and no access rights, so it does no harm to the rest of the
            // first and last page. If the kernel refuses it, nothing happens.
            unsafe {
                libc::madvise(base.wrapping_sub(offset).cast(), offset + bytes, libc::MADV_HUGEPAGE)
            };
        }
    }
}

/// Elsewhere all memory is the allocator's.
#[cfg(not(all(target_os = "linux", target_pointer_width = "64", not(miri))))]
mod pages {
    use std::ptr::NonNull;

    pub(super) const EXIST: bool = false;
    pub(super) const ALIGN: usize = 0;

    pub(super) fn map(_: usize) -> Option<NonNull<u8>> {
        None
    }

    pub(super) unsafe fn remap(_: NonNull<u8>, _: usize, _: usize) -> Option<NonNull<u8>> {
        None
    }

    pub(super) unsafe fn unmap(_: NonNull<u8>, _: usize) {}

    pub(super) fn populate(_: *const u8, _: usize) {}

    pub(super) fn prefer_huge(_: *mut u8, _: usize) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_keeps_its_bytes_and_alignment_through_any_sizes() {
        let (mut block, mut used) = (Block::new(Layout::from_size_align(256, 256).unwrap()), 0);
        let byte = |place: usize| (place / 4093) as u8;
        for bytes in
            [100, 400_000, 1_200_001, 5 << 20, 3_000_003, 9_000, 17 << 20, 0, 17 << 20, 2 << 20]
        {
            used = bytes.min(used);
            block.resize(bytes, used);
            assert!(block.bytes() == bytes && block.data().addr().is_multiple_of(256));
            for place in (0..bytes).step_by(4093) {
                // SAFETY: The place is within the block, and was written if it lies below `used`.
                unsafe {
                    assert!(
                        place >= used || *block.data().add(place) == byte(place),
                        "{place} of {bytes}"
                    );
                    block.data().add(place).write(byte(place));
                }
            }
            used = bytes;
        }
    }
}
