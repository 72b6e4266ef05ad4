//! Binding workers to cores, and moving them off cores that other work keeps busy (Suo et al.,
//! section 4.1).
//!
//! The CPUs of a node are cut into *seats*, one for each of its workers on duty. With a worker for
//! every CPU a seat is one core. With fewer it is several, among which the kernel picks an idle one.
//! No two workers ever queue for the same core.
//!
//! The paper reads each core's load from a modified kernel. We look for the harm instead: a worker
//! that holds work and is not getting its core, while another has a core and no work. One idle worker
//! of each node watches the CPU clocks of the others, and swaps seats with one whose clock stands.

use super::protocol::WorkerSet;
use super::roster::Roster;
use crate::topology::thread::Thread;
use crate::topology::{Cpu, Topology};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The first sleep of a watch. Each is twice the last, up to a small part of a time slice.
const FIRST_NAP: Duration = Duration::from_micros(25);
const LONGEST_NAP: Duration = Duration::from_micros(200);
/// A worker that ran for less than one part in this many has stalled.
const STALL: u32 = 4;

struct Seat {
    cpus: Vec<Cpu>,
    worker: usize,
    thread: Option<Thread>,
}

/// Seats whose workers may swap: those of one node, or of all virtual nodes.
struct Bench {
    /// Locked only by the watcher, and by a thread that starts.
    seats: Mutex<Vec<Seat>>,
    watched: AtomicBool,
}

pub(super) struct Seating {
    topology: Arc<Topology>,
    benches: Vec<Bench>,
    bench_of: Vec<Option<usize>>,
    /// By CPU. It is only a hint.
    occupants: Vec<AtomicUsize>,
}

impl Seating {
    /// Workers that outnumber their CPUs get no seats.
    pub fn new(topology: &Arc<Topology>, roster: &Roster) -> Self {
        let mut teams: Vec<_> = topology
            .nodes()
            .map(|node| roster.team(node).to_vec())
            .collect();
        if topology.is_virtual() {
            teams = vec![(0..roster.on_duty()).collect()];
        }
        let last_cpu = topology.nodes().flat_map(|node| topology.cpus(node)).max();
        let mut seating = Self {
            topology: topology.clone(),
            benches: Vec::new(),
            bench_of: vec![None; roster.workers()],
            occupants: (0..=last_cpu.map_or(0, |cpu| cpu.0))
                .map(|_| AtomicUsize::new(0))
                .collect(),
        };
        for (node, team) in topology.nodes().zip(teams) {
            if team.len() <= topology.cpus(node).len() {
                seating.add_bench(&team, topology.cpus(node));
            }
        }
        seating
    }

    fn add_bench(&mut self, team: &[usize], cpus: &[Cpu]) {
        let edge = |place: usize| place * cpus.len() / team.len();
        let mut seats = Vec::new();
        for (place, &worker) in team.iter().enumerate() {
            let cpus = cpus[edge(place)..edge(place + 1)].to_vec();
            let seat = Seat {
                cpus,
                worker,
                thread: None,
            };
            self.bench_of[worker] = Some(self.benches.len());
            self.note_occupant(&seat);
            seats.push(seat);
        }
        self.benches.push(Bench {
            seats: Mutex::new(seats),
            watched: AtomicBool::new(false),
        });
    }

    /// Binds the worker's new thread to its seat. False if it has none.
    pub fn seat(&self, worker: usize, thread: Thread) -> bool {
        let Some(bench) = self.bench_of[worker] else {
            return false;
        };
        let mut seats = self.benches[bench].seats.lock().unwrap();
        for seat in seats.iter_mut().filter(|seat| seat.worker == worker) {
            seat.thread = Some(thread);
            self.bind(seat);
        }
        true
    }

    /// The CPUs of the worker's seat, if it has one.
    pub fn cpus_of(&self, worker: usize) -> Option<Vec<Cpu>> {
        let seats = self.benches[self.bench_of[worker]?].seats.lock().unwrap();
        Some(
            seats
                .iter()
                .find(|seat| seat.worker == worker)?
                .cpus
                .clone(),
        )
    }

    /// The worker whose seat the calling thread is on, or else the first.
    pub fn worker_here(&self) -> usize {
        let occupant = self.occupants.get(self.topology.current_cpu().0);
        occupant.map_or(0, |worker| worker.load(Relaxed))
    }

