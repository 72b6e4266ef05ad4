//! What upstream's scheduler gains under either choice of scheduler, and the hooks' calls to it.

use super::dispatcher::Dispatcher;
use super::node_local::NodeLocal;
use super::worker_map::WorkerMap;
use crate::options::{SchedulerChoice, Technique};
use crate::scheduler::worker_monitor::WorkerMonitor;
use crate::startup::refuse;
use crate::statistics::recording::{Kind, Recorder};
use crate::statistics::{detail, Activity, Refills, Statistics, Traffic};
use crate::topology::{NodeId, Topology};
use crate::util::options::{AffinityKind, Options};
use crate::vm::VMBinding;
use crate::MMTK;
use std::sync::Arc;

/// Our part of `GCWorkScheduler`.
pub(crate) struct Numa<VM: VMBinding> {
    pub(super) topology: Arc<Topology>,
    pub(super) worker_map: Arc<WorkerMap>,
    pub(super) statistics: Option<Arc<Statistics>>,
    pub activity: Arc<Activity>,
    pub recorder: Arc<Recorder>,
    traffic: Arc<Traffic>,
    /// None under the stock scheduler.
    pub(super) node_local: Option<NodeLocal<VM>>,
    /// Whether a worker without CPUs of its own is still kept on its node.
    pub(super) binds_to_nodes: bool,
}

impl<VM: VMBinding> Numa<VM> {
    pub fn new(options: &Options, workers: usize, monitor: &WorkerMonitor) -> Self {
        let topology = Arc::new(Topology::new(*options.numa_topology));
        let switched_off = *options.scheduler_without;
        let is_node_local = options.chosen_scheduler() == SchedulerChoice::NodeLocal;
        if !is_node_local && switched_off != Default::default() {
            refuse("scheduler_without needs scheduler=node-local");
        }
        let limited = !switched_off.contains(Technique::WorkerLimit);
        let worker_map = Arc::new(WorkerMap::new(&topology, workers, limited));
        let may_bind = *options.thread_affinity == AffinityKind::OsDefault;
        let node_local = is_node_local.then(|| {
            let dispatcher = Dispatcher::new(
                &topology,
                &worker_map,
                switched_off,
                may_bind,
                *options.count_locality,
            );
            let local = NodeLocal::new(dispatcher, topology.node_count());
            monitor.dispatcher.get_or_init(|| local.dispatcher.clone());
            local
        });
        let has_real_nodes = topology.node_count() > 1 && !topology.is_virtual();
        let minds_nodes = is_node_local || options.plan_is_ours();
        let node_of = (0..workers)
            .map(|worker| worker_map.node_of(worker))
            .collect();
        let traffic = Arc::new(Traffic::new(node_of, topology.node_count()));
        let recorder = Arc::new(Recorder::new(
            detail(options),
            workers,
            topology.node_count(),
        ));
        let activity = Arc::new(Activity::new(options, topology.clone(), workers));
        Self {
            statistics: Statistics::start(options, &activity, &traffic, &recorder),
            activity,
            recorder,
            traffic,
            binds_to_nodes: may_bind && has_real_nodes && minds_nodes,
            topology,
            worker_map,
            node_local,
        }
    }

    pub fn topology(&self) -> &Arc<Topology> {
        &self.topology
    }

    pub fn traffic(&self) -> &Arc<Traffic> {
        &self.traffic
    }

    /// Where a plan is to count its refills, if there are statistics.
    pub fn refills(&self) -> Option<Arc<Refills>> {
        self.statistics.as_deref().map(Statistics::refills)
    }

    pub fn statistics(&self) -> Option<&Statistics> {
        self.statistics.as_deref()
    }

    pub fn node_of_worker(&self, ordinal: usize) -> NodeId {
        self.worker_map.node_of(ordinal)
    }

    /// `node` itself if it has an enabled worker, or else the nearest that has.
    pub fn serving_node(&self, node: NodeId) -> NodeId {
        let nearest = self.worker_map.nearest_workers(node).next();
        self.worker_map
            .node_of(nearest.expect("a worker is enabled"))
    }

    /// How many workers, from the first on, it takes to run `shares` pieces of work at once, and to give
    /// every node its own. MMTk's scheduler needs them all.
    pub fn workers_for(&self, shares: usize) -> usize {
        match self.node_local {
            Some(_) => (shares.max(self.topology.node_count())).min(self.worker_map.enabled()),
            None => self.worker_map.workers(),
        }
    }

    pub fn pause_begins(&self) {
        self.recorder.mmtk_begins();
        self.activity.pause_begins();
        if let Some(local) = &self.node_local {
            local.dispatcher.pause_begins();
        }
    }

    /// Called while no new pause can be requested yet.
    pub fn pause_ends(&self, mmtk: &MMTK<VM>) {
        if let Some(local) = &self.node_local {
            local.dispatcher.pause_ends();
        }
        let plan = mmtk.get_plan();
        let kind = match (plan.concurrent(), plan.generational()) {
            (Some(plan), _) if plan.concurrent_work_in_progress() => Kind::Concurrent,
            (_, Some(plan)) if !plan.last_collection_full_heap() => Kind::Young,
            _ => Kind::Full,
        };
        self.activity.pause_ends(kind);
        let is_asked_for = mmtk.state.is_user_triggered_collection();
        (self.recorder).mmtk_ends(kind, is_asked_for.then_some("User Request"));
    }

    /// Called once the mutators have resumed.
    pub fn write_records(&self) {
        if let Some(statistics) = &self.statistics {
            statistics.write_records();
        }
    }

    pub fn all_workers_exited(&self) {
        if let Some(local) = &self.node_local {
            local.restart();
        }
    }
}
