//! The spaces of a generational heap, and the counters that trigger its collections.

use super::budget::Budget;
use super::buffers::{Hierarchy, Place};
use super::cards::Cards;
use super::geometry::{Geometry, Span};
use super::large::LargeSpace;
use super::old::OldSpace;
use super::regions::Regions;
use super::reserve::Reserve;
use super::residency::SettledRegions;
use super::shortage::{Shortage, STARVED_BEFORE_EMERGENCY};
use super::sizing::{Limits, Outcome, Sizing, YoungRules};
use super::tenuring::Census;
use super::young::YoungSpace;
use super::{SpacePolicy, LARGE_OBJECT_BYTES, WORD_BYTES};
use crate::options::BufferDepth;
use crate::statistics::Refills;
use crate::topology::{NodeId, Topology};
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::metadata::side_metadata::SideMetadataSpec;
use crate::util::Address;
use std::io;
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub(crate) struct HeapSettings {
    pub geometry: Geometry,
    pub bytes: RangeInclusive<usize>,
    pub young: YoungRules,
    pub young_policy: SpacePolicy,
    pub old_policy: SpacePolicy,
    pub buffer_depth: BufferDepth,
    /// Where refills are counted, if they are.
    pub refills: Option<Arc<Refills>>,
    /// The log bits, under the object barrier.
    pub log_bits: Option<SideMetadataSpec>,
}

/// The bytes of one space.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SpaceUsage {
    pub used: usize,
    /// The present limit, which is at least `used`.
    pub capacity: usize,
    /// The most that `capacity` can be, unless one large object needs more of eden.
    pub max: usize,
}

/// The bytes of each space. Large objects count as eden until they survive a collection, and then as old.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HeapUsage {
    pub eden: SpaceUsage,
    pub survivor: SpaceUsage,
    pub old: SpaceUsage,
}

/// The heap of one of our generational plans.
///
/// Its atomics change between collections only as counters, or else while mutators are stopped,
/// so they are relaxed.
pub struct GenerationalHeap {
    pub(crate) span: Span,
    pub(crate) regions: Arc<Regions>,
    pub(crate) eden: YoungSpace,
    pub(crate) old: Arc<OldSpace>,
    pub(crate) large: LargeSpace,
    pub(crate) max_bytes: usize,
    pub(crate) slack_regions: usize,
    buffers: Hierarchy,
    refills: Option<Arc<Refills>>,
    pub(super) survivors: [YoungSpace; 2],
    /// Which survivor space holds objects between collections.
    occupied: AtomicUsize,
    /// The one trigger: bytes of eden and of new large objects, on all nodes.
    eden_budget: Budget,
    survivor_budget: Budget,
    pub(super) settled: SettledRegions,
    reserve: Reserve,
    pub(crate) shortage: Shortage,
    /// An allocation has failed for want of addresses in the old generation, though the budget allowed it.
    cramped: AtomicBool,
    state: Mutex<State>,
}

struct State {
    sizing: Sizing,
    limits: Limits,
    old_used: usize,
    survivor_used: usize,
    resumed: Instant,
}

/// What a binding calls.
impl GenerationalHeap {
    /// The addresses that objects can have.
    pub fn reserved(&self) -> Range<Address> {
        self.span.range()
    }

    /// The card table, under the card barrier. The card of address `a` is the byte at
    /// `base + (a >> LOG_CARD_BYTES)`, with wrapping. After it stores a reference, the barrier writes
    /// 0 to the card of the slot or, unless the object is an array, to the card of the object's start.
    pub fn card_table_base(&self) -> Option<Address> {
        self.old.cards.base_for_binding()
    }

    /// Whether a young collection may move or free the object at `address`.
    #[inline]
    pub fn is_young(&self, address: Address) -> bool {
        self.span.contains(address)
            && (!self.old.span.contains(address) || self.large.is_young(address))
    }

    /// From `min` to `desired` bytes of eden on the calling thread's node, but no more than
    /// `LARGE_OBJECT_BYTES`. They are not zeroed, and a collection takes back what is unused.
    ///
    /// On failure the caller starts a collection, which makes room if it can.
    pub fn allocate_buffer(&self, min: usize, desired: usize) -> Option<Range<Address>> {
        if min > LARGE_OBJECT_BYTES {
            return None;
        }
        let least = min.max(1).next_multiple_of(WORD_BYTES);
        let desired = desired.clamp(least, LARGE_OBJECT_BYTES) / WORD_BYTES * WORD_BYTES;
        let place @ (node, cpu) = self.current_place();
        let from_node = |least, desired| {
            self.eden_budget.pay_between(least, desired, |granted| {
                let reserve = Some(&self.reserve);
                let piece = self.eden.allocate(node, least, granted, reserve);
                self.settle_young_growth();
                self.noting_cramp(piece)
            })
        };
        let own = self.buffers.allocate(place, least, desired, &from_node);
        let borrowed = own.is_none();
        let buffer = own.or_else(|| self.buffers.borrow(place, least, desired));
        let buffer = self.eden.addresses(self.shortage.noting(buffer, least)?);
        if let Some(refills) = &self.refills {
            let remote = self
                .regions
                .home(buffer.start)
                .is_some_and(|home| home != node);
            let moved = !self.buffers.are_siblings(place, self.current_place());
            refills.count(cpu, borrowed || remote || moved);
        }
        Some(buffer)
    }

