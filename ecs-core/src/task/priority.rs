//! Asks the system to run a thread only where no other wants the core.

use std::time::Duration;

pub(super) use platform::{ThreadClock, give_way};

#[cfg(all(target_os = "linux", not(miri)))]
mod platform {
    use super::Duration;

    /// Tells other threads for how long one has run.
    #[derive(Clone, Copy, PartialEq)]
    pub(in crate::task) struct ThreadClock(libc::clockid_t);

    impl ThreadClock {
        /// Zero once the thread has ended.
        pub(in crate::task) fn read(self) -> Duration {
            // SAFETY: A `timespec` is made of integers. The call writes only to it, and refuses a clock that is gone.
            let time = unsafe {
                let mut time = std::mem::zeroed();
                libc::clock_gettime(self.0, &raw mut time);
                time
            };
            Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
        }
    }

    /// For the calling thread. `None` if the system refuses, and the thread shares its core as any other does. A mere `nice`
    /// value would not do: a waking worker would wait for the end of the task's time slice.
    pub(in crate::task) fn give_way() -> Option<ThreadClock> {
        let mut clock = 0;
        // SAFETY: The calling thread, which id 0 names too, is alive. The first call writes only to `clock`, and the second
        // only reads a `sched_param`, which is made of integers.
        let gives_way = unsafe {
            libc::pthread_getcpuclockid(libc::pthread_self(), &raw mut clock) == 0
                && libc::sched_setscheduler(0, libc::SCHED_IDLE, &std::mem::zeroed()) == 0
        };
        gives_way.then_some(ThreadClock(clock))
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
mod platform {
    use super::Duration;

    #[derive(Clone, Copy, PartialEq)]
    pub(in crate::task) enum ThreadClock {}

    impl ThreadClock {
        pub(in crate::task) fn read(self) -> Duration {
            match self {}
        }
    }

    pub(in crate::task) fn give_way() -> Option<ThreadClock> {
        None
    }
}
