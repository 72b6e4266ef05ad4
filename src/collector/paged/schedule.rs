//! The packets of a collection, by stage.

use super::PagedCollector;
use crate::collector::roots::{immortal, schedule_objects, Roots};
use crate::collector::weak::{schedule_weak, Keep, Phase};
use crate::scheduler::gc_work::StopMutators;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage as Stage};
use crate::scheduling::add_at;
use crate::scheduling::packet;
use crate::tracing::cell_marking::CellMarking;
use crate::tracing::verify::{verify, Moment};
use crate::util::VMWorkerThread;
use crate::vm::VMBinding;
use crate::{Plan, MMTK};
use std::sync::atomic::Ordering::Relaxed;

/// The heap that one packet of the census covers.
const PACKET_BYTES: usize = 8 << 20;

impl<VM: VMBinding> Phase<VM> for CellMarking {
    type Plan = PagedCollector<VM>;
    const MOVES: bool = false;

    fn of(mmtk: &MMTK<VM>) -> &Self {
        &PagedCollector::of(mmtk).marking
    }

    fn kept_roots(mmtk: &MMTK<VM>) -> Option<&Roots<VM>> {
        mmtk.options.verify.then(|| &PagedCollector::of(mmtk).roots)
    }
}

impl<VM: VMBinding> PagedCollector<VM> {
    pub(super) fn schedule(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let buckets = &scheduler.work_buckets;
        buckets[Stage::Prepare].add(packet(|worker| {
            self.cells.collecting.store(true, Relaxed);
            self.marking.begin();
            schedule_objects::<VM, CellMarking>(worker.mmtk, immortal(&self.heap().large));
        }));
        if *self.options().verify {
            // This stage comes after all roots are known, and before anything is traced.
            buckets[Stage::TPinningClosure]
                .add(packet(|worker| self.verify(worker.tls, Moment::Before)));
        }
        schedule_weak::<VM, CellMarking>(scheduler, self.options());
        buckets[Stage::Release].add(packet(|worker| self.take_census(worker)));
        buckets[Stage::Final].add(packet(|worker| self.end(worker.tls)));
        buckets[Stage::Unconstrained].add(StopMutators::<Keep<VM, CellMarking>>::new());
    }

    fn take_census(&'static self, worker: &mut GCWorker<VM>) {
        let heap = self.heap();
        let extent = |&region: &_| heap.regions.around(region);
        for (home, batch) in heap
            .regions
            .batches(heap.begin_census(), PACKET_BYTES, extent)
        {
            let count = move |_: &mut GCWorker<VM>| {
                for region in batch {
                    let count = heap.count_region(region);
                    *self.count.lock().unwrap() += count;
                }
            };
            add_at(worker.scheduler(), Stage::Release, home, packet(count));
        }
        let count = heap.count_large();
        *self.count.lock().unwrap() += count;
    }

    fn end(&self, tls: VMWorkerThread) {
        self.cells.collecting.store(false, Relaxed);
        self.heap()
            .finish_census(std::mem::take(&mut self.count.lock().unwrap()));
        self.roots
            .release(tls, self.options(), || self.verify(tls, Moment::After));
    }

    fn verify(&self, tls: VMWorkerThread, moment: Moment) {
        verify::<VM>(
            &*self.cells,
            tls,
            self.roots.targets(&self.heap().large),
            moment,
        );
    }
}
