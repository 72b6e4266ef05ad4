//! How plans and hooks add packets and ask for them, whichever scheduler is running.

use super::node_local::{Homed, NodeLocal};
use super::search;
use super::stamp::stamped;
use super::worker_loop;
use crate::scheduler::worker::PollResult;
use crate::scheduler::{GCWork, GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::topology::NodeId;
use crate::vm::VMBinding;

fn node_local<VM: VMBinding>(worker: &GCWorker<VM>) -> Option<&'static NodeLocal<VM>> {
    worker.mmtk.scheduler.numa.node_local.as_ref()
}

/// Replaces `GCWorker::poll`. None under the stock scheduler.
pub(crate) fn poll<VM: VMBinding>(worker: &mut GCWorker<VM>) -> Option<PollResult<VM>> {
    Some(worker_loop::poll(node_local(worker)?, worker))
}

/// Replaces `GCWorker::add_work`, or gives the packet back. Packets that run beside the mutators
/// are left to upstream, which reads from their bucket whether marking is over.
pub(crate) fn keep<VM: VMBinding, W: GCWork<VM>>(
    worker: &mut GCWorker<VM>,
    stage: WorkBucketStage,
    packet: W,
) -> Option<W> {
    match node_local(worker) {
        Some(local) if stage.is_stw() && worker.scheduler().work_buckets[stage].is_open() => {
            local.keep(worker, stamped(Box::new(packet)));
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
            dispatcher.worker_map.enabled() > 1
                && !dispatcher.works_alone(scheduler.num_active_workers())
                && worker.local_work_buffer.is_empty()
        }
        None => scheduler.num_workers() > 1 && scheduler.work_buckets[stage].is_empty(),
    }
}

/// To be called every few microseconds of a trace that counts locality. See `lock_step`.
pub(crate) fn keep_in_step<VM: VMBinding>(worker: &GCWorker<VM>) {
    if let Some(local) = node_local(worker) {
        local.keep_in_step(worker);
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
        Some(local) if bucket.is_open() => local.offer(worker, stamped(Box::new(packet))),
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
            local.send_home(scheduler, home, stamped(Box::new(packet)));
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
            local.queues.bound[node.index()].push(stamped(Box::new(packet)));
            local
                .dispatcher
                .pool
                .wake_one_of(numa.worker_map.workers_of(node).iter().copied());
        }
        None => bucket.add(packet),
    }
}

/// Whether the worker would find a packet now without going to another node.
pub(crate) fn has_local_work<VM: VMBinding>(worker: &GCWorker<VM>) -> bool {
    node_local(worker).is_some_and(|local| local.has_work_near(worker))
        || search::buckets_have_work(worker.scheduler())
}
