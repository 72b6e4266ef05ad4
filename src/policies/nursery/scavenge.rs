//! The young collection: copies what is reachable in eden and the survivor regions.
//!
//! An edge is a slot that refers to such an object. A worker copies to its own node: into a new
//! survivor region while the object is young enough and there is room, and else into the old
//! generation. An old slot that is left referring to a survivor has its card dirtied again.
//!
//! A region is *retained* if it is pinned, or if there is no room for the copy of one of its objects.
//! From then on its objects are traced where they lie, and the bitmap of old objects' starts serves as
//! their marks. A young large object is traced in place too.
//!
//! A mixed collection evacuates some old regions in the same way, and copies their objects to old ones.

use super::age_table::AGES;
use super::copier::Copier;
use super::tally::Tally;
use super::young_space::Nursery;
use crate::memory::Role;
use crate::object::{bytes_of, copy_body, object_at, Claim, Header, Leases};
use crate::policies::concurrent::{Concurrent, HandOver, Need};
use crate::policies::large_objects::Fate;
use crate::policies::mature::Mature;
use crate::scheduler::GCWorkScheduler;
use crate::statistics::recording::Flow;
use crate::tracing::prefetch::{prefetch_object, prefetch_to_write, CACHE_LINE_BYTES};
use crate::tracing::tracer::{Closure, Tracer};
use crate::tracing::workers::{Locality, Workers};
use crate::util::{Address, ObjectReference};
use crate::vm::slot::Slot;
use crate::vm::{ObjectModel, Scanning, VMBinding};
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// A claim waits for all earlier stores, so the room for the next copies is fetched this far ahead.
const WRITE_AHEAD_BYTES: usize = 256;

pub(crate) struct Scavenge<VM: VMBinding> {
    nursery: Arc<Nursery>,
    pub(super) mature: Arc<Mature>,
    leases: Leases,
    workers: Workers<VM::VMSlot, Copier>,
}

impl<VM: VMBinding> Scavenge<VM> {
    pub fn new(
        nursery: Arc<Nursery>,
        scheduler: &GCWorkScheduler<VM>,
        locality: Locality,
        local_copy: bool,
        is_timed: bool,
    ) -> io::Result<Self> {
        let copier = |node| Copier::new(&nursery, node, !local_copy, 0);
        Ok(Self {
            leases: Leases::new(&nursery.memory)?,
            workers: Workers::new(scheduler, nursery.memory.clone(), locality, copier)
                .with_walks()
                .timed(is_timed),
            mature: nursery.mature.clone(),
            nursery,
        })
    }

