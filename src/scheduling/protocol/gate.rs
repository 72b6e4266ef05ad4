//! Termination: one word that counts the workers that may hold work.
//!
//! A worker is *inside* from just before it takes a packet until it has none left, in hand or on its
//! deque. Only a worker inside takes or runs packets. One that is asleep, waking or watching the
//! queues is outside, so nobody waits for it.
//!
//! The gate is *open* (even epoch) or *closed* (odd epoch). The last worker to leave closes it in the
//! same step, and so gets the [`Turn`]: no packet is running and none can start, which is the state
//! in which upstream opens buckets and ends collections. A worker enters only in the epoch in which
//! it saw work, so one that comes late looks again rather than join a later stage or collection.
//!
//! Requests from mutators are bits of the same word, and go to the next holder of the turn.

use super::sync::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

const INSIDE: u64 = (1 << REQUEST_SHIFT) - 1;
const REQUEST_SHIFT: u32 = 23;
const REQUESTS: u64 = 0xff << REQUEST_SHIFT;
const DISMISSED: u64 = 1 << 31;
/// The lowest bit of the epoch, which takes the rest of the word.
const EPOCH: u64 = 1 << 32;

/// Every change acquires and releases. So the turn sees all that the workers did before they left,
/// and a worker that enters sees all that the turn did.
#[derive(Default)]
pub struct Gate(AtomicU64);

/// The gate at some moment.
#[derive(Clone, Copy)]
pub struct Glance(u64);

impl Glance {
    pub fn is_open(self) -> bool {
        self.0 & EPOCH == 0
    }

    pub fn is_dismissed(self) -> bool {
        self.0 & DISMISSED != 0
    }

    /// Whether a request is waiting that no worker will come upon by leaving or by reopening.
    pub fn has_unattended_request(self) -> bool {
        self.0 & REQUESTS != 0 && self.0 & INSIDE == 0 && self.is_open()
    }
}

impl Gate {
    pub fn glance(&self) -> Glance {
        Glance(self.0.load(Acquire))
    }

    /// Fails if the gate has closed since `seen`, when it was open.
    pub fn enter(&self, seen: Glance) -> bool {
        debug_assert!(seen.is_open());
        let same_epoch = |word: u64| (word / EPOCH == seen.0 / EPOCH).then_some(word + 1);
        self.0.fetch_update(AcqRel, Acquire, same_epoch).is_ok()
    }

    /// The last to leave gets the turn.
    pub fn leave(&self) -> Option<Turn<'_>> {
        let without_me = |word: u64| match word & INSIDE {
            1 => Some((word & !(INSIDE | REQUESTS)).wrapping_add(EPOCH)),
            _ => Some(word - 1),
        };
        let (Ok(before) | Err(before)) = self.0.fetch_update(AcqRel, Acquire, without_me);
        (before & INSIDE == 1).then_some(Turn {
            gate: self,
            requests: ((before & REQUESTS) >> REQUEST_SHIFT) as u8,
        })
    }

    pub fn request(&self, requests: u8) -> Glance {
        let bits = u64::from(requests) << REQUEST_SHIFT;
        Glance(self.0.fetch_or(bits, AcqRel) | bits)
    }

    /// Undoes [`Turn::dismiss`], once every worker has gone.
    pub fn reinstate(&self) {
        self.0.fetch_add(EPOCH - DISMISSED, AcqRel);
    }
}

/// The sole right to act, while the gate is closed.
#[must_use]
pub struct Turn<'a> {
    gate: &'a Gate,
    /// Those made since the last turn.
    pub requests: u8,
}

impl Turn<'_> {
    pub fn reopen(self, stay_inside: bool) {
        self.gate
            .0
            .fetch_add(EPOCH + u64::from(stay_inside), AcqRel);
    }

    /// Leaves the gate closed, and tells whoever looks at it to exit.
    pub fn dismiss(self) {
        self.gate.0.fetch_or(DISMISSED, AcqRel);
    }
}
