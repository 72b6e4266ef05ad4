//! Which steps are expected to fit in the time left.

use std::collections::HashMap;
use std::time::Duration;

use super::folder::Entry;
use super::part::Part;
use super::plan::Plan;

/// The steps of one part that are expected to fit.
pub struct Expected {
    pub part: Part,
    pub rounds: usize,
    pub runs: usize,
    pub seconds: f64,
    /// From now until the first of them ends.
    pub first_ends: f64,
}

impl Plan<'_> {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::heap::Mebibytes;
    use crate::compare::study::experiments::{ALL, DACAPO};
    use crate::compare::study::host::Host;
    use crate::compare::study::part::Subject;
    use crate::compare::study::plan::{usual_run, FIRST_ROUNDS};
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
    fn rounds_that_no_budget_holds_change_nothing() {
        let runs = |rounds| {
            let expected = forecast_of(&Host::imagined(8, 32, 1024), 60, rounds);
            Vec::from_iter(expected.iter().map(|one| (one.part.name(), one.runs)))
        };
        assert!(!runs(1_000).is_empty());
        assert_eq!(runs(20_000), runs(1_000));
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
