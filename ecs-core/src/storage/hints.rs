//! Advice to the processor and the kernel about memory. None of it changes a result.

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
