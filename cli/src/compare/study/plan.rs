//! What runs, in which order and at which size.
//!
//! A *step* is one round of one part. The steps have a fixed order of importance, and there are more
//! of them than most budgets hold. The study goes through them once, and makes each that fits in the
//! time left. A part's size is chosen when its first step is due, from the runs made by then.

use std::collections::HashMap;
use std::time::Duration;

use super::costs::Costs;
use super::experiments::{Experiment, BUILT_IN, DACAPO, SIZING};
use super::folder::Entry;
use super::host::Host;
use super::part::{self, Part, Subject};
use crate::compare::execution::Outcome;
use crate::compare::heap::Mebibytes;
use crate::compare::report::metric::TIME;
use crate::compare::results::{Run, Slot};

/// With this many usual runs in the budget, a quarter of it gives every experiment a round on 8
/// nodes, and the rest gives intervals and more workloads.
const RUNS_IN_BUDGET: f64 = 400.0;
const SMALLEST_LIVE: Mebibytes = Mebibytes(8);
/// A size is trusted if a trial run had at least one part in this many of it.
const EXTRAPOLATION: u64 = 3;
const TRIAL_GROWTH: u64 = 8;
/// No run has this label, so the estimate is a mean over those that there are.
const ANY_COLLECTOR: &str = "";
/// The rounds that give a first useful interval.
const FIRST_ROUNDS: usize = 3;
/// A run that takes this many times its estimate counts as stuck, and must not use up the budget.
const PATIENCE: f64 = 10.0;
const LEAST_TIMEOUT: Duration = Duration::from_secs(60);
/// An estimated limit shifts with every run, so it counts as longer only from this many times the old.
const LONGER_ESTIMATE: f64 = 1.5;
/// Free memory shifts too, so a size that was chosen stays until it is this many times the largest heap.
const MEMORY_SLACK: f64 = 1.5;

pub struct Step<'a> {
    pub experiment: &'static Experiment,
    pub subject: &'a Subject,
    /// From 0.
    pub round: usize,
    is_first_workload: bool,
}

pub struct Plan<'a> {
    pub host: &'a Host,
    pub steps: Vec<Step<'a>>,
    /// The seconds that a run on the whole machine should take, after its start-up.
    pub usual_run: f64,
    /// Of one run, if the user gave one.
    pub timeout: Option<Duration>,
}

/// The steps of one part that are expected to fit.
pub struct Expected {
    pub part: Part,
    pub rounds: usize,
    pub runs: usize,
    pub seconds: f64,
    /// From now until the first of them ends.
    pub first_ends: f64,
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

