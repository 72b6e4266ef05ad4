//! The young collection: copies what is reachable in eden and the occupied survivor space.
//!
//! An edge is a slot that refers to such an object. A worker copies to its own node: into the vacant
//! survivor space while the object is young enough and there is room, and else into the old
//! generation. An old slot that is left referring to a survivor has its card dirtied again.
//! A young large object is traced in the same way, but stays where it is.

use super::prefetch::prefetch_object;
use super::tracer::{Closure, Tracer};
use super::workers::{Locality, Workers};
use crate::object::{bytes_of, copy_words, object_at, Claim, Header};
use crate::scheduler::GCWorkScheduler;
use crate::spaces::geometry::Span;
use crate::spaces::large::Fate;
use crate::spaces::old::OldSpace;
use crate::spaces::tenuring::{Census, AGES};
use crate::spaces::GenerationalHeap;
use crate::topology::NodeId;
use crate::util::{Address, ObjectReference};
use crate::vm::slot::Slot;
use crate::vm::{ObjectModel, Scanning, VMBinding};
use std::ops::Range;
use std::sync::Arc;

const SURVIVOR_BUFFER_BYTES: usize = 32 << 10;

pub(crate) struct Scavenge<VM: VMBinding> {
    pub(super) heap: Arc<GenerationalHeap>,
    old: Arc<OldSpace>,
    workers: Workers<VM::VMSlot, Copier>,
}

/// A worker's buffers and counts, and its own copy of what the loop compares with.
#[derive(Clone, Copy)]
pub(crate) struct Copier {
    /// Where it copies to.
    node: NodeId,
    /// Whether each buffer comes from the next node, as it does without node-local copying.
    wanders: bool,
    evacuated: Span,
    eden: Span,
    old: Span,
    young_large_floor: Address,
    tenuring_age: usize,
    survivor_buffer: Buffer,
    old_buffer: Buffer,
    census: Census,
}

#[derive(Clone, Copy)]
struct Buffer {
    cursor: Address,
    end: Address,
}

impl Buffer {
    const EMPTY: Self = Self::new(Address::ZERO..Address::ZERO);

    const fn new(Range { start, end }: Range<Address>) -> Self {
        Self { cursor: start, end }
    }

    #[inline(always)]
    fn take(&mut self, bytes: usize) -> Option<Address> {
        let start = self.cursor;
        (start + bytes <= self.end).then(|| {
            self.cursor = start + bytes;
            start
        })
    }
}

impl Copier {
    fn new(heap: &GenerationalHeap, node: NodeId, wanders: bool) -> Self {
        Self {
            node,
            wanders,
            evacuated: heap.evacuated(),
            eden: heap.eden.span,
            old: heap.old.span,
            young_large_floor: heap.large.young_floor(),
            tenuring_age: heap.limits().tenuring_age,
            survivor_buffer: Buffer::EMPTY,
            old_buffer: Buffer::EMPTY,
            census: Census::default(),
        }
    }

    /// The object's age, and whether it is to stay young.
    #[inline(always)]
    fn age<VM: VMBinding>(&self, object: ObjectReference) -> (usize, bool) {
        let age = if self.eden.contains(object.to_raw_address()) {
            0
        } else if let Some(age) = VM::VMObjectModel::age(object) {
            // It may have had no room for an age when it was last copied.
            usize::from(age).clamp(1, AGES - 1)
        } else {
            return (1, false);
        };
        (age, age < self.tenuring_age)
    }

    fn next_node(&mut self, heap: &GenerationalHeap) -> NodeId {
        if self.wanders {
            self.node = NodeId::new((self.node.index() + 1) % heap.regions.topology().node_count());
        }
        self.node
    }

    #[cold]
    fn refill_survivor(&mut self, heap: &GenerationalHeap, bytes: usize) -> Option<Address> {
        let node = self.next_node(heap);
        if bytes > SURVIVOR_BUFFER_BYTES / 8 {
            // Worth less than what is left of the buffer.
            return Some(heap.allocate_survivor_buffer(node, bytes, bytes)?.start);
        }
        let Some(buffer) = heap.allocate_survivor_buffer(node, bytes, SURVIVOR_BUFFER_BYTES) else {
            self.tenuring_age = 0;
            return None;
        };
        self.survivor_buffer = Buffer::new(buffer.start + bytes..buffer.end);
        Some(buffer.start)
    }

    #[cold]
    fn refill_old(&mut self, heap: &GenerationalHeap, bytes: usize) -> Address {
        self.put_back_old_buffer(&heap.old);
        let buffer = heap.old.take_buffer(self.next_node(heap));
        self.old_buffer = Buffer::new(buffer.start + bytes..buffer.end);
        buffer.start
    }

    fn put_back_old_buffer(&self, old: &OldSpace) {
        if !self.old_buffer.cursor.is_zero() {
            old.put_back(self.old_buffer.cursor);
        }
    }
}

impl<VM: VMBinding> Scavenge<VM> {
    pub fn new(
        heap: Arc<GenerationalHeap>,
        scheduler: &GCWorkScheduler<VM>,
        locality: Locality,
        local_copy: bool,
    ) -> Self {
        let copier = |node| Copier::new(&heap, node, !local_copy);
        Self {
            workers: Workers::new(scheduler, heap.regions.clone(), locality, copier),
            old: heap.old.clone(),
            heap,
        }
    }

