//! The forwarding protocol in an object's header word.
//!
//! A header is plain, then claimed, then forwarded. The worker whose compare-and-swap claims it
//! makes the one copy; any other waits for the forwarding address. If the object is to stay where it
//! is, or if that worker has to find room first, it makes the header plain again, and the others claim
//! it in turn. So a claim lasts for one copy at most. The states are upstream's.
//!
//! `tests/loom` includes this file as it is.

use super::sync::{AtomicUsize, Backoff};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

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
    #[inline(always)]
    fn decode(self, word: usize) -> Option<usize> {
        (word & self.state_bits == self.state_bits).then_some(word & !self.state_bits)
    }

    #[inline(always)]
    fn load(self) -> usize {
        // Pairs with the release in `forward`: the copy is complete.
        self.word.load(Acquire)
    }

    pub fn is_plain(self) -> bool {
        self.load() & self.state_bits == 0
    }

    /// The address of the object's copy, if it has one yet.
    #[inline(always)]
    pub fn forwardee(self) -> Option<usize> {
        self.decode(self.load())
    }

    /// Takes on the copying, or learns its result. A worker that is `alone` needs no atomic.
    #[inline(always)]
    pub fn claim(self, alone: bool) -> Claim<usize> {
        let word = self.load();
        if let Some(copy) = self.decode(word) {
            return Claim::Forwarded(copy);
        }
        if alone || self.try_claim(word) {
            Claim::Won(word)
        } else {
            self.await_claim()
        }
    }

    #[inline(always)]
    fn try_claim(self, word: usize) -> bool {
        let claimed = word | self.state_bits & self.state_bits << 1;
        // Pairs with the release in `unclaim`: this worker sees why the last one left the object.
        word != claimed && (self.word.compare_exchange(word, claimed, Acquire, Relaxed)).is_ok()
    }

    #[cold]
    fn await_claim(self) -> Claim<usize> {
        let backoff = Backoff::new();
        loop {
            let word = self.load();
            match self.decode(word) {
                Some(copy) => return Claim::Forwarded(copy),
                None if self.try_claim(word) => return Claim::Won(word),
                None => backoff.snooze(),
            }
        }
    }

    /// Ends a claim without a copy, by putting back the header that it replaced.
    pub fn unclaim(self, word: usize) {
        self.word.store(word, Release);
    }

    #[inline(always)]
    pub fn forward(self, copy: usize) {
        self.word.store(copy | self.state_bits, Release);
    }
}
