//! The old generation's regions. Small objects take them from the bottom, and large ones from the top.
//!
//! A region of small objects is filled from its start, by one worker at a time, and no object
//! crosses its end. There may be gaps: the bitmap of object starts says where the objects are.

use super::bitmap::Bitmap;
use super::cards::Cards;
use super::geometry::Span;
use super::regions::Regions;
use super::{SpacePolicy, CARD_BYTES, LARGE_OBJECT_BYTES};
use crate::topology::NodeId;
use crate::util::Address;
use std::collections::BTreeSet;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex};

pub(crate) struct OldSpace {
    pub span: Span,
    /// Set at the start of each small object.
    pub starts: Bitmap,
    pub cards: Cards,
    policy: SpacePolicy,
    regions: Arc<Regions>,
    pool: Mutex<Pool>,
}

/// Regions are named by their index here.
struct Pool {
    free: BTreeSet<usize>,
    /// The free regions that still have pages.
    resident: BTreeSet<usize>,
    /// For each region of small objects, the bytes filled, in whole cards. Zero for the others.
    filled: Vec<usize>,
    /// Regions of small objects that have room for any other, and that no worker holds.
    open: Vec<usize>,
}

impl OldSpace {
    pub fn new(
        span: Span,
        policy: SpacePolicy,
        regions: Arc<Regions>,
        cards: Cards,
    ) -> io::Result<Self> {
        regions.apply(span, policy);
        let count = regions.index(span.end());
        Ok(Self {
            span,
            starts: Bitmap::new(span.range())?,
            cards,
            policy,
            regions,
            pool: Mutex::new(Pool {
                free: (0..count).collect(),
                resident: BTreeSet::new(),
                filled: vec![0; count],
                open: Vec::new(),
            }),
        })
    }

    pub fn is_fragmented(&self) -> bool {
        self.policy == SpacePolicy::Fragmented
    }

    /// Whether memory at `address` is where the policy wants it for a thread on `node`.
    pub fn suits(&self, address: Address, node: NodeId) -> bool {
        self.regions.home(address).is_none_or(|home| home == node)
    }

    fn claim(&self, pool: &mut Pool, index: usize, node: NodeId) -> Address {
        pool.free.remove(&index);
        pool.resident.remove(&index);
        let region = self.regions.start(index);
        self.regions.assign(region, self.policy, node);
        region
    }

    /// An empty region for small objects. The heap's reserve guarantees that there is one.
    pub fn take_region(&self, node: NodeId) -> Address {
        let mut pool = self.pool.lock().unwrap();
        let mut free = pool.free.iter();
        let suitable = free.find(|&&index| self.suits(self.regions.start(index), node));
        let index = *suitable.or(pool.free.first()).expect("a region in reserve");
        self.claim(&mut pool, index, node)
    }

    /// Forgets the objects and dirty cards of a region that the caller holds.
    pub fn wipe(&self, region: Address) {
        self.starts.clear(self.regions.around(region));
        self.cards.clean(self.regions.around(region));
    }

    /// The rest of a region, with room for any small object, for one worker to promote into.
    pub fn take_buffer(&self, node: NodeId) -> Range<Address> {
        let mut pool = self.pool.lock().unwrap();
        let suitable = |&index: &usize| self.suits(self.regions.start(index), node);
        if let Some(position) = pool.open.iter().rposition(suitable) {
            let index = pool.open.swap_remove(position);
            let region = self.regions.start(index);
            return region + pool.filled[index]..region + self.regions.bytes();
        }
        drop(pool);
        let region = self.take_region(node);
        self.regions.will_fill(region);
        self.wipe(region);
        self.regions.around(region)
    }

    /// Takes back a region whose objects now end at `top`, which is past its start.
    pub fn put_back(&self, top: Address) {
        let index = self.regions.index(top - 1);
        // The next worker starts on a new card, so that it shares none with one that scans.
        let filled = top.align_up(CARD_BYTES) - self.regions.start(index);
        let mut pool = self.pool.lock().unwrap();
        pool.filled[index] = filled;
        if self.regions.bytes() - filled >= LARGE_OBJECT_BYTES {
            pool.open.push(index);
        }
    }

    /// The filled part of every region of small objects, by address.
    pub fn filled_parts(&self) -> Vec<Range<Address>> {
        let pool = self.pool.lock().unwrap();
        let filled = pool.filled.iter().enumerate();
        filled
            .filter(|(_, &bytes)| bytes > 0)
            .map(|(index, &bytes)| self.regions.start(index)..self.regions.start(index) + bytes)
            .collect()
    }

    /// Hands all regions of small objects to the caller, who must put back or free each.
    pub fn take_all(&self) -> Vec<Range<Address>> {
        let parts = self.filled_parts();
        let mut pool = self.pool.lock().unwrap();
        pool.filled.fill(0);
        pool.open.clear();
        parts
    }

    /// The highest run of `count` free regions, for large objects.
    pub fn take_run(&self, count: usize, node: NodeId) -> Option<Range<Address>> {
        let mut pool = self.pool.lock().unwrap();
        let mut run = 0..0;
        pool.free.iter().rev().find(|&&index| {
            let end = if index + 1 == run.start {
                run.end
            } else {
                index + 1
            };
            run = index..end;
            run.len() == count
        })?;
        for index in run.clone() {
            self.claim(&mut pool, index, node);
        }
        Some(self.regions.start(run.start)..self.regions.start(run.end))
    }

    pub fn free(&self, region: Address) {
        let mut pool = self.pool.lock().unwrap();
        pool.free.insert(self.regions.index(region));
        pool.resident.insert(self.regions.index(region));
    }

    pub fn free_regions(&self) -> usize {
        self.pool.lock().unwrap().free.len()
    }

    /// The bytes that small objects take.
    pub fn used(&self) -> usize {
        self.pool.lock().unwrap().filled.iter().sum()
    }

    /// Gives back the pages of free regions, but for about `bytes` of them.
    pub fn expect_growth(&self, bytes: usize) {
        let mut pool = self.pool.lock().unwrap();
        while pool.resident.len() > bytes.div_ceil(self.regions.bytes()) {
            let index = pool.resident.pop_last().expect("more than none");
            self.regions.release(self.regions.start(index));
        }
    }
}
