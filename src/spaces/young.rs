//! Eden, or a survivor space: bump allocation in regions of the caller's node.
//!
//! Each node has a fragment: a cursor into its current region, and the regions that it keeps from
//! one collection to the next. The space has no limit for a node, so one busy node can use all of it.
//!
//! A cursor is an offset in the space, and is on a region boundary when its fragment has no room. Any thread advances it
//! by compare-and-swap. Only the holder of the pool's lock replaces it, once for each region.

use super::geometry::Span;
use super::regions::Regions;
use super::SpacePolicy;
use crate::topology::NodeId;
use crate::util::Address;
use crossbeam::utils::CachePadded;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

pub(crate) struct YoungSpace {
    pub span: Span,
    policy: SpacePolicy,
    regions: Arc<Regions>,
    cursors: Box<[CachePadded<AtomicUsize>]>,
    pool: Mutex<Pool>,
}

struct Pool {
    /// In use since the last reset, in the order taken.
    used: Vec<Kept>,
    /// For each fragment, empty regions that have pages. The last is taken first.
    idle: Vec<Vec<Kept>>,
    /// Regions without pages.
    fresh: Vec<Address>,
    /// How many regions may have pages before a fragment borrows from another.
    allowance: usize,
}

#[derive(Clone, Copy)]
struct Kept {
    region: Address,
    owner: usize,
    /// The fragment that used it last.
    user: usize,
}

impl Pool {
    fn resident(&self) -> usize {
        self.used.len() + self.idle.iter().map(Vec::len).sum::<usize>()
    }

    fn take_from_richest(&mut self) -> Option<Kept> {
        let richest = self.idle.iter_mut().max_by_key(|idle| idle.len())?;
        (!richest.is_empty()).then(|| richest.remove(0))
    }

    /// A region for `user`. One that the same fragment borrows twice running becomes its own: so
    /// memory follows a lasting change in demand, and stays put under noise.
    fn take(&mut self, user: usize) -> Option<Kept> {
        let mut kept = self.idle[user].pop();
        if kept.is_none() && (self.resident() >= self.allowance || self.fresh.is_empty()) {
            kept = self.take_from_richest();
        }
        let (region, owner) = match kept {
            Some(kept) if kept.user != user => (kept.region, kept.owner),
            Some(kept) => (kept.region, user),
            None => (self.fresh.pop()?, user),
        };
        let taken = Kept {
            region,
            owner,
            user,
        };
        self.used.push(taken);
        Some(taken)
    }
}

impl YoungSpace {
    pub fn new(span: Span, policy: SpacePolicy, regions: Arc<Regions>) -> Self {
        regions.apply(span, policy);
        let fragments = match policy {
            SpacePolicy::Fragmented => regions.topology().node_count(),
            _ => 1,
        };
        let indices = regions.index(span.start)..regions.index(span.end());
        Self {
            span,
            policy,
            cursors: (0..fragments).map(|_| Default::default()).collect(),
            pool: Mutex::new(Pool {
                used: Vec::new(),
                idle: vec![Vec::new(); fragments],
                fresh: indices.rev().map(|index| regions.start(index)).collect(),
                allowance: 0,
            }),
            regions,
        }
    }

    /// From `least` to `desired` bytes, not zeroed. `may_grow` is asked before each new region.
    pub fn allocate(
        &self,
        node: NodeId,
        least: usize,
        desired: usize,
        may_grow: impl FnOnce() -> bool,
    ) -> Option<Range<Address>> {
        let fragment = node.index() % self.cursors.len();
        self.bump(fragment, least, desired).or_else(|| {
            let mut pool = self.pool.lock().unwrap();
            if let Some(piece) = self.bump(fragment, least, desired) {
                return Some(piece);
            }
            let Kept { region, owner, .. } = may_grow().then(|| pool.take(fragment))??;
            if self.policy == SpacePolicy::Fragmented {
                self.regions.settle(region, NodeId::new(owner));
            }
            // Pairs with the acquire in `bump`: the region is bound before anyone touches it.
            self.cursors[fragment].store(region + desired - self.span.start, Ordering::Release);
            Some(region..region + desired)
        })
    }

    fn bump(&self, fragment: usize, least: usize, desired: usize) -> Option<Range<Address>> {
        let grant = |cursor: usize| desired.min(cursor.wrapping_neg() & (self.regions.bytes() - 1));
        let advance = |cursor| (grant(cursor) >= least).then(|| cursor + grant(cursor));
        let cursor = self.cursors[fragment]
            .fetch_update(Ordering::Acquire, Ordering::Relaxed, advance)
            .ok()?;
        let start = self.span.start + cursor;
        Some(start..start + grant(cursor))
    }

    /// The regions that hold objects.
    pub fn used_regions(&self) -> Vec<Address> {
        let pool = self.pool.lock().unwrap();
        pool.used.iter().map(|kept| kept.region).collect()
    }

    /// Empties the space. No thread may be allocating.
    pub fn reset(&self) {
        let mut pool = self.pool.lock().unwrap();
        while let Some(kept) = pool.used.pop() {
            pool.idle[kept.owner].push(kept);
        }
        for cursor in &self.cursors {
            cursor.store(0, Ordering::Relaxed);
        }
    }

    /// Says that the space will hold about `bytes`, and gives back the pages of what is well beyond.
    /// The margin keeps a small change of size from being paid for in page faults.
    pub fn expect(&self, bytes: usize) {
        let mut pool = self.pool.lock().unwrap();
        let needed = bytes.div_ceil(self.regions.bytes());
        pool.allowance = needed + needed / 8 + self.cursors.len();
        while pool.resident() > pool.allowance {
            let Some(kept) = pool.take_from_richest() else {
                break;
            };
            self.regions.release(kept.region);
            pool.fresh.push(kept.region);
        }
    }
}