    /// Readies the regions and the workers, once the mutators have stopped. Objects of `tenuring_age`
    /// are promoted.
    pub fn begin(&self, tenuring_age: usize, cycle: Option<(&'static Concurrent, Need)>) {
        self.nursery.begin_collection();
        self.workers.for_each(|copier| {
            let node = copier.node;
            *copier = Copier::new(&self.nursery, node, copier.wanders, tenuring_age);
            copier.hand_over = cycle.map(|(cycle, need)| HandOver::new(cycle, need, node).into());
        });
    }

    /// After the trace: what the workers still hold for the cycle.
    pub fn take_hand_overs(&self) -> Vec<HandOver> {
        let mut all = Vec::new();
        (self.workers).for_each(|copier| all.extend(copier.hand_over.take().map(|boxed| *boxed)));
        all
    }

    /// After the trace: adds the packets that free what is dead.
    pub fn schedule_freeing(&'static self, scheduler: &GCWorkScheduler<VM>) {
        self.nursery.schedule_freeing(scheduler);
    }

    /// After those. Returns what was done and, if it is timed, how long the busiest worker traced.
    pub fn finish(&self) -> (Tally, Duration) {
        let (survivors, old) = (&self.nursery.survivors, &self.mature.allocator);
        let (mut tally, mut copies) = (Tally::default(), Vec::new());
        self.workers.for_each(|copier| {
            old.take_back(copier.old_buffer.finish());
            survivors.take_back(copier.survivor_buffer.finish());
            let Tally {
                ages, evacuated, ..
            } = copier.tally;
            copies.push(copier.record(Flow::Copied, survivors, ages.kept_young.iter().sum()));
            copies.push(copier.record(Flow::Promoted, old, ages.promoted.iter().sum()));
            copies.push(copier.record(Flow::Copied, old, evacuated));
            tally += copier.tally;
        });
        survivors.trim();
        old.trim();
        self.nursery.prefaulting.expect(copies);
        self.nursery.finish_collection();
        (tally, self.workers.take_longest_time())
    }
}

/// What has become of a young object that a worker has reached.
enum Evacuation {
    /// By this worker, which is to scan the copy of so many bytes.
    Copied {
        copy: ObjectReference,
        bytes: usize,
        is_young: bool,
    },
    Forwarded(ObjectReference),
    /// It stays where it is. True if this worker is to scan it.
    Retained(bool),
}

impl<VM: VMBinding> Tracer<'_, VM, Scavenge<VM>> {
    #[inline(always)]
    fn claim(&mut self, object: ObjectReference, may_lease: bool) -> Claim<ObjectReference> {
        (self.local.claimer).claim::<VM>(object, &self.closure.leases, may_lease, self.alone)
    }

    #[inline(always)]
    fn evacuate(&mut self, object: ObjectReference, may_lease: bool) -> Evacuation {
        let header = match self.claim(object, may_lease) {
            Claim::Forwarded(copy) => return Evacuation::Forwarded(copy),
            Claim::Won(header) => header,
        };
        let Some((age, stays_young)) = self.local.age::<VM>(object) else {
            return Evacuation::Retained(self.retain(object, header));
        };
        let bytes = bytes_of::<VM>(object);
        match self.local.buffer(stays_young).allocate(bytes) {
            Some(to) => self.copy(object, header, to..to + bytes, age, stays_young),
            None => self.evacuate_after_refill(object, header, bytes, stays_young),
        }
    }

    /// A refill may take locks and make system calls, so the claim is given up meanwhile.
    #[cold]
    #[inline(never)]
    fn evacuate_after_refill(
        &mut self,
        object: ObjectReference,
        header: usize,
        bytes: usize,
        stays_young: bool,
    ) -> Evacuation {
        self.local.claimer.unclaim::<VM>(object, header);
        Scavenge::settle(self);
        let room = (self.local).find_room(&self.closure.nursery, bytes, stays_young);
        let outcome = match self.claim(object, false) {
            Claim::Forwarded(copy) => Evacuation::Forwarded(copy),
            Claim::Won(header) => match room.zip(self.local.age::<VM>(object)) {
                Some(((to, is_young), (age, _))) => {
                    return self.copy(object, header, to..to + bytes, age, is_young)
                }
                None => Evacuation::Retained(self.retain(object, header)),
            },
        };
        if let Some((to, is_young)) = room {
            self.local.buffer(is_young).undo(to, bytes);
        }
        outcome
    }

    /// Copies an object that this worker has claimed.
    #[inline(always)]
    fn copy(
        &mut self,
        object: ObjectReference,
        header: usize,
        to: Range<Address>,
        age: usize,
        is_young: bool,
    ) -> Evacuation {
        let (copy, bytes) = (object_at(to.start), to.end - to.start);
        // SAFETY: the claim makes this worker the only writer of the object's body, and `to` is fresh
        // room for it in another region.
        unsafe { copy_body::<VM>(object, to.start, bytes) };
        prefetch_to_write(to.start + WRITE_AHEAD_BYTES);
        Header::<VM>::of(copy).restore(header);
        if is_young {
            VM::VMObjectModel::set_age(copy, age as u8 + 1);
            self.local.tally.ages.kept_young[age] += bytes;
        } else {
            self.closure.mature.starts.set(to.start);
            let Tally {
                ages, evacuated, ..
            } = &mut self.local.tally;
            *ages.promoted.get_mut(age).unwrap_or(evacuated) += bytes;
        }
        Header::<VM>::of(object).forward(copy);
        self.local.note_survivor::<VM>(copy, is_young);
        Evacuation::Copied {
            copy,
            bytes,
            is_young,
        }
    }

