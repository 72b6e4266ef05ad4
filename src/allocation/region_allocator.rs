//! Lock-free bump allocation of buffers, in regions of the caller's node.
//!
//! Each node fills one region at a time, and only the buffers that are cut from it are committed. So
//! a partly filled region costs the budget nothing, however many nodes and workers there are. There
//! is no limit for a node, so one busy node can use all of a space.

use super::shared_buffer::SharedBuffer;
use crate::memory::{Memory, Role, SpacePolicy, CARD_BYTES};
use crate::topology::NodeId;
use crate::util::Address;
use crossbeam::queue::SegQueue;
use crossbeam::utils::CachePadded;
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
struct Fragment {
    /// What is left of the region that is being filled.
    current: SharedBuffer,
    /// Regions of the space that have room above their top.
    unfilled: SegQueue<Address>,
}

pub(crate) struct RegionAllocator {
    pub policy: SpacePolicy,
    role: Role,
    /// One for each node, or one for all.
    fragments: Box<[CachePadded<Fragment>]>,
    memory: Arc<Memory>,
}

fn addresses(range: Range<usize>) -> Range<Address> {
    Address::ZERO + range.start..Address::ZERO + range.end
}

impl RegionAllocator {
    /// Without `by_node`, all threads bump one cursor, in whichever region was taken last.
    pub fn new(memory: Arc<Memory>, role: Role, policy: SpacePolicy, by_node: bool) -> Self {
        let fragments = match policy {
            SpacePolicy::Fragmented if by_node => memory.topology.node_count(),
            _ => 1,
        };
        Self {
            policy,
            role,
            fragments: (0..fragments).map(|_| Default::default()).collect(),
            memory,
        }
    }

    fn fragment(&self, node: NodeId) -> &Fragment {
        &self.fragments[node.index() % self.fragments.len()]
    }

    /// From `least` to `desired` committed bytes, which are whole cards if both sizes always are.
    pub fn allocate(&self, node: NodeId, least: usize, desired: usize) -> Option<Range<Address>> {
        let free = self.memory.free_bytes() / CARD_BYTES * CARD_BYTES;
        let desired = (free >= least).then_some(desired.min(free))?;
        let borrow = || {
            let mut fragments = self.fragments.iter();
            fragments.find_map(|fragment| fragment.current.carve(least, desired).ok())
        };
        let piece = addresses(self.carve(node, least, desired).or_else(borrow)?);
        self.memory.commit_buffer(piece.clone()).then(|| {
            self.memory.regions.raise_top(piece.end);
            piece
        })
    }

    fn carve(&self, node: NodeId, least: usize, desired: usize) -> Option<Range<usize>> {
        let (fragment, regions) = (self.fragment(node), &self.memory.regions);
        loop {
            let spent = match fragment.current.carve(least, desired) {
                Ok(piece) => return Some(piece),
                Err(spent) => spent,
            };
            let region = (fragment.unfilled.pop())
                .or_else(|| self.memory.take_regions(1, self.role, self.policy, node))?;
            let room = regions.filled(region).end.as_usize()..regions.around(region).end.as_usize();
            if !fragment.current.replace(spent, room) {
                fragment.unfilled.push(region);
            }
        }
    }

    /// Lets a region of the space be filled further, from its top.
    pub fn reopen(&self, region: Address) {
        let node = self.memory.regions.home(region).unwrap_or(NodeId::new(0));
        self.fragment(node).unfilled.push(region);
    }

    /// Takes back the unused end of a buffer. It can be handed out again if none was cut after it.
    /// No thread may be allocating.
    pub fn take_back(&self, unused: Range<Address>) {
        if unused.is_empty() {
            return;
        }
        self.memory.uncommit(unused.clone());
        let region = self.memory.regions.around(unused.start);
        let left = unused.end.as_usize()..region.end.as_usize();
        let mut fragments = self.fragments.iter();
        if fragments.any(|fragment| fragment.current.rewind(&left, unused.start.as_usize())) {
            self.memory.regions.set_top(region.start, unused.start);
        }
    }

    /// Stops filling the present regions, which keep their roles. No thread may be allocating.
    pub fn reset(&self) {
        for fragment in &self.fragments {
            fragment.current.clear();
            while fragment.unfilled.pop().is_some() {}
        }
    }
}