    fn entry<'e>(&self, entries: &'e [Entry]) -> Option<&'e Entry> {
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

    /// Of one run of the part. The model alone is too rough to call a run stuck.
    pub fn time_limit(&self, part: &Part, subject: &Subject, costs: &Costs) -> Duration {
        self.timeout.unwrap_or_else(|| {
            if !costs.knows(&part.workload) {
                return subject.default_timeout();
            }
            let longest = self
                .lacking(part, 0, &[], costs)
                .into_iter()
                .fold(0.0, f64::max);
            Duration::from_secs_f64(longest * PATIENCE).max(LEAST_TIMEOUT)
        })
    }

    /// Makes pending again each run that timed out under a shorter limit than it would have now.
    /// Returns the indices of the entries that changed.
    pub fn forget_timeouts(&self, entries: &mut [Entry]) -> Vec<usize> {
        let costs = self.costs(entries);
        let margin = self.timeout.map_or(LONGER_ESTIMATE, |_| 1.0);
        let retried = |entry: &Entry| -> Option<Vec<Slot>> {
            let part = &entry.part;
            let has_trials_left = part.is_trial() && !is_sized(entries, &part.workload);
            let step = self.first_rounds().find(|step| {
                step.subject.name() == part.workload
                    && (has_trials_left || step.experiment.id == part.experiment.id)
            })?;
            let limit_ms = self.time_limit(part, step.subject, &costs).as_secs_f64() * 1e3;
            let is_retried = |run: &&Run| {
                let old = run.timeout_ms.unwrap_or(run.execution.usage.wall_ms);
                run.execution.outcome == Outcome::Timeout && limit_ms > old * margin
            };
            Some(
                entry
                    .runs()
                    .iter()
                    .filter(is_retried)
                    .map(|run| run.slot)
                    .collect(),
            )
        };
        let slots = Vec::from_iter(
            entries
                .iter()
                .map(|entry| retried(entry).unwrap_or_default()),
        );
        let mut changed = Vec::new();
        for (index, slots) in slots.iter().enumerate() {
            if let Some(results) = entries[index]
                .results
                .as_mut()
                .filter(|_| !slots.is_empty())
            {
                results.forget(slots);
                changed.push(index);
            }
        }
        changed
    }

    /// One step of each part.
    pub fn first_rounds(&self) -> impl Iterator<Item = &Step<'a>> {
        self.steps.iter().filter(|step| step.round == 0)
    }

    /// The first step of each part that has runs to make, and too little memory for them.
    pub fn short_of_memory(&self, entries: &[Entry]) -> Vec<&Step<'a>> {
        let costs = self.costs(entries);
        let last_round = self.steps.iter().map(|step| step.round).max().unwrap_or(0);
        let is_short = |step: &&Step| {
            let has_runs_left = match step.entry(entries) {
                Some(begun) => !self
                    .lacking(&begun.part, last_round, entries, &costs)
                    .is_empty(),
                None => safe_size(entries, step.subject).is_some(),
            };
            has_runs_left && self.part(step, entries, &costs).is_none()
        };
        self.first_rounds().filter(is_short).collect()
    }

    fn largest_heap(&self, experiment: &Experiment) -> Mebibytes {
        self.host
            .largest_heap(&self.host.shares(experiment.sweep)[0])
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

    /// The step's part as it was begun, or else as it would be begun now. `None` if its workload
    /// failed its first trial run, or it does not fit in the memory that is free now.
    pub fn part(&self, step: &Step, entries: &[Entry], costs: &Costs) -> Option<Part> {
        let experiment = step.experiment;
        let same_workload = || {
            let parts = entries.iter().map(|entry| &entry.part);
            parts.filter(|part| part.workload == step.subject.name() && !part.is_trial())
        };
        let most = self.largest_heap(experiment).0 as f64 * MEMORY_SLACK;
        let still_fits = |part: &Part| part.heap_mib.0 as f64 <= most;
        if let Some(begun) = step.entry(entries) {
            return Some(begun.part.clone()).filter(still_fits);
        }
        let built_in = if experiment.tries_built_in() && step.is_first_workload {
            BUILT_IN.map(String::from).into()
        } else {
            vec![best_built_in(entries)]
        };
        // Experiments of one shape share a size, so that their figures can be read together.
        let shape = |experiment: &Experiment| (experiment.sweep, experiment.length);
        let part = match same_workload()
            .find(|part| shape(part.experiment) == shape(experiment) && still_fits(part))
        {
            Some(alike) => alike.clone(),
            None => self.sized(experiment, step.subject, entries, costs)?,
        };
        Some(Part {
            experiment,
            built_in,
            hardware_counters: self.host.counts_in_hardware.is_ok(),
            ..part
        })
    }

    fn at(
        &self,
        experiment: &'static Experiment,
        subject: &Subject,
        live: Option<Mebibytes>,
    ) -> Part {
        Part {
            experiment,
            workload: subject.name().into(),
            live_mib: live,
            heap_mib: part::heap_for(subject, live, self.host),
            built_in: Vec::new(),
            hardware_counters: self.host.counts_in_hardware.is_ok(),
        }
    }

    /// The largest that the smallest share of the machine holds, and runs in the experiment's time.
    fn sized(
        &self,
        experiment: &'static Experiment,
        subject: &Subject,
        entries: &[Entry],
        costs: &Costs,
    ) -> Option<Part> {
        let smallest = &self.host.shares(experiment.sweep)[0];
        let is_quick = |part: &&Part| {
            let cost = costs.of(&part.job(smallest, ANY_COLLECTOR));
            cost.work <= self.usual_run * experiment.length
        };
        // From the top, since start-up makes the smallest sizes look slower than they are.
        let parts = self.candidates(experiment, subject, entries);
        parts.iter().rfind(is_quick).or(parts.first()).cloned()
    }

    /// The part at each size that is safe, and that the smallest share of the machine holds, ascending.
    fn candidates(
        &self,
        experiment: &'static Experiment,
        subject: &Subject,
        entries: &[Entry],
    ) -> Vec<Part> {
        let largest = self.largest_heap(experiment);
        let fits = |part: &Part| part.heap_mib <= largest;
        if let Subject::Dacapo(_) = subject {
            return Vec::from_iter(Some(self.at(experiment, subject, None)).filter(fits));
        }
        let most = safe_size(entries, subject).unwrap_or(0);
        // 8, 12, 16, 24, 32 MiB and so on.
        let sizes = (0..).map(|rung| (SMALLEST_LIVE.0 / 2 * (2 + rung % 2)) << (rung / 2));
        let sizes = sizes.take_while(|live| *live <= most);
        let parts = sizes.map(|live| self.at(experiment, subject, Some(Mebibytes(live))));
        parts
            .take_while(fits)
            .filter(Part::has_reckoned_pointers)
            .collect()
    }

    /// The next trial run that the subject needs before a size for it can be trusted. The first has
    /// next to no data, and the others grow towards that size, so that a wrong model costs little.
    pub fn trial(&self, subject: &Subject, entries: &[Entry], costs: &Costs) -> Option<Part> {
        if is_sized(entries, subject.name())
            || trials(entries, subject.name()).any(Entry::has_failed)
        {
            return None;
        }
        let wanted = match costs.is_work_hidden(subject.name()) {
            true => self.candidates(&SIZING, subject, entries).pop(),
            false => self.sized(&SIZING, subject, entries, costs),
        };
        let wanted = wanted?.live_mib?.0;
        let live = match largest_passed(entries, subject) {
            None => SMALLEST_LIVE.0.max(self.host.cpus().len() as u64 / 4),
            Some(tried) if tried.0 * EXTRAPOLATION >= wanted => return None,
            Some(tried) => (wanted / 2).min(tried.0 * TRIAL_GROWTH),
        };
        Some(self.at(&SIZING, subject, Some(Mebibytes::at_least(live as f64))))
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

    /// What the steps from `first` on would make of the time, in the order in which the parts begin.
    pub fn forecast(&self, first: usize, entries: &[Entry], time: Duration) -> Vec<Expected> {
        let costs = self.costs(entries);
        let mut expected: Vec<Expected> = Vec::new();
        let mut spent = 0.0;
        // There may be a million steps, and they have few different parts and rounds.
        let mut parts = HashMap::new();
        let mut rounds = HashMap::new();
        for step in &self.steps[first..] {
            let found = parts.entry(step.key()).or_insert_with(|| {
                Some((
                    self.part(step, entries, &costs)?,
                    step.rounds_begun(entries),
                    None,
                ))
            });
            let Some((part, begun, index)) = found else {
                continue;
            };
            let runs = rounds
                .entry((step.key(), step.round.min(*begun)))
                .or_insert_with(|| self.lacking(part, step.round, entries, &costs));
            let left = time.as_secs_f64() - spent;
            let seconds = runs.iter().sum::<f64>();
            if runs.is_empty() || !is_made(seconds, left, expected.is_empty()) {
                continue;
            }
            let seconds = seconds.min(left);
            spent += seconds;
            let index = *index.get_or_insert_with(|| {
                expected.push(Expected {
                    part: part.clone(),
                    rounds: 0,
                    runs: 0,
                    seconds: 0.0,
                    first_ends: spent,
                });
                expected.len() - 1
            });
            expected[index].rounds += 1;
            expected[index].runs += runs.len();
            expected[index].seconds += seconds;
        }
        expected
    }
}

/// The most important step is begun even if it cannot end, so that every budget makes progress.
pub fn is_made(seconds: f64, seconds_left: f64, is_first: bool) -> bool {
    is_first || seconds <= seconds_left
}

fn trials<'a>(entries: &'a [Entry], workload: &'a str) -> impl Iterator<Item = &'a Entry> {
    let is_trial = move |entry: &&Entry| entry.part.is_trial() && entry.part.workload == workload;
    entries.iter().filter(is_trial)
}

fn is_sized(entries: &[Entry], workload: &str) -> bool {
    entries
        .iter()
        .any(|entry| entry.part.workload == workload && !entry.part.is_trial())
}

/// The largest live size in MiB. After a failure, only what has passed is safe.
fn safe_size(entries: &[Entry], subject: &Subject) -> Option<u64> {
    match trials(entries, subject.name()).any(Entry::has_failed) {
        true => largest_passed(entries, subject).map(|live| live.0),
        false => Some(u64::MAX),
    }
}

fn largest_passed(entries: &[Entry], subject: &Subject) -> Option<Mebibytes> {
    let passed = trials(entries, subject.name())
        .filter(|entry| !entry.runs().is_empty() && !entry.has_failed());
    passed.filter_map(|entry| entry.part.live_mib).max()
}

/// Once a part has taken one, all others take the same.
fn best_built_in(entries: &[Entry]) -> String {
    let chosen = entries
        .iter()
        .find_map(|entry| match &entry.part.built_in[..] {
            [plan] => Some(plan.clone()),
            _ => None,
        });
    let quickest = || {
        let entry = entries.iter().find(|entry| entry.part.built_in.len() > 1)?;
        let results = entry.results.as_ref()?;
        let variants = entry.part.variants().into_iter().enumerate();
        let times = variants.filter(|(_, (label, _))| BUILT_IN.contains(label));
        let times = times
            .filter_map(|(index, (label, _))| Some((TIME.value(results, 0, index)?.mean, label)));
        Some(times.min_by(|a, b| a.0.total_cmp(&b.0))?.1.to_owned())
    };
    chosen.or_else(quickest).unwrap_or(BUILT_IN[0].into())
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;
    use crate::compare::results::Results;
    use crate::compare::study::experiments::ALL;
    use crate::compare::suite;

    fn forecast(host: &Host, minutes: u64) -> Vec<Expected> {
        forecast_of(host, minutes, 5)
    }

    fn forecast_of(host: &Host, minutes: u64, rounds: usize) -> Vec<Expected> {
        let subjects =
            ["warehouse", "tree"].map(|name| Subject::Scalable(suite::named(name).unwrap()));
        let ours = ALL.iter().filter(|experiment| experiment.id != DACAPO);
        let experiments = Vec::from_iter(ours.map(|one| (one, Vec::from_iter(&subjects))));
        let budget = Duration::from_secs(minutes * 60);
        Plan::new(host, &experiments, usual_run(budget, false), rounds, None).forecast(
            0,
            &[],
            budget,
        )
    }

    /// The part after one run that passed.
    fn made(part: Part, seconds: f64) -> Entry {
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compare/format-1.json");
        let mut results = Results::load(file.as_ref()).unwrap();
        results
            .runs
            .retain(|run| (run.slot.round, run.slot.case, run.slot.collector) == (0, 0, 0));
        results.runs[0].execution.usage.wall_ms = seconds * 1e3;
        Entry {
            part,
            results: Some(results),
        }
    }

    #[test]
    fn trials_grow_until_their_work_shows_beside_a_slow_start() {
        let host = Host::imagined(2, 4, 64);
        let subject = Subject::Scalable(suite::named("tree").unwrap());
        let plan = Plan::new(&host, &[(&ALL[0], vec![&subject])], 1.5, 1, None);
        let mut entries = Vec::new();
        while let Some(trial) = plan.trial(&subject, &entries, &plan.costs(&entries)) {
            let gibibytes = trial.live_mib.unwrap().0 as f64 / 1024.0;
            entries.push(made(trial, 20.0 + gibibytes));
        }
        let part = plan
            .part(&plan.steps[0], &entries, &plan.costs(&entries))
            .unwrap();
        assert_eq!(part.live_mib, Some(Mebibytes(1536)));
    }

    #[test]
    fn no_size_has_wide_pointers_that_its_workload_does_not_reckon_with() {
        for one in forecast(&Host::imagined(2, 4, 60), 100_000) {
            assert!(
                one.part.heap_mib <= Mebibytes(20 << 10),
                "{}",
                one.part.describe()
            );
        }
    }

    #[test]
    fn rounds_that_no_budget_holds_cost_the_forecast_little() {
        let start = Instant::now();
        assert!(!forecast_of(&Host::imagined(8, 32, 1024), 60, 20_000).is_empty());
        assert!(start.elapsed() < Duration::from_secs(30));
    }

    #[test]
    fn an_hour_on_a_large_machine_gives_every_experiment_a_round_in_its_first_half() {
        let host = Host::imagined(8, 32, 1024);
        let expected = forecast(&host, 60);
        assert!(expected.iter().map(|one| one.seconds).sum::<f64>() <= 3600.0);
        for (experiment, one) in ALL[..ALL.len() - 1].iter().zip(&expected) {
            assert_eq!(
                (one.part.experiment.id, &*one.part.workload),
                (experiment.id, "warehouse")
            );
            assert!(
                one.first_ends < 1800.0 && one.rounds >= FIRST_ROUNDS,
                "{}",
                experiment.id
            );
        }
        let whole = &expected[0].part;
        assert!(
            whole.live_mib > Some(Mebibytes(16 << 10)),
            "{}",
            whole.describe()
        );
        let collectors = whole.collectors(&host).unwrap();
        let is_wide = |flag: &String| flag == "-XX:-UseCompressedOops";
        assert!(collectors.iter().all(|one| one.flags.iter().any(is_wide)));
    }

    #[test]
    fn however_long_the_budget_a_heap_fits_in_half_of_the_memory_that_it_may_use() {
        for one in forecast(&Host::imagined(8, 32, 1024), 100_000) {
            let most = if one.part.experiment.id == "nodes" {
                64
            } else {
                512
            };
            let heap = one.part.heap_mib.0 >> 10;
            assert!(most / 2 < heap && heap <= most, "{}", one.part.describe());
        }
    }
}
