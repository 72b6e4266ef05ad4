//! A thread's CPU time, at close to the price of the wall clock.
//!
//! Reading the thread's own clock is a system call. So it is read only now and then, and in between
//! the thread is taken to have been running.

use crate::topology::thread::own_cpu_time;

/// The longest that the thread's clock goes unread. A shorter wait may be counted as CPU time.
const UNREAD_NANOS: u64 = 200_000;
/// A thread that has been away for longer than this may have slept.
const AWAY_NANOS: u64 = 10_000;

/// All in nanoseconds.
#[derive(Default)]
pub(super) struct CpuClock {
    /// The wall time and the CPU time of the last reading.
    read: (u64, u64),
    /// The same for the end of the last lap.
    lap: (u64, u64),
}

impl CpuClock {
    fn advance(&mut self, now: u64, must_read: bool) {
        if must_read || now - self.read.0 > UNREAD_NANOS {
            self.read = (now, own_cpu_time().as_nanos() as u64);
        }
        self.lap = (now, self.read.1 + (now - self.read.0));
    }

    /// Starts a lap, and leaves out the time since the last.
    pub fn start(&mut self, now: u64) {
        self.advance(now, now - self.lap.0 > AWAY_NANOS);
    }

    /// Ends a lap and starts the next. Returns its CPU time.
    pub fn lap(&mut self, now: u64) -> u64 {
        let (began, cpu_before) = self.lap;
        self.advance(now, false);
        self.lap.1.saturating_sub(cpu_before).min(now - began)
    }
}
