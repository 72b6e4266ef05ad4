//! A generational heap as a binding sees it, and the limits that trigger its collections.

use super::pacing::{Pacing, PauseGoal};
use super::prediction::Costs;
use super::sizing::{Limits, Outcome, Sizing, YoungRules};
use crate::allocation::{
    AllocationFailures, HeapUsage, SizingGoals, SpaceUsage, STARVED_BEFORE_EMERGENCY,
    STARVED_DIVISOR,
};
use crate::collector::{Heap, MemoryOf};
use crate::memory::{pieces, Memory, LARGE_OBJECT_BYTES, MIB, WORD_BYTES};
use crate::policies::concurrent::Concurrent;
use crate::policies::mature::Mature;
use crate::policies::nursery::{Nursery, AGES};
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::{Address, ObjectReference};
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The most that one young pause gives back to the system, under a pause goal.
const RELEASED_BYTES: usize = 8 * MIB;

/// The heap of one of our generational plans.
pub struct GenerationalHeap {
    pub(super) nursery: Arc<Nursery>,
    pub(super) failures: AllocationFailures,
    memory: Arc<Memory>,
    /// None without a pause goal, as is `State::pacing`.
    concurrent: Option<&'static Concurrent>,
    /// Each is set once, before it matters, so they are relaxed.
    moves_large_objects: AtomicBool,
    most_buffer_bytes: AtomicUsize,
    state: Mutex<State>,
}

struct State {
    sizing: Sizing,
    pacing: Option<Pacing>,
    limits: Limits,
    old_used: usize,
    survivors_by_age: [usize; AGES],
    /// When the last collection began and ended.
    began: Instant,
    resumed: Instant,
}

impl State {
    fn survivor_used(&self) -> usize {
        self.survivors_by_age.iter().sum()
    }

    fn set_limits(&mut self, taken: usize, wanted: usize) {
        self.limits = match &mut self.pacing {
            Some(pacing) => pacing.limits(&mut self.sizing, self.old_used, taken, wanted),
            None => self.sizing.limits(self.old_used, taken, wanted),
        };
    }
}

/// What a binding calls, besides [`Heap`].
impl GenerationalHeap {
    /// From `min` to `desired` bytes of eden on the calling thread's node, but no more than
    /// `LARGE_OBJECT_BYTES` unless [`Self::allow_large_buffers`] has been called. They are not zeroed,
    /// and a collection takes back what is unused.
    ///
    /// On failure the caller starts a collection, which makes room if it can.
    pub fn allocate_buffer(&self, min: usize, desired: usize) -> Option<Range<Address>> {
        if min > LARGE_OBJECT_BYTES {
            return None;
        }
        let least = min.max(1).next_multiple_of(WORD_BYTES);
        let desired =
            desired.clamp(least, self.most_buffer_bytes.load(Relaxed)) / WORD_BYTES * WORD_BYTES;
        self.failures
            .noting(self.nursery.allocate(least, desired), least)
    }

    /// Lets `desired` be up to the size that this returns, which is a region unless addresses are scarce.
    /// Any object that fits may be put in such a buffer, and is then moved as a small one is.
    pub fn allow_large_buffers(&self) -> usize {
        let bytes = self.memory.most_buffer_bytes();
        self.most_buffer_bytes.store(bytes, Relaxed);
        bytes
    }

    /// Does what the write barrier does, for a worker that stores to a field of an object that is no
    /// array. The strong trace must be over.
    #[inline]
    pub fn remember(&self, holder: ObjectReference) {
        self.mature().cards.dirty(holder.to_raw_address());
    }

    /// Room for one object on the calling thread's node, not zeroed. It never moves, unless
    /// [`Heap::allow_moving_large_objects`] has been called. It fails as `allocate_buffer` does.
    pub fn allocate_large(&self, bytes: usize) -> Option<Address> {
        self.allocate_pages(bytes, self.moves_large_objects.load(Relaxed))
    }

    /// See [`Heap::reserved`].
    pub fn reserved(&self) -> Range<Address> {
        Heap::reserved(self)
    }

    /// See [`Heap::card_table_base`].
    pub fn card_table_base(&self) -> Option<Address> {
        self.mature().cards.base_for_binding()
    }

    /// See [`Heap::is_young`].
    #[inline]
    pub fn is_young(&self, address: Address) -> bool {
        self.nursery.is_young(address)
    }

    /// Whether the object at `address` is young, or is old and may be moved by a mixed collection of
    /// the concurrent cycle under way.
    #[inline]
    pub fn may_move(&self, address: Address) -> bool {
        let is_candidate = |cycle: &Concurrent| cycle.collection_set.contains(address);
        self.is_young(address)
            || self.memory.span.contains(address) && self.concurrent.is_some_and(is_candidate)
    }

    /// See [`Heap::overhead_limit_exceeded`].
    pub fn overhead_limit_exceeded(&self) -> bool {
        self.failures.take_hopeless()
    }

    /// See [`Heap::needs_full_collection`].
    pub fn needs_full_collection(&self) -> bool {
        self.memory.is_out_of_regions() || self.limits().next_is_full
    }

