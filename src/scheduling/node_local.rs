//! The node-local scheduler: its state, and the quick ways in and out of it.

use super::dispatcher::Dispatcher;
use super::errand::Errand;
use super::queues::{self, Packet, Queues};
use super::thief::Thief;
use crate::options::Technique;
use crate::scheduler::worker::{PollResult, WorkerShouldExit};
use crate::scheduler::worker_goals::WorkerGoals;
use crate::scheduler::{GCWork, GCWorkScheduler, GCWorker};
use crate::topology::NodeId;
use crate::vm::VMBinding;
use crate::MMTK;
use crossbeam::deque::Injector;
use crossbeam::utils::CachePadded;
use std::sync::atomic::AtomicPtr;
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub(super) struct NodeLocal<VM: VMBinding> {
    pub dispatcher: Arc<Dispatcher>,
    pub queues: Queues<VM>,
    /// Only the holder of the turn uses these, so nobody waits for the lock.
    pub goals: Mutex<WorkerGoals>,
    /// Each worker that is on an errand, or null.
    pub lent: Vec<CachePadded<AtomicPtr<GCWorker<VM>>>>,
}

/// Our part of a `GCWorker`.
pub(crate) struct Pocket<VM: VMBinding> {
    /// The packet that the worker made last, and will run next. It is kept from thieves, or a chain
    /// of small packets (a linked list) would hop from core to core at every link.
    next: Option<Packet<VM>>,
    pub(super) thief: Thief,
    pub(super) is_inside: bool,
    pub(super) busy_since: Option<Instant>,
}

impl<VM: VMBinding> Pocket<VM> {
    pub fn new(ordinal: usize) -> Self {
        Self {
            next: None,
            thief: Thief::new(ordinal),
            is_inside: false,
            busy_since: None,
        }
    }
}

impl<VM: VMBinding> NodeLocal<VM> {
    pub fn new(dispatcher: Dispatcher, nodes: usize) -> Self {
        let homes = if nodes > 1 && dispatcher.uses(Technique::NodeQueues) {
            nodes
        } else {
            0
        };
        let roster = &dispatcher.roster;
        Self {
            queues: Queues::new(roster, homes, dispatcher.uses(Technique::DepthFirst)),
            goals: Mutex::default(),
            lent: (0..roster.workers())
                .map(|_| CachePadded::default())
                .collect(),
            dispatcher: Arc::new(dispatcher),
        }
    }

    pub fn poll(&self, worker: &mut GCWorker<VM>) -> PollResult<VM> {
        if worker.pocket.is_inside {
            self.dispatcher
                .works_alone(worker.scheduler().num_active_workers());
            if let Some(packet) = self.take_own(worker) {
                return Ok(packet);
            }
        }
        Errand::run(self, worker).ok_or(WorkerShouldExit)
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
            .or_else(|| worker.pocket.next.take())
            .or_else(|| worker.local_work_buffer.pop())
    }

    /// The packets that only the workers of this one's node may run.
    pub fn bound_to(&self, worker: usize) -> Option<&Injector<Packet<VM>>> {
        let roster = &self.dispatcher.roster;
        let queue = self.queues.bound.get(roster.node_of(worker).index());
        queue.filter(|_| worker < roster.on_duty())
    }

    /// Whether the worker would find a packet on its own node, the buckets aside.
    pub fn has_work_near(&self, worker: &GCWorker<VM>) -> bool {
        let Self {
            dispatcher, queues, ..
        } = self;
        let node = dispatcher.roster.node_of(worker.ordinal);
        let mut shared = queues
            .home(node)
            .into_iter()
            .chain(self.bound_to(worker.ordinal));
        let holds_packets =
            |&peer: &usize| !queues.deques[peer].is_empty() || queues.has_dealt(peer);
        worker.pocket.next.is_some()
            || shared.any(|queue| !queue.is_empty())
            || dispatcher.roster.team(node).iter().any(holds_packets)
    }

    /// Makes `packet` the worker's next, and offers the one that was.
    pub fn keep(&self, worker: &mut GCWorker<VM>, packet: Packet<VM>) {
        let Some(older) = worker.pocket.next.replace(packet) else {
            return;
        };
        self.offer(worker, older);
    }

    pub fn offer(&self, worker: &GCWorker<VM>, packet: Packet<VM>) {
        worker.local_work_buffer.push(packet);
        let node = self.dispatcher.roster.node_of(worker.ordinal);
        self.dispatcher
            .notify_near(node, worker.scheduler().num_active_workers());
    }

    /// The packet's stage must be open, and `home` must have a queue.
    pub fn send_home(&self, scheduler: &GCWorkScheduler<VM>, home: NodeId, packet: Packet<VM>) {
        self.queues.homes[home.index()].push(packet);
        self.dispatcher
            .notify_near(home, scheduler.num_active_workers());
    }

    /// Called when the last dismissed worker has gone.
    pub fn reinstate(&self) {
        self.goals.lock().unwrap().on_current_goal_completed();
        self.dispatcher.crew.reinstate();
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
        local.send_home(&mmtk.scheduler, self.home, Box::new(packet));
    }
}
