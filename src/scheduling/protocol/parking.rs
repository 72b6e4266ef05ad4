//! Sleeping and waking, without a lock (NAPS, section 3.1.2).
//!
//! Each worker sleeps on a futex of its own, whose word counts the times that it was woken. To sleep,
//! it notes the count, joins `asleep`, looks for work once more, and waits unless the count has moved.
//! To wake it, a thread takes it out of `asleep` and moves the count.
//!
//! No wake-up is lost, because both sides write, pass a `SeqCst` fence, and then read: the sleeper
//! sees the work, or the waker sees the sleeper.

use super::sync::{fence, CachePadded, Futex};
use super::worker_set::WorkerSet;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

pub struct Parking {
    asleep: WorkerSet,
    futexes: Box<[CachePadded<Futex>]>,
}

impl Parking {
    /// `nodes` has the node of each worker.
    pub fn new(nodes: &[usize]) -> Self {
        Self {
            asleep: WorkerSet::new(nodes),
            futexes: nodes.iter().map(|_| Default::default()).collect(),
        }
    }

    /// It is only a hint.
    pub fn is_asleep(&self, worker: usize) -> bool {
        self.asleep.contains(worker)
    }

    /// The worker must look for work between this and [`ParkToken::park`].
    pub fn prepare_to_park(&self, worker: usize) -> ParkToken<'_> {
        let count = self.futexes[worker].count();
        self.asleep.insert(worker);
        fence(SeqCst);
        ParkToken {
            parking: self,
            worker,
            count,
        }
    }

    /// To be called after publishing what a sleeper should see.
    pub fn sleepers(&self) -> Sleepers<'_> {
        fence(SeqCst);
        Sleepers(self)
    }
}

#[must_use]
pub struct ParkToken<'a> {
    parking: &'a Parking,
    worker: usize,
    count: u32,
}

impl ParkToken<'_> {
    /// May return for no reason.
    pub fn park(&self, timeout: Option<Duration>) {
        self.parking.futexes[self.worker].wait(self.count, timeout);
    }

    /// Returns whether another thread woke the worker.
    pub fn finish(self) -> bool {
        !self.parking.asleep.remove(self.worker)
    }
}

/// Proof that the waker has passed its fence.
pub struct Sleepers<'a>(&'a Parking);

impl Sleepers<'_> {
    pub fn any_below(&self, limit: usize) -> bool {
        self.0.asleep.any_below(limit)
    }

    /// Wakes the first `count` of `candidates` that are asleep.
    pub fn wake(&self, count: usize, candidates: impl IntoIterator<Item = usize>) {
        let Parking { asleep, futexes } = self.0;
        let claim = |worker: &usize| asleep.contains(*worker) && asleep.remove(*worker);
        for worker in candidates.into_iter().filter(claim).take(count) {
            futexes[worker].advance_and_wake();
        }
    }
}
