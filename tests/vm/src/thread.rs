//! What a mutator can do.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};

use mmtk::numa::{self, GenerationalHeap, LARGE_OBJECT_BYTES, LOG_CARD_BYTES};
use mmtk::util::Address;
use mmtk::vm::slot::MemorySlice;
use mmtk::{memory_manager, AllocationSemantics, BarrierSelector};

use crate::config::{generational_heap, has_large_buffers, is_extended, moves_large_objects};
use crate::object::WORD;
use crate::slot::{Fields, Slice};
use crate::world::{self, Member};
use crate::{
    collections, mmtk, outside_slot, weak, Kind, Object, Scope, Shape, Slot, KIB, OUTSIDE_SLOTS,
};

/// How many roots each thread has, and how many are shared.
pub const ROOTS: usize = 32;
const BUFFER_BYTES: usize = 32 * KIB;

pub(crate) static SHARED_ROOTS: [AtomicUsize; ROOTS] = [const { AtomicUsize::new(0) }; ROOTS];

pub fn shared_root(index: usize) -> Slot {
    Slot::root(&SHARED_ROOTS[index])
}

#[derive(Clone, Copy)]
enum Barrier {
    /// Marked inline, in the table with this biased base.
    Cards(Address),
    Before,
    After,
}

/// A running mutator. No collection starts until it allocates, collects, polls or blocks.
pub struct Thread {
    member: Member,
    barrier: Barrier,
    /// The heap that this thread takes its own buffers from, if it does.
    heap: Option<&'static GenerationalHeap>,
    buffer: Range<Address>,
    buffer_bytes: usize,
    max_small_bytes: usize,
}

impl Thread {
    /// Makes the calling thread a mutator, until the result is dropped.
    pub fn attach() -> Self {
        world::enter();
        let constraints = mmtk().get_plan().constraints();
        let heap = generational_heap().filter(|_| is_extended());
        Self {
            member: world::register(Box::leak(Box::default())),
            barrier: match heap.and_then(GenerationalHeap::card_table_base) {
                Some(base) => Barrier::Cards(base),
                None if constraints.barrier == BarrierSelector::SATBBarrier => Barrier::Before,
                None => Barrier::After,
            },
            heap,
            buffer: Address::ZERO..Address::ZERO,
            buffer_bytes: (heap.filter(|_| has_large_buffers()))
                .map_or(BUFFER_BYTES, GenerationalHeap::allow_large_buffers),
            max_small_bytes: LARGE_OBJECT_BYTES.min(constraints.max_non_los_default_alloc_bytes),
        }
    }

    #[inline]
    pub fn root(&self, index: usize) -> Slot {
        Slot::root(&self.member.roots[index])
    }

    /// The ordinal of the worker that scanned its roots in the last collection.
    pub fn scanned_by(&self) -> usize {
        self.member.scanned_by.load(Relaxed)
    }

    /// Whether an object of this shape goes to the large-object space.
    #[inline]
    pub fn is_large(&self, shape: Shape) -> bool {
        shape.bytes > self.max_small_bytes
    }

    /// Whether a collection may move an object that this thread allocates in this way.
    pub fn may_move(&self, shape: Shape, semantics: AllocationSemantics) -> bool {
        let large_ones_move = self.heap.is_some() && moves_large_objects();
        semantics == AllocationSemantics::Default && (large_ones_move || !self.is_large(shape))
    }

    #[inline]
    pub fn allocate(&mut self, shape: Shape) -> Object {
        self.try_allocate(shape, AllocationSemantics::Default)
            .expect("out of memory")
    }

    /// A blank object, or `None` if the heap is full.
    #[inline]
    pub fn try_allocate(&mut self, shape: Shape, semantics: AllocationSemantics) -> Option<Object> {
        self.poll();
        let object = match (self.heap, semantics) {
            (Some(heap), AllocationSemantics::Default) => self.allocate_directly(heap, shape),
            (None, AllocationSemantics::Default) if self.is_large(shape) => {
                self.allocate_through_mmtk(shape, AllocationSemantics::Los)
            }
            _ => self.allocate_through_mmtk(shape, semantics),
        }?;
        if shape.kind == Kind::Weak {
            weak::register_weak(object);
        }
        Some(object)
    }

    #[inline]
    fn allocate_through_mmtk(
        &mut self,
        shape: Shape,
        semantics: AllocationSemantics,
    ) -> Option<Object> {
        // The call may collect.
        self.retire_buffer();
        let start = memory_manager::alloc(self.member.mutator(), shape.bytes, WORD, 0, semantics);
        let object = Object::at(start)?;
        object.set_shape(shape);
        memory_manager::post_alloc(self.member.mutator(), object.0, shape.bytes, semantics);
        Some(object)
    }

    #[inline]
    fn allocate_directly(&mut self, heap: &GenerationalHeap, shape: Shape) -> Option<Object> {
        let mut start = self.buffer.start;
        if shape.bytes <= self.buffer.end - start {
            self.buffer.start += shape.bytes;
        } else {
            start = self.claim_or_collect(heap, shape)?;
        }
        let object = Object::at(start)?;
        object.set_shape(shape);
        Some(object)
    }

