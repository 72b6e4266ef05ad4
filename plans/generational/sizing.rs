//! Decides, after each collection, how large each space may be and when to collect in full.
//!
//! The young generation doubles while collections take a noticeable share of the time, and shrinks
//! when they do not. It is at most half of what the live data leaves, so that the old generation
//! always has room for one collection in which everything survives, unless the user insists. The old generation may grow
//! to twice the live data before it is collected. The two together stay between the least and the
//! greatest heap size, or the narrower bounds that the user's goals give. During a `bypass`, eden takes all of that.

use super::bypass::{Bypass, FullCollection};
use super::tenuring::Tenuring;
use crate::allocation::{SizingGoals, STARVED_DIVISOR};
use crate::policies::nursery::AgeTable;
use std::ops::RangeInclusive;
use std::time::Duration;

/// The default share of the time in young collections above which eden grows.
const GROW_ABOVE: f64 = 0.015;
/// It shrinks below this part of that share.
const SHRINK_DIVISOR: f64 = 5.0;

/// What a collection found.
pub(super) struct Outcome {
    /// The survivors of a young collection; none for a full one.
    pub ages: Option<AgeTable>,
    pub pause: Duration,
    /// How long the program ran before it.
    pub interval: Duration,
    /// The limit that eden had.
    pub eden: usize,
    pub eden_used: usize,
    pub old_used: usize,
    pub survivor_used: usize,
    /// The small young objects that a full collection found live.
    pub young_live: usize,
    /// The largest allocation that failed before it, or zero.
    pub wanted: usize,
}

/// What holds until the next collection, and in it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub eden: usize,
    /// What eden may take of the old generation's room besides, during a bypass.
    pub eden_in_old: usize,
    /// What a survivor space may hold; more is promoted.
    pub survivor: usize,
    /// What a survivor space is likely to hold.
    pub survivor_expected: usize,
    /// The large objects that may stay young. That costs no copy, so it does not depend on the age table.
    pub young_large: usize,
    pub old: usize,
    /// Objects of this age are promoted.
    pub tenuring_age: usize,
    pub next_is_full: bool,
}

impl Limits {
    /// Eden, and the survivors of both the last collection and the next.
    pub fn young(&self) -> usize {
        self.eden + 2 * self.survivor_expected
    }
}

/// What the options say of the young generation.
#[derive(Clone)]
pub(super) struct YoungRules {
    pub bytes: RangeInclusive<usize>,
    /// Whether the user chose `bytes`, whose least then holds for as long as it fits at all.
    pub insisted: bool,
    /// A survivor space's greatest share of it.
    pub survivor_divisor: usize,
    pub max_tenuring_age: usize,
}

impl YoungRules {
    /// The greatest young generation that so many free bytes allow.
    pub fn most_within(free: usize) -> usize {
        free - free / 64
    }
}

pub(super) struct Sizing {
    heap: RangeInclusive<usize>,
    pub rules: YoungRules,
    goals: SizingGoals,
    young: usize,
    /// What the last full collection left, or the last concurrent cycle marked.
    pub live: usize,
    /// Smoothed over young collections.
    pause_share: f64,
    /// What is promoted, as a share of eden.
    promoted_share: f64,
    survivor_peak: usize,
    tenuring: Tenuring,
    bypass: Bypass,
    /// Full collections in a row that starved the program.
    pub starved: usize,
}

impl Sizing {
    pub fn new(heap: RangeInclusive<usize>, rules: YoungRules) -> Self {
        Self {
            heap,
            young: *rules.bytes.start(),
            survivor_peak: rules.bytes.start() / 16,
            rules,
            goals: SizingGoals::default(),
            live: 0,
            pause_share: 0.0,
            promoted_share: 0.0,
            tenuring: Tenuring::default(),
            bypass: Bypass::default(),
            starved: 0,
        }
    }

    pub fn record(&mut self, outcome: &Outcome) {
        match outcome.ages {
            Some(ages) => self.record_young(outcome, ages),
            None => self.record_full(outcome),
        }
        self.fit_young();
        let Outcome {
            pause,
            eden_used,
            old_used,
            young_live,
            ..
        } = *outcome;
        match outcome.ages {
            Some(_) => self.bypass.record_young(pause, eden_used, old_used),
            None if outcome.wanted == 0 => self.bypass.begin_period(old_used),
            None => {
                let free = (self.old_limit() + self.young).saturating_sub(old_used);
                let full = FullCollection {
                    pause,
                    live: old_used,
                    young_live,
                    free,
                };
                self.bypass.end_period(full, eden_used);
            }
        }
    }

