//! Asks the system to prefer other threads to this one.

/// For the calling thread, which then gets a tenth of a contested core. Less would let other programs stall a frame that
/// waits for the task. If the system refuses, the thread shares its core as any other does.
#[cfg(all(target_os = "linux", not(miri)))]
pub(super) fn give_way() {
    // SAFETY: A `sched_param` is made of integers, and the call only reads it. On Linux both calls affect the calling
    // thread alone.
    unsafe {
        libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
        libc::nice(10);
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
pub(super) fn give_way() {}
