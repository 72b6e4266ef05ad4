//! Lock-free bump allocation of buffers, in regions of the caller's node.
//!
//! Each node fills one region at a time, and only the buffers that are cut from it are committed. So
//! a partly filled region costs the budget nothing, however many nodes and workers there are. There
//! is no limit for a node, so one busy node can use all of a space.
//!
//! Copies are made by all workers at once. So while the budget has plenty left, an allocator for them takes
//! regions in growing batches, and *commits ahead*. A buffer then costs only a write to its node's cursor.

use super::shared_buffer::SharedBuffer;
use crate::memory::{adjoining, Memory, Role, SpacePolicy, CARD_BYTES};
use crate::statistics::recording::count_shared_write;
use crate::topology::NodeId;
use crate::util::Address;
use crossbeam::queue::SegQueue;
use crossbeam::utils::CachePadded;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;

const MOST_BATCH_REGIONS: usize = 16;
/// One batch for each node takes at most this part of what the budget has left.
const BATCH_DIVISOR: usize = 16;

#[derive(Default)]
struct Fragment {
    /// What is left of the region that is being filled.
    current: SharedBuffer,
    /// Regions of the space that have room above their top.
    unfilled: SegQueue<Address>,
    /// What is left of this collection's last batches: regions that are committed, and empty.
    spare: SegQueue<Address>,
    /// Regions that may be committed above their top.
    committed_ahead: SegQueue<Address>,
    /// How many regions it has begun to fill in this collection. It only sizes batches, so it is relaxed.
    begun: AtomicUsize,
}

pub(crate) struct RegionAllocator {
    pub policy: SpacePolicy,
    role: Role,
    commits_ahead: bool,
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
            SpacePolicy::Fragmented | SpacePolicy::Interleaved if by_node => {
                memory.topology.node_count()
            }
            _ => 1,
        };
        Self {
            policy,
            role,
            commits_ahead: false,
            fragments: (0..fragments).map(|_| Default::default()).collect(),
            memory,
        }
    }

    /// One that commits ahead. Its owner calls [`Self::trim`] after each collection that has used it.
    pub fn for_copies(memory: Arc<Memory>, role: Role, policy: SpacePolicy) -> Self {
        Self {
            commits_ahead: true,
            ..Self::new(memory, role, policy, true)
        }
    }

    fn fragment(&self, node: NodeId) -> &Fragment {
        &self.fragments[node.index() % self.fragments.len()]
    }

    /// From `least` to `desired` committed bytes, which are whole cards if both sizes always are.
    pub fn allocate(&self, node: NodeId, least: usize, desired: usize) -> Option<Range<Address>> {
        let free = self.memory.free_bytes_up_to(desired + CARD_BYTES) / CARD_BYTES * CARD_BYTES;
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
        if self.fragments.len() < self.memory.topology.node_count().max(2) {
            count_shared_write();
        }
        loop {
            let spent = match fragment.current.carve(least, desired) {
                Ok(piece) => return Some(piece),
                Err(spent) => spent,
            };
            let region = self.next_region(node)?;
            let room = regions.filled(region).end.as_usize()..regions.around(region).end.as_usize();
            if !fragment.current.replace(spent, room) {
                fragment.unfilled.push(region);
            }
        }
    }

    fn next_region(&self, node: NodeId) -> Option<Address> {
        let (fragment, memory) = (self.fragment(node), &*self.memory);
        if let Some(region) = fragment.spare.pop() {
            return Some(region);
        }
        let take_one = || memory.take_regions(1, self.role, self.policy, node);
        let unit = BATCH_DIVISOR * self.fragments.len() * memory.regions.bytes();
        let begun = || (1 + fragment.begun.fetch_add(1, Relaxed)).min(MOST_BATCH_REGIONS);
        let batch = if self.commits_ahead {
            memory.free_bytes_up_to(begun() * unit) / unit
        } else {
            0
        };
        if batch == 0 {
            return fragment.unfilled.pop().or_else(take_one);
        }
        let mut regions = match fragment.unfilled.pop() {
            Some(region) => vec![region],
            None => memory.take_at_hand(batch, self.role, self.policy, node),
        };
        if regions.is_empty() {
            regions.push(take_one()?);
        }
        let room = |&region: &Address| {
            memory.regions.filled(region).end..memory.regions.around(region).end
        };
        // Where the budget refuses, each buffer asks for itself.
        adjoining(regions.iter().map(room)).for_each(|run| _ = memory.reserve(run));
        regions
            .iter()
            .for_each(|&region| fragment.committed_ahead.push(region));
        regions[1..]
            .iter()
            .for_each(|&region| fragment.spare.push(region));
        Some(regions[0])
    }

    /// Gives back the pages and the regions that were taken ahead and not used. No thread may be allocating.
    pub fn trim(&self) {
        let regions = &self.memory.regions;
        for fragment in &self.fragments {
            fragment.begun.store(0, Relaxed);
            while let Some(region) = fragment.committed_ahead.pop() {
                (self.memory).uncommit(regions.filled(region).end..regions.around(region).end);
            }
            (self.memory).free_regions(std::iter::from_fn(|| fragment.spare.pop()));
        }
    }

    /// Lets a region of the space be filled further, from its top.
    pub fn reopen(&self, region: Address) {
        let regions = &self.memory.regions;
        let fragment = regions
            .home(region)
            .map_or(regions.index(region), NodeId::index);
        self.fragments[fragment % self.fragments.len()]
            .unfilled
            .push(region);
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
