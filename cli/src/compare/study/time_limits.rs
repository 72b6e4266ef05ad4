//! How long a run may take, and when one that timed out is tried again.

use std::time::Duration;

use super::costs::Costs;
use super::folder::Entry;
use super::part::{Part, Subject};
use super::plan::{is_sized, Plan};
use crate::compare::execution::Outcome;
use crate::compare::results::{Run, Slot};

/// A run that takes this many times its estimate counts as stuck, and must not use up the budget.
const PATIENCE: f64 = 10.0;
const LEAST_TIMEOUT: Duration = Duration::from_secs(60);
/// An estimated limit shifts with every run, so it counts as longer only from this many times the old.
const LONGER_ESTIMATE: f64 = 1.5;

impl Plan<'_> {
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
}
