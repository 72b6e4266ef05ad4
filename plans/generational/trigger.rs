//! Decides when a concurrent cycle begins: early enough to end before the old generation is full.

use std::time::Duration;

/// A cycle is expected to take this much longer than the last did.
const MARGIN: f64 = 1.5;
/// This part of the heap is to be left when a cycle ends.
const RESERVE_DIVISOR: usize = 20;
/// Between two cycles the old generation takes at least this part of the room that it had.
const GROWTH_DIVISOR: usize = 8;
/// The rate of promotion is that of about this time.
const RATE_PERIOD: Duration = Duration::from_secs(2);

/// How full the old generation is, in bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Occupancy {
    pub used: usize,
    /// Where a heap without a pause goal would be collected, sooner than grow.
    pub soft_limit: usize,
    /// Beyond this, the young generation has to shrink, or the heap to pass its soft maximum.
    pub hard_limit: usize,
    pub heap: usize,
}

impl Occupancy {
    pub fn room(self) -> usize {
        self.hard_limit.saturating_sub(self.used)
    }

    /// Whether a cycle is behind, if it should have left the program this much room by now.
    pub fn is_behind(self, least_room: usize) -> bool {
        self.room() < least_room.max(self.heap / RESERVE_DIVISOR / 2)
    }
}

pub(super) struct Trigger {
    /// In bytes a second.
    promotion_rate: f64,
    /// What a cycle takes for each old byte, until it frees any.
    seconds_per_byte: f64,
    /// What the last cycle or full collection left.
    pub left: usize,
}

impl Trigger {
    pub fn new(markers: usize) -> Self {
        Self {
            promotion_rate: 0.0,
            seconds_per_byte: 4e-9 / markers as f64,
            left: 0,
        }
    }

    pub fn record_promotion(&mut self, bytes: usize, period: Duration) {
        let period = period.max(Duration::from_nanos(1));
        let weight = period.div_duration_f64(RATE_PERIOD).min(1.0);
        self.promotion_rate += weight * (bytes as f64 / period.as_secs_f64() - self.promotion_rate);
    }

    pub fn record_cycle(&mut self, old_bytes: usize, time: Duration) {
        let sample = time.as_secs_f64() / old_bytes.max(1) as f64;
        self.seconds_per_byte = sample.max(self.seconds_per_byte.midpoint(sample));
    }

    pub fn is_due(&self, old: Occupancy) -> bool {
        let promoted = MARGIN * self.promotion_rate * self.seconds_per_byte * old.used as f64;
        let needed = (promoted as usize).saturating_add(old.heap / RESERVE_DIVISOR);
        let least_growth = old.soft_limit.saturating_sub(self.left) / GROWTH_DIVISOR;
        (old.used >= old.soft_limit || old.room() <= needed) && old.used > self.left + least_growth
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::MIB;

    /// In MiB, for a heap of 1000 whose cycles take 1 s for 1000.
    fn first_due(promoted_in_a_second: usize, left: usize, soft_limit: usize) -> Option<usize> {
        let mut trigger = Trigger::new(1);
        (0..30).for_each(|_| trigger.record_cycle(1000 * MIB, Duration::from_secs(1)));
        trigger.record_promotion(2 * promoted_in_a_second * MIB, RATE_PERIOD);
        trigger.left = left * MIB;
        (0..1000).find(|used| {
            trigger.is_due(Occupancy {
                used: used * MIB,
                soft_limit: soft_limit * MIB,
                hard_limit: 900 * MIB,
                heap: 1000 * MIB,
            })
        })
    }

    #[test]
    fn a_cycle_begins_sooner_the_faster_the_program_promotes() {
        assert_eq!(first_due(0, 100, 900), Some(850));
        assert_eq!(first_due(200, 100, 900), Some(654));
    }

    #[test]
    fn a_heap_that_could_grow_is_collected_at_its_soft_limit() {
        assert_eq!(first_due(0, 100, 300), Some(300));
    }

    #[test]
    fn cycles_do_not_follow_each_other_while_nothing_is_promoted() {
        assert_eq!(first_due(200, 820, 900), Some(831));
    }
}
