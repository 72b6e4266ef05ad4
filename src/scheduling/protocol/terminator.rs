//! Termination detection: one word that counts the workers that may hold work.
//!
//! A worker is *registered* from just before it takes a packet until it has none left, running or
//! on its deque. Only a registered worker takes or runs packets. One that is parked, waking or
//! spinning is not registered, so nobody waits for it.
//!
//! Registration is *open* (even epoch) or *closed* (odd epoch). The last worker to deregister
//! closes it in the same step, and so becomes the [`Coordinator`]: no packet is running and none
//! can start, which is the state in which upstream opens buckets and ends collections. A worker
//! registers only in the epoch in which it saw work, so one that comes late looks again rather than
//! join a later stage or collection.
//!
//! Requests from mutators are bits of the same word, and go to the next coordinator.

use super::sync::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

const REGISTERED: u64 = (1 << REQUEST_SHIFT) - 1;
const REQUEST_SHIFT: u32 = 23;
const REQUESTS: u64 = 0xff << REQUEST_SHIFT;
const SHUT_DOWN: u64 = 1 << 31;
/// The lowest bit of the epoch, which takes the rest of the word.
const EPOCH: u64 = 1 << 32;

/// Every change acquires and releases. So the coordinator sees all that the workers did before they
/// deregistered, and a worker that registers sees all that the coordinator did.
#[derive(Default)]
pub struct Terminator(AtomicU64);

/// The terminator's word at some moment.
#[derive(Clone, Copy)]
pub struct Snapshot(u64);

impl Snapshot {
    pub fn is_open(self) -> bool {
        self.0 & EPOCH == 0
    }

    pub fn is_shut_down(self) -> bool {
        self.0 & SHUT_DOWN != 0
    }

    /// Whether a request is waiting that no worker will find by deregistering or by reopening.
    pub fn has_unattended_request(self) -> bool {
        self.0 & REQUESTS != 0 && self.0 & REGISTERED == 0 && self.is_open()
    }
}

impl Terminator {
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.0.load(Acquire))
    }

    /// Fails if registration has closed since `seen`, when it was open.
    pub fn register(&self, seen: Snapshot) -> bool {
        debug_assert!(seen.is_open());
        let same_epoch = |word: u64| (word / EPOCH == seen.0 / EPOCH).then_some(word + 1);
        self.0.fetch_update(AcqRel, Acquire, same_epoch).is_ok()
    }

    /// The last worker to deregister becomes the coordinator.
    pub fn deregister(&self) -> Option<Coordinator<'_>> {
        let without_me = |word: u64| match word & REGISTERED {
            1 => Some((word & !(REGISTERED | REQUESTS)).wrapping_add(EPOCH)),
            _ => Some(word - 1),
        };
        let (Ok(before) | Err(before)) = self.0.fetch_update(AcqRel, Acquire, without_me);
        (before & REGISTERED == 1).then_some(Coordinator {
            terminator: self,
            requests: ((before & REQUESTS) >> REQUEST_SHIFT) as u8,
        })
    }

    pub fn request(&self, requests: u8) -> Snapshot {
        let bits = u64::from(requests) << REQUEST_SHIFT;
        Snapshot(self.0.fetch_or(bits, AcqRel) | bits)
    }

    /// Undoes [`Coordinator::shut_down`], once every worker has exited.
    pub fn restart(&self) {
        self.0.fetch_add(EPOCH - SHUT_DOWN, AcqRel);
    }
}

/// The sole right to act, while registration is closed.
#[must_use]
pub struct Coordinator<'a> {
    terminator: &'a Terminator,
    /// Those made since the last coordinator began.
    pub requests: u8,
}

impl Coordinator<'_> {
    pub fn reopen(self, stay_registered: bool) {
        self.terminator
            .0
            .fetch_add(EPOCH + u64::from(stay_registered), AcqRel);
    }

    /// Leaves registration closed, and tells every worker that looks to exit.
    pub fn shut_down(self) {
        self.terminator.0.fetch_or(SHUT_DOWN, AcqRel);
    }
}