    /// Room for one object that never moves, not zeroed. It fails as `allocate_buffer` does.
    pub fn allocate_large(&self, bytes: usize) -> Option<Address> {
        if bytes > self.max_bytes {
            return None;
        }
        let bytes = bytes.max(1).next_multiple_of(BYTES_IN_PAGE);
        let may_grow = |regions| self.reserve.give_to_large(regions);
        let start = self.eden_budget.pay(bytes, || {
            let node = self.regions.topology().current_node();
            self.noting_cramp(self.large.allocate(node, bytes, may_grow))
        });
        self.settle_large_growth();
        self.shortage.noting(start, bytes)
    }

    /// True, once, after several full collections in a row have left under 2% of the heap free.
    /// The caller reports that memory is exhausted, instead of collecting for ever.
    ///
    /// Ask only after waiting for a collection: the program may have dropped data since an earlier one.
    pub fn overhead_limit_exceeded(&self) -> bool {
        self.shortage.take_hopeless()
    }

    /// Whether the coming collection must be full, because a young one cannot be relied on for room.
    pub fn needs_full_collection(&self) -> bool {
        self.cramped.load(Relaxed) || self.limits().next_is_full
    }

    /// The age at which the coming young collection promotes an object.
    pub fn tenuring_age(&self) -> usize {
        self.limits().tenuring_age
    }

    pub fn usage(&self) -> HeapUsage {
        let state = self.state.lock().unwrap();
        let space = |used: usize, limit: usize, max: usize| SpaceUsage {
            used,
            capacity: limit.max(used),
            max: max.max(used).max(limit),
        };
        let rules = &state.sizing.rules;
        let young_max = *rules.bytes.end();
        let in_eden = self
            .eden_budget
            .spent()
            .saturating_sub(self.buffers.unused());
        let eden = space(in_eden, self.eden_budget.limit(), young_max);
        let survivor = space(
            state.survivor_used,
            state.limits.survivor_expected,
            young_max / rules.survivor_divisor,
        );
        let left = self
            .max_bytes
            .saturating_sub(eden.capacity + survivor.capacity);
        let old = space(state.old_used, state.limits.old.min(left), self.max_bytes);
        HeapUsage {
            eden,
            survivor,
            old,
        }
    }
}

/// What the collector calls.
impl GenerationalHeap {
    /// A heap in the untouched reservation at `start`.
    pub(crate) fn new(
        start: Address,
        settings: HeapSettings,
        topology: Arc<Topology>,
    ) -> io::Result<Self> {
        let geometry = settings.geometry;
        let bytes = geometry.bytes();
        let span = Span { start, bytes };
        let [old, low, eden, high] = geometry.spans(start);
        let regions = Arc::new(Regions::new(span, geometry.log_region_bytes, topology));
        let young =
            |span, by_node| YoungSpace::new(span, settings.young_policy, regions.clone(), by_node);
        let cards = Cards::new(span.range(), settings.log_bits)?;
        let old = Arc::new(OldSpace::new(
            old,
            settings.old_policy,
            regions.clone(),
            cards,
        )?);
        let sizing = Sizing::new(
            settings.bytes.clone(),
            settings.young.at_most(geometry.young_max),
        );
        let heap = Self {
            span,
            eden: young(eden, settings.buffer_depth > BufferDepth::Global),
            survivors: [young(low, true), young(high, true)],
            buffers: Hierarchy::new(regions.topology(), settings.buffer_depth),
            refills: settings.refills,
            large: LargeSpace::new(span.range(), old.pool.clone(), regions.clone())?,
            old,
            regions,
            max_bytes: *settings.bytes.end(),
            slack_regions: geometry.slack_regions,
            occupied: Default::default(),
            eden_budget: Default::default(),
            survivor_budget: Default::default(),
            settled: Default::default(),
            reserve: Default::default(),
            shortage: Default::default(),
            cramped: Default::default(),
            state: Mutex::new(State {
                limits: sizing.limits(0, 0, 0),
                sizing,
                old_used: 0,
                survivor_used: 0,
                resumed: Instant::now(),
            }),
        };
        heap.impose(&heap.limits());
        Ok(heap)
    }

