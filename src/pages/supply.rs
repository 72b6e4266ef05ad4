//! Empty pages, by node. They serve any kind.

use super::PAGE_BYTES;
use crate::spaces::pool::RegionPool;
use crate::spaces::regions::{pieces, Regions};
use crate::topology::NodeId;
use crate::util::Address;
use crossbeam::queue::SegQueue;
use std::sync::{Arc, Mutex};

pub(super) struct Supply {
    pub pool: Arc<RegionPool>,
    regions: Arc<Regions>,
    empty: Box<[SegQueue<Address>]>,
    /// The regions that are cut into pages.
    cut: Mutex<Vec<Address>>,
    /// More than this could leave large objects no addresses, so nodes borrow from each other instead.
    most_cut: usize,
}

impl Supply {
    pub fn new(pool: Arc<RegionPool>, regions: Arc<Regions>, heap_max: usize) -> Self {
        let nodes = regions.topology().node_count();
        Self {
            pool,
            empty: (0..nodes).map(|_| SegQueue::new()).collect(),
            cut: Mutex::default(),
            most_cut: heap_max.div_ceil(regions.bytes()) + nodes,
            regions,
        }
    }

    pub fn take(&self, node: NodeId) -> Option<Address> {
        self.empty[node.index()].pop()
    }

    /// Cuts up a free region, and returns its first page.
    pub fn take_from_new_region(&self, node: NodeId) -> Option<Address> {
        let mut cut = self.cut.lock().unwrap();
        let taken = (cut.len() < self.most_cut).then(|| self.pool.take(node))??;
        cut.push(taken.region);
        drop(cut);
        for page in self.pages_of(taken.region).skip(1) {
            self.put(node, page);
        }
        if !taken.has_pages {
            self.regions.will_fill(taken.region);
        }
        Some(taken.region)
    }

    pub fn put(&self, node: NodeId, page: Address) {
        self.empty[node.index()].push(page);
    }

    pub fn pages_of(&self, region: Address) -> impl Iterator<Item = Address> {
        pieces(self.regions.around(region), PAGE_BYTES).map(|page| page.start)
    }

    /// Hands every region to the caller, who must [`Self::keep`] each or free it to the pool.
    pub fn take_all(&self) -> Vec<Address> {
        self.empty
            .iter()
            .for_each(|pages| while pages.pop().is_some() {});
        let mut regions = std::mem::take(&mut *self.cut.lock().unwrap());
        regions.sort_unstable();
        regions
    }

    pub fn keep(&self, region: Address) {
        self.cut.lock().unwrap().push(region);
    }
}
