//! What a space asks of the memory layer: regions, pages and side tables.

use super::huge_pages::HugePages;
use super::pools::Pools;
use super::region_table::{RegionTable, Role};
use super::reservation::{Lifetime, Reservation};
use super::residency::Residency;
use super::side_table::{Entry, SideTable};
use super::span::{adjoining, Span};
use super::{CARD_BYTES, LARGE_OBJECT_BYTES, MIB};
use crate::statistics::recording::{count, Flow};
use crate::topology::{memory, NodeId, Placement, Topology};
use crate::util::Address;
use crossbeam::utils::Backoff;
use itertools::Itertools;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;

/// No more chunks than this keep the mappings far below `vm.max_map_count`, even if no two
/// neighbours are on one node.
const MOST_CHUNKS: usize = 8192;
/// The usual huge page.
const LEAST_BLOCK_BYTES: usize = 2 * MIB;
/// Until this much is resident, pages fault in one by one, so that a small program stays small.
const SPARSE_BYTES: usize = 16 * MIB;
/// A small buffer faults in this much around it, since one call costs less than a fault for each page.
const FAULT_AROUND_BYTES: usize = 256 << 10;
/// A larger object is left to fault as it is zeroed, which is outside any pause.
const MOST_POPULATED_BYTES: usize = 4 * MIB;

/// How the pages of a space are spread over the nodes (NAPS, section 3.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpacePolicy {
    /// Each region lies on one node, and a thread is given regions of its own node.
    Fragmented,
    /// Pages go to the nodes in turn.
    Interleaved,
    /// The kernel puts a page on the node of the thread that first uses it.
    FirstTouch,
}

impl SpacePolicy {
    fn placement(self, node: NodeId) -> Placement {
        match self {
            Self::Fragmented => Placement::Node(node),
            Self::Interleaved => Placement::Interleaved,
            Self::FirstTouch => Placement::FirstTouch,
        }
    }
}

/// So many bytes of regions, as they would be taken for a thread on `node`.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    pub policy: SpacePolicy,
    pub node: NodeId,
    pub bytes: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct MemorySettings {
    /// Mapped, untouched, and aligned to 2 MiB at both ends.
    pub span: Span,
    pub max_bytes: usize,
    pub region_bytes: usize,
    /// The kernel's page, and its huge page if it gives the heap any.
    pub page_bytes: usize,
    pub huge_page_bytes: Option<usize>,
}

/// Its atomics are counters and hints, so they are relaxed.
pub(crate) struct Memory {
    pub span: Span,
    /// The budget: the most that is committed, and the most that is resident.
    pub max_bytes: usize,
    pub regions: RegionTable,
    pub topology: Arc<Topology>,
    page_bytes: usize,
    reservation: Reservation,
    residency: Residency,
    pools: Pools,
    /// Beyond this many resident bytes, free regions give up their pages before others get any.
    target_bytes: AtomicUsize,
    /// The offset at which the search for idle pages goes on.
    search_offset: AtomicUsize,
    out_of_regions: AtomicBool,
    pretouching: AtomicBool,
}

impl Memory {
    pub fn new(settings: MemorySettings, topology: Arc<Topology>) -> io::Result<Self> {
        let span = settings.span;
        // Some kernels' huge pages are 512 MiB, which is too coarse for all but the largest heaps.
        let huge_bytes = settings.huge_page_bytes.filter(|&bytes| {
            bytes <= LEAST_BLOCK_BYTES.max(span.bytes / 256) && span.start.is_aligned_to(bytes)
        });
        if huge_bytes != settings.huge_page_bytes {
            memory::allow_huge_pages(span.range(), false);
        }
        let block_bytes = LEAST_BLOCK_BYTES.max(huge_bytes.unwrap_or(0));
        let chunk_bytes = block_bytes.max(span.bytes.div_ceil(MOST_CHUNKS).next_power_of_two());
        let huge_pages = huge_bytes.map(|_| HugePages::new(span, chunk_bytes));
        let reservation = Reservation::new(span, block_bytes);
        let residency = Residency::new(
            &reservation,
            settings.page_bytes,
            block_bytes,
            huge_pages,
            topology.node_count(),
        )?;
        let regions = RegionTable::new(span, settings.region_bytes, topology.node_count());
        residency.committed.set_limit(settings.max_bytes);
        Ok(Self {
            span,
            max_bytes: settings.max_bytes,
            pools: Pools::new(&topology, regions.count(), chunk_bytes / regions.bytes())
                .sparing_runs(settings.max_bytes.div_ceil(regions.bytes())),
            regions,
            topology,
            page_bytes: settings.page_bytes,
            reservation,
            residency,
            target_bytes: settings.max_bytes.into(),
            search_offset: Default::default(),
            out_of_regions: Default::default(),
            pretouching: Default::default(),
        })
    }