    /// Promotes a claimed object where it lies. Returns true if this call was the first to do so.
    #[cold]
    fn retain(&mut self, object: ObjectReference, header: usize) -> bool {
        let start = object.to_raw_address();
        self.closure.nursery.retain(start);
        let first = self.closure.mature.starts.test_and_set(start);
        self.local.claimer.unclaim::<VM>(object, header);
        if first {
            let age = VM::VMObjectModel::age(object).map_or(0, usize::from);
            self.local.tally.ages.promoted[age.min(AGES - 1)] += bytes_of::<VM>(object);
            self.local.note_survivor::<VM>(object, false);
        }
        first
    }

    /// Keeps a large object alive. Returns true if it is young and this call was the first to do so.
    fn reach_large(&mut self, object: ObjectReference) -> bool {
        let (mature, start) = (&self.closure.mature, object.to_raw_address());
        let bytes = || bytes_of::<VM>(object);
        let Some(fate) = mature.large.reach(start, bytes, self.local.tenuring_age) else {
            return false;
        };
        if fate == Fate::Promoted {
            mature.cards.clean(start..start + bytes());
            self.local.tally.large_promoted += bytes();
            if mature.memory.regions.is_unswept(start, Role::Large) {
                // Or the sweep would take it for dead.
                mature.live.mark_at_once::<VM>(object, false);
            }
        }
        if VM::VMScanning::is_reference_array(object) {
            self.local.tally.large_scanned += bytes();
        }
        (self.local).note_survivor::<VM>(object, fate == Fate::StaysYoung);
        true
    }

    #[cold]
    fn follow_to_large(
        &mut self,
        slot: VM::VMSlot,
        object: ObjectReference,
    ) -> Option<ObjectReference> {
        let first = self.reach_large(object);
        if self.closure.mature.large.is_young(object.to_raw_address()) {
            self.remember(slot);
        }
        self.scan_in_place(object, first)
    }

    #[cold]
    fn scan_in_place(&mut self, object: ObjectReference, first: bool) -> Option<ObjectReference> {
        first.then(|| {
            self.scan_any(object);
            object
        })
    }

    /// Where a slot lies, if the binding says so and that is in the heap.
    #[inline(always)]
    fn address_in_heap(&self, slot: VM::VMSlot) -> Option<Address> {
        slot.address().filter(|&at| self.local.heap.contains(at))
    }

    #[inline(always)]
    fn update(&self, slot: VM::VMSlot, copy: ObjectReference, is_young: bool) {
        slot.store(copy);
        if is_young {
            self.remember(slot);
        }
    }

    /// For a slot that is left referring to a young object.
    #[inline(always)]
    fn remember(&self, slot: VM::VMSlot) {
        let address = self.address_in_heap(slot);
        if let Some(address) = address.filter(|&at| self.local.roles.of(at).has_cards()) {
            self.closure.mature.cards.dirty(address);
        }
    }

    /// A slot that has no card is remembered by its holder, before its target's fate is known.
    #[inline(always)]
    fn remember_in_advance(&self, holder: Option<ObjectReference>, slot: VM::VMSlot) {
        if let (Some(holder), None) = (holder, self.address_in_heap(slot)) {
            self.remember_holder(holder);
        }
    }

    #[inline]
    fn remember_holder(&self, holder: ObjectReference) {
        let start = holder.to_raw_address();
        if self.local.roles.of(start).has_cards() {
            let in_parts = VM::VMScanning::is_reference_array(holder);
            assert!(
                !in_parts,
                "the slots of a reference array must give addresses that lie in it"
            );
            self.closure.mature.cards.dirty(start);
        }
    }
}