    #[cold]
    fn claim_or_collect(&mut self, heap: &GenerationalHeap, shape: Shape) -> Option<Address> {
        let (mut scope, mut futile) = (Scope::Young, 0);
        let mut start = self.claim(heap, shape);
        while start.is_none() && futile < 2 {
            self.collect(scope);
            if heap.overhead_limit_exceeded() {
                return None;
            }
            start = self.claim(heap, shape);
            // Threads that woke first may have taken the room, which says nothing about the heap.
            let usage = heap.usage();
            let lost_race = usage.eden.used > 0 && usage.old.used + shape.bytes <= usage.old.max;
            futile += usize::from(scope == Scope::Full && !lost_race);
            scope = Scope::Full;
        }
        start
    }

    fn claim(&mut self, heap: &GenerationalHeap, shape: Shape) -> Option<Address> {
        let memory = if self.is_large(shape) {
            let start = heap.allocate_large(shape.bytes)?;
            start..start + shape.bytes
        } else {
            let buffer = heap.allocate_buffer(shape.bytes, shape.bytes.max(self.buffer_bytes))?;
            numa::note_node(mmtk(), self.member.mutator());
            self.buffer = buffer.start + shape.bytes..buffer.end;
            buffer
        };
        let bytes = memory.end - memory.start;
        assert!(bytes >= shape.bytes && heap.is_young(memory.start));
        // SAFETY: the heap has just given this memory to this thread.
        unsafe { memory.start.to_mut_ptr::<u8>().write_bytes(0, bytes) };
        Some(memory.start)
    }

    #[inline]
    fn retire_buffer(&mut self) {
        self.buffer.start = self.buffer.end;
    }

    /// Writes a field, with the barrier.
    #[inline]
    pub fn store(&mut self, object: Object, index: usize, target: Option<Object>) {
        self.store_with(object, index, target, |slot| slot.set(target));
    }

    /// Runs the barrier around `write`, which is to put `target` in the slot.
    #[inline]
    pub(crate) fn store_with(
        &mut self,
        object: Object,
        index: usize,
        target: Option<Object>,
        write: impl FnOnce(Slot),
    ) {
        debug_assert!(index < object.shape().fields);
        let (mutator, slot) = (self.member.mutator(), object.field(index));
        let target = target.map(|target| target.0);
        match self.barrier {
            Barrier::Cards(base) => {
                write(slot);
                let marked = match object.shape().kind {
                    Kind::Array => slot.location(),
                    _ => object.address(),
                };
                let card = base.as_usize().wrapping_add(marked >> LOG_CARD_BYTES);
                // SAFETY: the table has a byte for every card of the heap.
                unsafe { AtomicU8::from_ptr(card as *mut u8) }.store(0, Relaxed);
            }
            Barrier::Before => {
                memory_manager::object_reference_write_pre(mutator, object.0, slot, target);
                write(slot);
            }
            Barrier::After => {
                write(slot);
                memory_manager::object_reference_write_post(mutator, object.0, slot, target);
            }
        }
    }

    /// Reads a field, weak or strong.
    pub fn load(&mut self, object: Object, index: usize) -> Option<Object> {
        let target = object.field(index).get()?;
        if !object.shape().strong_fields().contains(&index) {
            self.member.mutator().barrier.load_weak_reference(target.0);
        }
        Some(target)
    }

    /// Copies elements between arrays, or within one, with the barrier.
    pub(crate) fn copy(&mut self, from: Fields, to: Fields) {
        self.copy_slice(from.into(), to.into());
    }

    /// Writes a slot outside the heap, and gives it to MMTk's barrier as a slot of `owner`.
    pub fn store_outside(&mut self, owner: Object, index: usize, target: Option<Object>) {
        let (slot, reference) = (outside_slot(index), target.map(|target| target.0));
        slot.set(target);
        memory_manager::object_reference_write_post(
            self.member.mutator(),
            owner.0,
            slot,
            reference,
        );
    }

    /// Copies a whole array to the first slots outside the heap. The barrier is told of their
    /// `owner` only if that is given.
    pub fn copy_outside(&mut self, array: Object, owner: Option<Object>) {
        let count = array.shape().fields;
        assert!(count <= OUTSIDE_SLOTS);
        let to = Slice {
            object: owner,
            first: outside_slot(0),
            count,
        };
        self.copy_slice(array.fields(0..count).into(), to);
    }

    fn copy_slice(&mut self, from: Slice, to: Slice) {
        let mutator = self.member.mutator();
        if let Barrier::Before = self.barrier {
            memory_manager::memory_region_copy_pre(mutator, from.clone(), to.clone());
            Slice::copy(&from, &to);
        } else {
            Slice::copy(&from, &to);
            memory_manager::memory_region_copy_post(mutator, from, to);
        }
    }

    /// Returns after a collection of at least this scope, unless the plan never collects.
    pub fn collect(&mut self, scope: Scope) {
        if !mmtk().get_plan().constraints().collects_garbage {
            return;
        }
        self.retire_buffer();
        let (full, before) = (scope == Scope::Full, collections());
        // A collection that another thread has requested may already be planned as young.
        while collections() == before || (full && collections().full == before.full) {
            if is_extended() {
                numa::request_collection(mmtk(), full);
                world::await_collection();
            } else {
                mmtk().handle_user_collection_request(self.member.tls(), true, full);
            }
        }
    }

    /// Lets a pending collection run.
    #[inline]
    pub fn poll(&mut self) {
        if world::is_stopping() {
            self.blocking(|| ());
        }
    }

    /// Lets collections run during `wait`, which must not touch the heap.
    #[cold]
    pub fn blocking<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        self.retire_buffer();
        world::leave();
        let result = wait();
        world::enter();
        result
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        world::unregister(self.member);
        world::leave();
    }
}