    /// A table whose entries can be written for every region that is taken.
    pub fn side_table<T: Entry, const LOG_GRAIN: usize>(
        &self,
        lifetime: Lifetime,
    ) -> io::Result<SideTable<T, LOG_GRAIN>> {
        self.reservation.side_table(lifetime)
    }

    /// The largest object that a region of small objects may hold, and so the largest buffer. A region's
    /// end is lost when the next object does not fit there, and there must be addresses to make up for that.
    pub fn most_buffer_bytes(&self) -> usize {
        let needed_share = 1.125 * self.max_bytes as f64 / self.span.bytes as f64;
        let share = if needed_share <= 0.5 {
            1.0
        } else {
            1.0 - needed_share
        };
        let bytes = (share * self.regions.bytes() as f64) as usize / CARD_BYTES * CARD_BYTES;
        bytes.max(LARGE_OBJECT_BYTES)
    }

    /// The side tables' addresses, and their bytes in memory.
    pub fn table_bytes(&self) -> (usize, usize) {
        self.reservation.table_bytes()
    }

    /// No region beyond these addresses has ever been taken.
    pub fn used_addresses(&self) -> Range<Address> {
        self.reservation.opened()
    }
}

/// Regions.
impl Memory {
    /// The start of a run of `count` regions for a thread on `node`. They lie as the policy says,
    /// unless only other pools have the addresses. None of their pages is committed.
    pub fn take_regions(
        &self,
        count: usize,
        role: Role,
        policy: SpacePolicy,
        node: NodeId,
    ) -> Option<Address> {
        let placement = policy.placement(node);
        let bind = |chunks| self.bind(chunks, placement);
        let taken = self.pools.take(count, placement, bind);
        let start = taken.and_then(|run| self.hand_out(run, role, node));
        if start.is_none() {
            self.out_of_regions.store(true, Relaxed);
        }
        start
    }

    /// Up to `most` regions, in order, if the right pool has any at hand. It locks that pool once.
    pub fn take_at_hand(
        &self,
        most: usize,
        role: Role,
        policy: SpacePolicy,
        node: NodeId,
    ) -> Vec<Address> {
        let taken = self.pools.take_at_hand(most, policy.placement(node));
        let hand_out = |index| self.hand_out(index..index + 1, role, node);
        taken.into_iter().filter_map(hand_out).collect()
    }

    /// Makes regions that have left their pool usable, or else puts them back.
    fn hand_out(&self, run: Range<usize>, role: Role, node: NodeId) -> Option<Address> {
        if !self.reservation.open(self.regions.start(run.end)) {
            self.pools.put(run, |_| false);
            return None;
        }
        run.clone().for_each(|index| self.assign(index, role, node));
        Some(self.regions.start(run.start))
    }

    /// Takes the free ones of these regions out of their pools, for the caller to give roles to or
    /// to free. They must have been opened, and no other thread may be taking or freeing any.
    pub fn take_exactly(&self, regions: Range<Address>) {
        let node = self.topology.current_node();
        let (indices, placement) = (self.regions.indices(regions), Placement::Node(node));
        let bind = |chunks| self.bind(chunks, placement);
        self.pools.take_exactly(indices.clone(), placement, bind);
        for index in indices {
            if self.regions.role(self.regions.start(index)) == Role::Free {
                self.assign(index, Role::Free, node);
            }
        }
    }

    /// Makes everything below `end` usable, unless the system refuses.
    pub fn open(&self, end: Address) -> bool {
        self.reservation.open(end)
    }

    fn bind(&self, chunks: Range<usize>, placement: Placement) {
        let chunks = self.regions.addresses(chunks);
        // A policy does not move the pages that are there already.
        self.release_idle(chunks.clone());
        self.topology.place(chunks, placement);
    }

    fn assign(&self, index: usize, role: Role, node: NodeId) {
        let region = self.regions.start(index);
        if !self.has_pages(index) {
            match self.pools.placement_of(index) {
                Some(Placement::Node(home)) => self.regions.set_home(region, Some(home)),
                Some(Placement::FirstTouch) => self.regions.set_first_toucher(region, node),
                _ => self.regions.set_home(region, None),
            }
        }
        self.regions.set_role(region, role);
    }