    fn current_place(&self) -> Place {
        let topology = self.regions.topology();
        (topology.current_node(), topology.current_cpu())
    }

    /// Gives the spaces the pages of their first sizes, on all nodes alike.
    pub(crate) fn pretouch(&self, threads: usize) {
        let limits = self.limits();
        let mut regions = self.eden.stock(limits.eden);
        for space in &self.survivors {
            regions.extend(space.stock(limits.survivor_expected));
        }
        regions.extend(self.old.pool.stock(limits.old));
        self.regions.pretouch(&regions, threads);
    }

    fn noting_cramp<T>(&self, allocation: Option<T>) -> Option<T> {
        if allocation.is_none() {
            self.cramped.store(true, Relaxed);
        }
        allocation
    }

    /// Lets `bytes` more be allocated without a collection.
    pub(crate) fn overcommit(&self, bytes: usize) {
        self.eden_budget
            .raise(bytes.next_multiple_of(BYTES_IN_PAGE));
    }

    /// Whether every allocation since the last collection has failed, and there was one.
    pub(crate) fn has_refused_all(&self) -> bool {
        self.shortage.wanted() > 0 && self.eden_budget.spent() == 0
    }

    pub(crate) fn limits(&self) -> Limits {
        self.state.lock().unwrap().limits
    }

    /// Whether the next collection should free all that it may, soft references included.
    pub(crate) fn is_starving(&self) -> bool {
        self.state.lock().unwrap().sizing.starved >= STARVED_BEFORE_EMERGENCY
    }

    /// The survivor space that holds objects when a collection starts.
    pub(crate) fn occupied_survivors(&self) -> &YoungSpace {
        &self.survivors[self.occupied.load(Relaxed)]
    }

    /// The survivor space that a young collection copies to.
    pub(crate) fn vacant_survivors(&self) -> &YoungSpace {
        &self.survivors[1 - self.occupied.load(Relaxed)]
    }

    /// Eden and the occupied survivor space: all that a young collection moves.
    pub(crate) fn evacuated(&self) -> Span {
        let (eden, survivors) = (self.eden.span, self.occupied_survivors().span);
        Span {
            start: eden.start.min(survivors.start),
            bytes: eden.bytes + survivors.bytes,
        }
    }

    /// The regions of `evacuated` that hold objects.
    pub(crate) fn young_regions(&self) -> Vec<Address> {
        let mut regions = self.occupied_survivors().used_regions();
        regions.extend(self.eden.used_regions());
        regions
    }

    /// A buffer in the vacant survivor space, unless that is full.
    pub(crate) fn allocate_survivor_buffer(
        &self,
        node: NodeId,
        least: usize,
        desired: usize,
    ) -> Option<Range<Address>> {
        let space = self.vacant_survivors();
        let allocate = |granted| space.allocate(node, least, granted, None);
        let piece = self.survivor_budget.pay_between(least, desired, allocate)?;
        self.settle_young_growth();
        Some(space.addresses(piece))
    }

    /// Ends a collection that began at `began`: empties what it evacuated, and sets the next limits.
    /// A young collection brings its `census`.
    pub(crate) fn finish_collection(&self, began: Instant, census: Option<Census>) {
        self.cramped.store(false, Relaxed);
        self.eden.reset();
        self.occupied_survivors().reset();
        self.occupied.fetch_xor(1, Relaxed);
        let mut state = self.state.lock().unwrap();
        let outcome = Outcome {
            census,
            pause: began.elapsed(),
            interval: began - state.resumed,
            eden: state.limits.eden,
            old_used: self.old.used() + self.large.survivor_bytes(),
            survivor_used: census.map_or(0, |census| census.kept_young.iter().sum()),
            wanted: self.shortage.wanted(),
        };
        let (old_used, survivor_used) = (outcome.old_used, outcome.survivor_used);
        state.sizing.record(&outcome);
        state.limits = state.sizing.limits(old_used, survivor_used, outcome.wanted);
        (state.old_used, state.survivor_used) = (old_used, survivor_used);
        self.shortage.settle(&mut state.sizing.starved);
        self.impose(&state.limits);
        state.resumed = Instant::now();
    }

    fn impose(&self, limits: &Limits) {
        self.eden_budget.reset(limits.eden);
        self.survivor_budget.reset(limits.survivor);
        self.large.ageing_budget.reset(limits.survivor);
        let free = self
            .old
            .pool
            .free_regions()
            .saturating_sub(self.slack_regions);
        self.reserve
            .reset(free, self.occupied_survivors().used_count());
        self.buffers.reset(limits.eden);
        self.share_pages(limits);
    }
}