    /// Returns whether they differ from the last.
    pub fn set_goals(&mut self, goals: &SizingGoals) -> bool {
        let is_new = self.goals != *goals;
        if is_new {
            self.goals = goals.clone();
            self.fit_young();
        }
        is_new
    }

    fn fit_young(&mut self) {
        let (least, most) = self.rules.bytes.clone().into_inner();
        let room = (self.goals.sizes(self.live, &self.heap).end()).saturating_sub(self.live);
        self.young = self.young.clamp(least, most).min(room / 2);
        if self.rules.insisted {
            self.young = self
                .young
                .max(least.min(YoungRules::most_within(self.headroom())));
        }
    }

    fn record_young(&mut self, outcome: &Outcome, ages: AgeTable) {
        self.tenuring.record(ages);
        let promoted = ages.promoted.iter().sum::<usize>() as f64;
        let share = (promoted / outcome.eden.max(1) as f64).min(1.0);
        self.promoted_share = (self.promoted_share + share) / 2.0;
        let faded = self.survivor_peak - self.survivor_peak / 8;
        self.survivor_peak = faded.max(outcome.survivor_used);
        let cycle = (outcome.pause + outcome.interval).max(Duration::from_nanos(1));
        self.pause_share = (self.pause_share + outcome.pause.div_duration_f64(cycle)) / 2.0;
        let goal = self.goals.gc_time_share.unwrap_or(GROW_ABOVE);
        if self.pause_share > goal {
            // Or the collections of the smaller size would double it again.
            self.pause_share /= 2.0;
            self.young *= 2;
        } else if self.pause_share < goal / SHRINK_DIVISOR {
            self.young -= self.young / 8;
        }
    }

    fn record_full(&mut self, outcome: &Outcome) {
        self.tenuring.forget_survivors();
        self.live = outcome.old_used;
        let asked_for = outcome.wanted == 0;
        if asked_for {
            // The program asked, so it probably expects memory to be given back.
            self.young = self.young.min(self.live);
        }
        if self.headroom() >= self.heap.end() / STARVED_DIVISOR {
            self.starved = 0;
        } else if !asked_for {
            self.starved += 1;
        }
    }

    fn headroom(&self) -> usize {
        self.heap.end().saturating_sub(self.live)
    }

    fn old_limit(&self) -> usize {
        let (least, most) = self.goals.sizes(self.live, &self.heap).into_inner();
        // Under -Xmn the goals may leave no room to promote to.
        let most = most.max(self.live + 2 * self.young).min(*self.heap.end());
        (2 * self.live + self.young)
            .max(least.saturating_sub(self.young))
            .min(most - self.young)
    }

    /// The limits for a heap that holds so much, and in which `wanted` bytes could not be had.
    pub fn limits(&self, old_used: usize, survivor_used: usize, wanted: usize) -> Limits {
        let usual = self.generational_limits(old_used, survivor_used, wanted);
        let free = (usual.old + self.young).saturating_sub(old_used + survivor_used);
        if !self.bypass.is_on() || self.rules.insisted || free <= usual.eden {
            return usual;
        }
        Limits {
            eden: free.min(self.young),
            eden_in_old: free.saturating_sub(self.young),
            survivor_expected: 0,
            next_is_full: true,
            ..usual
        }
    }

    fn generational_limits(&self, old_used: usize, survivor_used: usize, wanted: usize) -> Limits {
        let (heap_max, old) = (*self.heap.end(), self.old_limit());

        // A full collection costs about two copies of the live data, and makes room for the rest.
        let promotion_cost = 2.0 * self.live as f64 / old.saturating_sub(self.live).max(1) as f64;
        let age = self.tenuring.age(promotion_cost.clamp(1.0, 9.0));
        // When all should be promoted at once, a sample stays young to show when that changes.
        let divisor = self.rules.survivor_divisor;
        let survivor = self.young / if age == 0 { divisor.max(64) } else { divisor };
        let survivor_expected = self.survivor_peak.min(survivor);

        let free = heap_max.saturating_sub(old_used + survivor_used);
        let eden = (self.young - 2 * survivor_expected).min(free);
        let wanted_fits = wanted <= free;
        // Promotion past the old generation's limit would find no room, since eden is still in use.
        let overflows = old_used + (self.promoted_share * eden as f64) as usize > old;
        Limits {
            eden: if wanted_fits { eden.max(wanted) } else { eden },
            eden_in_old: 0,
            survivor,
            survivor_expected,
            young_large: self.young / divisor,
            old,
            tenuring_age: age.max(1).min(self.rules.max_tenuring_age),
            next_is_full: !wanted_fits || overflows || self.starved > 0,
        }
    }

