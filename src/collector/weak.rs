//! Lets upstream's packets for references, finalisers and the binding's weak tables use our traces.

use super::barrier::CardMarker;
use super::roots::RootsFactory;
use super::Collector;
use crate::packet::packet;
use crate::plan::tracing::gc_work::weakref::{
    VMForwardWeakRefs, VMPostForwarding, VMProcessWeakRefs,
};
use crate::plan::tracing::{Trace, UnsupportedTrace};
use crate::scheduler::{GCWorkContext, GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::tracing::marking::Marking;
use crate::tracing::scavenge::Scavenge;
use crate::tracing::tracer::{Closure, Tracer};
use crate::util::finalizable_processor::{Finalization, ForwardFinalization};
use crate::util::reference_processor::{
    PhantomRefProcessing, RefEnqueue, RefForwarding, Semantics, SoftRefProcessing,
    WeakRefProcessing,
};
use crate::util::ObjectReference;
use crate::vm::{RootsWorkFactory, VMBinding};
use crate::{ObjectQueue, Plan, MMTK};
use std::marker::PhantomData;

/// The closure of one kind of collection.
pub(super) trait Phase<VM: VMBinding>: Closure<VM> + Send {
    fn of(collector: &Collector<VM>) -> &Self;
}

impl<VM: VMBinding> Phase<VM> for Scavenge<VM> {
    fn of(collector: &Collector<VM>) -> &Self {
        &collector.scavenge
    }
}

impl<VM: VMBinding> Phase<VM> for Marking {
    fn of(collector: &Collector<VM>) -> &Self {
        &collector.marking
    }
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
        Self(P::of(Collector::of(mmtk)), PhantomData)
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
        true
    }
}

impl<VM: VMBinding, P: Phase<VM>> GCWorkContext for Keep<VM, P> {
    type VM = VM;
    type PlanType = Collector<VM>;
    type DefaultTrace = Self;
    type PinningTrace = UnsupportedTrace<VM>;

    fn make_roots_work_factory(mmtk: &'static MMTK<VM>) -> impl RootsWorkFactory<VM::VMSlot> {
        RootsFactory::<VM, P>(mmtk, PhantomData)
    }
}

/// Gives the addresses that compaction has planned.
struct Forward<VM: VMBinding>(&'static Collector<VM>);

impl<VM: VMBinding> Clone for Forward<VM> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<VM: VMBinding> Trace for Forward<VM> {
    type VM = VM;

    fn from_mmtk(mmtk: &'static MMTK<VM>) -> Self {
        Self(Collector::of(mmtk))
    }

    fn trace_object<Q: ObjectQueue>(
        &self,
        _: &mut GCWorker<VM>,
        object: ObjectReference,
        _: &mut Q,
    ) -> ObjectReference {
        self.0.liveness.forwarded::<VM>(object).unwrap_or(object)
    }

    fn post_scan_object(&self, _: ObjectReference) {}

    fn may_move_objects() -> bool {
        true
    }
}

impl<VM: VMBinding> Collector<VM> {
    /// Schedules the weak processing that follows the closure `P`.
    pub(super) fn schedule_weak<P: Phase<VM>>(&'static self, scheduler: &GCWorkScheduler<VM>) {
        use WorkBucketStage as Stage;
        let (buckets, options) = (&scheduler.work_buckets, self.options());
        let compacting = !self.liveness.is_young_collection();
        if !*options.no_reference_types {
            buckets[Stage::SoftRefClosure].add(SoftRefProcessing::<Keep<VM, P>>::new());
            buckets[Stage::WeakRefClosure].add(WeakRefProcessing::<VM>::new());
            buckets[Stage::PhantomRefClosure].add(PhantomRefProcessing::<VM>::new());
            if compacting {
                buckets[Stage::RefForwarding].add(RefForwarding::<Forward<VM>>::new());
            } else {
                buckets[Stage::RefForwarding]
                    .add(packet(|worker| self.remember_enqueued(worker.mmtk)));
            }
            buckets[Stage::Release].add(RefEnqueue::<VM>::new());
        }
        if !*options.no_finalizer {
            buckets[Stage::FinalRefClosure].add(Finalization::<Keep<VM, P>>::new());
            if compacting {
                buckets[Stage::FinalizableForwarding]
                    .add(ForwardFinalization::<Forward<VM>>::new());
            }
        }
        buckets[Stage::VMRefClosure]
            .set_sentinel(Box::new(VMProcessWeakRefs::<Keep<VM, P>>::new()));
        if compacting {
            buckets[Stage::VMRefForwarding].add(VMForwardWeakRefs::<Forward<VM>>::new());
        }
        buckets[Stage::Release].add(VMPostForwarding::<VM>::default());
    }

    /// A binding links cleared references into a list without a barrier. That is safe under
    /// upstream's plans, which leave nothing young, but here an old one may come to hold a survivor.
    fn remember_enqueued(&'static self, mmtk: &MMTK<VM>) {
        let marker = CardMarker::<VM>::new(self.heap());
        for strength in [Semantics::SOFT, Semantics::WEAK, Semantics::PHANTOM] {
            for reference in mmtk.reference_processors.get(strength).enqueued() {
                marker.remember_object(reference);
            }
        }
    }
}