    fn has_pages(&self, index: usize) -> bool {
        let region = self.regions.addresses(index..index + 1);
        self.residency.resident_in(region) > 0
    }

    /// Whether a region is of the sort that a space with this policy would be given.
    pub fn suits(&self, region: Address, policy: SpacePolicy) -> bool {
        match self.pools.placement_of(self.regions.index(region)) {
            Some(Placement::Node(_)) => policy == SpacePolicy::Fragmented,
            Some(Placement::Interleaved) => policy == SpacePolicy::Interleaved,
            Some(Placement::FirstTouch) => policy == SpacePolicy::FirstTouch,
            None => true,
        }
    }

    /// Frees whole regions. Their pages become idle, and so serve whoever takes them next.
    pub fn free_regions(&self, regions: impl IntoIterator<Item = Address>) {
        let regions = regions.into_iter().map(|region| {
            self.regions.set_role(region, Role::Free);
            self.regions.set_top(region, region);
            self.regions.around(region)
        });
        for run in adjoining(regions) {
            self.uncommit(run.clone());
            let has_pages = |index| self.has_pages(index);
            self.pools.put(self.regions.indices(run), has_pages);
        }
    }

    /// Whether a request for regions has failed since the last full collection.
    pub fn is_out_of_regions(&self) -> bool {
        self.out_of_regions.load(Relaxed)
    }

    pub fn clear_out_of_regions(&self) {
        self.out_of_regions.store(false, Relaxed);
    }
}

/// Pages.
impl Memory {
    pub fn committed_bytes(&self) -> usize {
        self.residency.committed.spent()
    }

    pub fn committed_in(&self, range: Range<Address>) -> usize {
        self.residency.committed_in(range)
    }

