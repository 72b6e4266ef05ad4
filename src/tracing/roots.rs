//! Takes the binding's roots to the trace.

use super::phase::TracePhase;
use super::tracer::{Closure, EachSlot, Tracer};
use crate::scheduler::WorkBucketStage;
use crate::scheduling::current_worker_thread;
use crate::util::options::Options;
use crate::util::{ObjectReference, VMWorkerThread};
use crate::vm::slot::Slot;
use crate::vm::{RootsWorkFactory, Scanning, VMBinding};
use crate::MMTK;
use itertools::Itertools;
use std::collections::HashSet;
use std::marker::PhantomData;

/// Whether roots are scanned in the stage of the trace. Verification needs them all before it.
pub(crate) fn overlap_trace<VM: VMBinding>(options: &Options) -> bool {
    VM::VMScanning::roots_may_overlap_trace() && !*options.verify
}

/// Adds a packet that traces from objects that do not move.
pub(crate) fn schedule_objects<VM: VMBinding, P: TracePhase<VM>>(
    mmtk: &'static MMTK<VM>,
    objects: Vec<ObjectReference>,
) {
    if !objects.is_empty() {
        let start = |tracer: &mut Tracer<VM, P::Closure>| tracer.keep_all(objects);
        let stage = WorkBucketStage::Closure;
        Tracer::schedule(
            "Root Slots",
            P::closure(mmtk),
            &mmtk.scheduler,
            stage,
            None,
            start,
        );
    }
}

/// Adds packets that trace from these slots.
pub(crate) fn schedule_slots<VM: VMBinding, P: TracePhase<VM>>(
    mmtk: &'static MMTK<VM>,
    slots: Vec<VM::VMSlot>,
) {
    let (closure, scheduler) = (P::closure(mmtk), &*mmtk.scheduler);
    let schedule = |home, slots: Vec<VM::VMSlot>| {
        let start = |tracer: &mut Tracer<VM, P::Closure>| {
            for slot in slots {
                P::Closure::visit(tracer, None, slot);
            }
        };
        Tracer::schedule(
            "Root Slots",
            closure,
            scheduler,
            WorkBucketStage::Closure,
            home,
            start,
        )
    };
    if !closure.workers().has_local_roots() {
        return schedule(None, slots);
    }
    let home_of = |slot: &VM::VMSlot| closure.workers().home_of(slot.load()?);
    for (home, slots) in slots.into_iter().into_group_map_by(home_of) {
        schedule(home, slots);
    }
}

pub(super) struct RootsFactory<VM: VMBinding, P>(pub &'static MMTK<VM>, pub PhantomData<P>);

impl<VM: VMBinding, P> Clone for RootsFactory<VM, P> {
    fn clone(&self) -> Self {
        Self(self.0, PhantomData)
    }
}

impl<VM: VMBinding, P: TracePhase<VM>> RootsFactory<VM, P> {
    fn pin(&self, objects: &[ObjectReference]) {
        assert!(
            !VM::VMScanning::roots_may_overlap_trace(),
            "a binding whose roots may overlap the trace can have no pinning roots"
        );
        P::roots(self.0).pin(objects);
        objects.iter().for_each(|&object| P::pinned(self.0, object));
    }
}

impl<VM: VMBinding, P: TracePhase<VM>> RootsWorkFactory<VM::VMSlot> for RootsFactory<VM, P> {
    fn create_process_roots_work(&mut self, slots: Vec<VM::VMSlot>) {
        let moves_later = P::MOVES && !P::Closure::COPIES;
        if moves_later || *self.0.options.verify {
            P::roots(self.0).add_slots(&slots);
        }
        schedule_slots::<VM, P>(self.0, slots);
    }

    fn create_process_pinning_roots_work(&mut self, objects: Vec<ObjectReference>) {
        P::roots(self.0).add_objects(&objects);
        self.pin(&objects);
        schedule_objects::<VM, P>(self.0, objects);
    }

    /// The pins must be in place before anything moves, so what these roots reach is walked twice.
    fn create_process_tpinning_roots_work(&mut self, objects: Vec<ObjectReference>) {
        if P::MOVES {
            self.pin(&reachable_from::<VM>(current_worker_thread(), &objects));
        }
        self.create_process_pinning_roots_work(objects)
    }
}

fn reachable_from<VM: VMBinding>(
    tls: VMWorkerThread,
    roots: &[ObjectReference],
) -> Vec<ObjectReference> {
    let mut reached: HashSet<_> = roots.iter().copied().collect();
    let mut unscanned = roots.to_vec();
    while let Some(object) = unscanned.pop() {
        let mut visitor = EachSlot(|slot: VM::VMSlot| {
            unscanned.extend(slot.load().filter(|&target| reached.insert(target)));
        });
        VM::VMScanning::scan_object_strongly(tls, object, &mut visitor);
    }
    reached.into_iter().collect()
}
