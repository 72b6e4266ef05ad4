//! A packet that a thread launches runs next in that thread.

use crate::suspension::Suspension;
use crate::task_queues::TaskQueues;
use loom::cell::UnsafeCell;
use loom::thread;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;

/// A task is a number. Doing it writes that cell of the heap, and task 0 leads to the last.
struct Cycle {
    suspension: Suspension,
    tasks: TaskQueues<usize>,
    heap: [UnsafeCell<bool>; 3],
    /// Loom cannot see this, so it orders nothing.
    endings: AtomicUsize,
}

// SAFETY: loom fails the test if two accesses to a cell are not ordered.
unsafe impl Sync for Cycle {}

impl Cycle {
    fn new(most_packets: usize, tasks: &[usize]) -> Arc<Self> {
        let cycle = Self {
            suspension: Suspension::new(most_packets),
            tasks: TaskQueues::new(2),
            heap: [(); 3].map(|()| UnsafeCell::new(false)),
            endings: AtomicUsize::new(0),
        };
        tasks
            .iter()
            .for_each(|&task| cycle.tasks.add(task % 2, task));
        Arc::new(cycle)
    }

    fn done(&self) -> [bool; 3] {
        // SAFETY: as for `Sync`.
        (self.heap.each_ref()).map(|cell| cell.with(|done| unsafe { *done }))
    }

    /// Takes one task.
    fn work(&self) {
        let Some(task) = (0..2).find_map(|node| self.tasks.take(node)) else {
            return;
        };
        // SAFETY: as for `Sync`.
        self.heap[task].with_mut(|done| assert!(!unsafe { done.replace(true) }));
        if task == 0 {
            self.tasks.add(0, 2);
        }
        if self.tasks.finish(1) {
            assert!(self.done()[2] && self.tasks.are_finished());
            self.endings.fetch_add(1, Relaxed);
        }
    }

    fn launch(&self) {
        for _ in 0..self.suspension.launch(|| self.tasks.waiting()) {
            self.suspension.run(|| self.work());
            self.launch();
        }
    }
}

fn check(
    most_packets: usize,
    tasks: &'static [usize],
    other: fn(&Cycle),
    own: fn(&Cycle),
    done: [bool; 3],
) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(3);
    model.check(move || {
        let cycle = Cycle::new(most_packets, tasks);
        let shared = cycle.clone();
        let other = thread::spawn(move || other(&shared));
        own(&cycle);
        other.join().unwrap();
        assert_eq!((cycle.done(), cycle.endings.load(Relaxed)), (done, 1));
    });
}

#[test]
fn a_safepoint_has_the_heap_to_itself_and_the_work_goes_on_after_it() {
    let safepoint = |cycle: &Cycle| {
        cycle.suspension.suspend();
        assert!(cycle.suspension.is_wanted());
        cycle.done();
        cycle.suspension.resume();
        cycle.launch();
    };
    check(1, &[0], Cycle::launch, safepoint, [true, false, true]);
}

#[test]
fn one_worker_learns_that_the_work_is_over_and_sees_all_that_the_others_did() {
    let work_until_idle = |cycle: &Cycle| (0..3).for_each(|_| cycle.work());
    check(2, &[0, 1], work_until_idle, work_until_idle, [true; 3]);
}

#[test]
fn no_task_is_left_without_a_packet_when_no_more_may_be_launched() {
    let launch_if_there_is_room = |cycle: &Cycle| {
        if cycle.suspension.has_room() {
            cycle.launch()
        }
    };
    check(
        1,
        &[0, 1],
        Cycle::launch,
        launch_if_there_is_room,
        [true; 3],
    );
}

#[test]
fn tasks_that_a_full_collection_drops_count_as_finished() {
    loom::model(|| {
        let cycle = Cycle::new(1, &[0, 1]);
        cycle.tasks.clear();
        assert!(cycle.tasks.are_finished() && cycle.tasks.waiting() == 0);
    });
}
