//! Lets upstream's packets for references, finalisers and the binding's weak tables use our traces.

use super::phase::TracePhase;
use super::roots::RootsFactory;
use super::tracer::Tracer;
use crate::plan::tracing::gc_work::weakref::{
    VMForwardWeakRefs, VMPostForwarding, VMProcessWeakRefs,
};
use crate::plan::tracing::{Trace, UnsupportedTrace};
use crate::scheduler::{GCWork, GCWorkContext, GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::scheduling::packet;
use crate::util::finalizable_processor::{Finalization, ForwardFinalization};
use crate::util::options::Options;
use crate::util::reference_processor::{
    PhantomRefProcessing, RefEnqueue, RefForwarding, SoftRefProcessing, WeakRefProcessing,
};
use crate::util::ObjectReference;
use crate::vm::{RootsWorkFactory, VMBinding};
use crate::{ObjectQueue, MMTK};
use std::collections::VecDeque;
use std::marker::PhantomData;

/// A closure as upstream's `Trace`, and as the context of upstream's root packets.
pub(crate) struct PhaseTrace<VM: VMBinding, P: TracePhase<VM>>(&'static P::Closure);

impl<VM: VMBinding, P: TracePhase<VM>> Clone for PhaseTrace<VM, P> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<VM: VMBinding, P: TracePhase<VM>> Trace for PhaseTrace<VM, P> {
    type VM = VM;

    fn from_mmtk(mmtk: &'static MMTK<VM>) -> Self {
        Self(P::closure(mmtk))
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

impl<VM: VMBinding, P: TracePhase<VM>> GCWorkContext for PhaseTrace<VM, P> {
    type VM = VM;
    type PlanType = P::Plan;
    type DefaultTrace = Self;
    type PinningTrace = UnsupportedTrace<VM>;

    fn make_roots_work_factory(mmtk: &'static MMTK<VM>) -> impl RootsWorkFactory<VM::VMSlot> {
        RootsFactory::<VM, P>(mmtk, PhantomData)
    }
}

/// Schedules the weak processing that follows the closure `P`.
pub(crate) fn schedule_weak<VM: VMBinding, P: TracePhase<VM>>(
    scheduler: &GCWorkScheduler<VM>,
    options: &Options,
) {
    use WorkBucketStage as Stage;
    let buckets = &scheduler.work_buckets;
    if !*options.no_reference_types {
        buckets[Stage::SoftRefClosure].add(SoftRefProcessing::<PhaseTrace<VM, P>>::new());
        buckets[Stage::WeakRefClosure].add(WeakRefProcessing::<VM>::new());
        buckets[Stage::PhantomRefClosure].add(PhantomRefProcessing::<VM>::new());
        buckets[Stage::Release].add(RefEnqueue::<VM>::new());
    }
    if !*options.no_finalizer {
        buckets[Stage::FinalRefClosure].add(Finalization::<PhaseTrace<VM, P>>::new());
    }
    buckets[Stage::VMRefClosure]
        .set_sentinel(Box::new(VMProcessWeakRefs::<PhaseTrace<VM, P>>::new()));
    buckets[Stage::Release].add(VMPostForwarding::<VM>::default());
}

/// Schedules the same for a second closure, which runs in the open `stage` after the first one's weak
/// processing. Upstream's stages for that are open by then, so each step waits as a sentinel.
pub(crate) fn schedule_weak_again<VM: VMBinding, P: TracePhase<VM>>(
    scheduler: &GCWorkScheduler<VM>,
    options: &Options,
    stage: WorkBucketStage,
) {
    let (references, finalizers) = (!*options.no_reference_types, !*options.no_finalizer);
    let steps: [(bool, Box<dyn GCWork<VM>>); 5] = [
        (
            references,
            Box::new(SoftRefProcessing::<PhaseTrace<VM, P>>::new()),
        ),
        (references, Box::new(WeakRefProcessing::<VM>::new())),
        (
            finalizers,
            Box::new(Finalization::<PhaseTrace<VM, P>>::new()),
        ),
        (references, Box::new(PhantomRefProcessing::<VM>::new())),
        (
            true,
            Box::new(VMProcessWeakRefs::<PhaseTrace<VM, P>>::new()),
        ),
    ];
    let wanted = steps
        .into_iter()
        .filter_map(|(is_wanted, step)| is_wanted.then_some(step));
    schedule_in_turn(scheduler, stage, wanted.collect());
}

fn schedule_in_turn<VM: VMBinding>(
    scheduler: &GCWorkScheduler<VM>,
    stage: WorkBucketStage,
    mut steps: VecDeque<Box<dyn GCWork<VM>>>,
) {
    if let Some(mut step) = steps.pop_front() {
        let run = packet("References", move |worker: &mut GCWorker<VM>| {
            step.do_work(worker, worker.mmtk);
            schedule_in_turn(worker.scheduler(), stage, steps);
        });
        scheduler.work_buckets[stage].set_sentinel(Box::new(run));
    }
}

/// Gives the addresses that a compaction has planned.
#[derive(Default)]
struct Forward<VM>(PhantomData<VM>);

impl<VM> Clone for Forward<VM> {
    fn clone(&self) -> Self {
        Self(PhantomData)
    }
}

impl<VM: VMBinding> Trace for Forward<VM> {
    type VM = VM;

    fn from_mmtk(_: &'static MMTK<VM>) -> Self {
        Self::default()
    }

    fn trace_object<Q: ObjectQueue>(
        &self,
        _: &mut GCWorker<VM>,
        object: ObjectReference,
        _: &mut Q,
    ) -> ObjectReference {
        object.get_forwarded_object().unwrap_or(object)
    }

    fn post_scan_object(&self, _: ObjectReference) {}

    fn may_move_objects() -> bool {
        true
    }
}

/// Schedules the second pass over weak references that a collection needs if it moves objects
/// after its trace.
pub(crate) fn schedule_forwarding<VM: VMBinding>(
    scheduler: &GCWorkScheduler<VM>,
    options: &Options,
) {
    use WorkBucketStage as Stage;
    let buckets = &scheduler.work_buckets;
    if !*options.no_reference_types {
        buckets[Stage::RefForwarding].add(RefForwarding::<Forward<VM>>::new());
    }
    if !*options.no_finalizer {
        buckets[Stage::FinalizableForwarding].add(ForwardFinalization::<Forward<VM>>::new());
    }
    buckets[Stage::VMRefForwarding].add(VMForwardWeakRefs::<Forward<VM>>::new());
}
