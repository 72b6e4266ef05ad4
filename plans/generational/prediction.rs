//! Predicts a young pause from the last few, and so sizes eden and a mixed collection to a pause goal.
//!
//! A pause takes a fixed time, and a time for each byte of *work*: a byte copied, or its worth in cards.
//! It aims well below the goal, since no prediction knows what the program or the machine does next.

use crate::memory::MIB;
use crate::policies::concurrent::CARD_WORK;
use crate::policies::nursery::Tally;
use std::time::Duration;

/// The share of the goal that a pause should take.
const AIM: f64 = 0.45;
/// Eden is so small that a pause takes at most this many goals if all of it survives.
const WORST_CASE_GOALS: f64 = 2.0;
/// A goal that cannot be met must not stop the program.
const LEAST_EDEN_BYTES: usize = 2 * MIB;
/// A pause that traced for less than this share of the goal says little of what work costs.
const LEAST_SAMPLE: f64 = 0.05;
/// The least and the greatest share of a mixed collection's work that is for the young generation.
const YOUNG_SHARES: [f64; 2] = [0.1, 0.5];

/// What one young collection took.
pub(super) struct Costs {
    pub tally: Tally,
    /// The dirty cards that were so only to lead into evacuated regions.
    pub remembered_cards: usize,
    /// How long its busiest worker traced.
    pub tracing: Duration,
    /// Whether it did concurrent work too, so that its length predicts nothing.
    pub has_assisted: bool,
}

/// The most that the young generation may hold.
#[derive(Clone, Copy)]
pub(super) struct YoungBounds {
    pub eden: usize,
    pub survivor: usize,
}

pub(super) struct Prediction {
    /// This and the next two are in nanoseconds.
    goal: f64,
    fixed: f64,
    per_work: f64,
    /// The work that a byte of eden leads to, and the bytes promoted for each byte of young work.
    eden_work: f64,
    promoted_share: f64,
    survivors: usize,
    pub bounds: YoungBounds,
}

/// An average that follows a rise more quickly than a fall.
fn follow(average: &mut f64, sample: f64) {
    *average += (sample - *average) * if sample > *average { 0.4 } else { 0.1 };
}

impl Prediction {
    pub fn new(goal: Duration, workers: usize) -> Self {
        let mut prediction = Self {
            goal: goal.as_nanos() as f64,
            fixed: 0.0,
            per_work: 3.0 / (workers as f64).powf(0.75),
            eden_work: 1.0,
            promoted_share: 0.5,
            survivors: 0,
            bounds: YoungBounds {
                eden: 0,
                survivor: 0,
            },
        };
        prediction.bounds = prediction.bounds_for(1.0);
        prediction
    }

    /// `eden` is what was used of it, and whether that was most of it.
    pub fn record(&mut self, costs: &Costs, pause: Duration, (eden, is_typical): (usize, bool)) {
        let Tally { ages, .. } = costs.tally;
        let [kept, promoted] =
            [ages.kept_young, ages.promoted].map(|ages| ages.iter().sum::<usize>());
        let young_cards = costs
            .tally
            .dirty_cards
            .saturating_sub(costs.remembered_cards);
        let scanned = costs.tally.large_scanned + young_cards * CARD_WORK;
        let old_work = costs.tally.evacuated + (costs.tally.dirty_cards - young_cards) * CARD_WORK;
        let young_work = (kept + promoted + scanned).max(1) as f64;

        let tracing = costs.tracing.as_nanos() as f64;
        let per_work = tracing / (young_work + old_work as f64);
        if tracing > LEAST_SAMPLE * self.goal || per_work < self.per_work {
            follow(&mut self.per_work, per_work);
        }
        if !costs.has_assisted {
            let fixed = pause.saturating_sub(costs.tracing).as_nanos() as f64;
            self.fixed += (fixed.min(2.0 * self.fixed + self.goal / 10.0) - self.fixed) / 5.0;
        }
        if is_typical {
            let work = ages.kept_young[0] + ages.promoted[0] + scanned;
            follow(&mut self.eden_work, work as f64 / eden.max(1) as f64);
            follow(&mut self.promoted_share, promoted as f64 / young_work);
        }
        self.survivors = kept;
    }

    /// The work that fits in a pause.
    fn work(&self) -> f64 {
        (AIM * self.goal - self.fixed).max(self.fixed / 4.0) / self.per_work
    }

