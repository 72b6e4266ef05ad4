//! What the workers did with their time.

use super::units::milliseconds;
use crate::topology::thread::Thread;
use crossbeam::utils::CachePadded;
use serde_json::{json, Value};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A count that one thread adds to, and any may read.
#[derive(Default)]
pub(crate) struct Tally(AtomicU64);

impl Tally {
    pub fn add(&self, amount: u64) {
        self.0.store(self.get() + amount, Relaxed);
    }

    pub fn add_time(&self, time: Duration) {
        self.add(time.as_nanos() as u64);
    }

    pub fn set(&self, count: u64) {
        self.0.store(count, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    fn time(&self) -> Duration {
        Duration::from_nanos(self.get())
    }
}

/// One worker's counts. Only the node-local scheduler keeps them.
#[derive(Default)]
pub(crate) struct WorkerTallies {
    pub steal_attempts: Tally,
    pub failed_steals: Tally,
    pub remote_steals: Tally,
    pub busy: Tally,
    pub stealing: Tally,
    /// How far its clock has got, if the workers advance in lock step.
    pub lock_step_clock: Tally,
}

pub(super) fn steals(workers: &[CachePadded<WorkerTallies>]) -> Value {
    let sum = |tally: fn(&WorkerTallies) -> &Tally| -> u64 {
        workers.iter().map(|worker| tally(worker).get()).sum()
    };
    json!({
        "attempts": sum(|worker| &worker.steal_attempts),
        "failed": sum(|worker| &worker.failed_steals),
        "remote": sum(|worker| &worker.remote_steals),
    })
}

/// How each worker spent the pauses, which took `paused` in all. Under lock step they took what the clocks say.
pub(super) fn times(workers: &[CachePadded<WorkerTallies>], paused: Duration) -> Value {
    let stepped = workers
        .iter()
        .map(|worker| worker.lock_step_clock.time())
        .max();
    let paused = stepped.filter(|time| !time.is_zero()).unwrap_or(paused);
    let times = workers.iter().map(|worker| {
        let (busy, stealing) = (worker.busy.time(), worker.stealing.time());
        json!({
            "busy": milliseconds(busy),
            "stealing": milliseconds(stealing),
            "idle": milliseconds(paused.saturating_sub(busy + stealing)),
        })
    });
    times.collect()
}

/// The CPU time of all worker threads, past and present. A fork ends them and starts new ones.
#[derive(Default)]
pub(super) struct CpuTime {
    running: Vec<Thread>,
    ended: Duration,
}

impl CpuTime {
    pub fn start(&mut self, thread: Thread) {
        self.running.push(thread);
    }

    pub fn end(&mut self, thread: Thread) {
        self.running.retain(|other| *other != thread);
        self.ended += thread.cpu_time().unwrap_or_default();
    }

    pub fn total(&self) -> Duration {
        let running = self.running.iter().filter_map(|thread| thread.cpu_time());
        self.ended + running.sum::<Duration>()
    }
}
