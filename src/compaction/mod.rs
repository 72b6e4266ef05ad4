//! The second half of a full collection: one parallel pass that slides the live objects together.
//!
//! 1. Count each region's live bytes, in parallel.
//! 2. [`planning`] gives every region its destination. From then on [`forwarding`] finds any
//!    object's new address in constant time, without reading the object.
//! 3. [`sliding`] moves objects and updates their references at once. Groups of regions slide only
//!    within themselves, so the packets need no order.
//!
//! Everything young becomes old. Nearly full regions stay where they are.

pub(crate) mod forwarding;
mod planning;
mod sliding;

use crate::object::object_at;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::scheduling::add_at;
use crate::scheduling::packet;
use crate::spaces::live_map::LiveMap;
use crate::spaces::regions::pieces;
use crate::spaces::GenerationalHeap;
use crate::topology::NodeId;
use crate::vm::{Scanning, VMBinding};
use forwarding::Forwarding;
use itertools::Itertools;
use planning::Source;
use sliding::Slider;
use std::sync::{Arc, Mutex};

/// The heap that one packet counts, or updates in place.
const PACKET_BYTES: usize = 4 << 20;
/// The heap whose tables one packet prepares.
const PREPARED_BYTES: usize = 32 << 20;

pub(crate) struct Compaction {
    pub forwarding: Forwarding,
    heap: Arc<GenerationalHeap>,
    live: Arc<LiveMap>,
    counted: Mutex<Vec<Source>>,
    /// Whether objects stay on their node, and are moved by its workers (NumaGiC, section 3.3).
    node_local: bool,
}

impl Compaction {
    pub fn new(heap: Arc<GenerationalHeap>, live: Arc<LiveMap>, node_local: bool) -> Self {
        Self {
            forwarding: Forwarding::new(heap.regions.clone(), live.clone()),
            heap,
            live,
            counted: Default::default(),
            node_local,
        }
    }

    /// Before marking, schedules the packets that give its tables their pages.
    pub fn prepare<VM: VMBinding>(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let (heap, regions) = (&self.heap, &self.heap.regions);
        let old = heap.old.filled_parts().into_iter().map(|part| part.start);
        let used = old.chain(heap.young_regions()).sorted_unstable();
        let used = used.map(|region| regions.around(region));
        for (home, batch) in regions.batches(used, PREPARED_BYTES, Clone::clone) {
            let populate = move |_: &mut GCWorker<VM>| {
                for run in batch.chunk_by(|low, high| low.end == high.start) {
                    self.live.will_mark(run[0].start..run[run.len() - 1].end);
                }
            };
            add_at(scheduler, WorkBucketStage::Prepare, home, packet(populate));
        }
    }

    /// Once marking is complete, schedules all that follows.
    pub fn start<VM: VMBinding>(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let (heap, stage) = (&self.heap, WorkBucketStage::CalculateForwarding);
        let mut extents = heap.old.take_all();
        extents.extend(
            heap.young_regions()
                .into_iter()
                .map(|region| heap.regions.around(region)),
        );
        for (home, batch) in heap.regions.batches(extents, PACKET_BYTES, Clone::clone) {
            let count = move |_: &mut GCWorker<VM>| {
                let counted: Vec<_> = batch
                    .into_iter()
                    .map(|extent| Source {
                        live: self.live.count(heap.regions.around(extent.start)),
                        extent,
                    })
                    .collect();
                self.counted.lock().unwrap().extend(counted);
            };
            add_at(
                scheduler,
                stage,
                home.filter(|_| self.node_local),
                packet(count),
            );
        }
        heap.large.sweep_all(|object| self.live.is_live(object));
        let plan = packet(move |worker: &mut GCWorker<VM>| self.plan(worker.scheduler()));
        scheduler.work_buckets[stage].set_sentinel(Box::new(plan));
    }

    fn plan<VM: VMBinding>(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let sources = std::mem::take(&mut *self.counted.lock().unwrap());
        let plan = planning::plan(self, sources, scheduler.num_workers());
        let add = |home: Option<NodeId>, work: Box<dyn FnOnce(Slider<VM>) + Send>| {
            let slide = move |worker: &mut GCWorker<VM>| work(Slider::new(self, worker.tls));
            add_at(
                scheduler,
                WorkBucketStage::Compact,
                home.filter(|_| self.node_local),
                packet(slide),
            );
        };
        // The long packets go first, and the short ones fill the gaps.
        for group in plan.groups {
            add(
                group.home,
                Box::new(move |slider| slider.slide_group(&group)),
            );
        }
        let regions = &self.heap.regions;
        for (home, batch) in regions.batches(plan.staying, PACKET_BYTES, Clone::clone) {
            add(home, Box::new(move |slider| slider.update_in_place(&batch)));
        }
        let large = self.heap.large.old_objects().into_iter().flat_map(|pages| {
            let object = object_at(pages.start);
            let in_parts = VM::VMScanning::is_reference_array(object);
            let part_bytes = if in_parts {
                PACKET_BYTES
            } else {
                pages.end - pages.start
            };
            pieces(pages, part_bytes).map(move |part| (object, part))
        });
        for (home, batch) in regions.batches(large, PACKET_BYTES, |(_, part)| part.clone()) {
            add(home, Box::new(move |slider| slider.update_large(batch)));
        }
    }

    /// Forgets the marks and the new addresses.
    pub fn finish(&self) {
        self.forwarding.clear();
        self.live.discard();
    }
}
