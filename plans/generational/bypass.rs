//! Decides when to bypass young collections: eden then takes all the free heap, and every collection is full.
//!
//! A *period* runs from one full collection to the next. If objects outlive the young generation but die soon
//! after, the young collections of a period may cost more than the room that they win. The next periods then do
//! without them. Only a heap that keeps filling up with garbage does so, so it gets no kind of pause and no page
//! that it would not have had. A period with young collections follows now and then, to measure them again.

use std::time::Duration;

/// A bypass must promise this share of the cost or less, since it makes full collections more frequent.
const MOST_COST_SHARE: f64 = 0.8;
/// The young objects that are live must fill this part of the free heap, or young collections have little to copy.
const LEAST_YOUNG_DIVISOR: usize = 32;
/// The periods of one bypass double up to this many, while the periods between confirm it.
const MOST_PERIODS: usize = 16;

/// What a full collection found, in bytes.
#[derive(Clone, Copy)]
pub(super) struct FullCollection {
    pub pause: Duration,
    pub live: usize,
    /// The part of that which was young.
    pub young_live: usize,
    /// What the limits leave beside the live data.
    pub free: usize,
}

#[derive(Default)]
pub(super) struct Bypass {
    period: Period,
    /// What the last period with young collections found: the seconds of pause for each allocated
    /// byte, and the young bytes that were live at its end.
    generational_cost: f64,
    young_live: usize,
    periods: usize,
    periods_left: usize,
}

#[derive(Default)]
struct Period {
    paused: Duration,
    allocated: usize,
    /// The old generation at its start, and after its last young collection.
    old_before: usize,
    old_after: usize,
}

impl Bypass {
    pub fn is_on(&self) -> bool {
        self.periods_left > 0
    }

    pub fn record_young(&mut self, pause: Duration, allocated: usize, old_used: usize) {
        self.period.paused += pause;
        self.period.allocated += allocated;
        self.period.old_after = old_used;
    }

    /// It is all that happens after a full collection that the program has asked for.
    pub fn begin_period(&mut self, live: usize) {
        self.period = Period {
            old_before: live,
            ..Period::default()
        };
    }

    /// For a full collection that the heap has needed, after eden had given out so many bytes.
    pub fn end_period(&mut self, full: FullCollection, allocated: usize) {
        let per_byte = |time: Duration, bytes: usize| time.as_secs_f64() / bytes.max(1) as f64;
        let (period, cost) = (&self.period, per_byte(full.pause, full.free));
        if self.is_on() {
            self.periods_left -= 1;
            if cost > self.generational_cost || full.young_live < self.young_live / 2 {
                (self.periods, self.periods_left) = (0, 0);
            }
        } else {
            // A large allocation may have cut the period short, which is no fault of young collections.
            let allocated = full.free.max(period.allocated + allocated);
            self.generational_cost = per_byte(period.paused + full.pause, allocated);
            self.young_live = full.young_live;
            // A program that is loading its data may need no full collection once it has.
            let has_mostly_died = full.live < period.old_before.midpoint(period.old_after);
            let has_much_to_copy = full.young_live > full.free / LEAST_YOUNG_DIVISOR;
            let pays = has_mostly_died
                && has_much_to_copy
                && cost < MOST_COST_SHARE * self.generational_cost;
            self.periods = if pays {
                (2 * self.periods).clamp(2, MOST_PERIODS)
            } else {
                0
            };
            self.periods_left = self.periods;
        }
        self.begin_period(full.live);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FULL: FullCollection = FullCollection {
        pause: Duration::from_millis(100),
        live: 100,
        young_live: 80,
        free: 200,
    };

    /// A period that would have so many young collections of so many ms, and would double the old
    /// generation. Returns `y` if it had them, and `F` if it did not.
    fn period(bypass: &mut Bypass, (young, young_ms): (usize, u64), full: FullCollection) -> char {
        if bypass.is_on() {
            bypass.end_period(full, full.free);
            return 'F';
        }
        for _ in 0..young {
            bypass.record_young(
                Duration::from_millis(young_ms),
                full.free / 2,
                2 * FULL.live,
            );
        }
        bypass.end_period(full, full.free / 2);
        'y'
    }

    fn history(bypass: &mut Bypass, periods: usize, young: (usize, u64)) -> String {
        (0..periods).map(|_| period(bypass, young, FULL)).collect()
    }

    fn bypass() -> Bypass {
        let mut bypass = Bypass::default();
        bypass.begin_period(FULL.live);
        bypass
    }

    const CHEAP: (usize, u64) = (20, 10);
    const COSTLY: (usize, u64) = (1, 80);

    #[test]
    fn young_collections_that_win_room_cheaply_are_never_bypassed() {
        assert_eq!(history(&mut bypass(), 6, CHEAP), "yyyyyy");
    }

    #[test]
    fn costly_ones_are_bypassed_for_ever_longer_until_they_become_cheap() {
        let bypass = &mut bypass();
        assert_eq!(history(bypass, 17, COSTLY), "yFFyFFFFyFFFFFFFF");
        assert_eq!(history(bypass, 340, COSTLY).matches('y').count(), 20);
        assert_eq!(history(bypass, 3, CHEAP), "yyy");
    }

    #[test]
    fn a_program_that_keeps_what_it_promotes_keeps_its_young_collections() {
        let bypass = &mut bypass();
        period(bypass, COSTLY, FullCollection { live: 190, ..FULL });
        assert!(!bypass.is_on());
    }

    #[test]
    fn one_drop_in_the_live_data_is_no_reason_for_a_bypass() {
        let dropped = FullCollection { live: 20, ..FULL };
        let settled = FullCollection {
            young_live: 1,
            ..dropped
        };
        for (young_ms, full) in [(None, dropped), (Some(1), dropped), (Some(500), settled)] {
            let bypass = &mut bypass();
            young_ms
                .into_iter()
                .for_each(|ms| bypass.record_young(Duration::from_millis(ms), 1, 2 * FULL.live));
            bypass.end_period(full, 1);
            assert!(!bypass.is_on(), "{young_ms:?}");
        }
    }

    #[test]
    fn a_bypass_ends_at_once_if_it_costs_too_much_or_objects_begin_to_die_young() {
        let slow = FullCollection {
            pause: 2 * FULL.pause,
            ..FULL
        };
        for full in [
            slow,
            FullCollection {
                young_live: 10,
                ..FULL
            },
        ] {
            let bypass = &mut bypass();
            period(bypass, COSTLY, FULL);
            assert_eq!(period(bypass, COSTLY, full), 'F');
            assert!(!bypass.is_on());
        }
    }
}
