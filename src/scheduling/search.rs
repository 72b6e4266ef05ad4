//! The order in which a worker looks for a packet when its deque is empty: its root queue,
//! its node's queue, the open buckets, its node's other workers, and then each other node, nearest
//! first. It takes one packet at a time from elsewhere, and starts again from the top afterwards.

use super::node_local::NodeLocal;
use super::queues::{self, Packet};
use crate::options::Technique;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::statistics::recording::count_shared_write;
use crate::statistics::WorkerTallies;
use crate::topology::NodeId;
use crate::vm::VMBinding;
use std::iter;

pub(super) fn buckets_have_work<VM: VMBinding>(scheduler: &GCWorkScheduler<VM>) -> bool {
    let mut buckets = scheduler.work_buckets.values();
    buckets.any(|bucket| bucket.is_open() && bucket.is_enabled() && !bucket.is_empty())
}

pub(super) struct Search<'a, VM: VMBinding> {
    pub local: &'a NodeLocal<VM>,
    pub scheduler: &'a GCWorkScheduler<VM>,
    pub worker: &'a mut GCWorker<VM>,
    pub tallies: Option<&'a WorkerTallies>,
}

impl<VM: VMBinding> Search<'_, VM> {
    pub fn run(&mut self) -> Option<Packet<VM>> {
        let NodeLocal {
            dispatcher, queues, ..
        } = self.local;
        let worker_map = &*dispatcher.worker_map;
        let my_node = worker_map.node_of(self.worker.ordinal);
        let nearby = (queues.take_root(self.worker.ordinal))
            .or_else(|| queues::take(queues.home(my_node)?))
            .or_else(|| self.take_from_buckets());
        if nearby.is_some() {
            return nearby;
        }

        let nothing_to_steal = dispatcher.uses(Technique::AdaptiveTermination)
            && (dispatcher.offers.find(self.worker.ordinal, &queues.deques)).is_none()
            && !queues.any_roots()
            && queues.homes.iter().all(|home| home.is_empty());
        if nothing_to_steal {
            return None;
        }
        let (packet, node) = if dispatcher.uses(Technique::NodeQueues) {
            worker_map.nearest_nodes(my_node).iter().find_map(|&node| {
                let homed = queues
                    .home(node)
                    .filter(|_| node != my_node)
                    .and_then(queues::take);
                let homed = homed.map(|packet| self.count_attempt(packet, node));
                homed.or_else(|| self.steal_from(worker_map.workers_of(node).iter().copied()))
            })
        } else {
            self.steal_from(0..worker_map.enabled())
        }?;
        if let Some(tallies) = self.tallies {
            tallies.remote_steals.add((node != my_node).into());
        }
        Some(packet)
    }

    /// Takes a batch, and leaves all but one of it where thieves can get it.
    fn take_from_buckets(&mut self) -> Option<Packet<VM>> {
        let NodeLocal {
            dispatcher, queues, ..
        } = self.local;
        let deque = &self.worker.local_work_buffer;
        let (stage, packet) = self
            .scheduler
            .work_buckets
            .iter()
            .find_map(|(stage, bucket)| {
                let outcome =
                    iter::repeat_with(|| bucket.poll(deque)).find(|steal| !steal.is_retry());
                Some((stage, outcome?.success()?))
            })?;
        count_shared_write();
        let has_roots = matches!(
            stage,
            WorkBucketStage::Prepare | WorkBucketStage::SecondRoots
        );
        if has_roots
            && dispatcher.uses(Technique::RootAffinity)
            && !dispatcher.pool.is_single_worker()
        {
            queues.distribute_roots(self.worker.ordinal, iter::from_fn(|| deque.pop()));
        }
        // The batch was out of sight for a moment, in which another worker may have gone to sleep.
        if !deque.is_empty() || queues.any_roots() {
            dispatcher.offers.announce(self.worker.ordinal);
            dispatcher.notify(false, self.scheduler.num_active_workers());
        }
        Some(packet)
    }

    fn steal_from(
        &mut self,
        candidates: impl Iterator<Item = usize> + Clone,
    ) -> Option<(Packet<VM>, NodeId)> {
        let NodeLocal {
            dispatcher, queues, ..
        } = self.local;
        let node_of = |worker| dispatcher.worker_map.node_of(worker);
        let root = candidates
            .clone()
            .find_map(|worker| Some((queues.take_root(worker)?, worker)));
        if let Some((packet, victim)) = root {
            return Some(self.count_attempt(packet, node_of(victim)));
        }
        let thief = &mut self.worker.numa.thief;
        let (packet, victim) = thief.steal(candidates, &queues.deques, dispatcher, self.tallies)?;
        Some((packet, node_of(victim)))
    }

    fn count_attempt(&self, packet: Packet<VM>, from: NodeId) -> (Packet<VM>, NodeId) {
        if let Some(tallies) = self.tallies {
            tallies.steal_attempts.add(1);
        }
        (packet, from)
    }
}