    /// See [`Heap::tenuring_age`].
    pub fn tenuring_age(&self) -> usize {
        self.limits().tenuring_age
    }

    /// Parts of the heap that together hold all old objects, for [`Self::for_each_old_object`].
    pub fn old_parts(&self) -> impl Iterator<Item = Range<Address>> {
        pieces(self.memory.used_addresses(), 8 * MIB)
    }

    /// Visits the old objects that start in a part, with those that have died since they were last traced, and says of
    /// each whether it may refer to a young one. The mutators and any cycle must be stopped, outside a collection.
    #[inline]
    pub fn for_each_old_object(
        &self,
        part: Range<Address>,
        visit: impl FnMut(ObjectReference, bool),
    ) {
        self.mature().for_each_object(part, visit)
    }

    /// The bytes in the survivor space, by how many collections they have survived.
    pub fn survivors_by_age(&self) -> [usize; AGES] {
        self.state.lock().unwrap().survivors_by_age
    }

    pub fn usage(&self) -> HeapUsage {
        let state = self.state.lock().unwrap();
        let (rules, max_bytes) = (&state.sizing.rules, self.memory.max_bytes);
        let young_max = *rules.bytes.end();
        // What a bypass allocates beyond the young generation's size counts as old.
        let (eden_in_old, allocated) = (state.limits.eden_in_old, self.nursery.eden_bytes());
        let eden_limit = self.nursery.eden_budget.limit() - eden_in_old;
        let in_old = allocated.saturating_sub(eden_limit).min(eden_in_old);
        let eden = SpaceUsage::new(allocated - in_old, eden_limit, young_max);
        let survivor = SpaceUsage::new(
            state.survivor_used(),
            state.limits.survivor_expected,
            young_max / rules.survivor_divisor,
        );
        let left = max_bytes.saturating_sub(eden.capacity + survivor.capacity);
        let old = SpaceUsage::new(
            state.old_used + in_old,
            state.limits.old.min(left),
            max_bytes,
        );
        HeapUsage {
            eden,
            survivor,
            old,
        }
    }
}

impl Heap for GenerationalHeap {
    fn memory(&self) -> MemoryOf<'_> {
        MemoryOf(&self.memory)
    }

    fn usage(&self) -> HeapUsage {
        self.usage()
    }

    fn room(&self) -> usize {
        self.memory
            .max_bytes
            .saturating_sub(self.state.lock().unwrap().old_used)
    }

    fn overhead_limit_exceeded(&self) -> bool {
        self.overhead_limit_exceeded()
    }

    fn set_sizing_goals(&self, goals: &SizingGoals) {
        let mut state = self.state.lock().unwrap();
        if state.sizing.set_goals(goals) && self.memory.committed_bytes() == 0 {
            state.set_limits(0, 0);
            self.impose(&state.limits);
        }
    }

    fn allow_moving_large_objects(&self) {
        self.moves_large_objects.store(true, Relaxed);
    }

    /// It is old from the start, and a full collection treats it as it does any other regions.
    fn allocate_archive(&self, bytes: usize) -> Option<Address> {
        let run = self.mature().allocate_run(bytes)?;
        let mut state = self.state.lock().unwrap();
        state.old_used = self.memory.committed_bytes();
        state.set_limits(0, 0);
        self.impose(&state.limits);
        Some(run.start)
    }

    fn add_archived_object(&self, object: Range<Address>) -> bool {
        let region = self.memory.regions.around(object.start);
        assert!(
            object.end <= region.end,
            "an archived object crosses the end of a region"
        );
        self.mature().starts.set(object.start);
        false
    }

    fn card_table_base(&self) -> Option<Address> {
        self.card_table_base()
    }

    fn is_young(&self, address: Address) -> bool {
        self.is_young(address)
    }

    fn needs_full_collection(&self) -> bool {
        self.needs_full_collection()
    }

    fn tenuring_age(&self) -> usize {
        self.tenuring_age()
    }
}

