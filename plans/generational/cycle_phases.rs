//! The phases that a young collection has for a concurrent cycle.

use super::collector::{Generational, GenerationalPlan};
use super::concurrent_cycles::ConcurrentCycles;
use super::cycle::Cycle;
use super::cycle_workers::Driver;
use crate::policies::concurrent::{Concurrent, OldMarks, Selection};
use crate::scheduler::{GCWorker, WorkBucketStage as Stage};
use crate::scheduling::packet;
use crate::tracing::marking::Marking;
use crate::tracing::phase::TracePhase;
use crate::tracing::root_set::RootSet;
use crate::tracing::tracer::Tracer;
use crate::tracing::weak::schedule_weak_again;
use crate::vm::VMBinding;
use crate::MMTK;
use std::sync::atomic::Ordering::Relaxed;

/// It follows weak processing, and a young collection has no other use for it.
pub(super) const REMARK_STAGE: Stage = Stage::CalculateForwarding;

impl<VM: VMBinding> Generational<VM> {
    pub(super) fn cycle(&self) -> Option<&Cycle> {
        Some(&self.concurrent.as_ref()?.workers.cycle)
    }

    /// The cards that lead into the old regions are dirtied, and then found like any others.
    pub(super) fn prepare_old_regions(
        &'static self,
        worker: &GCWorker<VM>,
        concurrent: &'static Concurrent,
        selection: Selection,
    ) {
        let bucket = &worker.scheduler().work_buckets[Stage::Prepare];
        for (region, cards) in selection.regions {
            let prepare =
                move |_: &mut GCWorker<VM>| concurrent.collection_set.prepare(region, &cards);
            bucket.add(packet("Remembered Sets", prepare));
        }
        let scan = |worker: &mut GCWorker<VM>| self.scavenge.schedule_card_scan(worker.scheduler());
        bucket.set_sentinel(Box::new(packet("Preparing", scan)));
    }

    /// Gives the cycle what the trace has gathered, and marks for a while if that may end marking.
    pub(super) fn hand_over(&'static self, worker: &mut GCWorker<VM>) {
        let driver = driver(worker.mmtk).expect("there is a goal");
        let (cycle, bucket) = (
            &driver.workers.cycle,
            &worker.scheduler().work_buckets[REMARK_STAGE],
        );
        let is_marking = cycle.phase().is_marking();
        for mut gathered in self.scavenge.take_hand_overs() {
            if is_marking {
                gathered.flush();
            } else if gathered.has_cards() {
                bucket.add(packet("Remembered Sets", move |_: &mut GCWorker<VM>| {
                    gathered.flush()
                }));
            }
        }
        if is_marking && cycle.concurrent.tasks.are_finished() {
            // No worker will come to say so.
            cycle.finish_tasks(&self.heap);
        }
        if let Some(time) = cycle.time_to_mark(&self.heap) {
            driver.assist(REMARK_STAGE, time);
            bucket.set_sentinel(Box::new(packet(
                "Remark",
                move |worker: &mut GCWorker<VM>| {
                    if cycle.concurrent.tasks.are_finished() {
                        Self::remark(cycle, worker)
                    }
                },
            )));
        }
    }

    /// Marking is complete, so weak processing runs again, now for old objects.
    fn remark(cycle: &Cycle, worker: &mut GCWorker<VM>) {
        let (mmtk, scheduler) = (worker.mmtk, worker.scheduler());
        // The binding may unload what holds some of the roots.
        Remark::roots(mmtk).detach();
        cycle.concurrent.mature.remarking.store(true, Relaxed);
        cycle.begin_remark();
        for objects in cycle.concurrent.take_deferred() {
            let discover = |tracer: &mut Tracer<VM, _>| {
                objects
                    .into_iter()
                    .for_each(|object| tracer.scan_any(object))
            };
            Tracer::schedule(
                "References",
                Remark::closure(mmtk),
                scheduler,
                REMARK_STAGE,
                None,
                discover,
            );
        }
        schedule_weak_again::<VM, Remark>(scheduler, &mmtk.options, REMARK_STAGE);
    }

    pub(super) fn advance_cycle(&'static self, worker: &mut GCWorker<VM>) {
        let driver = driver(worker.mmtk).expect("there is a goal");
        let cycle = &driver.workers.cycle;
        if self.heap.mature().remarking.swap(false, Relaxed) {
            cycle.concurrent.begin_sweeping();
        }
        if let Some(time) = cycle.finish_young(&self.heap) {
            // A packet that ran at once could sweep while this one goes on to verify the heap.
            let assist = move |_: &mut GCWorker<VM>| driver.assist(Stage::Final, time);
            let bucket = &worker.scheduler().work_buckets[Stage::Final];
            bucket.set_sentinel(Box::new(packet("Finishing", assist)));
        }
    }
}

/// None without a pause goal.
pub(super) fn driver<VM: VMBinding>(mmtk: &'static MMTK<VM>) -> Option<Driver<VM>> {
    let collector = &mmtk
        .get_plan()
        .downcast_ref::<GenerationalPlan<VM>>()?
        .collector;
    Some(Driver {
        mmtk,
        heap: &collector.heap,
        workers: &collector.concurrent.as_ref()?.workers,
    })
}

pub(crate) fn concurrent_cycles<VM: VMBinding>(
    mmtk: &'static MMTK<VM>,
) -> Option<ConcurrentCycles<VM>> {
    driver(mmtk).map(ConcurrentCycles)
}

struct Remark;

impl<VM: VMBinding> TracePhase<VM> for Remark {
    type Plan = GenerationalPlan<VM>;
    type Closure = Marking<OldMarks>;
    const MOVES: bool = true;

    fn closure(mmtk: &MMTK<VM>) -> &Marking<OldMarks> {
        let parts = GenerationalPlan::of(mmtk).collector.concurrent.as_ref();
        &parts.expect("there is a goal").remarking
    }

    fn roots(mmtk: &MMTK<VM>) -> &RootSet<VM> {
        &GenerationalPlan::of(mmtk).roots
    }
}
