//! A collector cut down to counters, for the real protocol to drive.

use crate::sync::{AtomicUsize, Futex};
use crate::worker_pool::{Decision, WorkSource, WorkerPool};
use loom::cell::UnsafeCell;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub const WORKERS: usize = 2;
const COLLECT: u8 = 1;
const EXIT: u8 = 2;

/// What the coordinator does during a collection.
#[derive(Clone, Copy)]
pub enum Stage {
    /// Adds shared packets.
    Packets(usize),
    /// Adds a shared packet that adds another.
    Parent,
    /// Adds a packet for one worker.
    Designated(usize),
    /// Lets only the first worker take shared packets from now on.
    Narrow,
}

#[derive(Clone, Copy, Default)]
pub struct Scenario {
    pub stages: &'static [Stage],
    pub spins: bool,
    /// The node of each worker.
    pub nodes: [usize; WORKERS],
}

/// Bookkeeping behind a lock that loom does not see, so that it orders nothing.
#[derive(Default)]
pub struct Counts {
    remaining: Option<VecDeque<Stage>>,
    wants_exit: bool,
    parents: usize,
    /// Packets of the current stage that have not finished.
    due: usize,
    pub packets_run: usize,
    pub collections: usize,
}

pub struct World {
    scenario: Scenario,
    pub pool: WorkerPool,
    // All relaxed: the protocol must not lean on the queues for its ordering.
    shared: AtomicUsize,
    designated: [AtomicUsize; WORKERS],
    limit: AtomicUsize,
    /// Packets read it and coordinators write it, so loom fails the test if the two can overlap.
    heap: UnsafeCell<()>,
    pub counts: Mutex<Counts>,
    progress: Futex,
}

// SAFETY: loom checks each access to the cell.
unsafe impl Sync for World {}

impl World {
    pub fn add(&self) {
        self.shared.fetch_add(1, Relaxed);
        self.pool.notify(1, self.limit.load(Relaxed), 0..WORKERS);
    }

    pub fn add_bound(&self, worker: usize) {
        self.designated[worker].fetch_add(1, Relaxed);
        self.pool.wake_one_of([worker]);
    }

    /// Wakes only `worker`, as a request in single-worker mode does.
    pub fn request_collection(&self, worker: usize) {
        self.pool.request(COLLECT, 1, [worker]);
    }

    pub fn wait_until(&self, done: impl Fn(&Counts) -> bool) {
        loop {
            let count = self.progress.count();
            if done(&self.counts.lock().unwrap()) {
                return;
            }
            self.progress.wait(count, None);
        }
    }

    /// Has one worker, on the calling thread, answer a request to exit.
    pub fn shut_down_alone(self: &Arc<Self>) {
        self.pool.request(EXIT, 1, 0..WORKERS);
        Worker {
            world: self.clone(),
            ordinal: 0,
            may_spin: false,
        }
        .run();
        self.counts.lock().unwrap().wants_exit = false;
    }

    /// Runs workers until `mutator` is done, and then has them exit.
    pub fn with_workers(self: &Arc<Self>, mutator: impl FnOnce()) {
        let start = |ordinal| {
            let world = self.clone();
            loom::thread::spawn(move || {
                Worker {
                    world,
                    ordinal,
                    may_spin: false,
                }
                .run()
            })
        };
        let threads: Vec<_> = (0..WORKERS).map(start).collect();
        mutator();
        self.pool.request(EXIT, 1, 0..WORKERS);
        threads
            .into_iter()
            .for_each(|thread| thread.join().unwrap());
    }
}

/// Runs `test` in every interleaving with at most two preemptions, or `LOOM_MAX_PREEMPTIONS`. Workers
/// that spin get one, since two take minutes.
pub fn check(scenario: Scenario, test: impl Fn(&Arc<World>) + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model
        .preemption_bound
        .get_or_insert(if scenario.spins { 1 } else { 2 });
    model.max_branches = 10_000;
    model.check(move || {
        test(&Arc::new(World {
            scenario,
            pool: WorkerPool::new(&scenario.nodes),
            shared: AtomicUsize::new(0),
            designated: Default::default(),
            limit: AtomicUsize::new(WORKERS),
            heap: UnsafeCell::new(()),
            counts: Mutex::default(),
            progress: Futex::default(),
        }))
    });
}