/// What the collector calls.
impl GenerationalHeap {
    /// A heap of so many `bytes`, in memory that is untouched.
    pub(super) fn new(
        nursery: Arc<Nursery>,
        bytes: RangeInclusive<usize>,
        rules: YoungRules,
        goal: Option<(PauseGoal, &'static Concurrent)>,
    ) -> Self {
        let (goal, concurrent) = goal.unzip();
        let pacing = goal.map(|goal| Pacing::new(goal, *bytes.end()));
        let sizing = Sizing::new(bytes, rules);
        let mut state = State {
            limits: sizing.limits(0, 0, 0),
            sizing,
            pacing,
            old_used: 0,
            survivors_by_age: [0; AGES],
            began: Instant::now(),
            resumed: Instant::now(),
        };
        state.set_limits(0, 0);
        let heap = Self {
            memory: nursery.mature.memory.clone(),
            nursery,
            failures: Default::default(),
            moves_large_objects: false.into(),
            most_buffer_bytes: LARGE_OBJECT_BYTES.into(),
            concurrent,
            state: Mutex::new(state),
        };
        heap.impose(&heap.limits());
        heap
    }

    pub(super) fn mature(&self) -> &Mature {
        &self.nursery.mature
    }

    fn limits(&self) -> Limits {
        self.state.lock().unwrap().limits
    }

    /// A large object. Eden pays for it, so that young collections free those that die young.
    pub(super) fn allocate_pages(&self, bytes: usize, is_movable: bool) -> Option<Address> {
        if bytes > self.memory.max_bytes {
            return None;
        }
        let bytes = bytes.max(1).next_multiple_of(BYTES_IN_PAGE);
        let node = self.memory.topology.current_node();
        let allocate = || self.mature().large.allocate(node, bytes, is_movable);
        let start = self.nursery.eden_budget.pay(node, bytes, allocate);
        self.failures.noting(start, bytes)
    }

    /// Gives the spaces the pages of their first sizes, on all nodes alike.
    pub(super) fn pretouch(&self, threads: usize) {
        let limits = self.limits();
        let young = (self.nursery.policy(), limits.young());
        let old = (self.mature().allocator.policy, limits.old);
        self.memory.pretouch(&[young, old], threads);
    }

    /// Lets an object of `bytes` be allocated without a collection.
    pub(super) fn overcommit(&self, bytes: usize) {
        let bytes = bytes
            .max(LARGE_OBJECT_BYTES)
            .next_multiple_of(BYTES_IN_PAGE);
        self.nursery.eden_budget.raise(bytes);
        self.memory.overcommit(bytes);
    }

    pub(super) fn has_refused_all(&self) -> bool {
        self.failures.wanted() > 0 && self.nursery.eden_budget.spent() == 0
    }

    pub(super) fn is_starving(&self) -> bool {
        self.state.lock().unwrap().sizing.starved >= STARVED_BEFORE_EMERGENCY
    }

    pub(super) fn begin_collection(&self) {
        self.state.lock().unwrap().began = Instant::now();
    }

    /// Sets the next limits. A young collection brings what it took.
    pub(super) fn finish_collection(&self, young: Option<Costs>) {
        let state = &mut *self.state.lock().unwrap();
        let (survivor_pages, tally) = (
            self.nursery.survivor_bytes(),
            young.as_ref().map(|costs| costs.tally),
        );
        let outcome = Outcome {
            ages: tally.map(|tally| tally.ages),
            pause: state.began.elapsed(),
            interval: state.began - state.resumed,
            eden: state.limits.eden,
            eden_used: self.nursery.eden_budget.spent(),
            old_used: self.memory.committed_bytes() - survivor_pages,
            survivor_used: tally.map_or(0, |tally| tally.ages.kept_young.iter().sum()),
            young_live: self.mature().take_young_live(),
            wanted: self.failures.wanted(),
        };
        state.sizing.record(&outcome);
        if let Some((pacing, cycle)) = state.pacing.as_mut().zip(self.concurrent) {
            pacing.record(&outcome, young.as_ref(), cycle.collection_set.work());
        }
        state.old_used = outcome.old_used;
        state.survivors_by_age = outcome.ages.unwrap_or_default().kept_young;
        // They have aged, and none of the greatest age stays young.
        state.survivors_by_age.rotate_right(1);
        // An allocation fits only if it does so however it is aligned.
        state.set_limits(
            survivor_pages + self.memory.alignment_loss(),
            outcome.wanted,
        );
        self.failures.settle(&mut state.sizing.starved);
        self.impose(&state.limits);
        match (tally, &state.pacing) {
            (Some(_), Some(_)) => self.memory.limit_excess(RELEASED_BYTES),
            (Some(tally), None) => state.limits.next_is_full |= tally.has_failed,
            (None, _) => {}
        }
        state.resumed = Instant::now();
    }

    /// The plan must have a pause goal.
    pub(super) fn with_pacing<R>(&self, action: impl FnOnce(&mut Pacing) -> R) -> R {
        action(
            self.state
                .lock()
                .unwrap()
                .pacing
                .as_mut()
                .expect("there is a goal"),
        )
    }

    /// How long the collection under way has taken.
    pub(super) fn pause_so_far(&self) -> Duration {
        self.state.lock().unwrap().began.elapsed()
    }

    /// Records what a concurrent sweep has found live, and has freed.
    pub(super) fn finish_sweeping(&self, live: usize, freed: usize) {
        let state = &mut *self.state.lock().unwrap();
        state.sizing.live = live;
        // Collections since the remark have seen a part of what was freed.
        let young = self.nursery.eden_bytes() + state.survivor_used();
        let estimate = self.memory.committed_bytes().saturating_sub(young);
        state.old_used = estimate.clamp(state.old_used.saturating_sub(freed), state.old_used);
        if let Some(pacing) = &mut state.pacing {
            (pacing.old.used, pacing.trigger.left) = (state.old_used, state.old_used);
        }
        if freed > self.memory.max_bytes / STARVED_DIVISOR && state.sizing.starved == 0 {
            state.limits.next_is_full = false;
        }
    }

    fn impose(&self, limits: &Limits) {
        self.nursery.reset(
            limits.eden + limits.eden_in_old,
            limits.survivor,
            limits.young_large,
        );
        self.memory.resize(limits.old + limits.young());
    }
}
