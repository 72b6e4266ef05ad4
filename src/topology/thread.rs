//! Threads as the kernel knows them.

use std::time::Duration;

/// A thread of this process. Questions about one that has ended get no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Thread {
    id: libc::pid_t,
    clock: libc::clockid_t,
}

impl Thread {
    pub fn current() -> Self {
        let mut clock = 0;
        // SAFETY: The calling thread is alive, and `clock` can be written.
        let id = unsafe {
            libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock);
            libc::gettid()
        };
        Self { id, clock }
    }

    pub(super) fn id(self) -> libc::pid_t {
        self.id
    }

    /// How long it has run, up to this moment.
    pub fn cpu_time(self) -> Option<Duration> {
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: `time` can be written, and the kernel checks the clock.
        let status = unsafe { libc::clock_gettime(self.clock, &mut time) };
        (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
}

/// Has the C library call `last_words` when the process exits.
pub(crate) fn at_exit(last_words: extern "C" fn()) {
    // SAFETY: The C library runs the function before it unloads the library that holds it.
    unsafe { libc::atexit(last_words) };
}
