//! Both write barriers, as far as they run in Rust. Each ends in dirty cards.

use crate::object::bytes_of;
use crate::plan::barriers::{Barrier, BarrierSemantics};
use crate::spaces::GenerationalHeap;
use crate::util::ObjectReference;
use crate::vm::slot::{MemorySlice, Slot};
use crate::vm::VMBinding;
use std::marker::PhantomData;

/// The card barrier itself, and the slow path of the object barrier.
pub(super) struct CardMarker<VM>(&'static GenerationalHeap, PhantomData<VM>);

impl<VM: VMBinding> CardMarker<VM> {
    pub fn new(heap: &'static GenerationalHeap) -> Self {
        Self(heap, PhantomData)
    }

    pub fn remember_object(&self, object: ObjectReference) {
        let start = object.to_raw_address();
        self.0
            .old
            .cards
            .dirty_range(start..start + bytes_of::<VM>(object));
    }

    fn remember_slice(&self, slice: VM::VMMemorySlice) {
        let start = slice.start();
        if self.0.old.span.contains(start) {
            self.0.old.cards.dirty_range(start..start + slice.bytes());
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
        match slot.address() {
            Some(address) => self.0.old.cards.dirty(address),
            None => self.0.old.cards.dirty(src.to_raw_address()),
        }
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
