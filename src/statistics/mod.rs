//! `MMTK_STATS_FILE`: what is counted, and the JSON that is written at exit. Without the option
//! there is no [`Statistics`], and nothing is counted.

mod file;
mod pauses;
mod refills;
mod traffic;
mod units;
mod workers;

pub(crate) use pauses::Outcome;
pub(crate) use refills::Refills;
pub(crate) use traffic::{Traffic, TrafficTallies};
pub(crate) use workers::WorkerTallies;

use crate::options::SchedulerChoice;
use crate::startup::refuse;
use crate::topology::thread::{at_exit, Thread};
use crate::topology::Topology;
use crate::util::options::{Options, PlanSelector};
use crossbeam::utils::CachePadded;
use file::StatsFile;
use pauses::Pauses;
use serde_json::{json, Value};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;
use units::milliseconds;
use workers::CpuTime;

/// Rises only when a field changes its meaning or goes.
const FORMAT: u32 = 1;

/// One entry for each MMTk instance that has the option.
static DUE_AT_EXIT: Mutex<Vec<Arc<Statistics>>> = Mutex::new(Vec::new());

pub(crate) struct Statistics {
    file: StatsFile,
    plan: PlanSelector,
    scheduler: SchedulerChoice,
    topology: Arc<Topology>,
    pauses: Mutex<Pauses>,
    cpu_time: Mutex<CpuTime>,
    workers: Vec<CachePadded<WorkerTallies>>,
    traffic: Arc<Traffic>,
    refills: OnceLock<Arc<Refills>>,
}

impl Statistics {
    /// Starts counting if the options ask for it. Ends the process if the file cannot be written.
    pub fn start(
        options: &Options,
        topology: &Arc<Topology>,
        traffic: &Arc<Traffic>,
        workers: usize,
    ) -> Option<Arc<Self>> {
        let path = Some(options.stats_file.as_str()).filter(|path| !path.is_empty())?;
        let file = StatsFile::check(path)
            .unwrap_or_else(|cause| refuse(format!("cannot write stats_file {path:?}: {cause}")));
        let statistics = Arc::new(Self {
            file,
            plan: *options.plan,
            scheduler: options.chosen_scheduler(),
            topology: topology.clone(),
            traffic: traffic.clone(),
            refills: OnceLock::new(),
            pauses: Mutex::default(),
            cpu_time: Mutex::default(),
            workers: (0..workers).map(|_| CachePadded::default()).collect(),
        });
        DUE_AT_EXIT.lock().unwrap().push(statistics.clone());
        at_exit(write_files);
        Some(statistics)
    }

    pub fn pause_begins(&self) {
        self.pauses.lock().unwrap().begin(Instant::now());
    }

    pub fn pause_ends(&self, outcome: Outcome) {
        self.pauses.lock().unwrap().end(Instant::now(), outcome);
    }

    pub fn worker_starts(&self, thread: Thread) {
        self.cpu_time.lock().unwrap().start(thread);
    }

    pub fn worker_ends(&self, thread: Thread) {
        self.cpu_time.lock().unwrap().end(thread);
    }

    pub fn worker(&self, ordinal: usize) -> &WorkerTallies {
        &self.workers[ordinal]
    }

    /// Refills are reported once a plan has asked for this.
    pub fn refills(&self) -> Arc<Refills> {
        self.refills.get_or_init(Arc::default).clone()
    }

    fn report(&self) -> Value {
        let mut pauses = self.pauses.lock().unwrap();
        let tallies = (self.scheduler == SchedulerChoice::NodeLocal).then_some(&self.workers);
        let no_steals = || json!({ "attempts": null, "failed": null, "remote": null });
        json!({
            "format": FORMAT,
            "plan": format!("{:?}", self.plan),
            "scheduler": <&str>::from(self.scheduler),
            "nodes": self.topology.node_count(),
            "virtual": self.topology.is_virtual(),
            "workers": self.workers.len(),
            "gc_cpu_ms": milliseconds(self.cpu_time.lock().unwrap().total()),
            "collections": pauses.collections(),
            "pause_ms": pauses.summary(),
            "steals": tallies.map_or_else(no_steals, |tallies| workers::steals(tallies)),
            "worker_ms": tallies.map(|tallies| workers::times(tallies, pauses.total())),
            "locality": self.traffic.locality(),
            "messages": self.traffic.messages(),
            "refills": Refills::summary(self.refills.get().map(Arc::as_ref)),
        })
    }
}

extern "C" fn write_files() {
    for statistics in DUE_AT_EXIT.lock().unwrap().drain(..) {
        if let Err(cause) = statistics
            .file
            .write(&format!("{:#}\n", statistics.report()))
        {
            let path = statistics.file.pattern();
            eprintln!("numagc: cannot write stats_file {path:?}: {cause}");
        }
    }
}
