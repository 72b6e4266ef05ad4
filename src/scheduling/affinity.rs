//! Binding workers to cores, and moving them off cores that other work keeps busy (Suo et al.,
//! section 4.1).
//!
//! The CPUs of a node are cut into disjoint sets, one *assignment* for each of its enabled workers.
//! With a worker for every CPU a set is one core. With fewer it is several, among which the kernel
//! picks an idle one. No two workers ever queue for the same core.
//!
//! The paper reads each core's load from a modified kernel. We look for the harm instead: a worker
//! that holds work and is not getting its core, while another has a core and no work. One idle
//! worker of each node is its *stall monitor*. It reads the CPU clocks of the others, and swaps
//! CPUs with one whose clock stands still.

use super::protocol::WorkerSet;
use super::worker_map::WorkerMap;
use crate::topology::thread::Thread;
use crate::topology::{Cpu, Topology};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A stall monitor's first sleep. Each is twice the last, up to a small part of a time slice.
const FIRST_INTERVAL: Duration = Duration::from_micros(25);
const LONGEST_INTERVAL: Duration = Duration::from_micros(200);
/// A worker that ran for less than one part in this many has stalled.
const STALL: u32 = 4;

struct Assignment {
    cpus: Vec<Cpu>,
    worker: usize,
    thread: Option<Thread>,
}

/// The assignments whose workers may swap: those of one node, or of all virtual nodes.
struct NodeCpus {
    /// Locked only by the stall monitor, and by a thread that starts.
    assignments: Mutex<Vec<Assignment>>,
    is_monitored: AtomicBool,
}

pub(super) struct CpuAffinity {
    topology: Arc<Topology>,
    nodes: Vec<NodeCpus>,
    node_cpus_of: Vec<Option<usize>>,
    /// The worker that each CPU is assigned to. It is only a hint.
    owners: Vec<AtomicUsize>,
}

impl CpuAffinity {
    /// Workers that outnumber their CPUs are assigned none.
    pub fn new(topology: &Arc<Topology>, worker_map: &WorkerMap) -> Self {
        let mut groups: Vec<_> = topology
            .nodes()
            .map(|node| worker_map.workers_of(node).to_vec())
            .collect();
        if topology.is_virtual() {
            groups = vec![(0..worker_map.enabled()).collect()];
        }
        let last_cpu = topology.nodes().flat_map(|node| topology.cpus(node)).max();
        let mut affinity = Self {
            topology: topology.clone(),
            nodes: Vec::new(),
            node_cpus_of: vec![None; worker_map.workers()],
            owners: (0..=last_cpu.map_or(0, |cpu| cpu.0))
                .map(|_| AtomicUsize::new(0))
                .collect(),
        };
        for (node, workers) in topology.nodes().zip(groups) {
            if workers.len() <= topology.cpus(node).len() {
                affinity.add_node(&workers, topology.cpus(node));
            }
        }
        affinity
    }

    fn add_node(&mut self, workers: &[usize], cpus: &[Cpu]) {
        let edge = |place: usize| place * cpus.len() / workers.len();
        let mut assignments = Vec::new();
        for (place, &worker) in workers.iter().enumerate() {
            let cpus = cpus[edge(place)..edge(place + 1)].to_vec();
            let assignment = Assignment {
                cpus,
                worker,
                thread: None,
            };
            self.node_cpus_of[worker] = Some(self.nodes.len());
            self.note_owner(&assignment);
            assignments.push(assignment);
        }
        self.nodes.push(NodeCpus {
            assignments: Mutex::new(assignments),
            is_monitored: AtomicBool::new(false),
        });
    }

    /// Binds the worker's new thread to its CPUs. False if it has none.
    pub fn bind_worker(&self, worker: usize, thread: Thread) -> bool {
        let Some(node) = self.node_cpus_of[worker] else {
            return false;
        };
        let mut assignments = self.nodes[node].assignments.lock().unwrap();
        for assignment in assignments
            .iter_mut()
            .filter(|assignment| assignment.worker == worker)
        {
            assignment.thread = Some(thread);
            self.bind(assignment);
        }
        true
    }

    /// The CPUs that are assigned to the worker, if any.
    pub fn cpus_of(&self, worker: usize) -> Option<Vec<Cpu>> {
        let assignments = self.nodes[self.node_cpus_of[worker]?]
            .assignments
            .lock()
            .unwrap();
        Some(
            assignments
                .iter()
                .find(|assignment| assignment.worker == worker)?
                .cpus
                .clone(),
        )
    }

    /// The worker whose CPU the calling thread is on, or else the first.
    pub fn worker_here(&self) -> usize {
        let owner = self.owners.get(self.topology.current_cpu().0);
        owner.map_or(0, |worker| worker.load(Relaxed))
    }

    /// Makes the worker its node's stall monitor, unless there is one.
    pub fn start_monitor(&self, worker: usize) -> Option<StallMonitor<'_>> {
        let node = &self.nodes[self.node_cpus_of[worker]?];
        (!node.is_monitored.swap(true, Relaxed)).then(|| StallMonitor {
            affinity: self,
            node,
            worker,
            readings: Vec::new(),
            interval: FIRST_INTERVAL,
        })
    }

    fn swap(&self, assignments: &mut [Assignment], stalled: usize, idle: usize) {
        let [stalled, idle] = assignments
            .get_disjoint_mut([stalled, idle])
            .expect("two assignments");
        if !self.topology.may_bind_to(&stalled.cpus) || !self.topology.may_bind_to(&idle.cpus) {
            return;
        }
        std::mem::swap(&mut stalled.cpus, &mut idle.cpus);
        // The caller is the idle one. It goes last, since it may not run again for a while.
        self.bind(stalled);
        self.bind(idle);
    }

    fn bind(&self, assignment: &Assignment) {
        self.note_owner(assignment);
        if let Some(thread) = assignment.thread {
            self.topology.bind(thread, &assignment.cpus);
        }
    }

    fn note_owner(&self, assignment: &Assignment) {
        for cpu in &assignment.cpus {
            self.owners[cpu.0].store(assignment.worker, Relaxed);
        }
    }
}

