//! Asks the system to run a thread only where no other wants the core.

/// For the calling thread. If the system refuses, the thread shares its core as any other does. A mere `nice` value
/// would not do: a waking worker would wait for the end of the task's time slice.
#[cfg(all(target_os = "linux", not(miri)))]
pub(super) fn give_way() {
    // SAFETY: A `sched_param` is made of integers, and the call only reads it. Id 0 is the calling thread.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_IDLE, &std::mem::zeroed()) };
}

#[cfg(not(all(target_os = "linux", not(miri))))]
pub(super) fn give_way() {}
