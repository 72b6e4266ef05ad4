//! What upstream's scheduler gains: a topology, statistics, and the node-local scheduler.
//!
//! Upstream keeps its buckets, and its rules for opening them and for ending a collection. The
//! node-local scheduler replaces how workers find packets, sleep, wake and agree that a stage is over.
//! Read `protocol` first, then `errand`. This file holds what plans and upstream's hooks call.

mod closure_packet;
mod dispatcher;
mod errand;
mod node_local;
mod protocol;
mod queues;
mod roster;
mod search;
mod seating;
mod shift;
mod survey;
mod thief;

pub(crate) use closure_packet::packet;
pub(crate) use dispatcher::Dispatcher;
pub(crate) use node_local::Pocket;
pub(crate) use shift::Shift;
pub(crate) use survey::survey;

use crate::options::{SchedulerChoice, Technique};
use crate::scheduler::worker::PollResult;
use crate::scheduler::worker_monitor::WorkerMonitor;
use crate::scheduler::{GCWork, GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::startup::{refuse, warn};
use crate::statistics::{Outcome, Refills, Statistics, Traffic};
use crate::topology::{NodeId, Topology};
use crate::util::options::{AffinityKind, Options};
use crate::vm::VMBinding;
use crate::MMTK;
use node_local::{Homed, NodeLocal};
use roster::Roster;
use std::sync::Arc;

/// Our part of `GCWorkScheduler`.
pub(crate) struct Numa<VM: VMBinding> {
    topology: Arc<Topology>,
    roster: Arc<Roster>,
    statistics: Option<Arc<Statistics>>,
    traffic: Arc<Traffic>,
    /// None under the stock scheduler.
    node_local: Option<NodeLocal<VM>>,
    /// Whether a worker without a seat is still kept on its node.
    binds_to_nodes: bool,
}

impl<VM: VMBinding> Numa<VM> {
    pub fn new(options: &Options, workers: usize, monitor: &WorkerMonitor) -> Self {
        let topology = Arc::new(Topology::new(*options.numa_topology));
        let switched_off = *options.scheduler_without;
        let is_node_local = options.chosen_scheduler() == SchedulerChoice::NodeLocal;
        if !is_node_local && switched_off != Default::default() {
            refuse("scheduler_without needs scheduler=node-local");
        }
        for name in options.idle_options() {
            warn(format!("{name} has no effect under {:?}", *options.plan));
        }
        let limited = !switched_off.contains(Technique::WorkerLimit);
        let roster = Arc::new(Roster::new(&topology, workers, limited));
        let may_bind = *options.thread_affinity == AffinityKind::OsDefault;
        let node_local = is_node_local.then(|| {
            let dispatcher = Dispatcher::new(&topology, &roster, switched_off, may_bind);
            let local = NodeLocal::new(dispatcher, topology.node_count());
            monitor.dispatcher.get_or_init(|| local.dispatcher.clone());
            local
        });
        let has_real_nodes = topology.node_count() > 1 && !topology.is_virtual();
        let minds_nodes = is_node_local || options.plan_is_ours();
        let node_of = (0..workers).map(|worker| roster.node_of(worker)).collect();
        let traffic = Arc::new(Traffic::new(node_of, topology.node_count()));
        Self {
            statistics: Statistics::start(options, &topology, &traffic, workers),
            traffic,
            binds_to_nodes: may_bind && has_real_nodes && minds_nodes,
            topology,
            roster,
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

    pub fn node_of_worker(&self, ordinal: usize) -> NodeId {
        self.roster.node_of(ordinal)
    }

    /// `node` itself if it has a worker on duty, or else the nearest that has.
    pub fn serving_node(&self, node: NodeId) -> NodeId {
        let nearest = self.roster.nearest_workers(node).next();
        self.roster.node_of(nearest.expect("a worker is on duty"))
    }

    pub fn pause_begins(&self) {
        if let Some(statistics) = &self.statistics {
            statistics.pause_begins();
        }
        if let Some(local) = &self.node_local {
            local.dispatcher.pause_begins();
        }
    }

    /// Called while no new pause can be requested yet.
    pub fn pause_ends(&self, mmtk: &MMTK<VM>) {
        if let Some(local) = &self.node_local {
            local.dispatcher.pause_ends();
        }
        if let Some(statistics) = &self.statistics {
            let plan = mmtk.get_plan();
            statistics.pause_ends(match (plan.concurrent(), plan.generational()) {
                (Some(plan), _) if plan.concurrent_work_in_progress() => Outcome::Concurrent,
                (_, Some(plan)) if !plan.last_collection_full_heap() => Outcome::Young,
                _ => Outcome::Full,
            });
        }
    }

    pub fn all_workers_exited(&self) {
        if let Some(local) = &self.node_local {
            local.reinstate();
        }
    }
}

fn node_local<VM: VMBinding>(worker: &GCWorker<VM>) -> Option<&'static NodeLocal<VM>> {
    worker.mmtk.scheduler.numa.node_local.as_ref()
}

/// Stands in for `GCWorker::poll`. None under the stock scheduler.
pub(crate) fn poll<VM: VMBinding>(worker: &mut GCWorker<VM>) -> Option<PollResult<VM>> {
    Some(node_local(worker)?.poll(worker))
}

/// Stands in for `GCWorker::add_work`, or gives the packet back. Packets that run beside the mutators
/// are left to upstream, which reads from their bucket whether marking is over.
pub(crate) fn keep<VM: VMBinding, W: GCWork<VM>>(
    worker: &mut GCWorker<VM>,
    stage: WorkBucketStage,
    packet: W,
) -> Option<W> {
    match node_local(worker) {
        Some(local) if stage.is_stw() && worker.scheduler().work_buckets[stage].is_open() => {
            local.keep(worker, Box::new(packet));
            None
        }
        _ => Some(packet),
    }
}

/// Whether a long packet of `stage` should [`share`] some of its work now. It takes a few loads.
#[inline]
pub(crate) fn wants_work<VM: VMBinding>(worker: &GCWorker<VM>, stage: WorkBucketStage) -> bool {
    let scheduler = worker.scheduler();
    match node_local(worker) {
        Some(NodeLocal { dispatcher, .. }) => {
            dispatcher.roster.on_duty() > 1
                && !dispatcher.works_alone(scheduler.num_active_workers())
                && worker.local_work_buffer.is_empty()
        }
        None => scheduler.num_workers() > 1 && scheduler.work_buckets[stage].is_empty(),
    }
}

/// Offers a packet to idle workers. If none takes it, this worker runs it.
pub(crate) fn share<VM: VMBinding>(
    worker: &mut GCWorker<VM>,
    stage: WorkBucketStage,
    packet: impl GCWork<VM>,
) {
    let bucket = &worker.scheduler().work_buckets[stage];
    match node_local(worker) {
        Some(local) if bucket.is_open() => local.offer(worker, Box::new(packet)),
        _ => bucket.add(packet),
    }
}

/// Adds a packet that a worker of `home` should run, unless others would be idle.
pub(crate) fn add_at<VM: VMBinding>(
    scheduler: &GCWorkScheduler<VM>,
    stage: WorkBucketStage,
    home: Option<NodeId>,
    packet: impl GCWork<VM>,
) {
    let bucket = &scheduler.work_buckets[stage];
    let local = scheduler.numa.node_local.as_ref();
    match local
        .filter(|local| !local.queues.homes.is_empty())
        .zip(home)
    {
        Some((local, home)) if bucket.is_open() && bucket.is_enabled() => {
            local.send_home(scheduler, home, Box::new(packet));
        }
        Some((_, home)) => bucket.add(Homed {
            home,
            packet: Some(packet),
        }),
        None => bucket.add(packet),
    }
}

/// Adds a packet of the open `stage` that only a worker of the serving `node` may run, ahead of its
/// other work. Without node queues, any worker may.
pub(crate) fn add_bound<VM: VMBinding>(
    scheduler: &GCWorkScheduler<VM>,
    stage: WorkBucketStage,
    node: NodeId,
    packet: impl GCWork<VM>,
) {
    let (numa, bucket) = (&scheduler.numa, &scheduler.work_buckets[stage]);
    debug_assert!(bucket.is_open() && numa.serving_node(node) == node);
    match numa
        .node_local
        .as_ref()
        .filter(|local| !local.queues.bound.is_empty())
    {
        Some(local) => {
            local.queues.bound[node.index()].push(Box::new(packet));
            local
                .dispatcher
                .crew
                .summon(numa.roster.team(node).iter().copied());
        }
        None => bucket.add(packet),
    }
}

/// Whether the worker would find a packet now without going to another node.
pub(crate) fn has_local_work<VM: VMBinding>(worker: &GCWorker<VM>) -> bool {
    node_local(worker).is_some_and(|local| local.has_work_near(worker))
        || search::buckets_have_work(worker.scheduler())
}
