//! What the steps of a cycle share.

use super::collection_set::{CollectionSet, Sparse};
use super::task::{Step, Task, Work, TASK_ITEMS, TASK_REGIONS};
use crate::memory::Role;
use crate::policies::mature::Mature;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::scheduling::{packet, TaskQueues};
use crate::topology::NodeId;
use crate::util::{Address, ObjectReference};
use crate::vm::VMBinding;
use std::mem::take;
use std::sync::{Arc, Mutex};

pub(crate) struct Concurrent {
    pub mature: Arc<Mature>,
    pub tasks: TaskQueues<Task>,
    pub collection_set: CollectionSet,
    /// The marked objects whose referents were left out, and were unmarked then.
    pub(super) deferred: Mutex<Vec<Vec<ObjectReference>>>,
    pub(super) swept: Mutex<Sparse>,
}

impl Concurrent {
    pub fn new(mature: Arc<Mature>) -> Self {
        Self {
            tasks: TaskQueues::new(mature.memory.topology.node_count()),
            collection_set: CollectionSet::new(mature.clone()),
            deferred: Default::default(),
            swept: Default::default(),
            mature,
        }
    }

    pub(super) fn add(&self, node: NodeId, work: Work) {
        self.tasks.add(node.index(), Task(work));
    }

    /// Adds work for the node of `address`. The nodes take turns at regions whose pages are on all.
    pub(super) fn add_near(&self, address: Address, work: Work) {
        let memory = &self.mature.memory;
        let turn = memory.regions.index(address) / TASK_REGIONS % memory.topology.node_count();
        self.add(
            memory
                .regions
                .sole_node(address)
                .unwrap_or(NodeId::new(turn)),
            work,
        );
    }

    /// Adds one task for all regions, which splits as it is taken.
    pub fn begin(&self, step: Step) {
        let memory = &self.mature.memory;
        let all = memory.regions.addresses(memory.regions.used());
        self.add_near(all.start, Work::Regions(step, all));
    }

    /// Has the deferred objects looked at again, so that the remark gets only those that it must.
    pub fn begin_precleaning(&self) {
        for objects in take(&mut *self.deferred.lock().unwrap()) {
            self.add_near(objects[0].to_raw_address(), Work::Preclean(objects));
        }
    }

    /// Each deferred object once, in shares.
    pub fn take_deferred(&self) -> Vec<Vec<ObjectReference>> {
        let mut objects = take(&mut *self.deferred.lock().unwrap()).concat();
        objects.sort_unstable();
        objects.dedup();
        objects.chunks(TASK_ITEMS).map(<[_]>::to_vec).collect()
    }

    /// At the end of the remark. From now on an unmarked object of these regions is dead, so promotion
    /// goes to others.
    pub fn begin_sweeping(&self) {
        let regions = &self.mature.memory.regions;
        self.mature.allocator.reset();
        for region in regions.with_role(Role::has_cards) {
            regions.set_unswept(region, Some(regions.role(region)));
        }
        self.begin(Step::Sweep);
    }

    /// Once all is swept: chooses the candidates. Returns the bytes that are live, and those that were freed.
    pub fn finish_sweeping(&self) -> [usize; 2] {
        let swept = take(&mut *self.swept.lock().unwrap());
        let totals = [swept.live, swept.freed];
        self.collection_set.choose(swept);
        totals
    }

    /// In the first stage of a full collection, which needs the mark table clear.
    pub fn abandon<VM: VMBinding>(&'static self, scheduler: &GCWorkScheduler<VM>) {
        self.tasks.clear();
        self.collection_set.clear();
        self.deferred.lock().unwrap().clear();
        *self.swept.lock().unwrap() = Sparse::default();
        let regions = &self.mature.memory.regions;
        for index in regions.used() {
            regions.set_unswept(regions.start(index), None);
        }
        for part in self.mature.table_parts() {
            let clear = |_: &mut GCWorker<VM>| self.mature.clear_tables(part);
            scheduler.work_buckets[WorkBucketStage::Prepare].add(packet("Clearing Marks", clear));
        }
    }
}