    /// Makes the worker its bench's watcher, unless there is one.
    pub fn watch(&self, worker: usize) -> Option<Watch<'_>> {
        let bench = &self.benches[self.bench_of[worker]?];
        (!bench.watched.swap(true, Relaxed)).then(|| Watch {
            seating: self,
            bench,
            worker,
            readings: Vec::new(),
            nap: FIRST_NAP,
        })
    }

    fn swap(&self, seats: &mut [Seat], stalled: usize, idle: usize) {
        let [stalled, idle] = seats.get_disjoint_mut([stalled, idle]).expect("two seats");
        std::mem::swap(&mut stalled.cpus, &mut idle.cpus);
        // The caller is the idle one. It goes last, since it may not run again for a while.
        self.bind(stalled);
        self.bind(idle);
    }

    fn bind(&self, seat: &Seat) {
        self.note_occupant(seat);
        if let Some(thread) = seat.thread {
            self.topology.bind(thread, &seat.cpus);
        }
    }

    fn note_occupant(&self, seat: &Seat) {
        for cpu in &seat.cpus {
            self.occupants[cpu.0].store(seat.worker, Relaxed);
        }
    }
}

/// A working thread's CPU clock at some moment.
struct Reading {
    seat: usize,
    thread: Thread,
    cpu_time: Duration,
    at: Instant,
}

impl Reading {
    fn take(seat: usize, thread: Thread) -> Option<Self> {
        Some(Self {
            seat,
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
        waited >= FIRST_NAP
            && ran.is_some_and(|ran| ran < waited / STALL)
            && self.thread.is_runnable()
    }
}

pub(super) struct Watch<'a> {
    seating: &'a Seating,
    bench: &'a Bench,
    worker: usize,
    readings: Vec<Reading>,
    nap: Duration,
}

impl Watch<'_> {
    /// Gives the watcher's seat to a worker that has stalled since the last round. Returns when the
    /// next round is due, or None if nobody on the bench is working.
    pub fn round(&mut self, working: &WorkerSet) -> Option<Duration> {
        let mut seats = self.bench.seats.lock().unwrap();
        let mine = seats.iter().position(|seat| seat.worker == self.worker)?;
        let mut readings = self.readings.iter();
        let stalled =
            readings.find(|last| working.contains(seats[last.seat].worker) && last.has_stalled());
        if let Some(stalled) = stalled {
            self.seating.swap(&mut seats, stalled.seat, mine);
        }

        let busy = seats
            .iter()
            .enumerate()
            .filter(|(_, seat)| working.contains(seat.worker));
        self.readings.clear();
        self.readings
            .extend(busy.filter_map(|(place, seat)| Reading::take(place, seat.thread?)));
        let nap = self.nap;
        self.nap = LONGEST_NAP.min(2 * nap);
        (!self.readings.is_empty()).then_some(nap)
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.bench.watched.store(false, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::TopologyChoice::System;
    use crate::topology::fake::Fake;

    fn seating(machine: &Fake, workers: usize, limited: bool) -> Seating {
        let topology = Arc::new(machine.topology(System));
        Seating::new(&topology, &Roster::new(&topology, workers, limited))
    }

    fn bindings(machine: &Fake) -> Vec<Vec<usize>> {
        let bindings = std::mem::take(&mut machine.state.lock().unwrap().bindings);
        bindings
            .iter()
            .map(|(_, cpus)| cpus.iter().map(|cpu| cpu.0).collect())
            .collect()
    }

    #[test]
    fn seats_are_disjoint_and_lie_within_the_mask_and_the_node() {
        let machine = Fake {
            allowed_cpus: vec![5, 6, 7, 9, 12],
            ..Fake::new(&[0, 1], 8)
        };
        let seating = seating(&machine, 3, true);
        assert!((0..3).all(|worker| seating.seat(worker, Thread::current())));
        assert_eq!(bindings(&machine), [vec![5], vec![9, 12], vec![6, 7]]);
    }

    #[test]
    fn workers_that_would_share_a_core_are_not_bound() {
        let machine = Fake::new(&[0], 2);
        let seated =
            |seating: Seating| [0, 1, 2].map(|worker| seating.seat(worker, Thread::current()));
        assert_eq!(seated(seating(&machine, 3, true)), [true, true, false]);
        assert_eq!(seated(seating(&machine, 3, false)), [false; 3]);
    }

    #[test]
    fn the_watcher_gives_its_seat_to_a_working_peer_that_is_runnable_and_does_not_run() {
        let machine = Fake::new(&[0], 2);
        let seating = seating(&machine, 2, true);
        assert!((0..2).all(|worker| seating.seat(worker, Thread::current())));
        bindings(&machine);
        let working = WorkerSet::new(2);
        let mut watch = seating.watch(0).unwrap();
        assert!(seating.watch(1).is_none());
        assert_eq!(watch.round(&working), None);

        working.insert(1);
        assert!(watch.round(&working).is_some());
        assert!(bindings(&machine).is_empty());
        // The peer is this thread, whose clock stands while it sleeps, and which is runnable when
        // it asks.
        std::thread::sleep(Duration::from_millis(50));
        watch.round(&working);
        assert_eq!(bindings(&machine), [[0], [1]]);
        assert_eq!(seating.worker_here(), 1);
    }
}
