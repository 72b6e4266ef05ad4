//! What upstream's scheduler gains: a topology, statistics, and the node-local scheduler.

use crate::scheduler::{GCWork, GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::statistics::{Outcome, Statistics};
use crate::topology::thread::Thread;
use crate::topology::{NodeId, Topology};
use crate::util::options::Options;
use crate::vm::VMBinding;
use crate::MMTK;
use std::sync::Arc;

/// Our part of `GCWorkScheduler`.
pub(crate) struct Numa {
    topology: Arc<Topology>,
    statistics: Option<Arc<Statistics>>,
}

impl Numa {
    pub fn new(options: &Options, workers: usize) -> Self {
        let topology = Arc::new(Topology::new(*options.numa_topology));
        let statistics = Statistics::start(options, &topology, workers);
        Self {
            topology,
            statistics,
        }
    }

    pub fn topology(&self) -> &Arc<Topology> {
        &self.topology
    }

    pub fn node_of_worker(&self, ordinal: usize) -> NodeId {
        NodeId::new(ordinal % self.topology.node_count())
    }

    pub fn pause_begins(&self) {
        if let Some(statistics) = &self.statistics {
            statistics.pause_begins();
        }
    }

    /// Called while no new pause can be requested yet.
    pub fn pause_ends<VM: VMBinding>(&self, mmtk: &MMTK<VM>) {
        if let Some(statistics) = &self.statistics {
            let plan = mmtk.get_plan();
            statistics.pause_ends(match plan.concurrent() {
                Some(plan) if plan.concurrent_work_in_progress() => Outcome::Concurrent,
                _ if crate::plan::is_nursery_gc(plan) => Outcome::Young,
                _ => Outcome::Full,
            });
        }
    }

    /// Called by a worker's thread when it starts.
    pub fn begin_shift(&self, ordinal: usize) -> Shift<'_> {
        self.topology.adopt(self.node_of_worker(ordinal));
        if let Some(statistics) = &self.statistics {
            statistics.worker_starts(Thread::current());
        }
        Shift {
            numa: self,
            ordinal,
        }
    }
}

/// Lasts for as long as a thread runs a worker.
pub(crate) struct Shift<'a> {
    numa: &'a Numa,
    ordinal: usize,
}

impl Drop for Shift<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            // The pause would never end, and the heap is half collected.
            eprintln!(
                "numagc: GC worker {} panicked, so the process ends",
                self.ordinal
            );
            std::process::abort();
        }
        if let Some(statistics) = &self.numa.statistics {
            statistics.worker_ends(Thread::current());
        }
    }
}

/// Whether a long packet of `stage` should [`share`] some of its work now. It takes a few loads.
#[inline]
pub(crate) fn wants_work<VM: VMBinding>(worker: &GCWorker<VM>, stage: WorkBucketStage) -> bool {
    let scheduler = worker.scheduler();
    scheduler.num_workers() > 1 && scheduler.work_buckets[stage].is_empty()
}

/// Offers a packet of the open `stage` to idle workers. If none takes it, this worker runs it.
pub(crate) fn share<VM: VMBinding>(
    worker: &mut GCWorker<VM>,
    stage: WorkBucketStage,
    packet: impl GCWork<VM>,
) {
    worker.scheduler().work_buckets[stage].add(packet);
}

/// Adds a packet that a worker of `home` should run, unless others would be idle.
pub(crate) fn add_at<VM: VMBinding>(
    scheduler: &GCWorkScheduler<VM>,
    stage: WorkBucketStage,
    _home: Option<NodeId>,
    packet: impl GCWork<VM>,
) {
    scheduler.work_buckets[stage].add(packet);
}
