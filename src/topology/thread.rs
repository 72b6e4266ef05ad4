//! Threads as the kernel knows them.

use std::sync::atomic::{AtomicU32, Ordering};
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
            // glibc has a function for this only from 2.30 on.
            libc::syscall(libc::SYS_gettid) as libc::pid_t
        };
        Self { id, clock }
    }

    pub(super) fn id(self) -> libc::pid_t {
        self.id
    }

    /// How long it has run, up to this moment.
    pub fn cpu_time(self) -> Option<Duration> {
        read_clock(self.clock)
    }

    /// Whether it is on a core or waiting for one, rather than blocked.
    pub fn is_runnable(self) -> bool {
        let stat = std::fs::read(format!("/proc/self/task/{}/stat", self.id)).unwrap_or_default();
        // The state follows the thread's name, which can hold any bytes.
        let after_name = stat.rsplit(|&byte| byte == b')').next();
        after_name.is_some_and(|fields| fields.starts_with(b" R"))
    }
}

fn read_clock(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` can be written, and the kernel checks the clock.
    let status = unsafe { libc::clock_gettime(clock, &mut time) };
    (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// How long the calling thread has run.
pub(crate) fn own_cpu_time() -> Duration {
    read_clock(libc::CLOCK_THREAD_CPUTIME_ID).expect("every thread has a clock")
}

/// A count that one thread can sleep on until it moves.
#[derive(Default)]
pub(crate) struct Futex(AtomicU32);

impl Futex {
    pub fn count(&self) -> u32 {
        self.0.load(Ordering::Acquire)
    }

    /// Sleeps unless the count has moved on from `count`. May return for no reason.
    pub fn wait(&self, count: u32, timeout: Option<Duration>) {
        let timeout = timeout.map(|timeout| libc::timespec {
            tv_sec: timeout.as_secs() as _,
            tv_nsec: timeout.subsec_nanos() as _,
        });
        let timeout = timeout
            .as_ref()
            .map_or(std::ptr::null(), std::ptr::from_ref);
        let operation = libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG;
        // SAFETY: The kernel only reads the word and the timeout, and both outlive the call.
        unsafe { libc::syscall(libc::SYS_futex, self.0.as_ptr(), operation, count, timeout) };
    }

    pub fn advance_and_wake(&self) {
        self.0.fetch_add(1, Ordering::Release);
        let operation = libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG;
        // SAFETY: The kernel uses the word's address only as a key.
        unsafe { libc::syscall(libc::SYS_futex, self.0.as_ptr(), operation, 1) };
    }
}

/// Has the C library call `last_words` when the process exits.
pub(crate) fn at_exit(last_words: extern "C" fn()) {
    // SAFETY: The C library runs the function before it unloads the library that holds it.
    unsafe { libc::atexit(last_words) };
}
