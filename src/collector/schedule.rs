//! The packets of a young and of a full collection, by stage.
//!
//! None is meant for a particular worker, so a pause never waits for an idle one to wake.

use super::weak::{Keep, Phase};
use super::Collector;
use crate::object::object_at;
use crate::packet::packet;
use crate::scheduler::gc_work::StopMutators;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage as Stage};
use crate::spaces::tenuring::Census;
use crate::tracing::marking::Marking;
use crate::tracing::scavenge::Scavenge;
use crate::tracing::tracer::Tracer;
use crate::tracing::verify::{verify, Moment};
use crate::util::VMWorkerThread;
use crate::vm::slot::Slot;
use crate::vm::{ActivePlan, VMBinding};
use crate::{MutatorContext, Plan};
use std::time::Instant;

impl<VM: VMBinding> Collector<VM> {
    pub(super) fn schedule_young(&'static self, scheduler: &GCWorkScheduler<VM>) {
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
        self.schedule::<Marking>(
            scheduler,
            |_| {},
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
            self.schedule_immortal::<P>(worker.scheduler());
            let end = packet(move |worker| self.end(worker.tls, began, finish()));
            worker.scheduler().work_buckets[Stage::Final].add(end);
        }));
        if *self.options().verify {
            // This stage comes after all roots are known, and before anything is traced.
            buckets[Stage::TPinningClosure]
                .add(packet(|worker| self.verify(worker.tls, Moment::Before)));
        }
        self.schedule_weak::<P>(scheduler);
        buckets[Stage::Unconstrained].add(StopMutators::<Keep<VM, P>>::new());
    }

    fn schedule_immortal<P: Phase<VM>>(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let immortal = self.heap().large.immortal();
        if immortal.is_empty() {
            return;
        }
        Tracer::schedule(P::of(self), scheduler, Stage::Closure, None, |tracer| {
            for start in immortal {
                if let (object, true) = P::keep(tracer, object_at(start)) {
                    tracer.scan_any(object);
                }
            }
        });
    }

    fn schedule_root_updates(&'static self, worker: &mut GCWorker<VM>) {
        for index in 0..self.roots.lock().unwrap().len() {
            worker.add_work(
                Stage::Compact,
                packet(move |_| {
                    let batch = std::mem::take(&mut self.roots.lock().unwrap()[index]);
                    for &(slot, target) in &batch {
                        let moved = self.liveness.compaction.forwarding.of(target);
                        // The binding may have stored to the slot since it reported it.
                        if let Some(moved) = moved.filter(|_| slot.load() == Some(target)) {
                            slot.store(moved);
                        }
                    }
                    self.roots.lock().unwrap()[index] = batch;
                }),
            );
        }
    }

    fn end(&self, tls: VMWorkerThread, began: Instant, census: Option<Census>) {
        self.liveness.set_collecting(false);
        self.heap().finish_collection(began, census);
        for mutator in VM::VMActivePlan::mutators() {
            mutator.release(tls);
        }
        if *self.options().verify {
            self.verify(tls, Moment::After);
        }
        self.roots.lock().unwrap().clear();
    }

    fn verify(&self, tls: VMWorkerThread, moment: Moment) {
        let batches = self.roots.lock().unwrap();
        let roots = batches.iter().flatten().filter_map(|(slot, _)| slot.load());
        let immortal = self.heap().large.immortal().into_iter().map(object_at);
        verify::<VM>(self.heap(), tls, roots.chain(immortal), moment);
    }
}
