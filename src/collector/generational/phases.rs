//! The two closures as phases, and the weak processing that moving objects adds.

use super::barrier::CardMarker;
use super::Collector;
use crate::collector::roots::Roots;
use crate::collector::weak::Phase;
use crate::plan::tracing::gc_work::weakref::VMForwardWeakRefs;
use crate::plan::tracing::Trace;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage as Stage};
use crate::scheduling::packet;
use crate::tracing::marking::Marking;
use crate::tracing::scavenge::Scavenge;
use crate::util::finalizable_processor::ForwardFinalization;
use crate::util::reference_processor::{RefForwarding, Semantics};
use crate::util::ObjectReference;
use crate::vm::VMBinding;
use crate::{ObjectQueue, Plan, MMTK};

impl<VM: VMBinding> Phase<VM> for Scavenge<VM> {
    type Plan = Collector<VM>;
    const MOVES: bool = true;

    fn of(mmtk: &MMTK<VM>) -> &Self {
        &Collector::of(mmtk).scavenge
    }

    fn kept_roots(mmtk: &MMTK<VM>) -> Option<&Roots<VM>> {
        mmtk.options.verify.then(|| &Collector::of(mmtk).roots)
    }
}

impl<VM: VMBinding> Phase<VM> for Marking {
    type Plan = Collector<VM>;
    const MOVES: bool = true;

    fn of(mmtk: &MMTK<VM>) -> &Self {
        &Collector::of(mmtk).marking
    }

    fn kept_roots(mmtk: &MMTK<VM>) -> Option<&Roots<VM>> {
        Some(&Collector::of(mmtk).roots)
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
    pub(super) fn schedule_weak_forwarding(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let (buckets, options) = (&scheduler.work_buckets, self.options());
        if !*options.no_reference_types {
            buckets[Stage::RefForwarding].add(RefForwarding::<Forward<VM>>::new());
        }
        if !*options.no_finalizer {
            buckets[Stage::FinalizableForwarding].add(ForwardFinalization::<Forward<VM>>::new());
        }
        buckets[Stage::VMRefForwarding].add(VMForwardWeakRefs::<Forward<VM>>::new());
    }

    pub(super) fn schedule_weak_remembering(&'static self, scheduler: &GCWorkScheduler<VM>) {
        if !*self.options().no_reference_types {
            let remember = packet(|worker| self.remember_enqueued(worker.mmtk));
            scheduler.work_buckets[Stage::RefForwarding].add(remember);
        }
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
