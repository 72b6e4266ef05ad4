//! How much the heap may hold before the next collection, and when collecting has stopped helping.

use crate::allocation::{SizingGoals, STARVED_DIVISOR};
use std::ops::RangeInclusive;
use std::time::Duration;

/// Less room than this would make a small program collect all the time.
const LEAST_ROOM: usize = 8 << 20;

/// What a collection found, in bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Findings {
    pub live: usize,
    /// The pages that live objects keep from other kinds.
    pub held: usize,
    /// What threads were given since the collection before.
    pub supplied: usize,
    /// The largest allocation that failed meanwhile, or zero.
    pub wanted: usize,
    pub pause: Duration,
    /// How long the program ran before it.
    pub interval: Duration,
}

pub(super) struct Limit {
    bounds: RangeInclusive<usize>,
    pub goals: SizingGoals,
    pub bytes: usize,
    /// Empty pages, below the limit, that a collection is better than using up. A size that is
    /// allocated fast and seldom survives would otherwise pin every page with a few objects, and leave
    /// none for a size whose live data grows. So this follows how much is pinned.
    pub held_back: usize,
    pub last: Findings,
    /// Collections in a row that a full heap forced after next to no allocation, and in which the
    /// live data hardly fell. Free cells of the wrong size are no use, so its amount cannot tell.
    pub starved: usize,
}

impl Limit {
    pub fn new(bounds: RangeInclusive<usize>, goals: SizingGoals) -> Self {
        let mut limit = Self {
            bytes: 0,
            held_back: 0,
            bounds,
            goals,
            last: Findings::default(),
            starved: 0,
        };
        limit.record(Findings::default());
        // Nothing is known yet, and what the first cycle pins stays pinned.
        limit.hold_back(limit.bounds.end() / 3);
        limit
    }

    /// The first limit of the same heap, under other goals.
    pub fn with_goals(&self, goals: SizingGoals) -> Self {
        Self::new(self.bounds.clone(), goals)
    }

    /// The next limit. By default the program may allocate twice what is live, so marking costs half a byte for each byte.
    fn size_after(&self, findings: &Findings) -> usize {
        let taken = findings.held + findings.wanted;
        // For the user's goals, free cells are room too, as far as the last cycle shows that they can be used.
        let unavailable = taken - (findings.held - findings.live).min(findings.supplied);
        let wished = match self.goals.gc_time_share {
            None => taken + (2 * findings.live).max(LEAST_ROOM),
            Some(goal) => {
                let cycle = (findings.pause + findings.interval).max(Duration::from_nanos(1));
                // One pause says little, so the room changes by at most a factor of two.
                let factor = (findings.pause.div_duration_f64(cycle) / goal).clamp(0.5, 2.0);
                unavailable + ((findings.supplied as f64 * factor) as usize).max(LEAST_ROOM)
            }
        };
        let sizes = self.goals.sizes(unavailable, &self.bounds);
        (wished.clamp(*sizes.start(), *sizes.end()).max(taken)).min(*self.bounds.end())
    }

    pub fn record(&mut self, findings: Findings) {
        let most = *self.bounds.end();
        let dropped = self.last.live.saturating_sub(findings.live);
        if findings.supplied.max(dropped) >= most / STARVED_DIVISOR || self.bytes < most {
            self.starved = 0;
        } else if findings.wanted > 0 {
            self.starved += 1;
        }
        self.bytes = self.size_after(&findings);
        self.hold_back((findings.held - findings.live).min(most / 6));
        self.last = findings;
    }

    /// Room to grow serves as well.
    fn hold_back(&mut self, bytes: usize) {
        self.held_back = bytes.saturating_sub(self.bounds.end() - self.bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    const MIB: usize = 1 << 20;

    fn findings(live: usize, supplied: usize, wanted: usize) -> Findings {
        Findings {
            live,
            held: live,
            supplied,
            wanted,
            ..Findings::default()
        }
    }

    #[test]
    fn the_limit_follows_the_live_data_within_its_bounds() {
        let mut limit = Limit::new(16 * MIB..=500 * MIB, SizingGoals::default());
        for (live, wanted, expected) in [(100, 0, 300), (1, 0, 16), (1, 90, 99), (400, 0, 500)] {
            limit.record(findings(live * MIB, 100 * MIB, wanted * MIB));
            assert_eq!(limit.bytes, expected * MIB);
        }
    }

    #[test]
    fn the_room_follows_a_goal_for_the_time_in_collections() {
        let goals = SizingGoals {
            gc_time_share: Some(0.125),
            ..SizingGoals::default()
        };
        let mut limit = Limit::new(16 * MIB..=500 * MIB, goals);
        for (interval, expected) in [(1, 300), (7, 200), (99, 150)] {
            limit.record(Findings {
                pause: Duration::from_secs(1),
                interval: Duration::from_secs(interval),
                ..findings(100 * MIB, 100 * MIB, 0)
            });
            assert_eq!(limit.bytes, expected * MIB);
        }
    }

    #[test]
    fn free_cells_count_towards_a_soft_maximum_unless_they_go_unused() {
        let goals = SizingGoals {
            soft_max_bytes: 160 * MIB,
            ..SizingGoals::default()
        };
        let mut limit = Limit::new(16 * MIB..=500 * MIB, goals);
        for (supplied, expected) in [(60, 160), (0, 180)] {
            limit.record(Findings {
                held: 160 * MIB,
                ..findings(100 * MIB, supplied * MIB, 0)
            });
            assert_eq!(limit.bytes, expected * MIB);
        }
    }

    #[test]
    fn pages_are_held_back_only_when_some_are_pinned_and_the_heap_cannot_grow() {
        let mut limit = Limit::new(16 * MIB..=600 * MIB, SizingGoals::default());
        for (live, held, expected) in [(300, 300, 0), (300, 340, 40), (300, 500, 100), (10, 200, 0)]
        {
            limit.record(Findings {
                held: held * MIB,
                ..findings(live * MIB, 100 * MIB, 0)
            });
            assert_eq!(limit.held_back, expected * MIB);
        }
    }

    #[test]
    fn only_forced_collections_of_a_heap_at_its_largest_starve() {
        let mut limit = Limit::new(16 * MIB..=500 * MIB, SizingGoals::default());
        for (supplied, wanted, starved) in [(1, 1, 0), (1, 1, 1), (1, 0, 1), (1, 1, 2), (10, 1, 0)]
        {
            limit.record(findings(495 * MIB, supplied * MIB, wanted));
            assert_eq!(limit.starved, starved);
        }
    }

    #[test]
    fn a_fall_in_the_live_data_ends_starvation() {
        let mut limit = Limit::new(500 * MIB..=500 * MIB, SizingGoals::default());
        for (live, starved) in [(495, 1), (490, 2), (480, 0)] {
            limit.record(findings(live * MIB, 0, MIB));
            assert_eq!(limit.starved, starved);
        }
    }
}
