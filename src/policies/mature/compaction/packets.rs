//! The steps of a compaction as work packets.

use super::defragmentation::Defragmentation;
use super::planning::{self, Plan};
use super::relocation::relocate;
use super::sliding::Slider;
use crate::memory::{adjoining, pieces, Role};
use crate::object::object_at;
use crate::policies::large_objects::LargeObject;
use crate::policies::mature::old_space::Mature;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage as Stage};
use crate::scheduling::{add_at, packet};
use crate::topology::NodeId;
use crate::util::Address;
use crate::vm::{Scanning, VMBinding};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// The heap that one packet counts, or updates in place.
const PACKET_BYTES: usize = 4 << 20;
/// The heap whose tables one packet prepares.
const PREPARED_BYTES: usize = 32 << 20;

pub(crate) struct Compaction {
    mature: Arc<Mature>,
    /// Whether objects stay on their node, and are moved by its workers (NumaGiC, section 3.3).
    node_local: bool,
}

impl Compaction {
    pub fn new(mature: Arc<Mature>, node_local: bool) -> Self {
        Self { mature, node_local }
    }

    /// The regions of small objects, young and old.
    fn regions(&self) -> impl Iterator<Item = Range<Address>> + '_ {
        let regions = &self.mature.memory.regions;
        let small = regions.with_role(|role| role != Role::Large);
        small.map(|region| regions.around(region))
    }

    fn add<VM: VMBinding>(
        &self,
        scheduler: &GCWorkScheduler<VM>,
        stage: Stage,
        phase: &'static str,
        home: Option<NodeId>,
        work: impl FnOnce(&mut GCWorker<VM>) + Send + 'static,
    ) {
        let home = home.filter(|_| self.node_local);
        add_at(scheduler, stage, home, packet(phase, work));
    }

    /// Before marking, schedules the packets that give its tables their pages.
    pub fn prepare<VM: VMBinding>(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let Mature { memory, live, .. } = &*self.mature;
        self.mature.collecting.store(true, Relaxed);
        for (home, batch) in (memory.regions).batches(self.regions(), PREPARED_BYTES, Clone::clone)
        {
            let populate =
                move |_: &mut GCWorker<VM>| adjoining(batch).for_each(|run| live.will_mark(run));
            add_at(
                scheduler,
                Stage::Prepare,
                home,
                packet("Preparing", populate),
            );
        }
    }

    /// Once marking is complete, schedules all that follows. `wanted` is the size of an allocation
    /// that is waiting for room, or zero.
    pub fn start<VM: VMBinding>(&'static self, scheduler: &GCWorkScheduler<VM>, wanted: usize) {
        let (mature, stage) = (&*self.mature, Stage::CalculateForwarding);
        let regions = &mature.memory.regions;
        for (home, batch) in regions.batches(self.regions(), PACKET_BYTES, Clone::clone) {
            self.add(scheduler, stage, "Counting", home, |_| mature.count(batch));
        }
        mature.large.sweep_all(|pages| {
            let is_live = mature.live.is_live(pages.start);
            if !is_live {
                mature.cards.clear_log_bits(pages.clone());
            }
            is_live
        });
        let plan = packet("Planning", move |worker: &mut GCWorker<VM>| {
            self.plan(worker.scheduler(), wanted)
        });
        scheduler.work_buckets[stage].set_sentinel(Box::new(plan));
    }

    fn plan<VM: VMBinding>(&'static self, scheduler: &GCWorkScheduler<VM>, wanted: usize) {
        let mature = &*self.mature;
        let large = mature.large.old_objects();
        let demands = planning::Demands {
            wanted,
            large_bytes: large
                .iter()
                .map(|large| large.pages.end - large.pages.start)
                .sum(),
            node_local: self.node_local,
        };
        let (plan, groups) = planning::plan(mature, demands);
        let (plan, stage) = (Arc::new(Mutex::new(plan)), Stage::CalculateForwarding);
        for group in groups {
            let plan = plan.clone();
            self.add(scheduler, stage, "Planning", None, move |_| {
                group.pack(mature, &plan)
            });
        }
        let publish = packet("Planning", move |worker: &mut GCWorker<VM>| {
            let plan = std::mem::take(&mut *plan.lock().unwrap());
            self.publish(worker.scheduler(), plan, large, wanted)
        });
        scheduler.work_buckets[stage].set_sentinel(Box::new(publish));
    }

    /// Fills the forwarding table, and schedules the packets that move and update.
    fn publish<VM: VMBinding>(
        &'static self,
        scheduler: &GCWorkScheduler<VM>,
        plan: Plan,
        large: Vec<LargeObject>,
        wanted: usize,
    ) {
        let mature = &*self.mature;
        let defragmentation = Defragmentation::plan(&mature.memory, &plan, &large, wanted);
        defragmentation.publish(&plan, &mature.forwarding, &mature.memory.regions);
        self.schedule_sliding(scheduler, plan);
        self.schedule_large_updates(scheduler, large.into_iter().map(|object| object.pages));
        if !defragmentation.intervals.is_empty() {
            let relocate = packet("Relocating", move |_: &mut GCWorker<VM>| {
                relocate(mature, defragmentation)
            });
            scheduler.work_buckets[Stage::Compact].set_sentinel(Box::new(relocate));
        }
    }

    /// The long packets go first, and the short ones fill the gaps.
    fn schedule_sliding<VM: VMBinding>(&'static self, scheduler: &GCWorkScheduler<VM>, plan: Plan) {
        let mature = &*self.mature;
        for group in plan.groups {
            self.add(
                scheduler,
                Stage::Compact,
                "Sliding",
                group.home,
                move |worker| Slider::<VM>::new(mature, worker.tls).slide_group(&group),
            );
        }
        let regions = &mature.memory.regions;
        for (home, batch) in regions.batches(plan.staying, PACKET_BYTES, Clone::clone) {
            self.add(scheduler, Stage::Compact, "Updating", home, move |worker| {
                Slider::<VM>::new(mature, worker.tls).update_in_place(&batch)
            });
        }
    }

    fn schedule_large_updates<VM: VMBinding>(
        &'static self,
        scheduler: &GCWorkScheduler<VM>,
        objects: impl Iterator<Item = Range<Address>>,
    ) {
        let parts = objects.flat_map(|pages| {
            let object = object_at(pages.start);
            let part_bytes = if VM::VMScanning::is_reference_array(object) {
                PACKET_BYTES
            } else {
                pages.end - pages.start
            };
            pieces(pages, part_bytes).map(move |part| (object, part))
        });
        let (mature, regions) = (&*self.mature, &self.mature.memory.regions);
        for (home, batch) in regions.batches(parts, PACKET_BYTES, |(_, part)| part.clone()) {
            self.add(scheduler, Stage::Compact, "Updating", home, move |worker| {
                Slider::<VM>::new(mature, worker.tls).update_large(batch)
            });
        }
    }

    /// In the last stage.
    pub fn finish<VM: VMBinding>(&'static self, scheduler: &GCWorkScheduler<VM>) {
        let mature = &*self.mature;
        mature.finish_compaction();
        for part in mature.table_parts() {
            let clear = |_: &mut GCWorker<VM>| mature.clear_tables(part);
            self.add(scheduler, Stage::Final, "Clearing Marks", None, clear);
        }
    }
}
