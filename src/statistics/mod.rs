//! `MMTK_STATS_FILE` and `MMTK_TIMELINE_FILE`: what is counted, and the JSON that is written at exit.
//! Without either option there is no [`Statistics`], and only the [`Activity`] is counted.

mod activity;
mod cycles;
mod file;
mod list_file;
mod pauses;
pub(crate) mod recording;
mod records;
mod refills;
mod timeline;
mod traffic;
mod units;
mod workers;

pub(crate) use activity::Activity;
pub(crate) use cycles::CycleCounts;
pub(crate) use refills::Refills;
pub(crate) use traffic::{Traffic, TrafficTallies};
pub(crate) use workers::WorkerTallies;

use crate::options::SchedulerChoice;
use crate::startup::refuse;
use crate::topology::thread::at_exit;
use crate::util::options::Options;
use crossbeam::utils::CachePadded;
use list_file::ListFile;
use recording::{Detail, Recorder, Slice};
use records::{Entry, Totals};
use serde_json::{json, Value};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

/// One entry for each MMTk instance that has the option.
static DUE_AT_EXIT: Mutex<Vec<Arc<Statistics>>> = Mutex::new(Vec::new());

/// The files are none if they were not asked for, or have been finished.
struct Outputs {
    stats: Option<ListFile>,
    timeline: Option<ListFile>,
    totals: Totals,
}

/// How much the options want recorded of every pause.
pub(crate) fn detail(options: &Options) -> Detail {
    match (&**options.timeline_file, &**options.stats_file) {
        ("", "") => Detail::Nothing,
        ("", _) => Detail::Phases,
        _ => Detail::Timeline,
    }
}

pub(crate) struct Statistics {
    outputs: Mutex<Outputs>,
    recorder: Arc<Recorder>,
    /// Only our plans do.
    counts_bytes: bool,
    activity: Arc<Activity>,
    workers: Vec<CachePadded<WorkerTallies>>,
    traffic: Arc<Traffic>,
    refills: OnceLock<Arc<Refills>>,
}

impl Statistics {
    /// Starts counting if the options ask for it. Ends the process if a file cannot be written.
    pub fn start(
        options: &Options,
        activity: &Arc<Activity>,
        traffic: &Arc<Traffic>,
        recorder: &Arc<Recorder>,
    ) -> Option<Arc<Self>> {
        let stats = ListFile::open("stats_file", &options.stats_file);
        let mut timeline = ListFile::open("timeline_file", &options.timeline_file);
        match (&stats, &timeline) {
            (None, None) => return None,
            (Some(stats), Some(timeline)) if stats.is_same_as(timeline) => {
                refuse("stats_file and timeline_file name the same file")
            }
            _ => {}
        }
        let nodes = traffic.nodes_of_workers();
        if let Some(file) = &mut timeline {
            file.extend(timeline::names(nodes));
        }
        let statistics = Arc::new(Self {
            outputs: Mutex::new(Outputs {
                stats,
                timeline,
                totals: Totals::default(),
            }),
            recorder: recorder.clone(),
            counts_bytes: options.plan_is_ours(),
            activity: activity.clone(),
            traffic: traffic.clone(),
            refills: OnceLock::new(),
            workers: nodes.iter().map(|_| CachePadded::default()).collect(),
        });
        DUE_AT_EXIT.lock().unwrap().push(statistics.clone());
        at_exit(write_files);
        Some(statistics)
    }

    /// Moves the records of the pauses that have ended out of memory.
    pub fn write_records(&self) {
        let mut outputs = self.outputs.lock().unwrap();
        for record in self.recorder.take_records() {
            if let Some(file) = &mut outputs.stats {
                file.extend([Entry::new(&record, self.counts_bytes)]);
            }
            if let Some(file) = &mut outputs.timeline {
                file.extend(timeline::events(&record, self.traffic.nodes_of_workers()));
            }
            outputs.totals.add(record);
        }
    }

    pub fn worker(&self, ordinal: usize) -> &WorkerTallies {
        &self.workers[ordinal]
    }

    /// Refills are reported once a plan has asked for this.
    pub fn refills(&self) -> Arc<Refills> {
        self.refills.get_or_init(Arc::default).clone()
    }

    /// For a packet that has just worked beside the mutators.
    pub fn record_concurrent_work(&self, name: &'static str, worker: usize, began: Instant) {
        let [start, end] = [began, Instant::now()].map(|time| self.recorder.nanos_until(time));
        if let Some(file) = &mut self.outputs.lock().unwrap().timeline {
            let slice = Slice {
                phase: name,
                start,
                end,
            };
            file.extend([timeline::slice_event(
                &slice,
                worker,
                self.traffic.nodes_of_workers(),
            )]);
        }
    }

    /// What the statistics file would hold now, but for its records.
    pub fn report_so_far(&self) -> Value {
        self.report(&self.outputs.lock().unwrap().totals)
    }

    fn report(&self, totals: &Totals) -> Value {
        let is_node_local = self.activity.scheduler == SchedulerChoice::NodeLocal;
        let tallies = is_node_local.then_some(&self.workers);
        let no_steals = || json!({ "attempts": null, "failed": null, "remote": null });
        let Value::Object(own) = json!({
            "parallelism": totals.parallelism(),
            "longest_pause": totals.longest_pause(self.traffic.nodes_of_workers()),
            "steals": tallies.map_or_else(no_steals, |tallies| workers::steals(tallies)),
            "worker_ms": tallies.map(|tallies| workers::times(tallies, self.activity.time_paused())),
            "locality": self.traffic.locality(),
            "messages": self.traffic.messages(),
            "refills": Refills::summary(self.refills.get().map(Arc::as_ref)),
        }) else {
            unreachable!("it is an object")
        };
        let mut report = self.activity.report();
        own.into_iter()
            .for_each(|(name, value)| report[name] = value);
        report
    }
}

extern "C" fn write_files() {
    for statistics in DUE_AT_EXIT.lock().unwrap().drain(..) {
        statistics.write_records();
        let mut outputs = statistics.outputs.lock().unwrap();
        if let Some(file) = outputs.stats.take() {
            file.finish(&statistics.report(&outputs.totals), "records");
        }
        if let Some(file) = outputs.timeline.take() {
            file.finish(&json!({ "displayTimeUnit": "ms" }), "traceEvents");
        }
    }
}
