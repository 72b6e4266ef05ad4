//! Takes the binding's roots to the trace, and keeps them for those who need them again.
//!
//! Roots are scanned once. Compaction and verification reuse the slots, so a binding is never asked
//! to scan a stack twice.

use super::weak::Phase;
use super::Collector;

use crate::scheduler::WorkBucketStage;
use crate::tracing::tracer::{Closure, Tracer};
use crate::util::ObjectReference;
use crate::vm::slot::Slot;
use crate::vm::{RootsWorkFactory, VMBinding};
use crate::MMTK;
use std::collections::BTreeMap;
use std::marker::PhantomData;

/// Root slots with their targets before the collection, which makes updating a slot twice harmless.
pub(super) type RootBatch<VM> = Vec<(<VM as VMBinding>::VMSlot, ObjectReference)>;

pub(super) struct RootsFactory<VM: VMBinding, P>(pub &'static MMTK<VM>, pub PhantomData<P>);

impl<VM: VMBinding, P> Clone for RootsFactory<VM, P> {
    fn clone(&self) -> Self {
        Self(self.0, PhantomData)
    }
}

impl<VM: VMBinding, P: Phase<VM>> RootsWorkFactory<VM::VMSlot> for RootsFactory<VM, P> {
    fn create_process_roots_work(&mut self, slots: Vec<VM::VMSlot>) {
        let collector = Collector::of(self.0);
        if *self.0.options.verify || !collector.liveness.is_young_collection() {
            let batch = slots
                .iter()
                .filter_map(|&slot| Some((slot, slot.load()?)))
                .collect();
            collector.roots.lock().unwrap().push(batch);
        }
        let (closure, scheduler) = (P::of(collector), &*self.0.scheduler);
        let schedule = |home, slots: Vec<VM::VMSlot>| {
            Tracer::schedule(
                closure,
                scheduler,
                WorkBucketStage::Closure,
                home,
                |tracer| {
                    for slot in slots {
                        <P as Closure<VM>>::visit(tracer, None, slot);
                    }
                },
            )
        };
        if !closure.workers().has_local_roots() {
            return schedule(None, slots);
        }
        let home_of =
            |slot: VM::VMSlot| collector.heap().regions.home(slot.load()?.to_raw_address());
        let mut by_home: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for slot in slots {
            by_home.entry(home_of(slot)).or_default().push(slot);
        }
        for (home, slots) in by_home {
            schedule(home, slots);
        }
    }

    fn create_process_pinning_roots_work(&mut self, nodes: Vec<ObjectReference>) {
        assert!(
            nodes.is_empty(),
            "this plan moves every small object, so roots cannot pin"
        );
    }

    fn create_process_tpinning_roots_work(&mut self, nodes: Vec<ObjectReference>) {
        self.create_process_pinning_roots_work(nodes)
    }
}
