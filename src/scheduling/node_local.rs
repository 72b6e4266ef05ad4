//! The node-local scheduler's shared state, and what a worker does with its own packets.

use super::dispatcher::Dispatcher;
use super::queues::{self, Packet, Queues};
use super::stamp::stamped;
use crate::options::Technique;
use crate::scheduler::worker_goals::WorkerGoals;
use crate::scheduler::{GCWork, GCWorkScheduler, GCWorker};
use crate::topology::NodeId;
use crate::vm::VMBinding;
use crate::MMTK;
use crossbeam::deque::Injector;
use crossbeam::utils::CachePadded;
use std::sync::atomic::AtomicPtr;
use std::sync::{Arc, Mutex};

pub(super) struct NodeLocal<VM: VMBinding> {
    pub dispatcher: Arc<Dispatcher>,
    pub queues: Queues<VM>,
    /// Only the coordinator uses these, so nobody waits for the lock.
    pub goals: Mutex<WorkerGoals>,
    /// Each worker that is waiting for a packet, or null. The coordinator may use these.
    pub lent: Vec<CachePadded<AtomicPtr<GCWorker<VM>>>>,
}

impl<VM: VMBinding> NodeLocal<VM> {
    pub fn new(dispatcher: Dispatcher, nodes: usize) -> Self {
        let homes = if nodes > 1 && dispatcher.uses(Technique::NodeQueues) {
            nodes
        } else {
            0
        };
        let worker_map = &dispatcher.worker_map;
        Self {
            queues: Queues::new(worker_map, homes, dispatcher.uses(Technique::DepthFirst)),
            goals: Mutex::default(),
            lent: (0..worker_map.workers())
                .map(|_| CachePadded::default())
                .collect(),
            dispatcher: Arc::new(dispatcher),
        }
    }

    /// A designated packet comes first: upstream counts on that to reset a worker's copy context.
    pub fn take_own(&self, worker: &mut GCWorker<VM>) -> Option<Packet<VM>> {
        let designated = &worker.shared.designated_work;
        // Unlike `pop`, this test has no fence.
        let designated = if designated.is_empty() {
            None
        } else {
            designated.pop()
        };
        designated
            .or_else(|| queues::take(self.bound_to(worker.ordinal)?))
            .or_else(|| worker.numa.next.take())
            .or_else(|| worker.local_work_buffer.pop())
    }

    /// The packets that only the workers of this one's node may run.
    pub fn bound_to(&self, worker: usize) -> Option<&Injector<Packet<VM>>> {
        let worker_map = &self.dispatcher.worker_map;
        let queue = self.queues.bound.get(worker_map.node_of(worker).index());
        queue.filter(|_| worker < worker_map.enabled())
    }

    /// Whether the worker would find a packet on its own node, the buckets aside.
    pub fn has_work_near(&self, worker: &GCWorker<VM>) -> bool {
        let Self {
            dispatcher, queues, ..
        } = self;
        let node = dispatcher.worker_map.node_of(worker.ordinal);
        let mut shared = queues
            .home(node)
            .into_iter()
            .chain(self.bound_to(worker.ordinal));
        let holds_packets = |&peer: &usize| {
            dispatcher.offers.may_have_packets(peer) && !queues.deques[peer].is_empty()
                || queues.has_roots(peer)
        };
        worker.numa.next.is_some()
            || shared.any(|queue| !queue.is_empty())
            || dispatcher
                .worker_map
                .workers_of(node)
                .iter()
                .any(holds_packets)
    }

    /// Makes `packet` the worker's next, and offers the one that was.
    pub fn keep(&self, worker: &mut GCWorker<VM>, packet: Packet<VM>) {
        let Some(older) = worker.numa.next.replace(packet) else {
            return;
        };
        self.offer(worker, older);
    }

    pub fn offer(&self, worker: &GCWorker<VM>, packet: Packet<VM>) {
        worker.local_work_buffer.push(packet);
        self.dispatcher.offers.announce(worker.ordinal);
        let node = self.dispatcher.worker_map.node_of(worker.ordinal);
        self.dispatcher
            .notify_near(node, worker.scheduler().num_active_workers());
    }

    /// The packet's stage must be open, and `home` must have a queue.
    pub fn send_home(&self, scheduler: &GCWorkScheduler<VM>, home: NodeId, packet: Packet<VM>) {
        self.queues.homes[home.index()].push(packet);
        self.dispatcher
            .notify_near(home, scheduler.num_active_workers());
    }

    /// Under lock step, waits until the other workers have worked as long as this one.
    #[inline]
    pub fn keep_in_step(&self, worker: &GCWorker<VM>) {
        let dispatcher = &*self.dispatcher;
        if let Some(lock_step) = &dispatcher.lock_step {
            if dispatcher.in_pause() {
                let statistics = worker.scheduler().numa.statistics.as_ref();
                let tallies = statistics.map(|all| all.worker(worker.ordinal));
                let is_asleep = |other| dispatcher.pool.is_asleep(other);
                lock_step.step(worker.ordinal, is_asleep, tallies);
            } else {
                lock_step.resume(worker.ordinal);
            }
        }
    }

    /// Called when the last worker has exited.
    pub fn restart(&self) {
        self.goals.lock().unwrap().on_current_goal_completed();
        self.dispatcher.pool.restart();
    }
}

/// A packet with a home, while it waits in upstream's bucket for its stage to open.
pub(super) struct Homed<W> {
    pub home: NodeId,
    pub packet: Option<W>,
}

impl<VM: VMBinding, W: GCWork<VM>> GCWork<VM> for Homed<W> {
    fn do_work(&mut self, _: &mut GCWorker<VM>, mmtk: &'static MMTK<VM>) {
        let local = mmtk
            .scheduler
            .numa
            .node_local
            .as_ref()
            .expect("only it makes these");
        let packet = self.packet.take().expect("a packet runs once");
        local.send_home(&mmtk.scheduler, self.home, stamped(Box::new(packet)));
    }

    fn get_type_name(&self) -> &'static str {
        "Scheduling"
    }
}
