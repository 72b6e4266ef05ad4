//! How much the heap may hold before the next collection, and when collecting has stopped helping.

use crate::allocation::STARVED_DIVISOR;
use std::ops::RangeInclusive;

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
}

pub(super) struct Limit {
    bounds: RangeInclusive<usize>,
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
    pub fn new(bounds: RangeInclusive<usize>) -> Self {
        let mut limit = Self {
            bytes: 0,
            held_back: 0,
            bounds,
            last: Findings::default(),
            starved: 0,
        };
        limit.record(Findings::default());
        // Nothing is known yet, and what the first cycle pins stays pinned.
        limit.hold_back(limit.bounds.end() / 3);
        limit
    }

    /// The program may allocate twice what is live, so marking costs half a byte for each byte.
    pub fn record(&mut self, findings: Findings) {
        let (least, most) = self.bounds.clone().into_inner();
        let dropped = self.last.live.saturating_sub(findings.live);
        if findings.supplied.max(dropped) >= most / STARVED_DIVISOR || self.bytes < most {
            self.starved = 0;
        } else if findings.wanted > 0 {
            self.starved += 1;
        }
        let room = (2 * findings.live).max(LEAST_ROOM) + findings.wanted;
        self.bytes = (findings.held + room).clamp(least, most);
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
        }
    }

    #[test]
    fn the_limit_follows_the_live_data_within_its_bounds() {
        let mut limit = Limit::new(16 * MIB..=500 * MIB);
        for (live, wanted, expected) in [(100, 0, 300), (1, 0, 16), (1, 90, 99), (400, 0, 500)] {
            limit.record(findings(live * MIB, 100 * MIB, wanted * MIB));
            assert_eq!(limit.bytes, expected * MIB);
        }
    }

    #[test]
    fn pages_are_held_back_only_when_some_are_pinned_and_the_heap_cannot_grow() {
        let mut limit = Limit::new(16 * MIB..=600 * MIB);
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
        let mut limit = Limit::new(16 * MIB..=500 * MIB);
        for (supplied, wanted, starved) in [(1, 1, 0), (1, 1, 1), (1, 0, 1), (1, 1, 2), (10, 1, 0)]
        {
            limit.record(findings(495 * MIB, supplied * MIB, wanted));
            assert_eq!(limit.starved, starved);
        }
    }

    #[test]
    fn a_fall_in_the_live_data_ends_starvation() {
        let mut limit = Limit::new(500 * MIB..=500 * MIB);
        for (live, starved) in [(495, 1), (490, 2), (480, 0)] {
            limit.record(findings(live * MIB, 0, MIB));
            assert_eq!(limit.starved, starved);
        }
    }
}