    pub fn committed_runs(
        &self,
        range: Range<Address>,
    ) -> impl Iterator<Item = Range<Address>> + '_ {
        self.residency.committed_runs(range)
    }

    pub fn resident_bytes(&self) -> usize {
        self.residency.resident_bytes()
    }

    pub fn resident_in(&self, range: Range<Address>) -> usize {
        self.residency.resident_in(range)
    }

    /// The most bytes that a commit is sure of now, however they are aligned.
    pub fn free_bytes(&self) -> usize {
        self.free_bytes_up_to(usize::MAX / 2)
    }

    /// The same but no more than `most`, which is quicker.
    pub fn free_bytes_up_to(&self, most: usize) -> usize {
        let loss = self.alignment_loss();
        (self.residency.committed.left_up_to(most + loss)).saturating_sub(loss)
    }

    /// The most that a commit can cost beyond its size.
    pub fn alignment_loss(&self) -> usize {
        2 * self.page_bytes
    }

    fn charge(&self, part: Range<Address>) -> bool {
        let node = self.regions.sole_node(part.start);
        let added = self.residency.commit(part, self.topology.current_node());
        added.inspect(|&bytes| count(Flow::Freed, node, -(bytes as i64)));
        added.is_some()
    }

    /// Makes a buffer usable, if the budget has room. It lies in one region.
    pub fn commit_buffer(&self, buffer: Range<Address>) -> bool {
        let committed = self.charge(buffer.clone());
        if committed {
            let is_small = buffer.end - buffer.start < FAULT_AROUND_BYTES / 4;
            let unit = if is_small { FAULT_AROUND_BYTES } else { 1 };
            let extent = buffer.start.align_down(unit)..buffer.end.align_up(unit);
            self.make_resident(buffer, extent, true);
        }
        committed
    }

    /// Makes whole pages usable, if the budget has room for them all.
    pub fn commit(&self, pages: Range<Address>) -> bool {
        let committed = self.reserve(pages.clone());
        if committed {
            self.fault_in(pages);
        }
        committed
    }

    /// The first half of [`Self::commit`], which is quick: charges the pages to the budget. If they
    /// lie in several regions, none may be committed yet.
    pub fn reserve(&self, pages: Range<Address>) -> bool {
        let mut parts = self.residency.blocks(pages.clone());
        let refused = parts.find(|part| !self.charge(part.clone()));
        if let Some(part) = &refused {
            self.uncommit(pages.start..part.start);
        }
        refused.is_none()
    }

    /// The second half, which must come before the pages are used.
    pub fn fault_in(&self, pages: Range<Address>) {
        // Only a page that exists shows whether its node was full.
        let populates =
            pages.end - pages.start <= MOST_POPULATED_BYTES || self.topology.has_several_memories();
        for part in self.residency.blocks(pages) {
            self.make_resident(part.clone(), part, populates);
        }
    }

    /// Says that the pages that lie wholly in `range` hold nothing that is needed.
    pub fn uncommit(&self, range: Range<Address>) {
        let record = |block, bytes| self.regions.record(Flow::Freed, block, bytes);
        self.residency.uncommit(range, record);
    }

    /// Makes a committed `part` of one block resident, and the `extent` around it if there is room.
    fn make_resident(&self, part: Range<Address>, mut extent: Range<Address>, populates: bool) {
        let residency = &self.residency;
        if residency.missing_in(part.clone()) == 0 {
            return;
        }
        if residency.has_huge_pages() {
            extent = residency.block_around(part.start);
        }
        let attempt = |extent: &Range<Address>, limit: usize| {
            let fault = || self.fault(extent.clone(), populates);
            residency.make_resident(extent.clone(), limit, fault)
        };
        while !attempt(&extent, self.target_bytes.load(Relaxed)) {
            if self.release_free_region() {
                continue;
            }
            let backoff = Backoff::new();
            let budget = || residency.committed.limit().max(self.committed_bytes());
            while !attempt(&extent, budget()) && !attempt(&part, budget()) {
                if !self.release_any_idle() {
                    // Another thread is about to release the pages that are in the way.
                    backoff.snooze();
                }
            }
            return;
        }
    }

    fn fault(&self, extent: Range<Address>, populates: bool) {
        let is_sparse = self.resident_bytes() < SPARSE_BYTES;
        let populates = self.pretouching.load(Relaxed) || populates && !is_sparse;
        if populates && memory::populate(extent.clone()) {
            self.note_spills(extent);
        }
    }

    /// The kernel puts a page on the nearest node with room when its own is full, and says nothing.
    fn note_spills(&self, extent: Range<Address>) {
        if !self.topology.has_several_memories() {
            return;
        }
        for part in self.span.split(extent, self.regions.bytes()) {
            let placement = self.pools.placement_of(self.regions.index(part.start));
            if let Some(Placement::Node(intended)) = placement {
                let node = self.topology.node_of_page(part.end - 1, intended);
                self.regions.set_home(part.start, Some(node));
            }
        }
    }

    /// Gives the idle pages in `range` back to the system, and returns their bytes.
    pub fn release_idle(&self, range: Range<Address>) -> usize {
        let release = |part: Range<Address>| {
            self.residency.release_idle(part.clone(), || {
                for region in self.span.split(part, self.regions.bytes()) {
                    let is_whole = region.end - region.start == self.regions.bytes();
                    if is_whole && self.regions.role(region.start) == Role::Free {
                        self.reservation.release_tables(region);
                    }
                }
            })
        };
        self.residency.blocks(range).map(release).sum()
    }

    /// Returns false if no free region is left to try. It splits no huge page.
    fn release_free_region(&self) -> bool {
        let Some(index) = self.pools.pop_resident() else {
            return false;
        };
        let region = self.regions.addresses(index..index + 1);
        let block = self.residency.block_around(region.start);
        if !self.residency.has_huge_pages() {
            self.release_idle(region);
        } else if self.committed_in(block.clone()) == 0 {
            self.release_idle(block);
        }
        true
    }

    /// Releases the idle pages of the next block that has any, such as gaps between large objects.
    fn release_any_idle(&self) -> bool {
        let (opened, block_bytes) = (self.used_addresses(), self.residency.block_bytes);
        let blocks = (opened.end - opened.start).div_ceil(block_bytes);
        let first = self.search_offset.load(Relaxed) / block_bytes;
        let mut offsets = (first..first + blocks).map(|block| block % blocks * block_bytes);
        let block = |offset: usize| self.residency.block_around(opened.start + offset);
        let found = offsets.find(|&offset| self.release_idle(block(offset)) > 0);
        found.inspect(|&offset| self.search_offset.store(offset + block_bytes, Relaxed));
        found.is_some()
    }

    /// Lets `bytes` more be committed until the next [`Self::resize`], whatever the budget.
    pub fn overcommit(&self, bytes: usize) {
        let committed = &self.residency.committed;
        let needed = committed.spent() + bytes + self.alignment_loss();
        committed.raise(needed.saturating_sub(committed.limit()));
    }

    /// Says how much the spaces expect to use. A margin keeps a small change of size from being paid
    /// for in page faults.
    pub fn resize(&self, expected_bytes: usize) {
        let margin = expected_bytes / 32 + self.topology.node_count() * FAULT_AROUND_BYTES;
        let target = self.max_bytes.min(expected_bytes + margin);
        self.residency.committed.set_limit(self.max_bytes);
        self.target_bytes.store(target, Relaxed);
    }

    /// After a `resize`: leaves no more than `bytes` of excess, so that one pause gives back only those.
    pub fn limit_excess(&self, bytes: usize) {
        let kept = self.resident_bytes().saturating_sub(bytes);
        self.target_bytes
            .fetch_max(kept.min(self.max_bytes), Relaxed);
    }

    /// The resident bytes beyond what the spaces expect to use.
    pub fn excess_bytes(&self) -> usize {
        (self.resident_bytes()).saturating_sub(self.target_bytes.load(Relaxed))
    }

    /// Releases the pages of a free region if there is an excess. Returns false if there is no more to do.
    pub fn release_excess(&self) -> bool {
        self.excess_bytes() > 0 && self.release_free_region()
    }

    /// The same for all pages that are not committed, however soon the spaces expect to use them.
    pub fn release_unused(&self, kept_bytes: usize) -> bool {
        let release_gap = || !self.residency.has_huge_pages() && self.release_any_idle();
        self.resident_bytes() > kept_bytes && (self.release_free_region() || release_gap())
    }
}

