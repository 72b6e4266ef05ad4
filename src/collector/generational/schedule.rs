//! The packets of a young and of a full collection, by stage.
//!
//! None is meant for a particular worker, so a pause never waits for an idle one to wake.

use super::rules::Inventory;
use super::Collector;
use crate::collector::roots::{immortal, schedule_objects};
use crate::collector::weak::{schedule_weak, Keep, Phase};
use crate::scheduler::gc_work::StopMutators;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage as Stage};
use crate::scheduling::packet;
use crate::spaces::tenuring::Census;
use crate::tracing::marking::Marking;
use crate::tracing::scavenge::Scavenge;
use crate::tracing::verify::{verify, Moment};
use crate::util::VMWorkerThread;
use crate::vm::slot::Slot;
use crate::vm::VMBinding;
use crate::Plan;
use std::time::Instant;

impl<VM: VMBinding> Collector<VM> {
    pub(super) fn schedule_young(&'static self, scheduler: &GCWorkScheduler<VM>) {
        self.schedule_weak_remembering(scheduler);
        self.schedule::<Scavenge<VM>>(
            scheduler,
            |worker| {
                self.scavenge.begin();
                self.scavenge.schedule_card_scan(worker.scheduler());
            },
            || Some(self.scavenge.finish()),
        );
    }

    pub(super) fn schedule_full(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let compaction = &self.liveness.compaction;
        let buckets = &scheduler.work_buckets;
        buckets[Stage::CalculateForwarding]
            .add(packet(|worker| compaction.start(worker.scheduler())));
        buckets[Stage::Compact].add(packet(|worker| self.schedule_root_updates(worker)));
        self.schedule_weak_forwarding(scheduler);
        self.schedule::<Marking>(
            scheduler,
            |worker| compaction.prepare(worker.scheduler()),
            || {
                compaction.finish();
                None
            },
        );
    }

    /// What both kinds share. `begin` runs once the mutators have stopped, and `finish` last.
    fn schedule<P: Phase<VM>>(
        &'static self,
        scheduler: &GCWorkScheduler<VM>,
        begin: impl FnOnce(&mut GCWorker<VM>) + Send + 'static,
        finish: impl FnOnce() -> Option<Census> + Send + 'static,
    ) {
        let buckets = &scheduler.work_buckets;
        buckets[Stage::Prepare].add(packet(move |worker| {
            let began = Instant::now();
            self.liveness.set_collecting(true);
            begin(worker);
            schedule_objects::<VM, P>(worker.mmtk, immortal(&self.heap().large));
            let end = packet(move |worker| self.end(worker.tls, began, finish()));
            worker.scheduler().work_buckets[Stage::Final].add(end);
        }));
        if *self.options().verify {
            // This stage comes after all roots are known, and before anything is traced.
            buckets[Stage::TPinningClosure]
                .add(packet(|worker| self.verify(worker.tls, Moment::Before)));
        }
        schedule_weak::<VM, P>(scheduler, self.options());
        buckets[Stage::Unconstrained].add(StopMutators::<Keep<VM, P>>::new());
    }

    fn schedule_root_updates(&'static self, worker: &mut GCWorker<VM>) {
        for index in 0..self.roots.0.lock().unwrap().len() {
            worker.add_work(
                Stage::Compact,
                packet(move |_| {
                    let batch = std::mem::take(&mut self.roots.0.lock().unwrap()[index]);
                    for &(slot, target) in &batch {
                        let moved = self.liveness.compaction.forwarding.of(target);
                        // The binding may have stored to the slot since it reported it.
                        if let Some(moved) = moved.filter(|_| slot.load() == Some(target)) {
                            slot.store(moved);
                        }
                    }
                    self.roots.0.lock().unwrap()[index] = batch;
                }),
            );
        }
    }

    fn end(&self, tls: VMWorkerThread, began: Instant, census: Option<Census>) {
        self.liveness.set_collecting(false);
        self.heap().finish_collection(began, census);
        self.roots
            .release(tls, self.options(), || self.verify(tls, Moment::After));
    }

    fn verify(&self, tls: VMWorkerThread, moment: Moment) {
        let roots = self.roots.targets(&self.heap().large);
        verify::<VM>(&Inventory::of(self.heap()), tls, roots, moment);
    }
}
