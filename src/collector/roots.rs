//! Takes the binding's roots to the trace, and keeps them for those who need them again.
//!
//! Roots are scanned once. Compaction and verification reuse the slots, so a binding is never asked
//! to scan a stack twice.

use super::weak::Phase;
use crate::object::object_at;
use crate::scheduler::WorkBucketStage;
use crate::spaces::large::LargeSpace;
use crate::tracing::tracer::{Closure, Tracer};
use crate::util::options::Options;
use crate::util::{ObjectReference, VMWorkerThread};
use crate::vm::slot::Slot;
use crate::vm::{ActivePlan, RootsWorkFactory, VMBinding};
use crate::{MutatorContext, MMTK};
use itertools::Itertools;
use std::marker::PhantomData;
use std::sync::Mutex;

/// Root slots with their targets before the collection, which makes updating a slot twice harmless.
type Batch<VM> = Vec<(<VM as VMBinding>::VMSlot, ObjectReference)>;

/// The root slots of the collection under way.
#[derive(Default)]
pub(super) struct Roots<VM: VMBinding>(pub Mutex<Vec<Batch<VM>>>);

impl<VM: VMBinding> Roots<VM> {
    /// What the slots refer to now, and the immortal objects.
    pub fn targets(&self, large: &LargeSpace) -> impl Iterator<Item = ObjectReference> {
        let batches = self.0.lock().unwrap();
        let targets = batches.iter().flatten().filter_map(|(slot, _)| slot.load());
        targets.chain(immortal(large)).collect_vec().into_iter()
    }

    /// Ends a collection: readies the mutators, has the heap verified if that is asked for, and
    /// forgets the roots.
    pub fn release(&self, tls: VMWorkerThread, options: &Options, verify: impl FnOnce()) {
        for mutator in VM::VMActivePlan::mutators() {
            mutator.release(tls);
        }
        if *options.verify {
            verify();
        }
        self.0.lock().unwrap().clear();
    }
}

pub(super) fn immortal(large: &LargeSpace) -> Vec<ObjectReference> {
    large.immortal().into_iter().map(object_at).collect()
}

/// Adds a packet that traces from objects that do not move.
pub(super) fn schedule_objects<VM: VMBinding, P: Phase<VM>>(
    mmtk: &'static MMTK<VM>,
    objects: Vec<ObjectReference>,
) {
    if !objects.is_empty() {
        let start = |tracer: &mut Tracer<VM, P>| tracer.keep_all(objects);
        Tracer::schedule(
            P::of(mmtk),
            &mmtk.scheduler,
            WorkBucketStage::Closure,
            None,
            start,
        );
    }
}

pub(super) struct RootsFactory<VM: VMBinding, P>(pub &'static MMTK<VM>, pub PhantomData<P>);

impl<VM: VMBinding, P> Clone for RootsFactory<VM, P> {
    fn clone(&self) -> Self {
        Self(self.0, PhantomData)
    }
}

impl<VM: VMBinding, P: Phase<VM>> RootsWorkFactory<VM::VMSlot> for RootsFactory<VM, P> {
    fn create_process_roots_work(&mut self, slots: Vec<VM::VMSlot>) {
        if let Some(roots) = P::kept_roots(self.0) {
            let batch = slots
                .iter()
                .filter_map(|&slot| Some((slot, slot.load()?)))
                .collect();
            roots.0.lock().unwrap().push(batch);
        }
        let (closure, scheduler) = (P::of(self.0), &*self.0.scheduler);
        let schedule = |home, slots: Vec<VM::VMSlot>| {
            let start = |tracer: &mut Tracer<VM, P>| {
                for slot in slots {
                    <P as Closure<VM>>::visit(tracer, None, slot);
                }
            };
            Tracer::schedule(closure, scheduler, WorkBucketStage::Closure, home, start)
        };
        if !closure.workers().has_local_roots() {
            return schedule(None, slots);
        }
        let home_of = |slot: &VM::VMSlot| closure.workers().home_of(slot.load()?);
        for (home, slots) in slots.into_iter().into_group_map_by(home_of) {
            schedule(home, slots);
        }
    }

    fn create_process_pinning_roots_work(&mut self, nodes: Vec<ObjectReference>) {
        assert!(
            !P::MOVES || nodes.is_empty(),
            "this plan moves every small object, so roots cannot pin"
        );
        schedule_objects::<VM, P>(self.0, nodes);
    }

    fn create_process_tpinning_roots_work(&mut self, nodes: Vec<ObjectReference>) {
        self.create_process_pinning_roots_work(nodes)
    }
}
