//! A shared counter with a limit.
//!
//! A node can draw *credit* ahead of need, so that most payments write only to a word of that node.
//! Credit is not spent: a payment that would otherwise fail takes it all back.

use super::{MIB, WORD_BYTES};
use crate::statistics::recording::count_shared_write;
use crate::topology::NodeId;
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::Address;
use crossbeam::utils::CachePadded;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const MOST_CREDIT_BYTES: usize = 16 * MIB;
/// All nodes together draw this part of what is left.
const CREDIT_DIVISOR: usize = 2;

/// Relaxed throughout: the counts guard no data.
#[derive(Default)]
pub(crate) struct Budget {
    /// What is spent, and all credit.
    drawn: CachePadded<AtomicUsize>,
    limit: AtomicUsize,
    /// By node. It is empty if there is no credit.
    credits: Box<[CachePadded<AtomicUsize>]>,
}

impl Budget {
    pub fn with_credit(nodes: usize) -> Self {
        let credits = (0..nodes).filter(|_| nodes > 1);
        Self {
            credits: credits.map(|_| Default::default()).collect(),
            ..Self::default()
        }
    }

    /// Starts afresh. No other thread may be spending.
    pub fn reset(&self, limit: usize) {
        self.set_limit(limit);
        self.drawn.store(0, Relaxed);
    }

    pub fn set_limit(&self, limit: usize) {
        self.reclaim();
        self.limit.store(limit, Relaxed);
    }

    fn undrawn(&self) -> usize {
        self.limit().saturating_sub(self.drawn.load(Relaxed))
    }

    pub fn left(&self) -> usize {
        self.limit().saturating_sub(self.spent())
    }

    /// What is left, but no more than `most`. While there is plenty, it reads no other node's word.
    pub fn left_up_to(&self, most: usize) -> usize {
        if self.undrawn() >= most {
            most
        } else {
            most.min(self.left())
        }
    }

    /// Takes back all credit.
    fn reclaim(&self) {
        let held = self
            .credits
            .iter()
            .filter(|credit| credit.load(Relaxed) > 0);
        self.refund(held.map(|credit| credit.swap(0, Relaxed)).sum());
    }

    /// Spends as much as is left of `desired`, or nothing if that is less than `least`.
    pub fn spend(&self, least: usize, desired: usize) -> Option<usize> {
        let draw = || {
            let limit = self.limit();
            let grant = |drawn: usize| desired.min(limit.saturating_sub(drawn));
            let spend = |drawn| (grant(drawn) >= least).then(|| drawn + grant(drawn));
            let before = self.drawn.fetch_update(Relaxed, Relaxed, spend).ok()?;
            count_shared_write();
            Some(grant(before))
        };
        draw().or_else(|| {
            // Even if it finds no credit, another thread may just have taken that back.
            self.reclaim();
            draw()
        })
    }

    /// The same from a node's credit, which it renews when it must.
    pub fn spend_on(&self, node: NodeId, least: usize, desired: usize) -> Option<usize> {
        let Some(credit) = self.credits.get(node.index()) else {
            return self.spend(least, desired);
        };
        if (credit.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(desired))).is_ok() {
            return Some(desired);
        }
        let share = self.undrawn() / CREDIT_DIVISOR / self.credits.len();
        let ahead = share.min(MOST_CREDIT_BYTES) / BYTES_IN_PAGE * BYTES_IN_PAGE;
        let granted = self.spend(least, desired + ahead)?;
        credit.fetch_add(granted.saturating_sub(desired), Relaxed);
        Some(granted.min(desired))
    }

    /// Pays for `bytes` if `allocate` finds room for them.
    pub fn pay<T>(
        &self,
        node: NodeId,
        bytes: usize,
        allocate: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        self.spend_on(node, bytes, bytes)?;
        let allocation = allocate();
        self.refund(if allocation.is_none() { bytes } else { 0 });
        allocation
    }

    /// Pays for the piece that `allocate` makes of the whole words that it is granted.
    pub fn pay_between(
        &self,
        node: NodeId,
        least: usize,
        desired: usize,
        allocate: impl FnOnce(usize) -> Option<Range<Address>>,
    ) -> Option<Range<Address>> {
        let granted = self.spend_on(node, least, desired)?;
        let piece = allocate(granted / WORD_BYTES * WORD_BYTES);
        let unused = granted - piece.as_ref().map_or(0, |piece| piece.end - piece.start);
        match self.credits.get(node.index()) {
            Some(credit) => _ = credit.fetch_add(unused, Relaxed),
            None => self.refund(unused),
        }
        piece
    }

    pub fn refund(&self, amount: usize) {
        if amount > 0 {
            count_shared_write();
            self.drawn.fetch_sub(amount, Relaxed);
        }
    }

    pub fn raise(&self, amount: usize) {
        self.limit.fetch_add(amount, Relaxed);
    }

    pub fn spent(&self) -> usize {
        let credit = self.credits.iter().map(|credit| credit.load(Relaxed));
        self.drawn.load(Relaxed).saturating_sub(credit.sum())
    }

    pub fn limit(&self) -> usize {
        self.limit.load(Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::fixture::for_each_seed;

    #[test]
    fn credit_changes_neither_what_is_spent_nor_what_is_refused() {
        for_each_seed(20, |rng| {
            let (budget, limit, mut spent) = (Budget::with_credit(5), 300 * MIB, 0);
            budget.reset(limit);
            for _ in 0..3000 {
                let (node, bytes) = (NodeId::new(rng.usize(..5)), rng.usize(1..MIB));
                if rng.u32(..4) == 0 && bytes <= spent {
                    budget.refund(bytes);
                    spent -= bytes;
                } else {
                    let fits = spent + bytes <= limit;
                    assert_eq!(budget.spend_on(node, bytes, bytes), fits.then_some(bytes));
                    spent += if fits { bytes } else { 0 };
                }
                assert_eq!(budget.spent(), spent);
                assert_eq!(budget.left_up_to(bytes), bytes.min(limit - spent));
            }
        });
    }
}
