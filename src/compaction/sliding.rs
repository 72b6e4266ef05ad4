//! Moves objects to their planned addresses, and updates the references in them.

use super::planning::Group;
use super::Compaction;
use crate::object::{bytes_of, object_at};
use crate::tracing::tracer::EachSlot;
use crate::util::{Address, ObjectReference, VMWorkerThread};
use crate::vm::slot::Slot;
use crate::vm::{Scanning, SlotVisitor, VMBinding};
use std::marker::PhantomData;
use std::ops::Range;

pub(super) struct Slider<VM> {
    compaction: &'static Compaction,
    tls: VMWorkerThread,
    vm: PhantomData<VM>,
}

impl<VM: VMBinding> Slider<VM> {
    pub fn new(compaction: &'static Compaction, tls: VMWorkerThread) -> Self {
        let vm = PhantomData;
        Self {
            compaction,
            tls,
            vm,
        }
    }

    pub fn slide_group(&self, group: &Group) {
        let old = &self.compaction.heap.old;
        for &target in &group.targets {
            self.compaction.heap.regions.will_fill(target);
            old.wipe(target);
        }
        for (part, destination) in &group.moves {
            let mut to = *destination;
            self.for_each_run(part.clone(), |run| {
                let bytes = run.end - run.start;
                // SAFETY: the plan gave these live bytes this place, in a region of this group,
                // and whatever was live there has moved already or is part of this run.
                unsafe { std::ptr::copy::<u8>(run.start.to_ptr(), to.to_mut_ptr(), bytes) };
                self.update_run(to..to + bytes);
                to += bytes;
            });
        }
        for &region in &group.emptied {
            old.pool.free(region);
        }
    }

    pub fn update_in_place(&self, extents: &[Range<Address>]) {
        for extent in extents {
            self.compaction.heap.old.wipe(extent.start);
            self.for_each_run(extent.clone(), |run| self.update_run(run));
        }
    }

    /// Updates large objects: whole ones, or parts of arrays.
    pub fn update_large(&self, parts: Vec<(ObjectReference, Range<Address>)>) {
        for (object, part) in parts {
            self.compaction.heap.old.cards.clean(part.clone());
            if VM::VMScanning::is_reference_array(object) {
                VM::VMScanning::scan_array_part(self.tls, object, part, &mut self.updater());
            } else {
                VM::VMScanning::scan_object_strongly(self.tls, object, &mut self.updater());
            }
        }
    }

    /// Visits each stretch of adjacent live objects.
    #[inline(always)]
    fn for_each_run(&self, mut rest: Range<Address>, mut visit: impl FnMut(Range<Address>)) {
        let marks = &self.compaction.live.marks;
        loop {
            let start = marks.find(true, rest.clone());
            if start == rest.end {
                return;
            }
            rest.start = marks.find(false, start..rest.end);
            visit(start..rest.start);
        }
    }

    /// Records and updates adjacent objects that are at their final addresses.
    #[inline(always)]
    fn update_run(&self, mut run: Range<Address>) {
        let starts = &self.compaction.heap.old.starts;
        while !run.is_empty() {
            let object = object_at(run.start);
            starts.set(run.start);
            run.start += bytes_of::<VM>(object);
            VM::VMScanning::scan_object_strongly(self.tls, object, &mut self.updater());
        }
    }

    #[inline(always)]
    fn updater(&self) -> impl SlotVisitor<VM::VMSlot> {
        let forwarding = &self.compaction.forwarding;
        EachSlot(
            #[inline(always)]
            move |slot: VM::VMSlot| {
                if let Some(moved) = slot.load().and_then(|target| forwarding.of(target)) {
                    slot.store(moved);
                }
            },
        )
    }
}
