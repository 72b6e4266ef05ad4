//! Where runnable packets wait, besides upstream's buckets. A packet comes here only once its stage
//! is open, so upstream's rules for opening buckets need not know of these queues.

use super::roster::Roster;
use crate::scheduler::GCWork;
use crate::topology::NodeId;
use crate::vm::VMBinding;
use crossbeam::deque::{Injector, Stealer, Worker};
use crossbeam::utils::CachePadded;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::Mutex;

pub(super) type Packet<VM> = Box<dyn GCWork<VM>>;

pub(super) struct Queues<VM: VMBinding> {
    /// The thieves' end of each worker's deque.
    pub deques: Vec<Stealer<Packet<VM>>>,
    /// The owners' ends, until the workers first start.
    unclaimed: Mutex<Vec<Option<Worker<Packet<VM>>>>>,
    /// For each node, the packets whose home it is. Empty if homes are ignored.
    pub homes: Vec<Injector<Packet<VM>>>,
    /// Likewise, the packets that only its own workers may run.
    pub bound: Vec<Injector<Packet<VM>>>,
    /// For each worker on duty, the root packets that were dealt to it.
    hands: Vec<Injector<Packet<VM>>>,
    /// At least the number of packets in `hands`, so that the other stages need not look there.
    dealt: CachePadded<AtomicUsize>,
}

impl<VM: VMBinding> Queues<VM> {
    pub fn new(roster: &Roster, homes: usize, depth_first: bool) -> Self {
        let new_deque = if depth_first {
            Worker::new_lifo
        } else {
            Worker::new_fifo
        };
        let owned: Vec<_> = (0..roster.workers()).map(|_| new_deque()).collect();
        Self {
            deques: owned.iter().map(Worker::stealer).collect(),
            unclaimed: Mutex::new(owned.into_iter().map(Some).collect()),
            homes: (0..homes).map(|_| Injector::new()).collect(),
            bound: (0..homes).map(|_| Injector::new()).collect(),
            hands: (0..roster.on_duty()).map(|_| Injector::new()).collect(),
            dealt: CachePadded::default(),
        }
    }

    /// None for a worker that comes back after a fork, and has its deque already.
    pub fn claim_deque(&self, worker: usize) -> Option<Worker<Packet<VM>>> {
        self.unclaimed.lock().unwrap()[worker].take()
    }

    pub fn home(&self, node: NodeId) -> Option<&Injector<Packet<VM>>> {
        self.homes.get(node.index())
    }

    /// Deals packets round the workers on duty, starting after `dealer`.
    pub fn deal(&self, dealer: usize, packets: impl Iterator<Item = Packet<VM>>) {
        for (packet, hand) in packets.zip(self.hands.iter().cycle().skip(dealer + 1)) {
            self.dealt.fetch_add(1, Relaxed);
            hand.push(packet);
        }
    }

    pub fn any_dealt(&self) -> bool {
        self.dealt.load(Relaxed) != 0 && self.hands.iter().any(|hand| !hand.is_empty())
    }

    pub fn has_dealt(&self, worker: usize) -> bool {
        self.dealt.load(Relaxed) != 0 && !self.hands[worker].is_empty()
    }

    pub fn take_dealt(&self, worker: usize) -> Option<Packet<VM>> {
        if !self.has_dealt(worker) {
            return None;
        }
        let packet = take(&self.hands[worker])?;
        self.dealt.fetch_sub(1, Relaxed);
        Some(packet)
    }
}

pub(super) fn take<T>(queue: &Injector<T>) -> Option<T> {
    // Unlike a steal, this test has no fence.
    if queue.is_empty() {
        return None;
    }
    std::iter::repeat_with(|| queue.steal())
        .find(|steal| !steal.is_retry())?
        .success()
}
