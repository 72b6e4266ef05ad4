//! The free regions of a range. Small objects take them from the bottom, and large ones from the top.

use super::geometry::Span;
use super::regions::Regions;
use super::SpacePolicy;
use crate::topology::NodeId;
use crate::util::Address;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex};

pub(crate) struct RegionPool {
    policy: SpacePolicy,
    regions: Arc<Regions>,
    region_count: usize,
    shelves: Mutex<Shelves>,
}

/// Regions are named by their index here.
struct Shelves {
    free: BTreeSet<usize>,
    /// The free regions that still have pages.
    resident: BTreeSet<usize>,
    /// How many more regions are expected to be taken. No more than these stay resident, so that
    /// the idle pages at one end go as the other end grows.
    expected: isize,
}

pub(crate) struct Taken {
    pub region: Address,
    pub has_pages: bool,
}

impl RegionPool {
    pub fn new(span: Span, policy: SpacePolicy, regions: Arc<Regions>) -> Self {
        regions.apply(span, policy);
        let shelves = Mutex::new(Shelves {
            free: (regions.index(span.start)..regions.index(span.end())).collect(),
            resident: BTreeSet::new(),
            expected: isize::MAX,
        });
        Self {
            policy,
            region_count: span.bytes / regions.bytes(),
            regions,
            shelves,
        }
    }

    pub fn is_fragmented(&self) -> bool {
        self.policy == SpacePolicy::Fragmented
    }

    /// Whether memory at `address` is where the policy wants it for a thread on `node`.
    pub fn suits(&self, address: Address, node: NodeId) -> bool {
        self.regions.home(address).is_none_or(|home| home == node)
    }

    fn claim(&self, shelves: &mut Shelves, index: usize, node: NodeId) -> Taken {
        shelves.free.remove(&index);
        let region = self.regions.start(index);
        let has_pages = shelves.resident.remove(&index) && self.suits(region, node);
        self.regions.assign(region, self.policy, node);
        shelves.expected -= 1;
        Taken { region, has_pages }
    }

    /// `pop` should take from the end that is not growing, or each region goes just before its turn.
    fn trim(&self, shelves: &mut Shelves, pop: fn(&mut BTreeSet<usize>) -> Option<usize>) {
        while shelves.resident.len() > shelves.expected.max(0).unsigned_abs() {
            let index = pop(&mut shelves.resident).expect("more than none");
            self.regions.release(self.regions.start(index));
        }
    }

    /// The lowest free region that suits `node`, or else the lowest.
    pub fn take(&self, node: NodeId) -> Option<Taken> {
        let mut shelves = self.shelves.lock().unwrap();
        let mut free = shelves.free.iter();
        let suitable = free.find(|&&index| self.suits(self.regions.start(index), node));
        let index = *suitable.or(shelves.free.first())?;
        let taken = self.claim(&mut shelves, index, node);
        self.trim(&mut shelves, BTreeSet::pop_last);
        Some(taken)
    }

    /// The highest run of `count` free regions. It gives no pages back: the caller chooses whose go.
    pub fn take_run(&self, count: usize, node: NodeId) -> Option<Range<Address>> {
        let mut shelves = self.shelves.lock().unwrap();
        let mut run = 0..0;
        shelves.free.iter().rev().find(|&&index| {
            let end = if index + 1 == run.start {
                run.end
            } else {
                index + 1
            };
            run = index..end;
            run.len() == count
        })?;
        for index in run.clone() {
            self.claim(&mut shelves, index, node);
        }
        Some(self.regions.start(run.start)..self.regions.start(run.end))
    }

    /// Shares free regions for `bytes` out among the nodes. The caller gives them pages.
    pub fn stock(&self, bytes: usize) -> Vec<Address> {
        let Shelves { free, resident, .. } = &mut *self.shelves.lock().unwrap();
        resident.extend(free.iter().take(bytes.div_ceil(self.regions.bytes())));
        let nodes = self.regions.topology().node_count();
        let assign = |&index: &usize| {
            let region = self.regions.start(index);
            self.regions
                .assign(region, self.policy, NodeId::new(index % nodes));
            region
        };
        resident.iter().map(assign).collect()
    }

    /// The region keeps its pages, since the collection that frees it may be about to take it again.
    pub fn free(&self, region: Address) {
        let mut shelves = self.shelves.lock().unwrap();
        shelves.expected = shelves.expected.saturating_add(1);
        shelves.free.insert(self.regions.index(region));
        shelves.resident.insert(self.regions.index(region));
    }

    pub fn free_regions(&self) -> usize {
        self.shelves.lock().unwrap().free.len()
    }

    pub fn bytes_taken(&self) -> usize {
        (self.region_count - self.free_regions()) * self.regions.bytes()
    }

    /// Gives back the pages of free regions, but for about `bytes` of them, which are soon to be taken.
    pub fn expect_growth(&self, bytes: usize) {
        let mut shelves = self.shelves.lock().unwrap();
        shelves.expected = bytes.div_ceil(self.regions.bytes()) as isize;
        self.trim(&mut shelves, BTreeSet::pop_last);
    }

    /// Takes up to `count` regions off what is expected, for another space to have their pages.
    pub fn expect_fewer(&self, count: usize) {
        let mut shelves = self.shelves.lock().unwrap();
        shelves.expected -= shelves.expected.clamp(0, count as isize);
        self.trim(&mut shelves, BTreeSet::pop_last);
    }

    /// Gives back as many pages as the last runs have added. `relieve` is first asked to give back
    /// so many regions of another space, and says how many it did.
    pub fn settle_runs(&self, relieve: impl FnOnce(usize) -> usize) {
        let mut shelves = self.shelves.lock().unwrap();
        let excess = shelves.resident.len() as isize - shelves.expected;
        if excess > 0 {
            shelves.expected += relieve(excess.unsigned_abs()) as isize;
            self.trim(&mut shelves, BTreeSet::pop_first);
        }
    }
}