/// A working thread's CPU clock at some moment.
struct Reading {
    assignment: usize,
    thread: Thread,
    cpu_time: Duration,
    at: Instant,
}

impl Reading {
    fn take(assignment: usize, thread: Thread) -> Option<Self> {
        Some(Self {
            assignment,
            thread,
            cpu_time: thread.cpu_time()?,
            at: Instant::now(),
        })
    }

    /// A thread that is blocked has not stalled: another core would not help it.
    fn has_stalled(&self) -> bool {
        let waited = self.at.elapsed();
        let ran = self
            .thread
            .cpu_time()
            .map(|now| now.saturating_sub(self.cpu_time));
        waited >= FIRST_INTERVAL
            && ran.is_some_and(|ran| ran < waited / STALL)
            && self.thread.is_runnable()
    }
}

pub(super) struct StallMonitor<'a> {
    affinity: &'a CpuAffinity,
    node: &'a NodeCpus,
    worker: usize,
    readings: Vec<Reading>,
    interval: Duration,
}

impl StallMonitor<'_> {
    /// Gives the monitor's CPUs to a worker that has stalled since the last check. Returns when the
    /// next check is due, or None if no worker of the node is working.
    pub fn check(&mut self, working: &WorkerSet) -> Option<Duration> {
        let mut assignments = self.node.assignments.lock().unwrap();
        let mine = assignments
            .iter()
            .position(|assignment| assignment.worker == self.worker)?;
        let mut readings = self.readings.iter();
        let stalled = readings.find(|last| {
            working.contains(assignments[last.assignment].worker) && last.has_stalled()
        });
        if let Some(stalled) = stalled {
            self.affinity
                .swap(&mut assignments, stalled.assignment, mine);
        }

        let busy = assignments
            .iter()
            .enumerate()
            .filter(|(_, assignment)| working.contains(assignment.worker));
        self.readings.clear();
        self.readings.extend(
            busy.filter_map(|(place, assignment)| Reading::take(place, assignment.thread?)),
        );
        let interval = self.interval;
        self.interval = LONGEST_INTERVAL.min(2 * interval);
        (!self.readings.is_empty()).then_some(interval)
    }
}

impl Drop for StallMonitor<'_> {
    fn drop(&mut self) {
        self.node.is_monitored.store(false, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::TopologyChoice::System;
    use crate::topology::fake::Fake;

    fn affinity_for(machine: &Fake, workers: usize, limited: bool) -> CpuAffinity {
        let topology = Arc::new(machine.topology(System));
        CpuAffinity::new(&topology, &WorkerMap::new(&topology, workers, limited))
    }

    fn bindings(machine: &Fake) -> Vec<Vec<usize>> {
        let bindings = std::mem::take(&mut machine.state.lock().unwrap().bindings);
        bindings
            .iter()
            .map(|(_, cpus)| cpus.iter().map(|cpu| cpu.0).collect())
            .collect()
    }

    #[test]
    fn assignments_are_disjoint_and_lie_within_the_mask_and_the_node() {
        let machine = Fake {
            allowed_cpus: vec![5, 6, 7, 9, 12],
            ..Fake::new(&[0, 1], 8)
        };
        let affinity = affinity_for(&machine, 3, true);
        assert!((0..3).all(|worker| affinity.bind_worker(worker, Thread::current())));
        assert_eq!(bindings(&machine), [vec![5], vec![9, 12], vec![6, 7]]);
    }

    #[test]
    fn workers_that_would_share_a_core_are_not_bound() {
        let machine = Fake::new(&[0], 2);
        let bound = |affinity: CpuAffinity| {
            [0, 1, 2].map(|worker| affinity.bind_worker(worker, Thread::current()))
        };
        assert_eq!(bound(affinity_for(&machine, 3, true)), [true, true, false]);
        assert_eq!(bound(affinity_for(&machine, 3, false)), [false; 3]);
    }

    #[test]
    fn the_stall_monitor_gives_its_cpus_to_a_working_peer_that_is_runnable_and_does_not_run() {
        let machine = Fake::new(&[0], 2);
        let affinity = affinity_for(&machine, 2, true);
        assert!((0..2).all(|worker| affinity.bind_worker(worker, Thread::current())));
        bindings(&machine);
        let working = WorkerSet::new(&[0, 0]);
        let mut monitor = affinity.start_monitor(0).unwrap();
        assert!(affinity.start_monitor(1).is_none());
        assert_eq!(monitor.check(&working), None);

        working.insert(1);
        assert!(monitor.check(&working).is_some());
        assert!(bindings(&machine).is_empty());
        // The peer is this thread, whose clock stands while it sleeps, and which is runnable when
        // it asks.
        std::thread::sleep(Duration::from_millis(50));
        monitor.check(&working);
        assert_eq!(bindings(&machine), [[0], [1]]);
        assert_eq!(affinity.worker_here(), 1);

        // As after `taskset -p`.
        machine.state.lock().unwrap().process_cpus = Some(vec![1]);
        std::thread::sleep(Duration::from_millis(50));
        monitor.check(&working);
        assert!((0..2).all(|worker| affinity.bind_worker(worker, Thread::current())));
        assert_eq!(bindings(&machine), [[1]]);
    }
}
