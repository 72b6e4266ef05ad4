//! Bounds the packets that work beside the mutators, and lets a binding keep them off the heap.
//!
//! A packet is *launched*, then *running*, then gone. One that is launched runs only if nobody has
//! suspended the work, and one that is running looks often whether somebody wants to.
//!
//! The invariant: none is running between the return of `suspend` and the matching `resume`. Whoever
//! adds work, resumes or ends a packet calls `launch` afterwards, so no work is left without a packet.
//! `tests/loom` includes this file as it is.

use super::sync::{AtomicBool, Condvar, Mutex, MutexGuard};
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
struct Counts {
    suspensions: usize,
    launched: usize,
    running: usize,
}

pub struct Suspension {
    most_packets: usize,
    counts: Mutex<Counts>,
    none_is_running: Condvar,
    /// This and the next are hints, for running packets. The lock orders all else.
    is_wanted: AtomicBool,
    has_room: AtomicBool,
}

impl Suspension {
    pub fn new(most_packets: usize) -> Self {
        Self {
            most_packets,
            counts: Mutex::new(Counts::default()),
            none_is_running: Condvar::new(),
            is_wanted: AtomicBool::new(false),
            has_room: AtomicBool::new(true),
        }
    }

    fn change(&self, change: impl FnOnce(&mut Counts)) -> MutexGuard<'_, Counts> {
        let mut counts = self.counts.lock().unwrap();
        change(&mut counts);
        self.is_wanted.store(counts.suspensions > 0, Relaxed);
        let packets = counts.launched + counts.running;
        self.has_room.store(packets < self.most_packets, Relaxed);
        counts
    }

    /// Returns once no packet is running. Calls nest.
    pub fn suspend(&self) {
        let mut counts = self.change(|counts| counts.suspensions += 1);
        while counts.running > 0 {
            counts = self.none_is_running.wait(counts).unwrap();
        }
    }

    pub fn resume(&self) {
        drop(self.change(|counts| {
            assert!(counts.suspensions > 0, "the work is not suspended");
            counts.suspensions -= 1
        }));
    }

    /// Whether running packets must end.
    pub fn is_wanted(&self) -> bool {
        self.is_wanted.load(Relaxed)
    }

    /// Whether another packet could be launched.
    pub fn has_room(&self) -> bool {
        self.has_room.load(Relaxed)
    }

    /// How many packets the caller must add, when so many `tasks` are waiting. Each calls `run` once.
    pub fn launch(&self, tasks: impl FnOnce() -> usize) -> usize {
        let mut added = 0;
        drop(self.change(|counts| {
            if counts.suspensions == 0 {
                let wanted = tasks().min(self.most_packets - counts.running);
                added = wanted.saturating_sub(counts.launched);
                counts.launched += added;
            }
        }));
        added
    }

    /// Ends a launched packet, after doing its `work` unless that is suspended.
    pub fn run(&self, work: impl FnOnce()) {
        let mut may_run = false;
        drop(self.change(|counts| {
            may_run = counts.suspensions == 0;
            counts.launched -= 1;
            counts.running += usize::from(may_run);
        }));
        if may_run {
            work();
            if self.change(|counts| counts.running -= 1).running == 0 {
                self.none_is_running.notify_all();
            }
        }
    }
}