impl<VM: VMBinding> Closure<VM> for Scavenge<VM> {
    type Edge = VM::VMSlot;
    type Local = Copier;
    const WHOLE_HEAP: bool = false;
    const COPIES: bool = true;

    fn workers(&self) -> &Workers<Self::Edge, Copier> {
        &self.workers
    }

    #[inline(always)]
    fn visit(tracer: &mut Tracer<VM, Self>, holder: Option<ObjectReference>, slot: VM::VMSlot) {
        let Some(target) = slot.load() else { return };
        let address = target.to_raw_address();
        let role = tracer.local.roles.of(address);
        if role.is_collected_young() {
            tracer.remember_in_advance(holder, slot);
            tracer.push_towards(target, slot);
        } else if role == Role::Large && tracer.closure.mature.large.is_young(address) {
            tracer.remember_in_advance(holder, slot);
            tracer.push(slot);
        } else if let Some(hand_over) = &mut tracer.local.hand_over {
            hand_over.note_reference::<VM>(holder, slot, target);
        }
    }

    #[inline(always)]
    fn target(slot: VM::VMSlot) -> Option<ObjectReference> {
        slot.load()
    }

    #[inline(always)]
    fn prefetch(&self, slot: VM::VMSlot) {
        if let Some(target) = slot.load() {
            prefetch_object(target);
        }
    }

    #[inline(always)]
    fn follow(
        tracer: &mut Tracer<VM, Self>,
        slot: VM::VMSlot,
        object: ObjectReference,
    ) -> Option<ObjectReference> {
        tracer.origin = object.to_raw_address();
        if !tracer
            .local
            .roles
            .of(object.to_raw_address())
            .is_collected_young()
        {
            // Or else a root that was reported twice, and is done.
            return tracer.follow_to_large(slot, object);
        }
        match tracer.evacuate(object, tracer.is_strong_trace()) {
            Evacuation::Forwarded(copy) => {
                let is_young = tracer.local.roles.of(copy.to_raw_address()) == Role::ToSurvivor;
                tracer.update(slot, copy, is_young);
                None
            }
            Evacuation::Retained(first) => tracer.scan_in_place(object, first),
            Evacuation::Copied {
                copy,
                bytes,
                is_young,
            } => {
                // What follows a long object in memory is as good as fetched, since the copy has run up to it.
                tracer.origin = object.to_raw_address() + (bytes & !(CACHE_LINE_BYTES - 1));
                tracer.update(slot, copy, is_young);
                tracer.scan(copy, bytes);
                Some(copy)
            }
        }
    }

    #[inline(always)]
    fn settle(tracer: &mut Tracer<VM, Self>) {
        tracer.local.claimer.release(&tracer.closure.leases);
    }

    #[inline(always)]
    fn switch_walk(tracer: &mut Tracer<VM, Self>, parked: usize) {
        tracer.local.survivor_buffer.switch_walk(parked);
        tracer.local.old_buffer.switch_walk(parked);
    }

    fn keep_root(tracer: &mut Tracer<VM, Self>, root: ObjectReference) -> (ObjectReference, bool) {
        if let Some(hand_over) = &mut tracer.local.hand_over {
            hand_over.note_root(root);
        }
        Self::keep(tracer, root)
    }

    fn keep(tracer: &mut Tracer<VM, Self>, object: ObjectReference) -> (ObjectReference, bool) {
        if !tracer
            .local
            .roles
            .of(object.to_raw_address())
            .is_collected_young()
        {
            return (object, tracer.reach_large(object));
        }
        match tracer.evacuate(object, false) {
            Evacuation::Copied { copy, .. } => (copy, true),
            Evacuation::Forwarded(copy) => (copy, false),
            Evacuation::Retained(first) => (object, first),
        }
    }
}
