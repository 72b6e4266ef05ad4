//! A shared counter with a limit.

use super::WORD_BYTES;
use crate::util::Address;
use crossbeam::utils::CachePadded;
use std::ops::Range;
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

    pub fn set_limit(&self, limit: usize) {
        self.limit.store(limit, Relaxed);
    }

    pub fn left(&self) -> usize {
        self.limit().saturating_sub(self.spent())
    }

    /// Spends as much as is left of `desired`, or nothing if that is less than `least`.
    pub fn spend(&self, least: usize, desired: usize) -> Option<usize> {
        let limit = self.limit();
        let grant = |spent: usize| desired.min(limit.saturating_sub(spent));
        let spend = |spent| (grant(spent) >= least).then(|| spent + grant(spent));
        let before = self.spent.fetch_update(Relaxed, Relaxed, spend).ok()?;
        Some(grant(before))
    }

    /// Pays for `bytes` if `allocate` finds room for them.
    pub fn pay<T>(&self, bytes: usize, allocate: impl FnOnce() -> Option<T>) -> Option<T> {
        self.spend(bytes, bytes)?;
        let allocation = allocate();
        self.refund(if allocation.is_none() { bytes } else { 0 });
        allocation
    }

    /// Pays for the piece that `allocate` makes of the whole words that it is granted.
    pub fn pay_between(
        &self,
        least: usize,
        desired: usize,
        allocate: impl FnOnce(usize) -> Option<Range<Address>>,
    ) -> Option<Range<Address>> {
        let granted = self.spend(least, desired)?;
        let piece = allocate(granted / WORD_BYTES * WORD_BYTES);
        self.refund(granted - piece.as_ref().map_or(0, |piece| piece.end - piece.start));
        piece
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
