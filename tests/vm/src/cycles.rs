//! Follows the concurrent cycles of a pause goal, and does their work in steps that a test chooses.

use std::sync::Mutex;

use mmtk::numa::{self, ConcurrentCycles, CycleEvent};

use crate::{mmtk, weak, world, Scope, TestVm, Thread};

/// How often each thing has happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cycles {
    pub markings: usize,
    pub remarks: usize,
    pub mixed: usize,
    pub outrun: usize,
    pub finished: usize,
    pub abandoned: usize,
}

static CYCLES: Mutex<Cycles> = Mutex::new(Cycles {
    markings: 0,
    remarks: 0,
    mixed: 0,
    outrun: 0,
    finished: 0,
    abandoned: 0,
});

pub fn cycles() -> Cycles {
    *CYCLES.lock().unwrap()
}

pub(crate) fn on_event(event: CycleEvent) {
    let mut cycles = CYCLES.lock().unwrap();
    match event {
        CycleEvent::MarkingBegins => cycles.markings += 1,
        CycleEvent::Remark => {
            cycles.remarks += 1;
            weak::start_discovery(Scope::Full);
        }
        CycleEvent::Mixed { .. } => cycles.mixed += 1,
        CycleEvent::Outrun => cycles.outrun += 1,
        CycleEvent::Ended {
            is_abandoned: false,
        } => cycles.finished += 1,
        CycleEvent::Ended { is_abandoned: true } => cycles.abandoned += 1,
        _ => {}
    }
}

pub fn concurrent_cycles() -> ConcurrentCycles<TestVm> {
    numa::concurrent_cycles(mmtk()).expect("the plan has a pause goal")
}

impl Thread {
    /// Does some of the cycle's work, which must have been suspended. One step marks about 500 objects.
    pub fn step_cycle(&mut self, steps: usize) {
        concurrent_cycles().step(world::worker_tls(), steps);
    }

    /// Takes turns at a step and at the young collections that the cycle asks for, until `is_done`.
    pub fn step_cycle_until(&mut self, is_done: impl Fn(Cycles) -> bool) {
        for _ in 0..100_000 {
            if is_done(cycles()) {
                return;
            }
            match concurrent_cycles().wants_pause() {
                true => self.collect(Scope::Young),
                false => self.step_cycle(1),
            }
        }
        panic!("the cycle is stuck: {:?}", cycles());
    }
}
