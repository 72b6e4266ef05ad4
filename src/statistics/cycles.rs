//! The concurrent cycles so far.

use super::units::milliseconds;
use crate::vm_extensions::CycleEvent;
use serde::Serialize;
use std::sync::Mutex;
use std::time::Duration;

/// The statistics file's `concurrent`.
#[derive(Clone, Default, Serialize)]
pub(super) struct Counts {
    cycles: u64,
    remarks: u64,
    mixed: u64,
    outrun: u64,
    abandoned: u64,
    marked: usize,
    freed: usize,
    time_ms: f64,
    cpu_ms: f64,
}

#[derive(Default)]
pub(crate) struct CycleCounts(Mutex<Counts>);

impl CycleCounts {
    pub fn count(&self, event: CycleEvent) {
        let mut counts = self.0.lock().unwrap();
        match event {
            CycleEvent::Began => counts.cycles += 1,
            CycleEvent::Remark => counts.remarks += 1,
            CycleEvent::Mixed { .. } => counts.mixed += 1,
            CycleEvent::Outrun => counts.outrun += 1,
            CycleEvent::Ended { is_abandoned } => counts.abandoned += u64::from(is_abandoned),
            CycleEvent::PhaseEnded { time, .. } => counts.time_ms += milliseconds(time),
            CycleEvent::MarkingBegins | CycleEvent::WantsPause => {}
        }
    }

    pub fn count_sweep(&self, marked: usize, freed: usize) {
        let mut counts = self.0.lock().unwrap();
        (counts.marked, counts.freed) = (counts.marked + marked, counts.freed + freed);
    }

    pub fn count_cpu_time(&self, time: Duration) {
        self.0.lock().unwrap().cpu_ms += milliseconds(time);
    }

    pub(super) fn summary(&self) -> Counts {
        self.0.lock().unwrap().clone()
    }
}
