//! Empty pages, by node. They serve any kind, and are committed only when one takes them.

use super::PAGE_BYTES;
use crate::memory::{Memory, Role, SpacePolicy};
use crate::topology::NodeId;
use crate::util::Address;
use crossbeam::queue::SegQueue;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;

pub(super) struct EmptyPages {
    memory: Arc<Memory>,
    by_node: Box<[SegQueue<Address>]>,
    /// How many regions are cut into pages. It only steers a choice, so it is relaxed.
    regions: AtomicUsize,
    /// More than this could leave large objects no addresses, so nodes borrow from each other instead.
    most_regions: usize,
}

impl EmptyPages {
    pub fn new(memory: Arc<Memory>) -> Self {
        let nodes = memory.topology.node_count();
        let heap_regions = memory.max_bytes.div_ceil(memory.regions.bytes());
        let spare_regions = memory.regions.count().saturating_sub(heap_regions);
        Self {
            by_node: (0..nodes).map(|_| SegQueue::new()).collect(),
            regions: Default::default(),
            most_regions: heap_regions + nodes.min(spare_regions / 8),
            memory,
        }
    }

    /// A committed page of the first of `nearest`, if that has or can get one, or else of the next.
    pub fn take(&self, nearest: &[NodeId]) -> Option<Address> {
        let pop = |&node: &NodeId| Some((node, self.by_node[node.index()].pop()?));
        let may_grow = || self.regions.load(Relaxed) < self.most_regions;
        let cut = || Some((nearest[0], self.cut_region(nearest[0])?));
        let (node, page) = pop(&nearest[0])
            .or_else(|| may_grow().then(cut)?)
            .or_else(|| nearest.iter().find_map(pop))?;
        if self.memory.commit_buffer(page..page + PAGE_BYTES) {
            return Some(page);
        }
        self.put(node, page);
        None
    }

    /// Cuts up a free region, and returns its first page.
    fn cut_region(&self, node: NodeId) -> Option<Address> {
        let region =
            (self.memory).take_regions(1, Role::SizeClass, SpacePolicy::Fragmented, node)?;
        self.regions.fetch_add(1, Relaxed);
        for page in self.pages_of(region).skip(1) {
            self.put(node, page);
        }
        Some(region)
    }

    pub fn free_region(&self, region: Address) {
        self.regions.fetch_sub(1, Relaxed);
        self.memory.free_regions([region]);
    }

    pub fn put(&self, node: NodeId, page: Address) {
        self.by_node[node.index()].push(page);
    }

    pub fn pages_of(&self, region: Address) -> impl Iterator<Item = Address> + Clone {
        let region = self.memory.regions.around(region);
        (0..region.end - region.start)
            .step_by(PAGE_BYTES)
            .map(move |offset| region.start + offset)
    }

    /// Forgets a node's pages, which the sweep is about to find again.
    pub fn clear(&self, node: NodeId) {
        while self.by_node[node.index()].pop().is_some() {}
    }
}
