//! Decides how many workers to wake, and which.

use super::affinity::CpuAffinity;
use super::lock_step::LockStep;
use super::offers::Offers;
use super::protocol::{WorkerPool, WorkerSet, FAN_OUT};
use super::worker_map::WorkerMap;
use crate::options::{Technique, Techniques};
use crate::scheduler::worker_goals::WorkerGoal;
use crate::topology::{NodeId, Topology};
use enum_map::Enum;
use std::sync::atomic::{AtomicU64, AtomicU8, Ordering::Relaxed};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A pause shorter than this is over before a second worker could earn its wake-up.
const SHORT_PAUSE: Duration = Duration::from_micros(100);

/// The part of the node-local scheduler that does not depend on the VM.
pub(crate) struct Dispatcher {
    pub(super) pool: WorkerPool,
    pub(super) worker_map: Arc<WorkerMap>,
    pub(super) affinity: Option<CpuAffinity>,
    /// The registered workers and the coordinator. It only guides the stall monitor.
    pub(super) working: WorkerSet,
    pub(super) offers: Offers,
    /// Only while locality is counted with more workers than CPUs.
    pub(super) lock_step: Option<LockStep>,
    /// Every enabled worker can have a core, so a spinning one takes nothing from the others.
    pub(super) has_room_to_spin: bool,
    switched_off: Techniques,
    origin: Instant,
    /// When the current pause was requested, in nanoseconds since `origin`. 0 between pauses.
    pause_began: AtomicU64,
    /// A bit for each recent pause that was not short.
    long_pauses: AtomicU8,
}

impl Dispatcher {
    pub(super) fn new(
        topology: &Arc<Topology>,
        worker_map: &Arc<WorkerMap>,
        switched_off: Techniques,
        may_bind: bool,
        counts_locality: bool,
    ) -> Self {
        let binds = may_bind && !switched_off.contains(Technique::Binding);
        let nodes = (0..worker_map.workers()).map(|worker| worker_map.node_of(worker).index());
        let nodes = Vec::from_iter(nodes);
        let has_room = worker_map.enabled() <= topology.parallelism();
        Self {
            pool: WorkerPool::new(&nodes),
            worker_map: worker_map.clone(),
            affinity: binds.then(|| CpuAffinity::new(topology, worker_map)),
            working: WorkerSet::new(&nodes),
            offers: Offers::new(&nodes),
            lock_step: (counts_locality && !has_room).then(|| LockStep::new(nodes.len())),
            has_room_to_spin: has_room,
            switched_off,
            origin: Instant::now(),
            pause_began: AtomicU64::new(0),
            long_pauses: AtomicU8::new(1),
        }
    }

    pub(super) fn uses(&self, technique: Technique) -> bool {
        !self.switched_off.contains(technique)
    }

    /// Upstream lowers its count of `active` workers while they run beside the mutators.
    pub(super) fn limit(&self, active: usize) -> usize {
        active.min(self.worker_map.enabled())
    }

    /// Replaces `WorkerMonitor::make_request`.
    pub fn request(&self, goal: WorkerGoal) {
        let (request, enabled) = (1 << goal.into_usize(), self.worker_map.enabled());
        if !self.uses(Technique::LazyParking) {
            return self.pool.request(request, enabled, 0..enabled);
        }
        // The caller is about to block, so its core is the one that is sure to be awake and free.
        let here = self.affinity.as_ref().map_or(0, CpuAffinity::worker_here);
        // The others stand in for one whose thread has not been started.
        let others = (0..enabled).filter(|&other| other != here);
        if self.pool.is_single_worker() {
            (self.pool).request(request, 1, [here].into_iter().chain(others));
        } else {
            // That worker goes last, since it may take the core at once.
            let first = [(here + 1) % enabled, here];
            (self.pool).request(request, 2, first.into_iter().chain(others));
        }
    }

    /// Replaces `WorkerMonitor::notify_work_available`.
    pub fn notify(&self, many: bool, active: usize) {
        let limit = self.limit(active);
        let count = match (many, self.uses(Technique::LazyParking)) {
            (false, _) => 1,
            (true, true) => FAN_OUT,
            (true, false) => limit,
        };
        self.works_alone(active);
        self.pool.notify(count, limit, 0..limit);
    }

    /// Announces one packet that is best run on `node`.
    pub(super) fn notify_near(&self, node: NodeId, active: usize) {
        self.works_alone(active);
        self.pool
            .notify(1, self.limit(active), self.worker_map.nearest_workers(node));
    }

    /// After a run of short pauses, one worker starts the next alone.
    pub(super) fn pause_begins(&self) {
        self.pause_began.store(self.now(), Relaxed);
        let expects_short = self.long_pauses.load(Relaxed) == 0;
        self.pool
            .set_single_worker(expects_short && self.uses(Technique::LazyParking));
    }

    pub(super) fn pause_ends(&self) {
        let history = self.long_pauses.load(Relaxed) << 1 | u8::from(self.pause_is_long());
        self.long_pauses.store(history, Relaxed);
        self.pool.set_single_worker(false);
        self.pause_began.store(0, Relaxed);
    }

    pub(super) fn in_pause(&self) -> bool {
        self.pause_began.load(Relaxed) != 0
    }

    /// Whether this pause is still expected to be short. Wakes more workers when it proves not to
    /// be.
    #[inline]
    pub(super) fn works_alone(&self, active: usize) -> bool {
        self.pool.is_single_worker() && self.stays_single_worker(active)
    }

    fn stays_single_worker(&self, active: usize) -> bool {
        let long = self.pause_is_long();
        if long {
            self.pool.set_single_worker(false);
            let limit = self.limit(active);
            self.pool.notify(FAN_OUT, limit, 0..limit);
        }
        !long
    }

    fn pause_is_long(&self) -> bool {
        self.now().saturating_sub(self.pause_began.load(Relaxed)) > SHORT_PAUSE.as_nanos() as u64
    }

    fn now(&self) -> u64 {
        1 + self.origin.elapsed().as_nanos() as u64
    }
}
