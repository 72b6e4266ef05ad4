//! The worker pool: what a worker does between packets, and who wakes whom.
//!
//! A worker takes packets while it is registered with the terminator. When it finds none, it
//! deregisters. If it was the last, it becomes the coordinator and moves the collection on.
//! Otherwise it spins on the queues for a moment, and then parks.
//!
//! The invariant: while a packet or a request is waiting, some worker is awake that will look again
//! before it parks, and that will then take it or wake a worker that may. So whoever adds a packet
//! may wake nobody if a worker is spinning, or if the pool is in single-worker mode, which it is
//! only while a collection is due or under way. Every other wake-up is for speed alone.

use super::parking::Parking;
use super::sync::{AtomicBool, AtomicUsize, CachePadded};
use super::terminator::{Coordinator, Snapshot, Terminator};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// How many others a worker wakes when it finds more than it can do. They do the same in turn, so no
/// thread makes many system calls, and the waking stops when the packets run out.
pub const FAN_OUT: usize = 2;

/// What the coordinator does next.
pub enum Decision {
    /// It looks for packets.
    Work,
    /// It has nothing to do until a packet or a request comes, or another worker has run its own.
    Idle,
    /// Every worker exits.
    ShutDown,
}

/// One worker's view of the work.
pub trait WorkSource {
    type Packet;

    fn ordinal(&self) -> usize;
    /// Only workers below this take shared packets. It is at least 1, and only the coordinator
    /// lowers it.
    fn limit(&self) -> usize;
    /// Whether a packet is waiting that `worker` can run, and some others cannot.
    fn has_reserved_work(&self, worker: usize) -> bool;
    /// Whether a packet is waiting that any worker below the limit can run.
    fn sees_shared(&mut self) -> bool;

    /// Called while the worker is registered. It may miss a packet, but not one that the worker
    /// itself holds.
    fn take(&mut self) -> Option<Self::Packet>;
    /// Called while the worker is the coordinator.
    fn coordinate(&mut self, requests: u8) -> Decision;

    /// Called before and after each wait to register.
    fn set_idle(&mut self, idle: bool);
    /// Whether to spin on the queues, rather than park at once.
    fn may_spin(&mut self) -> bool;
    /// Waits a moment, or returns false when it is time to sleep.
    fn spin(&mut self) -> bool;
    /// Called before each sleep, for its greatest length.
    fn park_timeout(&mut self) -> Option<Duration>;
}

pub struct WorkerPool {
    /// The node of each worker.
    nodes: Box<[usize]>,
    terminator: Terminator,
    parking: Parking,
    // These two are ordered by the fences in `parking`: a worker changes them before it prepares to
    // park, and a waker reads them after `Parking::sleepers`.
    spinners_by_node: Box<[CachePadded<AtomicUsize>]>,
    single_worker: AtomicBool,
}

impl WorkerPool {
    pub fn new(nodes: &[usize]) -> Self {
        let node_count = nodes.iter().max().map_or(0, |last| last + 1);
        Self {
            nodes: nodes.into(),
            terminator: Terminator::new(node_count),
            parking: Parking::new(nodes),
            spinners_by_node: (0..node_count).map(|_| Default::default()).collect(),
            single_worker: AtomicBool::new(false),
        }
    }

    /// Announces packets that the caller has just added. Wakes enough of `candidates`, in their
    /// order and below `limit`, for `count` workers to be looking.
    pub fn notify(&self, count: usize, limit: usize, candidates: impl IntoIterator<Item = usize>) {
        let sleepers = self.parking.sleepers();
        if sleepers.any_below(limit) && !self.is_single_worker() {
            let spinners = self.spinners_by_node.iter().map(|node| node.load(Relaxed));
            let count = count.saturating_sub(spinners.sum());
            sleepers.wake(
                count,
                candidates.into_iter().filter(|&worker| worker < limit),
            );
        }
    }

    /// Announces a packet that only one of `workers` can run. Neither single-worker mode nor a
    /// spinner stops this.
    pub fn wake_one_of(&self, workers: impl IntoIterator<Item = usize>) {
        self.parking.sleepers().wake(1, workers);
    }