/// Faulting pages in ahead of their use.
impl Memory {
    /// What the pools' free regions that have pages fall short of `demands` by: one entry for each
    /// pool and node.
    pub fn shortfall(&self, demands: Vec<Demand>) -> Vec<Demand> {
        let pool_of = |demand: &Demand| self.pools.pool_for(demand.policy.placement(demand.node));
        let mut shortfall = Vec::new();
        for (pool, demands) in demands.into_iter().into_group_map_by(pool_of) {
            let wanted: usize = demands.iter().map(|demand| demand.bytes).sum();
            let ready = self.pools.resident_regions(pool) * self.regions.bytes();
            let by_node = Vec::from_iter(demands.into_iter().unique_by(|demand| demand.node));
            let bytes = wanted.saturating_sub(ready) / by_node.len();
            let shares = by_node.into_iter().map(|demand| Demand { bytes, ..demand });
            shortfall.extend(shares.filter(|_| bytes > 0));
        }
        shortfall
    }

    /// Gives pages to one more free region, unless the spaces expect to use no more. The search starts
    /// at the region of number `first`, and the result is where the next should. No collection may be under way.
    pub fn prefault(&self, policy: SpacePolicy, node: NodeId, first: usize) -> Option<usize> {
        let placement = policy.placement(node);
        let index =
            (self.pools).take_fresh(first, placement, |chunks| self.bind(chunks, placement))?;
        let mut extent =
            (self.regions).around(self.hand_out(index..index + 1, Role::Free, node)?);
        if self.residency.has_huge_pages() {
            extent = self.residency.block_around(extent.start);
        }
        let (target, fault) = (self.target_bytes.load(Relaxed), || {
            self.fault(extent.clone(), true)
        });
        let has_room = self.residency.make_resident(extent.clone(), target, fault);
        self.pools
            .put(index..index + 1, |index| self.has_pages(index));
        has_room.then_some(index + 1)
    }

    /// Gives pages to so many bytes under each policy, on all nodes alike, and from now on to
    /// whatever is committed. No region may be in use yet.
    pub fn pretouch(&self, shares: &[(SpacePolicy, usize)], threads: usize) {
        self.pretouching.store(true, Relaxed);
        let mut regions = Vec::new();
        for &(policy, bytes) in shares {
            let nodes = self.topology.nodes().cycle();
            let wanted = nodes.take(bytes.div_ceil(self.regions.bytes()));
            let taken = wanted.map_while(|node| self.take_regions(1, Role::Eden, policy, node));
            regions.extend(taken);
        }
        let touch = |share: &[Address]| {
            for region in share.iter().map(|&region| self.regions.around(region)) {
                if self.commit(region.clone()) {
                    // SAFETY: the region is committed, and holds no object.
                    unsafe { memory::touch(region) }
                }
            }
        };
        std::thread::scope(|scope| {
            for share in regions.chunks(regions.len().div_ceil(threads).max(1)) {
                let thread = std::thread::Builder::new().spawn_scoped(scope, || touch(share));
                if thread.is_err() {
                    touch(share);
                }
            }
        });
        regions.sort_unstable();
        self.free_regions(regions);
    }
}
