//! What a heap knows of the allocations that it has refused.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// A full collection starves the program if it leaves less than this part of the heap free.
pub(crate) const STARVED_DIVISOR: usize = 50;

/// Starved collections in a row before soft references are cleared, and before we give up.
pub(crate) const STARVED_BEFORE_EMERGENCY: usize = 2;
const STARVED_BEFORE_FAILURE: usize = 5;

/// Relaxed throughout: stopping and resuming the mutators orders it.
#[derive(Default)]
pub(crate) struct AllocationFailures {
    wanted: AtomicUsize,
    hopeless: AtomicBool,
}

impl AllocationFailures {
    /// Passes on the result of an attempt to allocate `bytes`.
    pub fn noting<T>(&self, allocation: Option<T>, bytes: usize) -> Option<T> {
        if allocation.is_none() {
            self.wanted.fetch_max(bytes, Relaxed);
        }
        allocation
    }

    /// The largest allocation that has failed since the last collection.
    pub fn wanted(&self) -> usize {
        self.wanted.load(Relaxed)
    }

    /// Ends a collection. `starved` counts those in a row that freed too little, and starts afresh
    /// once they are too many.
    pub fn settle(&self, starved: &mut usize) {
        self.wanted.store(0, Relaxed);
        let hopeless = *starved >= STARVED_BEFORE_FAILURE;
        self.hopeless.store(hopeless, Relaxed);
        if hopeless {
            *starved = 0;
        }
    }

    /// True for one caller, after too many starved collections.
    pub fn take_hopeless(&self) -> bool {
        self.hopeless.load(Relaxed) && self.hopeless.swap(false, Relaxed)
    }
}
