//! Makes workers that outnumber the CPUs advance as if each had its own, so that counts of locality
//! and of idle time show what the collector does, and not which worker the kernel let run.
//!
//! Each worker has a clock that runs with its CPU time while it works. Between packets and every
//! few microseconds of a trace, it waits until no worker that is awake lags behind it. A worker that
//! has been idle sets its clock to the common time. All of it only steers who runs, so it is relaxed.

use crate::statistics::WorkerTallies;
use crate::topology::thread::own_cpu_time;
use crossbeam::utils::CachePadded;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How far a worker may get ahead, in nanoseconds.
const SLACK: u64 = 20_000;
/// A worker that has not moved for this long may be waiting for the one that waits for it.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Clock {
    time: AtomicU64,
    /// The thread's CPU time when `time` was last set.
    cpu_time: AtomicU64,
    /// Whether others wait for it. It is false until its thread has started.
    is_present: AtomicBool,
}

pub(super) struct LockStep {
    clocks: Box<[CachePadded<Clock>]>,
    common_time: AtomicU64,
}

fn cpu_nanos() -> u64 {
    own_cpu_time().as_nanos() as u64
}

impl LockStep {
    pub fn new(workers: usize) -> Self {
        Self {
            clocks: (0..workers).map(|_| Default::default()).collect(),
            common_time: Default::default(),
        }
    }

    /// Called before and after the worker is idle, as it is when its thread starts.
    pub fn resume(&self, worker: usize) {
        let clock = &self.clocks[worker];
        (clock.time).fetch_max(self.common_time.load(Relaxed), Relaxed);
        clock.cpu_time.store(cpu_nanos(), Relaxed);
        clock.is_present.store(true, Relaxed);
    }

    /// Counts the worker's time since its last call, and waits for the others to get as far.
    pub fn step(
        &self,
        worker: usize,
        is_asleep: impl Fn(usize) -> bool,
        tallies: Option<&WorkerTallies>,
    ) {
        let clock = &self.clocks[worker];
        let worked = cpu_nanos() - clock.cpu_time.load(Relaxed);
        let time = clock.time.fetch_add(worked, Relaxed) + worked;
        clock.is_present.store(true, Relaxed);
        if let Some(tallies) = tallies {
            tallies.busy.add(worked);
            tallies.lock_step_clock.set(time);
        }
        let lags = |&other: &usize| {
            let clock = &self.clocks[other];
            clock.is_present.load(Relaxed)
                && !is_asleep(other)
                && clock.time.load(Relaxed) + SLACK < time
        };
        let mut awaited = (worker, 0, Instant::now());
        while let Some(other) = (0..self.clocks.len()).find(lags) {
            let theirs = self.clocks[other].time.load(Relaxed);
            if (other, theirs) != (awaited.0, awaited.1) {
                awaited = (other, theirs, Instant::now());
            } else if awaited.2.elapsed() > PATIENCE {
                self.clocks[other].is_present.store(false, Relaxed);
            }
            std::thread::yield_now();
        }
        self.common_time.fetch_max(time, Relaxed);
        clock.cpu_time.store(cpu_nanos(), Relaxed);
    }
}
