//! The limits of a heap that has a pause goal.

use super::prediction::{Costs, Prediction};
use super::sizing::{Limits, Outcome, Sizing};
use super::trigger::{Occupancy, Trigger};
use std::time::Duration;

/// What the options say.
#[derive(Clone, Copy)]
pub(super) struct PauseGoal {
    pub length: Duration,
    pub workers: usize,
    /// How many of those may work beside the mutators.
    pub concurrent_workers: usize,
}

pub(super) struct Pacing {
    pub prediction: Prediction,
    pub trigger: Trigger,
    /// As the last collection left it.
    pub old: Occupancy,
    /// Whether the next pause is likely to do tasks of a cycle that is behind.
    pub is_assisting: bool,
}

impl Pacing {
    pub fn new(goal: PauseGoal, heap: usize) -> Self {
        Self {
            prediction: Prediction::new(goal.length, goal.workers),
            trigger: Trigger::new(goal.concurrent_workers),
            is_assisting: false,
            old: Occupancy {
                used: 0,
                soft_limit: heap,
                hard_limit: heap,
                heap,
            },
        }
    }

    /// `costs` are none for a full collection. `old_work` is what the candidates will take.
    pub fn record(&mut self, outcome: &Outcome, costs: Option<&Costs>, old_work: usize) {
        self.old.used = outcome.old_used;
        if let Some(costs) = costs {
            let eden = (outcome.eden_used, outcome.eden_used > outcome.eden / 2);
            self.prediction.record(costs, outcome.pause, eden);
            let promoted =
                costs.tally.ages.promoted.iter().sum::<usize>() + costs.tally.large_promoted;
            (self.trigger).record_promotion(promoted, outcome.interval + outcome.pause);
        }
        if costs.is_none_or(|costs| costs.tally.evacuated > 0) {
            self.trigger.left = outcome.old_used;
        }
        let is_assisting = std::mem::take(&mut self.is_assisting);
        self.prediction
            .plan(old_work, self.old.room(), is_assisting);
    }

    /// The arguments are those of [`Sizing::limits`].
    pub fn limits(
        &mut self,
        sizing: &mut Sizing,
        old_used: usize,
        taken: usize,
        wanted: usize,
    ) -> Limits {
        let bounds = self.prediction.bounds;
        let young = sizing.bound_young(bounds.eden, bounds.survivor);
        self.old.hard_limit = sizing.paced_size() - young;
        self.old.soft_limit = sizing.limits(old_used, taken, wanted).old;
        sizing.limits_until_full(bounds.survivor, old_used, taken, wanted)
    }
}
