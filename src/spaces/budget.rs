//! A shared counter with a limit.

use crossbeam::utils::CachePadded;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Relaxed throughout: the counts guard no data.
#[derive(Default)]
pub(crate) struct Budget {
    spent: CachePadded<AtomicUsize>,
    limit: AtomicUsize,
}

impl Budget {
    /// Starts afresh. No other thread may be spending.
    pub fn reset(&self, limit: usize) {
        self.spent.store(0, Relaxed);
        self.limit.store(limit, Relaxed);
    }

    /// Spends as much as is left of `desired`, or nothing if that is less than `least`.
    pub fn spend(&self, least: usize, desired: usize) -> Option<usize> {
        let limit = self.limit();
        let grant = |spent: usize| desired.min(limit.saturating_sub(spent));
        let spend = |spent| (grant(spent) >= least).then(|| spent + grant(spent));
        let before = self.spent.fetch_update(Relaxed, Relaxed, spend).ok()?;
        Some(grant(before))
    }

    pub fn refund(&self, amount: usize) {
        if amount > 0 {
            self.spent.fetch_sub(amount, Relaxed);
        }
    }

    pub fn raise(&self, amount: usize) {
        self.limit.fetch_add(amount, Relaxed);
    }

    pub fn spent(&self) -> usize {
        self.spent.load(Relaxed)
    }

    pub fn limit(&self) -> usize {
        self.limit.load(Relaxed)
    }
}