    /// Under a pause goal: fits the young generation to such an eden and survivor space, unless the
    /// user chose its size. Returns that size.
    pub fn bound_young(&mut self, eden: usize, survivor: usize) -> usize {
        if !self.rules.insisted {
            let survivor = self.survivor_peak.min(survivor);
            self.young = self.young.min(eden.saturating_add(2 * survivor));
        }
        self.young
    }

    /// Under a pause goal: the size within which a cycle should end. It needs some room, whatever the soft maximum.
    pub fn paced_size(&self) -> usize {
        let least = self.live + self.live / 4 + 2 * self.young;
        self.goals.soft_max_bytes.max(least).min(*self.heap.end())
    }

    /// Under a pause goal: limits that shrink eden as the heap fills, and so put off a full collection for
    /// as long as there is room at all. The other arguments are those of `limits`.
    pub fn limits_until_full(
        &self,
        most_survivor: usize,
        old_used: usize,
        survivor_used: usize,
        wanted: usize,
    ) -> Limits {
        let (heap_max, usual) = (
            *self.heap.end(),
            self.generational_limits(old_used, survivor_used, wanted),
        );
        let survivor = if self.rules.insisted {
            usual.survivor
        } else {
            usual.survivor.min(most_survivor)
        };
        let survivor_expected = usual.survivor_expected.min(survivor);
        let free = heap_max.saturating_sub(old_used + survivor_used);
        let copied_share = (2.0 * self.promoted_share).clamp(0.25, 1.0);
        let fitting =
            free.saturating_sub(survivor_expected).max(free / 2) as f64 / (1.0 + copied_share);
        let eden = (self.young - 2 * survivor_expected).min(fitting as usize);
        let wanted_fits = wanted <= free;
        let young = eden + 2 * survivor_expected;
        Limits {
            eden: if wanted_fits { eden.max(wanted) } else { eden },
            survivor,
            survivor_expected,
            old: usual.old.max(old_used + eden).min(heap_max - young),
            next_is_full: !wanted_fits || free < heap_max / STARVED_DIVISOR || self.starved > 0,
            ..usual
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    const MIB: usize = 1 << 20;

    fn sizing() -> Sizing {
        Sizing::new(30 * MIB..=900 * MIB, rules())
    }

    fn rules() -> YoungRules {
        YoungRules {
            bytes: 10 * MIB..=300 * MIB,
            insisted: false,
            survivor_divisor: 4,
            max_tenuring_age: 15,
        }
    }

    #[test]
    fn one_slow_pause_does_not_grow_eden_out_of_all_proportion() {
        let mut sizing = sizing();
        collect(&mut sizing, true, 300, 0);
        let later = (0..5).map(|_| collect(&mut sizing, true, 4, 0)).last();
        assert!(later.unwrap().eden <= 40 * MIB);
    }

    #[test]
    fn a_size_that_the_user_chose_holds_until_the_live_data_leaves_no_room_for_it() {
        let rules = YoungRules {
            bytes: 700 * MIB..=700 * MIB,
            insisted: true,
            ..rules()
        };
        let mut sizing = Sizing::new(900 * MIB..=900 * MIB, rules);
        for (live, young) in [(100, 700), (580, 315), (10, 700)] {
            let limits = collect(&mut sizing, false, 1, live * MIB);
            assert_eq!(limits.young(), young * MIB);
        }
    }

    fn collect(sizing: &mut Sizing, young: bool, pause_ms: u64, old_used: usize) -> Limits {
        sizing.record(&Outcome {
            ages: young.then(AgeTable::default),
            pause: Duration::from_millis(pause_ms),
            interval: Duration::from_secs(1),
            eden: 10 * MIB,
            eden_used: 10 * MIB,
            old_used,
            survivor_used: 0,
            young_live: old_used / 4,
            wanted: 16,
        });
        sizing.limits(old_used, 0, 16)
    }

    #[test]
    fn eden_grows_when_pauses_are_costly_and_shrinks_when_they_are_not() {
        let mut sizing = sizing();
        let grown = (0..10).map(|_| collect(&mut sizing, true, 100, 0)).last();
        assert!((290 * MIB..=300 * MIB).contains(&grown.unwrap().eden));
        let shrunk = (0..60).map(|_| collect(&mut sizing, true, 1, 0)).last();
        assert!(shrunk.unwrap().eden <= 10 * MIB);
    }

    #[test]
    fn a_goal_for_the_time_in_collections_decides_whether_eden_grows() {
        for (share, grows) in [(0.2, false), (0.01, true)] {
            let mut sizing = sizing();
            sizing.set_goals(&SizingGoals {
                gc_time_share: Some(share),
                ..SizingGoals::default()
            });
            let last = (0..10).map(|_| collect(&mut sizing, true, 100, 0)).last();
            assert_eq!(last.unwrap().eden > 10 * MIB, grows);
        }
    }

    #[test]
    fn a_soft_maximum_holds_until_the_live_data_passes_it() {
        let mut sizing = sizing();
        sizing.set_goals(&SizingGoals {
            soft_max_bytes: 200 * MIB,
            ..SizingGoals::default()
        });
        for (live, size) in [(120, 200), (400, 450)] {
            collect(&mut sizing, true, 500, live * MIB);
            let limits = collect(&mut sizing, false, 500, live * MIB);
            assert_eq!(limits.young() + limits.old, size * MIB);
            assert!(!limits.next_is_full);
        }
    }

    #[test]
    fn the_limits_never_add_up_to_more_than_the_heap() {
        let mut sizing = sizing();
        for live in (0..=900).step_by(7).map(|size| size * MIB) {
            collect(&mut sizing, true, 500, live);
            let limits = collect(&mut sizing, false, 500, live);
            assert!(limits.young() + limits.old <= 900 * MIB);
            assert!(live + limits.eden <= limits.old);
        }
    }

    #[test]
    fn a_collection_is_full_if_what_it_would_promote_does_not_fit() {
        let mut sizing = Sizing::new(900 * MIB..=900 * MIB, rules());
        sizing.young = 300 * MIB;
        assert!(!sizing.limits(400 * MIB, 0, 0).next_is_full);
        // All of a small eden survives, so all of a large one will.
        let mut ages = AgeTable::default();
        ages.promoted[0] = 10 * MIB;
        for _ in 0..4 {
            sizing.record(&Outcome {
                ages: Some(ages),
                pause: Duration::from_secs(1),
                interval: Duration::from_secs(1),
                eden: 10 * MIB,
                eden_used: 10 * MIB,
                old_used: 0,
                survivor_used: 0,
                young_live: 0,
                wanted: 16,
            });
        }
        assert!(!sizing.limits(300 * MIB, 0, 0).next_is_full);
        assert!(sizing.limits(400 * MIB, 0, 0).next_is_full);
    }

    #[test]
    fn eden_takes_all_the_free_heap_while_young_collections_do_not_pay_unless_the_user_chose_its_size(
    ) {
        for (insisted, eden) in [(false, 600), (true, 300)] {
            let (bytes, max_tenuring_age) = (300 * MIB..=300 * MIB, 0);
            let rules = YoungRules {
                bytes,
                insisted,
                max_tenuring_age,
                ..rules()
            };
            let mut sizing = Sizing::new(900 * MIB..=900 * MIB, rules);
            sizing.survivor_peak = 0;
            collect(&mut sizing, false, 100, 300 * MIB);
            collect(&mut sizing, true, 100, 550 * MIB);
            let limits = collect(&mut sizing, false, 100, 300 * MIB);
            assert_eq!(
                (limits.eden + limits.eden_in_old, limits.next_is_full),
                (eden * MIB, !insisted)
            );
            assert_eq!(limits.young() + limits.old, 900 * MIB);
            assert!(!sizing.limits_until_full(0, 300 * MIB, 0, 16).next_is_full);
        }
    }

    #[test]
    fn a_failed_allocation_gets_room_if_the_heap_has_it() {
        let limits = sizing().limits(100 * MIB, 0, 800 * MIB);
        assert_eq!(limits.eden, 800 * MIB);
        let limits = sizing().limits(MIB, 0, 900 * MIB);
        assert!(limits.eden <= 10 * MIB && limits.next_is_full);
    }

    #[test]
    fn under_a_pause_goal_eden_shrinks_as_the_heap_fills_and_only_a_full_heap_is_collected_in_full()
    {
        let mut sizing = Sizing::new(900 * MIB..=900 * MIB, rules());
        sizing.young = 300 * MIB;
        assert_eq!(sizing.bound_young(100 * MIB, 0), 100 * MIB);
        for used in (0..900).step_by(7).map(|used| used * MIB) {
            let limits = sizing.limits_until_full(0, used, 0, 16);
            assert!(limits.eden <= 100 * MIB && used + limits.eden < 900 * MIB);
            assert!(limits.young() + limits.old <= 900 * MIB);
            assert_eq!(limits.next_is_full, used > 882 * MIB);
        }
    }

    #[test]
    fn starvation_counts_full_collections_in_a_row() {
        let mut sizing = sizing();
        collect(&mut sizing, false, 1, 890 * MIB);
        collect(&mut sizing, false, 1, 895 * MIB);
        assert_eq!(sizing.starved, 2);
        collect(&mut sizing, false, 1, 800 * MIB);
        assert_eq!(sizing.starved, 0);
    }
}
