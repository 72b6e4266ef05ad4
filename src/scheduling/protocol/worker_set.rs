//! A set of workers that any thread can change.

use super::sync::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

const BITS: usize = u64::BITS as usize;

/// One bit for each worker, so that a look at all of them reads few cache lines.
pub struct WorkerSet(Box<[AtomicU64]>);

impl WorkerSet {
    pub fn new(workers: usize) -> Self {
        Self(
            (0..workers.div_ceil(BITS))
                .map(|_| AtomicU64::new(0))
                .collect(),
        )
    }

    pub fn insert(&self, worker: usize) {
        self.0[worker / BITS].fetch_or(bit(worker), AcqRel);
    }

    /// Of several threads that remove the same worker, one gets true.
    pub fn remove(&self, worker: usize) -> bool {
        self.0[worker / BITS].fetch_and(!bit(worker), AcqRel) & bit(worker) != 0
    }

    /// May be out of date, unless the caller's fence says otherwise.
    pub fn contains(&self, worker: usize) -> bool {
        self.0[worker / BITS].load(Relaxed) & bit(worker) != 0
    }

    /// As [`Self::contains`], for any worker below `limit`.
    pub fn any_below(&self, limit: usize) -> bool {
        let mut words = self.0.iter().zip((0..limit).step_by(BITS));
        words.any(|(word, first)| {
            (word.load(Relaxed).trailing_zeros() as usize) < BITS.min(limit - first)
        })
    }
}

fn bit(worker: usize) -> u64 {
    1 << (worker % BITS)
}
