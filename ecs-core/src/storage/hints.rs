//! Advice to the kernel about memory. It changes no result.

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
