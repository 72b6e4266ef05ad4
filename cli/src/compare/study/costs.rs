//! How long a run will take: its start-up, and work that grows with its size. Both come from a rough
//! model, which is corrected by the most similar runs that were made.

use crate::compare::heap::Mebibytes;
use crate::compare::statistics::{arithmetic_mean, geometric_mean};

/// Of one CPU, for each GiB of live data.
const SECONDS_PER_GIB: f64 = 22.0;
/// Twice the CPUs are 2 to this power times as quick.
const SCALING: f64 = 0.85;
/// Of a program that takes no size.
const FIXED_WORK: f64 = 15.0;
/// At least this share of a run counts as work, since less could not be told from noise.
const LEAST_WORK: f64 = 0.1;
/// Beyond any distance between runs of one workload.
const OTHER_WORKLOAD: f64 = 1e6;

/// What decides how long a run takes.
#[derive(Clone)]
pub struct Job {
    pub experiment: &'static str,
    pub workload: String,
    /// The modelled seconds that do not depend on the size.
    pub start_up: f64,
    /// `None` for a program of fixed size.
    pub live: Option<Mebibytes>,
    pub cpus: usize,
    pub collector: String,
}

impl Job {
    fn modelled_work(&self) -> f64 {
        self.live.map_or(FIXED_WORK, |live| {
            SECONDS_PER_GIB * live.0 as f64 / 1024.0 / (self.cpus as f64).powf(SCALING)
        })
    }

    /// 0 for the same run.
    fn distance(&self, other: &Self) -> f64 {
        let unless = |is_same: bool, distance: f64| if is_same { 0.0 } else { distance };
        let experiments = unless(self.experiment == other.experiment, 0.25);
        if self.workload != other.workload {
            return OTHER_WORKLOAD + experiments;
        }
        let apart = |a: f64, b: f64| (a / b).ln().abs();
        let live = |job: &Self| job.live.map_or(1.0, |live| live.0 as f64);
        apart(live(self), live(other))
            + apart(self.cpus as f64, other.cpus as f64)
            + unless(self.collector == other.collector, 0.5)
            + experiments
    }
}

/// In seconds.
pub struct Cost {
    pub start_up: f64,
    pub work: f64,
}

impl Cost {
    pub fn seconds(&self) -> f64 {
        self.start_up + self.work
    }
}

/// The runs that were made.
#[derive(Default)]
pub struct Costs(Vec<(Job, Cost)>);

impl Costs {
    /// `smallest` is what the workload took with next to no data. That includes compiling its code,
    /// which would pass for work and keep a quick machine's sizes small.
    pub fn add(&mut self, job: Job, seconds: f64, smallest: Option<f64>) {
        let start_up = smallest
            .unwrap_or(job.start_up)
            .min(seconds * (1.0 - LEAST_WORK));
        let work = seconds - start_up;
        self.0.push((job, Cost { start_up, work }));
    }

    /// Whether any run of it has finished.
    pub fn knows(&self, workload: &str) -> bool {
        self.0.iter().any(|(job, _)| job.workload == workload)
    }

    /// Whether start-up hid the work in the workload's largest run, which so tells only the most
    /// that the work can be.
    pub fn is_work_hidden(&self, workload: &str) -> bool {
        let own = self.0.iter().filter(|(job, _)| job.workload == workload);
        own.max_by_key(|(job, _)| job.live)
            .is_some_and(|(_, cost)| cost.work <= cost.seconds() * LEAST_WORK * (1.0 + 1e-9))
    }

    pub fn of(&self, job: &Job) -> Cost {
        let distances = Vec::from_iter(self.0.iter().map(|(made, _)| job.distance(made)));
        let least = distances.iter().copied().fold(f64::INFINITY, f64::min);
        let nearest = self
            .0
            .iter()
            .zip(&distances)
            .filter(|(_, distance)| **distance == least);
        let nearest = Vec::from_iter(nearest.map(|(run, _)| run));
        let factors = nearest
            .iter()
            .map(|(made, cost)| cost.work / made.modelled_work());
        let start_ups = nearest
            .iter()
            .map(|(made, cost)| (made.workload == job.workload).then_some(cost.start_up));
        Cost {
            start_up: arithmetic_mean(start_ups).unwrap_or(job.start_up),
            work: job.modelled_work() * geometric_mean(&Vec::from_iter(factors)).unwrap_or(1.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(workload: &str, live: u64, collector: &str) -> Job {
        Job {
            experiment: "collectors",
            workload: workload.into(),
            start_up: 8.0,
            live: Some(Mebibytes(live)),
            cpus: 8,
            collector: collector.into(),
        }
    }

    #[test]
    fn the_smallest_run_is_mostly_start_up() {
        let mut costs = Costs::default();
        costs.add(job("spark", 64, "G1"), 20.0, Some(20.0));
        let cost = costs.of(&job("spark", 128, "G1"));
        assert_eq!([cost.start_up, cost.work].map(f64::round), [18.0, 4.0]);
    }

    #[test]
    fn an_estimate_follows_the_most_similar_runs() {
        let mut costs = Costs::default();
        costs.add(job("tree", 1024, "G1"), 112.0, Some(12.0));
        costs.add(job("tree", 1024, "NAPS"), 37.0, Some(12.0));
        costs.add(job("routes", 1024, "G1"), 416.0, Some(16.0));
        for (job, expected) in [
            (job("tree", 1024, "NAPS"), 12.0 + 25.0),
            (job("tree", 2048, "G1"), 12.0 + 200.0),
            (job("tree", 1024, "Parallel"), 12.0 + 50.0),
            (job("routes", 512, "G1"), 16.0 + 200.0),
            (job("spark", 1024, "G1"), 8.0 + 100.0),
        ] {
            let seconds = costs.of(&job).seconds();
            assert!(
                (seconds - expected).abs() < 1e-6,
                "{seconds}, not {expected}"
            );
        }
    }
}
