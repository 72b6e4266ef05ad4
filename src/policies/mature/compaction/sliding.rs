//! Moves objects to their planned addresses, and updates the references in them.

use super::planning::Group;
use crate::memory::CARD_BYTES;
use crate::object::{bytes_of, object_at};
use crate::policies::mature::old_space::Mature;
use crate::statistics::recording::Flow;
use crate::tracing::tracer::EachSlot;
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::{Address, ObjectReference, VMWorkerThread};
use crate::vm::slot::Slot;
use crate::vm::{Scanning, SlotVisitor, VMBinding};
use std::marker::PhantomData;
use std::ops::Range;

/// Visits each stretch of adjacent live objects.
#[inline(always)]
fn for_each_run(mature: &Mature, mut rest: Range<Address>, mut visit: impl FnMut(Range<Address>)) {
    let marks = &mature.live.marks;
    loop {
        let start = marks.find(true, rest.clone());
        if start == rest.end {
            return;
        }
        rest.start = marks.find(false, start..rest.end);
        visit(start..rest.start);
    }
}

/// Moves a group's live objects, and passes each run of them to `update` where it lands.
#[inline(always)]
pub(super) fn slide(mature: &Mature, group: &Group, mut update: impl FnMut(Range<Address>)) {
    let memory = &mature.memory;
    for target in &group.targets {
        (memory.regions).record(Flow::Copied, target.start, target.end - target.start);
        memory.fault_in(target.clone());
        mature.wipe(target.start);
    }
    for (part, destination) in &group.moves {
        let mut to = *destination;
        for_each_run(mature, part.clone(), |run| {
            let bytes = run.end - run.start;
            // SAFETY: the plan gave these live bytes this place, in a region of this group,
            // and whatever was live there has moved already or is part of this run.
            unsafe { std::ptr::copy::<u8>(run.start.to_ptr(), to.to_mut_ptr(), bytes) };
            update(to..to + bytes);
            to += bytes;
        });
    }
    for target in &group.targets {
        let region = memory.regions.around(target.start);
        memory.uncommit(target.end.align_up(CARD_BYTES)..region.end);
    }
    mature.free(&group.emptied);
}

/// Passes each run of live objects in regions that stay to `update`. The pages between the runs are
/// uncommitted, so a pinned region costs only what is live.
#[inline(always)]
pub(super) fn trim(
    mature: &Mature,
    extents: &[Range<Address>],
    mut update: impl FnMut(Range<Address>),
) {
    let uncommit = |gap: Range<Address>| {
        if gap.end - gap.start >= BYTES_IN_PAGE {
            mature.memory.uncommit(gap);
        }
    };
    for extent in extents {
        mature.wipe(extent.start);
        let mut gap_start = extent.start;
        for_each_run(mature, extent.clone(), |run| {
            uncommit(gap_start..run.start);
            gap_start = run.end;
            update(run)
        });
        uncommit(gap_start..mature.memory.regions.around(extent.start).end);
    }
}

pub(super) struct Slider<VM> {
    mature: &'static Mature,
    tls: VMWorkerThread,
    vm: PhantomData<VM>,
}

impl<VM: VMBinding> Slider<VM> {
    pub fn new(mature: &'static Mature, tls: VMWorkerThread) -> Self {
        let vm = PhantomData;
        Self { mature, tls, vm }
    }

    pub fn slide_group(&self, group: &Group) {
        slide(self.mature, group, |run| self.update_run(run));
    }

    pub fn update_in_place(&self, extents: &[Range<Address>]) {
        trim(self.mature, extents, |run| self.update_run(run));
    }

    /// Updates large objects: whole ones, or parts of arrays.
    pub fn update_large(&self, parts: Vec<(ObjectReference, Range<Address>)>) {
        for (object, part) in parts {
            self.mature.cards.clean(part.clone());
            if VM::VMScanning::is_reference_array(object) {
                VM::VMScanning::scan_array_part(self.tls, object, part, &mut self.updater());
            } else {
                VM::VMScanning::scan_object_strongly(self.tls, object, &mut self.updater());
            }
        }
    }

    /// Records and updates adjacent objects that are at their final addresses.
    #[inline(always)]
    fn update_run(&self, mut run: Range<Address>) {
        let starts = &self.mature.starts;
        while !run.is_empty() {
            let object = object_at(run.start);
            starts.set(run.start);
            run.start += bytes_of::<VM>(object);
            VM::VMScanning::scan_object_strongly(self.tls, object, &mut self.updater());
        }
    }

    #[inline(always)]
    fn updater(&self) -> impl SlotVisitor<VM::VMSlot> {
        let forwarding = &self.mature.forwarding;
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
