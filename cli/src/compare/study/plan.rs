//! What runs, and in which order.
//!
//! A *step* is one round of one part. The steps have a fixed order of importance, and there are more
//! of them than most budgets hold. The study goes through them once, and makes each that fits in the
//! time left.

use std::time::Duration;

use super::costs::Costs;
use super::experiments::{Experiment, DACAPO};
use super::folder::Entry;
use super::host::Host;
use super::part::{Part, Subject};

/// With this many usual runs in the budget, a quarter of it gives every experiment a round on 8
/// nodes, and the rest gives intervals and more workloads.
const RUNS_IN_BUDGET: f64 = 400.0;
/// The rounds that give a first useful interval.
pub const FIRST_ROUNDS: usize = 3;

pub struct Step<'a> {
    pub experiment: &'static Experiment,
    pub subject: &'a Subject,
    /// From 0.
    pub round: usize,
    pub is_first_workload: bool,
}

pub struct Plan<'a> {
    pub host: &'a Host,
    pub steps: Vec<Step<'a>>,
    /// The seconds that a run on the whole machine should take, after its start-up.
    pub usual_run: f64,
    /// Of one run, if the user gave one.
    pub timeout: Option<Duration>,
}

/// DaCapo's runs cannot be sized, so they get half of the budget.
pub fn usual_run(budget: Duration, has_dacapo: bool) -> f64 {
    budget.as_secs_f64() / RUNS_IN_BUDGET / if has_dacapo { 2.0 } else { 1.0 }
}

impl<'a> Step<'a> {
    /// The same for all rounds of a part.
    pub fn key(&self) -> (&'static str, &'a str) {
        (self.experiment.id, self.subject.name())
    }

    pub fn entry<'e>(&self, entries: &'e [Entry]) -> Option<&'e Entry> {
        entries
            .iter()
            .find(|entry| (entry.part.experiment.id, &*entry.part.workload) == self.key())
    }

    /// One past the last round in which its part has a run. The rounds from there on are all alike.
    pub fn rounds_begun(&self, entries: &[Entry]) -> usize {
        let runs = self.entry(entries).map_or(&[][..], Entry::runs);
        runs.iter().map(|run| run.slot.round + 1).max().unwrap_or(0)
    }

    /// The lower, the sooner.
    fn rank(&self) -> (usize, usize) {
        let experiment = self.experiment;
        let is_whole_machine = experiment.tries_built_in() || experiment.id == DACAPO;
        let pass = match (self.is_first_workload, self.round) {
            (_, FIRST_ROUNDS..) => 6,
            (true, 0) => 0,
            (true, _) if experiment.is_central => 1,
            (false, 0) if is_whole_machine => 2,
            (true, _) => 3,
            (false, 0) => 4,
            (false, _) => 5,
        };
        (pass, self.round)
    }
}

impl<'a> Plan<'a> {
    /// Each experiment comes with its subjects, and both are in their order of importance.
    pub fn new(
        host: &'a Host,
        experiments: &[(&'static Experiment, Vec<&'a Subject>)],
        usual_run: f64,
        rounds: usize,
        timeout: Option<Duration>,
    ) -> Self {
        let mut steps = Vec::new();
        for &(experiment, ref subjects) in experiments {
            for (index, &subject) in subjects.iter().enumerate() {
                steps.extend((0..rounds).map(|round| {
                    (
                        index,
                        Step {
                            experiment,
                            subject,
                            round,
                            is_first_workload: index == 0 && experiment.id != DACAPO,
                        },
                    )
                }));
            }
        }
        // Every experiment's second workload comes before any third, but DaCapo after all of ours.
        steps.sort_by_cached_key(|(index, step)| {
            (step.rank(), step.experiment.id == DACAPO, *index)
        });
        Self {
            host,
            steps: steps.into_iter().map(|(_, step)| step).collect(),
            usual_run,
            timeout,
        }
    }

    /// One step of each part.
    pub fn first_rounds(&self) -> impl Iterator<Item = &Step<'a>> {
        self.steps.iter().filter(|step| step.round == 0)
    }

    pub fn costs(&self, entries: &[Entry]) -> Costs {
        let mut costs = Costs::default();
        for entry in entries {
            let shares = self.host.shares(entry.part.experiment.sweep);
            let variants = entry.part.variants();
            let first_trial =
                trials(entries, &entry.part.workload).find_map(|trial| trial.runs().first());
            let smallest = first_trial.map(|run| run.execution.usage.wall_ms / 1e3);
            for run in entry.runs().iter().filter(|run| run.execution.finished()) {
                let (share, (label, _)) = (&shares[run.slot.case], variants[run.slot.collector]);
                let seconds = run.execution.usage.wall_ms / 1e3;
                costs.add(entry.part.job(share, label), seconds, smallest);
            }
        }
        costs
    }

    /// The seconds of each run that the part lacks in that round.
    pub fn lacking(&self, part: &Part, round: usize, entries: &[Entry], costs: &Costs) -> Vec<f64> {
        let shares = self.host.shares(part.experiment.sweep);
        let variants = part.variants();
        let entry = entries
            .iter()
            .find(|entry| entry.part.name() == part.name());
        let runs = entry.map_or(&[][..], Entry::runs);
        let mut seconds = Vec::new();
        for (case, share) in shares.iter().enumerate() {
            for (collector, (label, _)) in variants.iter().enumerate() {
                let mut own = runs
                    .iter()
                    .filter(|run| (run.slot.case, run.slot.collector) == (case, collector));
                // A collector that could not finish does not try again.
                if own.all(|run| run.slot.round != round && run.execution.finished()) {
                    seconds.push(costs.of(&part.job(share, label)).seconds());
                }
            }
        }
        seconds
    }
}

pub fn trials<'a>(entries: &'a [Entry], workload: &'a str) -> impl Iterator<Item = &'a Entry> {
    let is_trial = move |entry: &&Entry| entry.part.is_trial() && entry.part.workload == workload;
    entries.iter().filter(is_trial)
}

pub fn is_sized(entries: &[Entry], workload: &str) -> bool {
    entries
        .iter()
        .any(|entry| entry.part.workload == workload && !entry.part.is_trial())
}
