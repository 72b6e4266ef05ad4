//! What costs so little that it is counted in every process, for whoever asks while it runs.

use super::cycles::CycleCounts;
use super::pauses::Pauses;
use super::recording::Kind;
use super::units::milliseconds;
use super::workers::CpuTime;
use crate::options::SchedulerChoice;
use crate::topology::thread::Thread;
use crate::topology::Topology;
use crate::util::options::{Options, PlanSelector};
use serde_json::{json, Value};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

/// Rises only when a field changes its meaning or goes.
const FORMAT: u32 = 1;
/// Without a statistics file, percentiles are those of so many pauses, so that a service does not grow.
const RECENT_PAUSES: usize = 1024;

pub(crate) struct Activity {
    plan: PlanSelector,
    pub(super) scheduler: SchedulerChoice,
    topology: Arc<Topology>,
    workers: usize,
    pauses: Mutex<Pauses>,
    cpu_time: Mutex<CpuTime>,
    cycles: OnceLock<Arc<CycleCounts>>,
}

impl Activity {
    pub fn new(options: &Options, topology: Arc<Topology>, workers: usize) -> Self {
        let kept = options.stats_file.is_empty().then_some(RECENT_PAUSES);
        Self {
            plan: *options.plan,
            scheduler: options.chosen_scheduler(),
            topology,
            workers,
            pauses: Mutex::new(Pauses::keeping(kept)),
            cpu_time: Mutex::default(),
            cycles: OnceLock::new(),
        }
    }

    pub fn pause_begins(&self) {
        self.pauses.lock().unwrap().begin(Instant::now());
    }

    pub fn pause_ends(&self, kind: Kind) {
        self.pauses.lock().unwrap().end(Instant::now(), kind);
    }

    pub fn worker_starts(&self, thread: Thread) {
        self.cpu_time.lock().unwrap().start(thread);
    }

    pub fn worker_ends(&self, thread: Thread) {
        self.cpu_time.lock().unwrap().end(thread);
    }

    /// Concurrent cycles are reported once a plan has asked for this.
    pub fn cycles(&self) -> Arc<CycleCounts> {
        self.cycles.get_or_init(Arc::default).clone()
    }

    pub(super) fn time_paused(&self) -> Duration {
        self.pauses.lock().unwrap().total()
    }

    /// Its fields of the statistics file.
    pub fn report(&self) -> Value {
        // A copy, so that no pause waits for the sorting.
        let pauses = self.pauses.lock().unwrap().clone();
        json!({
            "format": FORMAT,
            "plan": format!("{:?}", self.plan),
            "scheduler": <&str>::from(self.scheduler),
            "nodes": self.topology.node_count(),
            "virtual": self.topology.is_virtual(),
            "workers": self.workers,
            "gc_cpu_ms": milliseconds(self.cpu_time.lock().unwrap().total()),
            "collections": pauses.collections(),
            "concurrent": self.cycles.get().map(|cycles| cycles.summary()),
            "pause_ms": pauses.summary(),
        })
    }
}
