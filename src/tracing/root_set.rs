//! The roots of the collection under way, for those who need them after the trace.
//!
//! Roots are scanned once. Compaction and verification reuse the slots, so a binding is never asked
//! to scan a stack twice.

use crate::memory::Memory;
use crate::scheduler::{GCWorker, WorkBucketStage};
use crate::scheduling::packet;
use crate::util::ObjectReference;
use crate::vm::slot::Slot;
use crate::vm::VMBinding;
use std::sync::{Arc, Mutex};

/// Root slots with their targets before the collection, which makes updating a slot twice harmless.
type Batch<VM> = Vec<(<VM as VMBinding>::VMSlot, ObjectReference)>;

pub(crate) struct RootSet<VM: VMBinding> {
    memory: Arc<Memory>,
    slots: Mutex<Vec<Batch<VM>>>,
    /// The roots that are objects, not slots.
    objects: Mutex<Vec<ObjectReference>>,
    /// Each holds one pin on its region.
    pinned: Mutex<Vec<ObjectReference>>,
}

impl<VM: VMBinding> RootSet<VM> {
    pub fn new(memory: Arc<Memory>) -> Self {
        Self {
            memory,
            slots: Default::default(),
            objects: Default::default(),
            pinned: Default::default(),
        }
    }

    pub(super) fn add_slots(&self, slots: &[VM::VMSlot]) {
        let batch = slots.iter().filter_map(|&slot| Some((slot, slot.load()?)));
        let batch = batch.collect();
        self.slots.lock().unwrap().push(batch);
    }

    pub(super) fn add_objects(&self, objects: &[ObjectReference]) {
        self.objects.lock().unwrap().extend(objects);
    }

    /// Keeps these objects where they are until the collection ends.
    pub(super) fn pin(&self, objects: &[ObjectReference]) {
        for object in objects {
            self.memory.regions.pin(object.to_raw_address());
        }
        self.pinned.lock().unwrap().extend(objects);
    }

    /// What the roots refer to now.
    pub fn targets(&self) -> Vec<ObjectReference> {
        let batches = self.slots.lock().unwrap();
        let mut targets = self.objects.lock().unwrap().clone();
        targets.extend(batches.iter().flatten().filter_map(|(slot, _)| slot.load()));
        targets
    }

    /// Keeps the targets and forgets the slots, which the binding is about to free. Nothing may move afterwards.
    pub fn detach(&self) {
        *self.objects.lock().unwrap() = self.targets();
        self.slots.lock().unwrap().clear();
    }

    /// Adds packets that store in each slot the new address that `forward` gives its target.
    pub fn schedule_updates(
        &'static self,
        worker: &mut GCWorker<VM>,
        stage: WorkBucketStage,
        forward: impl Fn(ObjectReference) -> Option<ObjectReference> + Copy + Send + 'static,
    ) {
        let batches = self.slots.lock().unwrap().len();
        for index in 0..batches {
            let update = move |_: &mut GCWorker<VM>| {
                let batch = std::mem::take(&mut self.slots.lock().unwrap()[index]);
                for &(slot, target) in &batch {
                    // The binding may have stored to the slot since it reported it.
                    if let Some(moved) = forward(target).filter(|_| slot.load() == Some(target)) {
                        slot.store(moved);
                    }
                }
                self.slots.lock().unwrap()[index] = batch;
            };
            worker.add_work(stage, packet("Updating Roots", update));
        }
    }

    /// Forgets the roots, and undoes their pins.
    pub fn clear(&self) {
        self.slots.lock().unwrap().clear();
        self.objects.lock().unwrap().clear();
        for object in self.pinned.lock().unwrap().drain(..) {
            self.memory.regions.unpin(object.to_raw_address());
        }
    }
}
