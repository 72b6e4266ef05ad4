//! The forwarding protocol in an object's header word.
//!
//! A header is plain, then claimed, then forwarded. The worker whose compare-and-swap claims it
//! makes the one copy; any other waits for the forwarding address. If the object is to stay where it
//! is, or if that worker has to find room first, it makes the header plain again, and the others claim
//! it in turn. So a claim lasts for one copy at most. The states are upstream's.
//!
//! A compare-and-swap costs as much as the rest of a small copy. So a worker may instead take the
//! *lease* of a block of objects, and then a plain header there is its own to forward. A worker without the
//! lease reads it after each claim, and withdraws the claim if the lease is held. Each of the two writes
//! its own word and then reads the other's, so at least one of them sees the other.
//!
//! `tests/loom` includes this file as it is.

use super::sync::{order_as_sequential, AtomicBool, AtomicUsize, Backoff};
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

/// The right to forward the objects of one block without claiming them.
#[derive(Clone, Copy)]
pub struct Lease<'h>(pub &'h AtomicBool);

impl Lease<'_> {
    /// The holder must give it back before it waits for another worker.
    #[inline(always)]
    pub fn try_take(self) -> bool {
        let is_taken = self
            .0
            .compare_exchange(false, true, SeqCst, Relaxed)
            .is_ok();
        order_as_sequential();
        is_taken
    }

    #[inline(always)]
    pub fn give_back(self) {
        // Pairs with `is_held`: whoever sees it free sees what the holder forwarded.
        self.0.store(false, Release);
    }

    #[inline(always)]
    fn is_held(self) -> bool {
        self.0.load(SeqCst)
    }
}

#[derive(Clone, Copy)]
pub struct HeaderWord<'h> {
    pub word: &'h AtomicUsize,
    /// The two adjacent bits that hold the state. The upper one alone says that it is claimed.
    pub state_bits: usize,
}

/// The result of [`HeaderWord::claim`].
pub enum Claim<T> {
    /// The caller must copy or unclaim the object, whose header was this.
    Won(usize),
    Forwarded(T),
}

impl HeaderWord<'_> {
    /// It also acquires the copy that `forward` has released.
    #[inline(always)]
    pub fn load(self) -> usize {
        self.word.load(SeqCst)
    }

    /// The address of the copy, if `word` is forwarded.
    #[inline(always)]
    pub fn decode(self, word: usize) -> Option<usize> {
        (word & self.state_bits == self.state_bits).then_some(word & !self.state_bits)
    }

    /// If it is, and it was loaded under the block's lease, the holder has as good as claimed the object.
    #[inline(always)]
    pub fn is_plain(self, word: usize) -> bool {
        word & self.state_bits == 0
    }

    /// Takes on the copying, or learns its result. The header was `word` a moment ago, and `lease` is
    /// that of the object's block. The caller holds no lease.
    #[inline(always)]
    pub fn claim(self, word: usize, lease: Lease) -> Claim<usize> {
        (self.try_claim(word, lease)).unwrap_or_else(|| self.await_claim(lease))
    }

    #[inline(always)]
    fn try_claim(self, word: usize, lease: Lease) -> Option<Claim<usize>> {
        let claimed = word | self.state_bits & self.state_bits << 1;
        // It also acquires what `unclaim` has released: why the last worker left the object.
        if word == claimed || (self.word.compare_exchange(word, claimed, SeqCst, Relaxed)).is_err()
        {
            return None;
        }
        order_as_sequential();
        if lease.is_held() {
            // This fails if the holder has forwarded the object.
            _ = self.word.compare_exchange(claimed, word, Relaxed, Relaxed);
            return None;
        }
        // A holder may have read the header before the claim, and have finished since.
        Some((self.decode(self.load())).map_or(Claim::Won(word), Claim::Forwarded))
    }

    #[cold]
    fn await_claim(self, lease: Lease) -> Claim<usize> {
        let backoff = Backoff::new();
        loop {
            let word = self.load();
            if let Some(copy) = self.decode(word) {
                return Claim::Forwarded(copy);
            }
            match (!lease.is_held()).then(|| self.try_claim(word, lease)) {
                Some(Some(claim)) => return claim,
                _ => backoff.snooze(),
            }
        }
    }

    /// Ends a claim without a copy, by putting back the header that it replaced. A lease's holder has none to end.
    pub fn unclaim(self, word: usize) {
        self.word.store(word, Release);
    }

    #[inline(always)]
    pub fn forward(self, copy: usize) {
        self.word.store(copy | self.state_bits, Release);
    }
}
