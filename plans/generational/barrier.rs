//! Both write barriers, as far as they run in Rust. Each ends in dirty cards.

use crate::object::bytes_of;
use crate::plan::barriers::{Barrier, BarrierSemantics};
use crate::policies::mature::Mature;
use crate::util::ObjectReference;
use crate::vm::slot::{MemorySlice, Slot};
use crate::vm::VMBinding;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Mutex;

/// Slices that were written, but that have no cards: they lie outside the heap, and name no object.
pub(super) struct OutsideSlices<VM: VMBinding> {
    slices: Mutex<Vec<VM::VMMemorySlice>>,
    /// It changes only between the scheduler's stages, so it is relaxed.
    were_taken: AtomicBool,
}

impl<VM: VMBinding> OutsideSlices<VM> {
    pub fn new() -> Self {
        Self {
            slices: Default::default(),
            were_taken: false.into(),
        }
    }

    /// Once in each collection: the slots of the slices that were written since the last.
    pub fn take_slots(&self) -> Vec<VM::VMSlot> {
        let mut slices = self.slices.lock().unwrap();
        self.were_taken.store(!slices.is_empty(), Relaxed);
        slices
            .drain(..)
            .flat_map(|slice| slice.iter_slots())
            .collect()
    }

    /// Whether the collection under way has taken any.
    pub fn were_taken(&self) -> bool {
        self.were_taken.load(Relaxed)
    }
}

/// The card barrier itself, and the slow path of the object barrier.
pub(super) struct CardMarker<VM: VMBinding> {
    mature: &'static Mature,
    outside: &'static OutsideSlices<VM>,
}

impl<VM: VMBinding> CardMarker<VM> {
    pub fn new(mature: &'static Mature, outside: &'static OutsideSlices<VM>) -> Self {
        Self { mature, outside }
    }

    fn remember_object(&self, object: ObjectReference) {
        let start = object.to_raw_address();
        (self.mature.cards).dirty_range(start..start + bytes_of::<VM>(object));
    }

    fn remember_slice(&self, slice: VM::VMMemorySlice) {
        let (memory, start) = (&self.mature.memory, slice.start());
        if memory.regions.role(start).has_cards() {
            self.mature.cards.dirty_range(start..start + slice.bytes());
        } else if !memory.span.contains(start) && slice.bytes() > 0 {
            match slice.object() {
                Some(object) => self.remember_object(object),
                None => self.outside.slices.lock().unwrap().push(slice),
            }
        }
    }
}

impl<VM: VMBinding> Barrier<VM> for CardMarker<VM> {
    fn object_reference_write_post(
        &mut self,
        src: ObjectReference,
        slot: VM::VMSlot,
        _: Option<ObjectReference>,
    ) {
        let in_heap = slot
            .address()
            .filter(|&at| self.mature.memory.span.contains(at));
        self.mature
            .cards
            .dirty(in_heap.unwrap_or(src.to_raw_address()));
    }

    fn memory_region_copy_post(&mut self, _: VM::VMMemorySlice, dst: VM::VMMemorySlice) {
        self.remember_slice(dst);
    }

    fn object_probable_write(&mut self, object: ObjectReference) {
        self.remember_object(object);
    }
}

impl<VM: VMBinding> BarrierSemantics for CardMarker<VM> {
    type VM = VM;

    fn flush(&mut self) {}

    fn object_reference_write_slow(
        &mut self,
        src: ObjectReference,
        _: VM::VMSlot,
        _: Option<ObjectReference>,
    ) {
        self.remember_object(src);
    }

    fn memory_region_copy_slow(&mut self, _: VM::VMMemorySlice, dst: VM::VMMemorySlice) {
        self.remember_slice(dst);
    }

    fn object_probable_write_slow(&mut self, object: ObjectReference) {
        self.remember_object(object);
    }
}
