//! Termination detection: a count, in two levels, of the workers that may hold work.
//!
//! A worker is *registered* from just before it takes a packet until it has none left, running or
//! on its deque. Only a registered worker takes or runs packets. One that is parked, waking or
//! spinning is not registered, so nobody waits for it.
//!
//! Each node counts its registered workers in a word of its own. The *root* word counts the nodes
//! that have any, so it changes only when a node's first worker comes or its last one goes. The
//! invariant: while a node's count is not zero, the root counts that node.
//!
//! Registration is *open* (even epoch) or *closed* (odd epoch). The worker that takes the last node
//! out of the root closes it in the same step, and so becomes the [`Coordinator`]: no packet is
//! running and none can start, which is the state in which upstream opens buckets and ends
//! collections. A node enters the root only in the epoch in which its worker saw work, so a worker
//! that comes late looks again, unless it can join others of its node.
//!
//! Requests from mutators are bits of the root, and go to the next coordinator.

use super::sync::{count_shared_write, AtomicU64, AtomicUsize, CachePadded};
use std::sync::atomic::Ordering::{AcqRel, Acquire};

const REGISTERED: u64 = (1 << REQUEST_SHIFT) - 1;
const REQUEST_SHIFT: u32 = 23;
const REQUESTS: u64 = 0xff << REQUEST_SHIFT;
const SHUT_DOWN: u64 = 1 << 31;
/// The lowest bit of the epoch, which takes the rest of the word.
const EPOCH: u64 = 1 << 32;

/// Every change acquires and releases. So the coordinator sees all that the workers did before they
/// deregistered, and a worker that registers sees all that the coordinator did.
pub struct Terminator {
    root: CachePadded<AtomicU64>,
    nodes: Box<[CachePadded<AtomicUsize>]>,
}

/// The root at some moment.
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
    pub fn new(nodes: usize) -> Self {
        Self {
            root: Default::default(),
            nodes: (0..nodes).map(|_| Default::default()).collect(),
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.root.load(Acquire))
    }

    /// Fails if the node has no registered worker, and registration has closed since `seen`, when it
    /// was open.
    pub fn register(&self, node: usize, seen: Snapshot) -> bool {
        debug_assert!(seen.is_open());
        let join = |count: usize| (count > 0).then_some(count + 1);
        if self.nodes[node].fetch_update(AcqRel, Acquire, join).is_ok() {
            return true;
        }
        count_shared_write();
        let same_epoch = |word: u64| (word / EPOCH == seen.0 / EPOCH).then_some(word + 1);
        let is_in_root = self.root.fetch_update(AcqRel, Acquire, same_epoch).is_ok();
        if is_in_root {
            self.enter(node);
        }
        is_in_root
    }

    /// Registers a worker that has just counted its node in the root.
    fn enter(&self, node: usize) {
        if self.nodes[node].fetch_add(1, AcqRel) > 0 {
            // Another worker has counted it too, and that count stays while this one is registered.
            self.root.fetch_sub(1, AcqRel);
        }
    }

    /// The last worker to deregister becomes the coordinator.
    pub fn deregister(&self, node: usize) -> Option<Coordinator<'_>> {
        if self.nodes[node].fetch_sub(1, AcqRel) > 1 {
            return None;
        }
        count_shared_write();
        let without_me = |word: u64| match word & REGISTERED {
            1 => Some((word & !(REGISTERED | REQUESTS)).wrapping_add(EPOCH)),
            _ => Some(word - 1),
        };
        let (Ok(before) | Err(before)) = self.root.fetch_update(AcqRel, Acquire, without_me);
        (before & REGISTERED == 1).then_some(Coordinator {
            terminator: self,
            node,
            requests: ((before & REQUESTS) >> REQUEST_SHIFT) as u8,
        })
    }

    pub fn request(&self, requests: u8) -> Snapshot {
        let bits = u64::from(requests) << REQUEST_SHIFT;
        Snapshot(self.root.fetch_or(bits, AcqRel) | bits)
    }

    /// Undoes [`Coordinator::shut_down`], once every worker has exited.
    pub fn restart(&self) {
        self.root.fetch_add(EPOCH - SHUT_DOWN, AcqRel);
    }
}

/// The sole right to act, while registration is closed.
#[must_use]
pub struct Coordinator<'a> {
    terminator: &'a Terminator,
    node: usize,
    /// Those made since the last coordinator began.
    pub requests: u8,
}

impl Coordinator<'_> {
    pub fn reopen(self, stay_registered: bool) {
        let terminator = self.terminator;
        count_shared_write();
        (terminator.root).fetch_add(EPOCH + u64::from(stay_registered), AcqRel);
        if stay_registered {
            terminator.enter(self.node);
        }
    }

    /// Leaves registration closed, and tells every worker that looks to exit.
    pub fn shut_down(self) {
        self.terminator.root.fetch_or(SHUT_DOWN, AcqRel);
    }
}
