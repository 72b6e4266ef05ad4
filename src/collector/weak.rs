//! Lets upstream's packets for references, finalisers and the binding's weak tables use our traces.

use super::roots::{Roots, RootsFactory};
use crate::plan::tracing::gc_work::weakref::{VMPostForwarding, VMProcessWeakRefs};
use crate::plan::tracing::{Trace, UnsupportedTrace};
use crate::scheduler::{GCWorkContext, GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::tracing::tracer::{Closure, Tracer};
use crate::util::finalizable_processor::Finalization;
use crate::util::options::Options;
use crate::util::reference_processor::{
    PhantomRefProcessing, RefEnqueue, SoftRefProcessing, WeakRefProcessing,
};
use crate::util::ObjectReference;
use crate::vm::{RootsWorkFactory, VMBinding};
use crate::{ObjectQueue, Plan, MMTK};
use std::marker::PhantomData;

/// The closure of one kind of collection.
pub(super) trait Phase<VM: VMBinding>: Closure<VM> + Send {
    type Plan: Plan<VM = VM>;
    const MOVES: bool;

    fn of(mmtk: &MMTK<VM>) -> &Self;

    /// Where the roots are to be kept, if they are needed again.
    fn kept_roots(mmtk: &MMTK<VM>) -> Option<&Roots<VM>>;
}

/// A closure as upstream's `Trace`, and as the context of upstream's root packets.
pub(super) struct Keep<VM, P: 'static>(&'static P, PhantomData<VM>);

impl<VM, P> Clone for Keep<VM, P> {
    fn clone(&self) -> Self {
        Self(self.0, PhantomData)
    }
}

impl<VM: VMBinding, P: Phase<VM>> Trace for Keep<VM, P> {
    type VM = VM;

    fn from_mmtk(mmtk: &'static MMTK<VM>) -> Self {
        Self(P::of(mmtk), PhantomData)
    }

    fn trace_object<Q: ObjectQueue>(
        &self,
        worker: &mut GCWorker<VM>,
        object: ObjectReference,
        queue: &mut Q,
    ) -> ObjectReference {
        let (kept, unscanned) = Tracer::keep(self.0, worker, object);
        if unscanned {
            queue.enqueue(kept);
        }
        kept
    }

    fn close_over(
        &self,
        worker: &mut GCWorker<VM>,
        objects: &[ObjectReference],
        stage: WorkBucketStage,
    ) -> bool {
        Tracer::run(self.0, worker, stage, |tracer| {
            for &object in objects {
                tracer.scan_any(object);
            }
        });
        true
    }

    fn post_scan_object(&self, _: ObjectReference) {}

    fn may_move_objects() -> bool {
        P::MOVES
    }
}

impl<VM: VMBinding, P: Phase<VM>> GCWorkContext for Keep<VM, P> {
    type VM = VM;
    type PlanType = P::Plan;
    type DefaultTrace = Self;
    type PinningTrace = UnsupportedTrace<VM>;

    fn make_roots_work_factory(mmtk: &'static MMTK<VM>) -> impl RootsWorkFactory<VM::VMSlot> {
        RootsFactory::<VM, P>(mmtk, PhantomData)
    }
}

/// Schedules the weak processing that follows the closure `P`.
pub(super) fn schedule_weak<VM: VMBinding, P: Phase<VM>>(
    scheduler: &GCWorkScheduler<VM>,
    options: &Options,
) {
    use WorkBucketStage as Stage;
    let buckets = &scheduler.work_buckets;
    if !*options.no_reference_types {
        buckets[Stage::SoftRefClosure].add(SoftRefProcessing::<Keep<VM, P>>::new());
        buckets[Stage::WeakRefClosure].add(WeakRefProcessing::<VM>::new());
        buckets[Stage::PhantomRefClosure].add(PhantomRefProcessing::<VM>::new());
        buckets[Stage::Release].add(RefEnqueue::<VM>::new());
    }
    if !*options.no_finalizer {
        buckets[Stage::FinalRefClosure].add(Finalization::<Keep<VM, P>>::new());
    }
    buckets[Stage::VMRefClosure].set_sentinel(Box::new(VMProcessWeakRefs::<Keep<VM, P>>::new()));
    buckets[Stage::Release].add(VMPostForwarding::<VM>::default());
}