struct Worker {
    world: Arc<World>,
    ordinal: usize,
    may_spin: bool,
}

impl Worker {
    fn run(mut self) {
        let world = self.world.clone();
        let mut registered = false;
        while world.pool.next(&mut self, registered).is_some() {
            registered = true;
            world.heap.with(|_| ());
            let is_parent = std::mem::take(&mut world.counts.lock().unwrap().parents) > 0;
            if is_parent {
                world.add();
            }
            let mut counts = world.counts.lock().unwrap();
            counts.packets_run += 1;
            counts.due = counts.due.saturating_sub(1);
            let mutator_may_be_waiting = counts.remaining.is_none();
            drop(counts);
            if mutator_may_be_waiting {
                world.progress.advance_and_wake();
            }
        }
    }

    fn begin(&self, stage: Stage) {
        let world = &self.world;
        let (due, parents) = match stage {
            Stage::Packets(count) => {
                world.shared.fetch_add(count, Relaxed);
                (count, 0)
            }
            Stage::Parent => {
                world.shared.fetch_add(1, Relaxed);
                (2, 1)
            }
            Stage::Designated(worker) => {
                world.designated[worker].fetch_add(1, Relaxed);
                (1, 0)
            }
            Stage::Narrow => {
                world.limit.store(1, Relaxed);
                (0, 0)
            }
        };
        let mut counts = world.counts.lock().unwrap();
        (counts.due, counts.parents) = (due, parents);
    }
}

fn take_one(queue: &AtomicUsize) -> Option<()> {
    queue
        .fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1))
        .ok()
        .map(drop)
}

impl WorkSource for Worker {
    type Packet = ();

    fn ordinal(&self) -> usize {
        self.ordinal
    }

    fn limit(&self) -> usize {
        self.world.limit.load(Relaxed)
    }

    fn has_reserved_work(&self, worker: usize) -> bool {
        self.world.designated[worker].load(Relaxed) > 0
    }

    fn sees_shared(&mut self) -> bool {
        self.world.shared.load(Relaxed) > 0
    }

    fn take(&mut self) -> Option<()> {
        let shared = || (self.ordinal < self.limit()).then(|| take_one(&self.world.shared))?;
        take_one(&self.world.designated[self.ordinal]).or_else(shared)
    }

    fn coordinate(&mut self, requests: u8) -> Decision {
        let world = self.world.clone();
        world.heap.with_mut(|_| ());
        let sees_shared = self.sees_shared();
        let has_work =
            self.has_reserved_work(self.ordinal) || sees_shared && self.ordinal < self.limit();
        let others_have_work =
            sees_shared || (0..WORKERS).any(|worker| self.has_reserved_work(worker));

        let mut counts = world.counts.lock().unwrap();
        counts.wants_exit |= requests & EXIT != 0;
        if requests & COLLECT != 0 {
            counts.remaining = Some(world.scenario.stages.iter().copied().collect());
        }
        if has_work || others_have_work {
            return if has_work {
                Decision::Work
            } else {
                Decision::Idle
            };
        }
        assert_eq!(counts.due, 0, "a stage ended early");
        let (next, wants_exit) = (
            counts.remaining.as_mut().map(VecDeque::pop_front),
            counts.wants_exit,
        );
        drop(counts);
        match next {
            Some(Some(stage)) => {
                self.begin(stage);
                return Decision::Work;
            }
            Some(None) => {
                world.pool.set_single_worker(false);
                let mut counts = world.counts.lock().unwrap();
                counts.remaining = None;
                counts.collections += 1;
                drop(counts);
                world.progress.advance_and_wake();
            }
            None => {}
        }
        if wants_exit {
            Decision::ShutDown
        } else {
            Decision::Idle
        }
    }

    fn set_idle(&mut self, _: bool) {}

    fn may_spin(&mut self) -> bool {
        self.may_spin = self.world.scenario.spins;
        self.may_spin
    }

    fn spin(&mut self) -> bool {
        std::mem::take(&mut self.may_spin)
    }

    fn park_timeout(&mut self) -> Option<Duration> {
        None
    }
}
