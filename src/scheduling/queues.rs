//! Where runnable packets wait, besides upstream's buckets. A packet comes here only once its stage
//! is open, so upstream's rules for opening buckets need not know of these queues.

use super::worker_map::WorkerMap;
use crate::scheduler::GCWork;
use crate::statistics::recording::count_shared_write;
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
    /// For each enabled worker, the root packets that were queued for it.
    root_queues: Vec<Injector<Packet<VM>>>,
    /// At least the number of packets in `root_queues`, so that the other stages need not look there.
    queued_roots: CachePadded<AtomicUsize>,
}

impl<VM: VMBinding> Queues<VM> {
    pub fn new(worker_map: &WorkerMap, homes: usize, depth_first: bool) -> Self {
        let new_deque = if depth_first {
            Worker::new_lifo
        } else {
            Worker::new_fifo
        };
        let owned: Vec<_> = (0..worker_map.workers()).map(|_| new_deque()).collect();
        Self {
            deques: owned.iter().map(Worker::stealer).collect(),
            unclaimed: Mutex::new(owned.into_iter().map(Some).collect()),
            homes: (0..homes).map(|_| Injector::new()).collect(),
            bound: (0..homes).map(|_| Injector::new()).collect(),
            root_queues: (0..worker_map.enabled()).map(|_| Injector::new()).collect(),
            queued_roots: CachePadded::default(),
        }
    }

    /// None for a worker that comes back after a fork, and has its deque already.
    pub fn claim_deque(&self, worker: usize) -> Option<Worker<Packet<VM>>> {
        self.unclaimed.lock().unwrap()[worker].take()
    }

    pub fn home(&self, node: NodeId) -> Option<&Injector<Packet<VM>>> {
        self.homes.get(node.index())
    }

    /// Queues root packets for the enabled workers in rotation, starting after `distributor`.
    pub fn distribute_roots(&self, distributor: usize, packets: impl Iterator<Item = Packet<VM>>) {
        for (packet, queue) in packets.zip(self.root_queues.iter().cycle().skip(distributor + 1)) {
            count_shared_write();
            self.queued_roots.fetch_add(1, Relaxed);
            queue.push(packet);
        }
    }

    pub fn any_roots(&self) -> bool {
        self.queued_roots.load(Relaxed) != 0
            && self.root_queues.iter().any(|queue| !queue.is_empty())
    }

    pub fn has_roots(&self, worker: usize) -> bool {
        self.queued_roots.load(Relaxed) != 0 && !self.root_queues[worker].is_empty()
    }

    pub fn take_root(&self, worker: usize) -> Option<Packet<VM>> {
        if !self.has_roots(worker) {
            return None;
        }
        let packet = take(&self.root_queues[worker])?;
        count_shared_write();
        self.queued_roots.fetch_sub(1, Relaxed);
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