    /// Sees to it that a coordinator gets `requests`, by waking up to `count` of `candidates`. Both
    /// must be at least one.
    pub fn request(&self, requests: u8, count: usize, candidates: impl IntoIterator<Item = usize>) {
        if self.terminator.request(requests).has_unattended_request() {
            self.parking.sleepers().wake(count, candidates);
        }
    }

    /// In single-worker mode, [`Self::notify`] wakes nobody. Switch it on only before a request
    /// whose last coordinator switches it off.
    pub fn set_single_worker(&self, single_worker: bool) {
        self.single_worker.store(single_worker, Relaxed);
    }

    pub fn is_single_worker(&self) -> bool {
        self.single_worker.load(Relaxed)
    }

    /// It is only a hint.
    pub fn is_asleep(&self, worker: usize) -> bool {
        self.parking.is_asleep(worker)
    }

    /// Makes ready for new threads, once every worker has exited.
    pub fn restart(&self) {
        self.terminator.restart();
    }

    /// The worker's next packet, or None if it is to exit. A worker is not `registered` at first,
    /// and is once this has given it a packet.
    pub fn next<S: WorkSource>(&self, source: &mut S, mut registered: bool) -> Option<S::Packet> {
        let mut was_idle = !registered;
        loop {
            if !registered {
                source.set_idle(true);
                self.wait_to_register(source)?;
                source.set_idle(false);
            }
            if let Some(packet) = source.take() {
                if was_idle && source.sees_shared() {
                    self.notify(FAN_OUT, source.limit(), 0..source.limit());
                }
                return Some(packet);
            }
            registered = self
                .terminator
                .deregister(self.nodes[source.ordinal()])
                .is_some_and(|coordinator| self.run_coordinator(coordinator, source));
            was_idle = true;
        }
    }

    /// Returns whether the worker is registered afterwards.
    fn run_coordinator(&self, coordinator: Coordinator, source: &mut impl WorkSource) -> bool {
        let decision = source.coordinate(coordinator.requests);
        let stay_registered = matches!(decision, Decision::Work);
        let everyone = 0..self.nodes.len();
        if matches!(decision, Decision::ShutDown) {
            coordinator.shut_down();
            self.parking.sleepers().wake(usize::MAX, everyone);
        } else {
            coordinator.reopen(stay_registered);
            let needed = everyone.filter(|&worker| source.has_reserved_work(worker));
            self.parking.sleepers().wake(usize::MAX, needed);
        }
        stay_registered
    }

    /// None if the worker is to exit.
    fn wait_to_register(&self, source: &mut impl WorkSource) -> Option<()> {
        let (node, mut expects_work) = (self.nodes[source.ordinal()], true);
        loop {
            let mut reason = None;
            if expects_work && source.may_spin() {
                self.spinners_by_node[node].fetch_add(1, Relaxed);
                while reason.is_none() && source.spin() {
                    reason = self.reason_to_wake(source);
                }
                self.spinners_by_node[node].fetch_sub(1, Relaxed);
            }
            if reason.is_none() {
                let token = self.parking.prepare_to_park(source.ordinal());
                reason = self.reason_to_wake(source);
                if reason.is_none() {
                    self.forward_wake_up(source);
                    token.park(source.park_timeout());
                }
                expects_work = token.finish();
            }
            match reason {
                Some(snapshot) if snapshot.is_shut_down() => return None,
                Some(snapshot) if self.terminator.register(node, snapshot) => return Some(()),
                _ => {}
            }
        }
    }

    /// While registration is closed there is no reason, whatever is waiting: the coordinator looks
    /// after it reopens.
    fn reason_to_wake(&self, source: &mut impl WorkSource) -> Option<Snapshot> {
        let snapshot = self.terminator.snapshot();
        let me = source.ordinal();
        let mut has_work =
            || source.has_reserved_work(me) || me < source.limit() && source.sees_shared();
        let wakes = snapshot.is_shut_down()
            || snapshot.has_unattended_request()
            || snapshot.is_open() && has_work();
        wakes.then_some(snapshot)
    }

    /// A worker beyond the limit may be the one that was counted on to look.
    fn forward_wake_up(&self, source: &mut impl WorkSource) {
        let limit = source.limit();
        if source.ordinal() >= limit && source.sees_shared() {
            self.parking.sleepers().wake(1, 0..limit);
        }
    }
}
