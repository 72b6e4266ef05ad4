//! How much the heap may hold before the next collection, and when collecting has stopped helping.

use crate::spaces::sizing::STARVED_DIVISOR;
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
    pub last: Findings,
    /// Collections in a row that a full heap forced after next to no allocation. Free cells of the
    /// wrong size are no use, so the live bytes alone cannot tell.
    pub starved: usize,
}

impl Limit {
    pub fn new(bounds: RangeInclusive<usize>) -> Self {
        let mut limit = Self {
            bytes: 0,
            bounds,
            last: Findings::default(),
            starved: 0,
        };
        limit.record(Findings::default());
        limit
    }

    /// The program may allocate twice what is live, so marking costs half a byte for each byte.
    pub fn record(&mut self, findings: Findings) {
        let (least, most) = self.bounds.clone().into_inner();
        if findings.supplied >= most / STARVED_DIVISOR || self.bytes < most {
            self.starved = 0;
        } else if findings.wanted > 0 {
            self.starved += 1;
        }
        let room = (2 * findings.live).max(LEAST_ROOM) + findings.wanted;
        self.bytes = (findings.held + room).clamp(least, most);
        self.last = findings;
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
    fn only_forced_collections_of_a_heap_at_its_largest_starve() {
        let mut limit = Limit::new(16 * MIB..=500 * MIB);
        for (supplied, wanted, starved) in [(1, 1, 0), (1, 1, 1), (1, 0, 1), (1, 1, 2), (10, 1, 0)]
        {
            limit.record(findings(495 * MIB, supplied * MIB, wanted));
            assert_eq!(limit.starved, starved);
        }
    }
}