    /// Readies the workers, once the mutators have stopped.
    pub fn begin(&self) {
        self.workers
            .for_each(|copier| *copier = Copier::new(&self.heap, copier.node, copier.wanders));
    }

    /// After the trace: frees the dead large objects, and counts the survivors.
    pub fn finish(&self) -> Census {
        let mut census = Census::default();
        self.workers.for_each(|copier| {
            copier.put_back_old_buffer(&self.old);
            census += copier.census;
        });
        self.heap.large.sweep_young();
        census
    }
}

impl<VM: VMBinding> Tracer<'_, VM, Scavenge<VM>> {
    /// Copies an object that this worker has claimed. Returns the copy and its size.
    #[inline(always)]
    fn copy(&mut self, object: ObjectReference, header: usize) -> (ObjectReference, usize) {
        let (scavenge, copier) = (self.closure, &mut self.local);
        let bytes = bytes_of::<VM>(object);
        let (age, stays_young) = copier.age::<VM>(object);
        let survivor = match stays_young.then(|| copier.survivor_buffer.take(bytes)) {
            Some(None) => copier.refill_survivor(&scavenge.heap, bytes),
            other => other.flatten(),
        };
        let to = match survivor.or_else(|| copier.old_buffer.take(bytes)) {
            Some(to) => to,
            None => copier.refill_old(&scavenge.heap, bytes),
        };
        // SAFETY: the claim makes this worker the only writer of the object, and `to` is fresh
        // room for `bytes` in another space.
        unsafe { copy_words(object.to_raw_address(), to, bytes) };
        let copy = object_at(to);
        Header::<VM>::of(copy).restore(header);
        if survivor.is_some() {
            VM::VMObjectModel::set_age(copy, age as u8 + 1);
            copier.census.kept_young[age] += bytes;
        } else {
            scavenge.old.starts.set(to);
            copier.census.promoted[age] += bytes;
        }
        Header::<VM>::of(object).forward(copy);
        (copy, bytes)
    }

    /// Keeps a large object alive. Returns true if it is young and this call was the first to do so.
    fn reach_large(&mut self, object: ObjectReference) -> bool {
        let (heap, start) = (&self.closure.heap, object.to_raw_address());
        let bytes = || bytes_of::<VM>(object);
        let fate = heap.large.reach(start, bytes, self.local.tenuring_age);
        if fate == Some(Fate::Promoted) {
            heap.old.cards.clean(start..start + bytes());
        }
        fate.is_some()
    }

    #[cold]
    fn follow_to_large(
        &mut self,
        slot: VM::VMSlot,
        object: ObjectReference,
    ) -> Option<[ObjectReference; 2]> {
        let first = self.reach_large(object);
        if self.closure.heap.large.is_young(object.to_raw_address()) {
            self.remember(slot);
        }
        first.then(|| {
            self.scan_any(object);
            [object; 2]
        })
    }

    /// For a slot that is left referring to a young object.
    #[inline(always)]
    fn remember(&self, slot: VM::VMSlot) {
        if let Some(address) = slot.address().filter(|&at| self.local.old.contains(at)) {
            self.closure.old.cards.dirty(address);
        }
    }

    /// Without the slot's address, an old holder must be remembered before its target's fate is known.
    #[inline(always)]
    fn remember_in_advance(&self, holder: Option<ObjectReference>, slot: VM::VMSlot) {
        let (Some(holder), None) = (holder, slot.address()) else {
            return;
        };
        let start = holder.to_raw_address();
        if self.local.old.contains(start) {
            let in_parts = VM::VMScanning::is_reference_array(holder);
            assert!(
                !in_parts,
                "a binding that gives is_reference_array must give Slot::address"
            );
            self.closure.old.cards.dirty(start);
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
        if tracer.local.evacuated.contains(address) {
            tracer.remember_in_advance(holder, slot);
            tracer.push_towards(target, slot);
        } else if address >= tracer.local.young_large_floor
            && tracer.closure.heap.large.is_young(address)
        {
            tracer.remember_in_advance(holder, slot);
            tracer.push(slot);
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
    fn follow(tracer: &mut Tracer<VM, Self>, slot: VM::VMSlot) -> Option<[ObjectReference; 2]> {
        let object = slot.load()?;
        if !tracer.local.evacuated.contains(object.to_raw_address()) {
            // Or else a root that was reported twice, and is done.
            return tracer.follow_to_large(slot, object);
        }
        let (copy, scanned) = match Header::<VM>::of(object).claim(tracer.alone) {
            Claim::Forwarded(copy) => (copy, None),
            Claim::Won(header) => {
                let (copy, bytes) = tracer.copy(object, header);
                tracer.origin = object.to_raw_address();
                tracer.scan(copy, bytes);
                (copy, Some([object, copy]))
            }
        };
        slot.store(copy);
        if !tracer.local.old.contains(copy.to_raw_address()) {
            tracer.remember(slot);
        }
        scanned
    }

    fn keep(tracer: &mut Tracer<VM, Self>, object: ObjectReference) -> (ObjectReference, bool) {
        if !tracer.local.evacuated.contains(object.to_raw_address()) {
            return (object, tracer.reach_large(object));
        }
        match Header::<VM>::of(object).claim(tracer.alone) {
            Claim::Forwarded(copy) => (copy, false),
            Claim::Won(header) => (tracer.copy(object, header).0, true),
        }
    }
}
