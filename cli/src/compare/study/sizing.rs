//! How large each part is. Its size is chosen when its first step is due, from the runs made by then.

use super::costs::Costs;
use super::experiments::{Experiment, BUILT_IN, SIZING};
use super::folder::Entry;
use super::part::{self, Part, Subject};
use super::plan::{is_sized, trials, Plan, Step};
use crate::compare::heap::Mebibytes;
use crate::compare::report::metric::TIME;

const SMALLEST_LIVE: Mebibytes = Mebibytes(8);
/// A size is trusted if a trial run had at least one part in this many of it.
const EXTRAPOLATION: u64 = 3;
const TRIAL_GROWTH: u64 = 8;
/// No run has this label, so the estimate is a mean over those that there are.
const ANY_COLLECTOR: &str = "";
/// Free memory shifts too, so a size that was chosen stays until it is this many times the largest heap.
const MEMORY_SLACK: f64 = 1.5;

impl<'a> Plan<'a> {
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
    use super::*;
    use crate::compare::results::Results;
    use crate::compare::study::experiments::ALL;
    use crate::compare::study::host::Host;
    use crate::compare::suite;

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
}
