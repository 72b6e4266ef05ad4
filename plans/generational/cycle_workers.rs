//! Has the scheduler's workers do a cycle's tasks: a few beside the mutators, or all of them in a pause.

use super::cycle::Cycle;
use super::heap::GenerationalHeap;
use crate::policies::concurrent::Poll;
use crate::scheduler::{GCWork, GCWorker, WorkBucketStage as Stage};
use crate::scheduling::{add_at, packet, share, wants_work, Suspension};
use crate::topology::thread::own_cpu_time;
use crate::topology::NodeId;
use crate::util::VMWorkerThread;
use crate::vm::VMBinding;
use crate::{GcStatus, MMTK};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// After this long a packet ends, and the next goes to the node that has most work by then.
const SLICE: Duration = Duration::from_millis(10);

/// A cycle, with the packets that work on it beside the mutators.
pub(super) struct CycleWorkers {
    pub cycle: Cycle,
    pub suspension: Suspension,
    most_workers: usize,
    /// How many have been sent to each node. It only guides the next, so it is relaxed.
    sent: Box<[AtomicUsize]>,
}

/// The same, with the instance and the heap that its packets need.
pub(super) struct Driver<VM: VMBinding> {
    pub mmtk: &'static MMTK<VM>,
    pub heap: &'static GenerationalHeap,
    pub workers: &'static CycleWorkers,
}

impl<VM: VMBinding> Clone for Driver<VM> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<VM: VMBinding> Copy for Driver<VM> {}

impl CycleWorkers {
    pub fn new(cycle: Cycle, most_workers: usize, nodes: usize) -> Self {
        Self {
            cycle,
            suspension: Suspension::new(most_workers),
            most_workers,
            sent: (0..nodes).map(|_| Default::default()).collect(),
        }
    }

    /// The node with most tasks for each worker, among those that have not had their share of workers.
    fn next_node(&self) -> usize {
        let nodes = self.sent.len();
        let claim = |&node: &usize| {
            let (sent, tasks) = (
                self.sent[node].load(Relaxed),
                self.cycle.concurrent.tasks.waiting_on(node),
            );
            (
                sent < self.most_workers.div_ceil(nodes),
                tasks.div_ceil(1 + sent),
            )
        };
        (0..nodes).max_by_key(claim).expect("there is a node")
    }
}

impl<VM: VMBinding> Driver<VM> {
    /// A collection cannot start while a packet runs.
    fn is_pause_near(self) -> bool {
        matches!(
            self.mmtk.get_gc_status(),
            GcStatus::PauseRequested | GcStatus::InPause
        )
    }

    /// Adds packets for the tasks that are waiting. The caller must be a worker, or keep the mutators
    /// from being stopped, since nobody else may add a packet while a pause is under way.
    pub fn launch(self) {
        let CycleWorkers {
            cycle,
            suspension,
            sent,
            ..
        } = self.workers;
        let tasks = &cycle.concurrent.tasks;
        let wanted = || {
            if self.is_pause_near() {
                0
            } else {
                tasks.waiting()
            }
        };
        for _ in 0..suspension.launch(wanted) {
            let node = self.workers.next_node();
            sent[node].fetch_add(1, Relaxed);
            let work = packet("Concurrent Work", move |worker: &mut GCWorker<VM>| {
                suspension.run(|| self.work_beside_mutators(worker));
                sent[node].fetch_sub(1, Relaxed);
                self.launch();
            });
            add_at(
                &self.mmtk.scheduler,
                Stage::Unconstrained,
                Some(NodeId::new(node)),
                work,
            );
        }
    }

    fn work_beside_mutators(self, worker: &GCWorker<VM>) {
        let CycleWorkers {
            cycle,
            suspension,
            most_workers,
            ..
        } = self.workers;
        if self.is_pause_near() {
            return;
        }
        let (numa, name) = (&self.mmtk.scheduler.numa, cycle.phase().name());
        let (began, cpu_before) = (Instant::now(), own_cpu_time());
        let mut poll = || {
            if suspension.is_wanted() || self.is_pause_near() || began.elapsed() > SLICE {
                Poll::Stop
            } else if !suspension.has_room() {
                Poll::Continue
            } else if cycle.concurrent.tasks.waiting() == 0 {
                Poll::Share
            } else {
                self.launch();
                Poll::Continue
            }
        };
        let node = numa.node_of_worker(worker.ordinal);
        let is_last =
            (cycle.concurrent).work::<VM>(worker.tls, node, *most_workers == 1, &mut poll);
        cycle.add_cpu_time(own_cpu_time() - cpu_before);
        if let Some(statistics) = numa.statistics() {
            statistics.record_concurrent_work(name, worker.ordinal, began);
        }
        if is_last {
            cycle.finish_tasks(self.heap);
            cycle.ask_for_pause();
        }
    }

    /// Does tasks on the calling thread, until its `polls`th poll.
    pub fn step(self, tls: VMWorkerThread, mut polls: usize) {
        let cycle = &self.workers.cycle;
        let mut poll = || {
            polls = polls.saturating_sub(1);
            if polls == 0 {
                Poll::Stop
            } else {
                Poll::Continue
            }
        };
        let node = self.mmtk.scheduler.numa.topology().current_node();
        if cycle.concurrent.work::<VM>(tls, node, false, &mut poll) {
            cycle.finish_tasks(self.heap);
        }
    }

    /// Has all workers do tasks in the open `stage`, until there are none or the time is up.
    pub fn assist(self, stage: Stage, time: Duration) {
        let work = self.assisting(stage, Instant::now() + time);
        self.mmtk.scheduler.work_buckets[stage].add(work);
    }

    fn assisting(self, stage: Stage, deadline: Instant) -> impl GCWork<VM> {
        let name = self.workers.cycle.phase().name();
        packet(name, move |worker| {
            self.work_in_pause(worker, stage, deadline)
        })
    }

    fn work_in_pause(self, worker: &mut GCWorker<VM>, stage: Stage, deadline: Instant) {
        let (cycle, tls) = (&self.workers.cycle, worker.tls);
        let node = self.mmtk.scheduler.numa.node_of_worker(worker.ordinal);
        let mut poll = || {
            if Instant::now() > deadline {
                Poll::Stop
            } else if !wants_work(worker, stage) {
                Poll::Continue
            } else if cycle.concurrent.tasks.waiting() == 0 {
                Poll::Share
            } else {
                share(worker, stage, self.assisting(stage, deadline));
                Poll::Continue
            }
        };
        let is_alone = self.mmtk.scheduler.num_workers() == 1;
        let is_last = cycle.concurrent.work::<VM>(tls, node, is_alone, &mut poll);
        // Marking that ends in a pause is followed by the remark.
        if is_last && !cycle.phase().is_marking() {
            cycle.finish_tasks(self.heap);
        }
    }
}