    fn bounds_for(&self, young_share: f64) -> YoungBounds {
        let work = young_share * self.work();
        let eden = (work - self.survivors as f64).max(work / 2.0) / self.eden_work;
        let worst_case = WORST_CASE_GOALS * self.goal.max(self.fixed) / self.per_work;
        YoungBounds {
            eden: (eden.min(worst_case) as usize).max(LEAST_EDEN_BYTES),
            survivor: (work / 3.0) as usize,
        }
    }

    /// Sets the next bounds. The evacuation of `old_work` is to end before promotion has taken half of `room`.
    /// While pauses assist a cycle, they leave it time too.
    pub fn plan(&mut self, old_work: usize, room: usize, is_assisting: bool) {
        let young_share = if old_work == 0 {
            if is_assisting {
                YOUNG_SHARES[1]
            } else {
                1.0
            }
        } else {
            let young_work = room as f64 / 2.0 / self.promoted_share.max(0.01);
            (young_work / (young_work + old_work as f64)).clamp(YOUNG_SHARES[0], YOUNG_SHARES[1])
        };
        let most_eden = self.bounds.eden.saturating_mul(2);
        self.bounds = self.bounds_for(young_share);
        self.bounds.eden = self.bounds.eden.min(most_eden);
    }

    /// The work that a collection of so much of eden has left for old regions. They get their least
    /// share even if eden is too large for the goal, or the cycle would hardly advance.
    pub fn spare_work(&self, eden: usize) -> usize {
        let left = self.work() - self.survivors as f64 - eden as f64 * self.eden_work;
        left.max((1.0 - YOUNG_SHARES[1]) * self.work()) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOAL: Duration = Duration::from_millis(20);

    /// Runs a program of which `survival` survives, on a machine that copies a byte in `nanos`. Returns the last pause.
    fn settle(prediction: &mut Prediction, survival: f64, nanos: f64, old_work: usize) -> Duration {
        let pauses = (0..100).map(|_| {
            let (eden, mut tally) = (prediction.bounds.eden, Tally::default());
            tally.ages.promoted[0] = (eden as f64 * survival) as usize;
            tally.evacuated = prediction.spare_work(eden).min(old_work);
            let work = (tally.ages.promoted[0] + tally.evacuated) as f64;
            let tracing = Duration::from_nanos((work * nanos) as u64);
            let costs = Costs {
                tally,
                remembered_cards: 0,
                tracing,
                has_assisted: false,
            };
            let pause = tracing + Duration::from_millis(1);
            prediction.record(&costs, pause, (eden, true));
            prediction.plan(old_work, 1000 * MIB, false);
            pause
        });
        pauses.collect::<Vec<_>>()[99]
    }

    #[test]
    fn pauses_settle_below_the_goal_whatever_the_machine_and_the_program() {
        for (survival, nanos, old_work) in [(1.0, 2.0, 0), (0.3, 0.02, 0), (0.3, 1.0, 500 * MIB)] {
            let pause = settle(&mut Prediction::new(GOAL, 2), survival, nanos, old_work);
            assert!((GOAL * 2 / 5..GOAL / 2).contains(&pause), "{pause:?}");
        }
    }

    #[test]
    fn a_program_that_suddenly_keeps_all_of_eden_pauses_for_under_three_goals() {
        let mut prediction = Prediction::new(GOAL, 2);
        settle(&mut prediction, 0.5, 1.0, 0);
        settle(&mut prediction, 0.001, 1.0, 0);
        assert!(Duration::from_nanos(prediction.bounds.eden as u64) < 3 * GOAL);
        assert!(prediction.bounds.eden > 30 * MIB);
    }

    #[test]
    fn old_regions_get_time_beside_an_eden_of_any_size() {
        let mut prediction = Prediction::new(GOAL, 2);
        settle(&mut prediction, 0.5, 1.0, 0);
        assert!(prediction.spare_work(1000 * MIB) > 3 * MIB);
    }

    #[test]
    fn the_less_room_there_is_the_more_of_a_mixed_collection_is_for_old_regions() {
        let mut prediction = Prediction::new(GOAL, 2);
        settle(&mut prediction, 0.1, 1.0, 0);
        let [roomy, tight] = [1000 * MIB, 10 * MIB].map(|room| {
            prediction.plan(500 * MIB, room, false);
            prediction.spare_work(prediction.bounds.eden)
        });
        assert!(roomy > 0 && tight > roomy * 3 / 2, "{roomy} {tight}");
    }
}
