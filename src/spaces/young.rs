//! Eden, or a survivor space: lock-free bump allocation in regions of the caller's node.
//!
//! Each node has a fragment: the regions that it keeps from one collection to the next. The space has
//! no limit for a node, so one busy node can use all of it.

use super::buffers::shared::{split, SharedBuffer};
use super::geometry::Span;
use super::regions::Regions;
use super::reserve::Reserve;
use super::SpacePolicy;
use crate::topology::NodeId;
use crate::util::Address;
use crossbeam::queue::SegQueue;
use crossbeam::utils::CachePadded;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;

pub(crate) struct YoungSpace {
    pub span: Span,
    policy: SpacePolicy,
    regions: Arc<Regions>,
    /// What is left of the current region of each node, or of all nodes together.
    current: Box<[CachePadded<SharedBuffer>]>,
    /// In use since the last reset.
    used: SegQueue<Kept>,
    /// For each fragment, the empty regions that it keeps.
    idle: Box<[SegQueue<Kept>]>,
    /// Regions that no fragment keeps, and that have no pages.
    fresh: SegQueue<Address>,
    /// How many regions stay fresh before a fragment borrows from another.
    held_back: AtomicUsize,
}

#[derive(Clone, Copy)]
struct Kept {
    region: Address,
    owner: usize,
    /// The fragment that used it last.
    user: usize,
    has_pages: bool,
}

impl YoungSpace {
    /// Without `by_node`, all threads bump one cursor, in whichever region was taken last.
    pub fn new(span: Span, policy: SpacePolicy, regions: Arc<Regions>, by_node: bool) -> Self {
        regions.apply(span, policy);
        let fragments = match policy {
            SpacePolicy::Fragmented => regions.topology().node_count(),
            _ => 1,
        };
        let fresh = SegQueue::new();
        for index in regions.index(span.start)..regions.index(span.end()) {
            fresh.push(regions.start(index));
        }
        let cursors = if by_node { fragments } else { 1 };
        Self {
            span,
            policy,
            regions,
            current: (0..cursors).map(|_| Default::default()).collect(),
            used: SegQueue::new(),
            idle: (0..fragments).map(|_| SegQueue::new()).collect(),
            fresh,
            held_back: Default::default(),
        }
    }

    pub fn addresses(&self, offsets: Range<usize>) -> Range<Address> {
        self.span.start + offsets.start..self.span.start + offsets.end
    }

    /// From `least` to `desired` bytes, as offsets. Each new region is drawn on `reserve`, if given.
    pub fn allocate(
        &self,
        node: NodeId,
        least: usize,
        desired: usize,
        reserve: Option<&Reserve>,
    ) -> Option<Range<usize>> {
        let current = &self.current[node.index() % self.current.len()];
        loop {
            let spent = match current.carve(least, desired) {
                Ok(piece) => return Some(piece),
                Err(spent) => spent,
            };
            let Some(kept) = self.take_region(node) else {
                // Other threads may have the last regions in hand, and one of them will install its own.
                return current.carve(least, desired).ok();
            };
            let start = kept.region - self.span.start;
            let (piece, rest) = split(start..start + self.regions.bytes(), desired);
            if !reserve.is_none_or(Reserve::promise_young_region) {
                self.idle[kept.owner].push(kept);
                return None;
            }
            if current.replace(spent, rest) {
                self.used.push(Kept {
                    has_pages: true,
                    ..kept
                });
                if !kept.has_pages {
                    self.regions.will_fill(kept.region);
                }
                return Some(piece);
            }
            self.idle[kept.owner].push(kept);
            reserve.inspect(|reserve| reserve.cancel_young_region());
        }
    }

    /// An empty region for `node`. One that the same fragment borrows twice running becomes its own:
    /// so memory follows a lasting change in demand, and stays put under noise.
    fn take_region(&self, node: NodeId) -> Option<Kept> {
        let user = node.index() % self.idle.len();
        let may_grow = self.fresh.len() > self.held_back.load(Relaxed);
        let kept = self.idle[user]
            .pop()
            .or_else(|| (!may_grow).then(|| self.take_from_richest())?);
        let (region, owner) = match kept {
            Some(kept) if kept.user != user => (kept.region, kept.owner),
            Some(kept) => (kept.region, user),
            None => (self.fresh.pop()?, user),
        };
        if owner == user {
            self.regions.assign(region, self.policy, node);
        }
        let has_pages = kept.is_some_and(|kept| kept.has_pages && kept.owner == owner);
        Some(Kept {
            region,
            owner,
            user,
            has_pages,
        })
    }

    fn take_from_richest(&self) -> Option<Kept> {
        self.idle.iter().max_by_key(|idle| idle.len())?.pop()
    }

    /// Shares regions for `bytes` out among the nodes. The caller gives them pages.
    pub fn stock(&self, bytes: usize) -> Vec<Address> {
        let fresh = std::iter::from_fn(|| self.fresh.pop());
        let regions: Vec<_> = fresh.take(bytes.div_ceil(self.regions.bytes())).collect();
        for (turn, &region) in regions.iter().enumerate() {
            let owner = turn % self.idle.len();
            self.regions.assign(region, self.policy, NodeId::new(owner));
            self.idle[owner].push(Kept {
                region,
                owner,
                user: owner,
                has_pages: true,
            });
        }
        regions
    }

    /// The regions that have pages, or are about to.
    pub fn kept_count(&self) -> usize {
        self.span.bytes / self.regions.bytes() - self.fresh.len()
    }

    pub fn used_count(&self) -> usize {
        self.used.len()
    }

    /// The regions that hold objects. No thread may be allocating.
    pub fn used_regions(&self) -> Vec<Address> {
        let used: Vec<_> = std::iter::from_fn(|| self.used.pop()).collect();
        used.iter().for_each(|&kept| self.used.push(kept));
        used.iter().map(|kept| kept.region).collect()
    }

    /// Empties the space. No thread may be allocating.
    pub fn reset(&self) {
        while let Some(kept) = self.used.pop() {
            self.idle[kept.owner].push(kept);
        }
        self.current.iter().for_each(|current| current.clear());
    }

    /// Says that the space will hold about `bytes`, and gives back the pages of what is well beyond.
    /// The margin keeps a small change of size, or of the nodes' shares, from being paid for in page faults.
    pub fn expect(&self, bytes: usize) {
        let needed = bytes.div_ceil(self.regions.bytes());
        let allowance = match self.idle.len() {
            1 => (bytes + bytes / 32).div_ceil(self.regions.bytes()),
            fragments => needed + needed / 8 + fragments,
        };
        let held_back = (self.span.bytes / self.regions.bytes()).saturating_sub(allowance);
        self.hold_back(held_back);
    }

    /// Gives back the pages of up to `count` idle regions, and says of how many.
    pub fn shed(&self, count: usize) -> usize {
        self.hold_back(self.fresh.len() + count)
    }

    fn hold_back(&self, held_back: usize) -> usize {
        self.held_back.store(held_back, Relaxed);
        let surplus = held_back.saturating_sub(self.fresh.len());
        let mut released = 0;
        for kept in std::iter::from_fn(|| self.take_from_richest()).take(surplus) {
            self.regions.release(kept.region);
            self.fresh.push(kept.region);
            released += 1;
        }
        released
    }
}
