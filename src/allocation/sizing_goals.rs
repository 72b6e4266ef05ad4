//! What a user may ask of the heap's size, within its least and its greatest.

use crate::memory::MIB;
use std::ops::RangeInclusive;

/// With less room than this, a small program would collect all the time.
const LEAST_ROOM: usize = 8 * MIB;
/// Whatever the greatest free share, this part of the live data is free. The next is the same for a soft maximum.
const FREE_SHARE_DIVISOR: usize = 20;
const SOFT_MAX_DIVISOR: usize = 8;

/// Goals for [`crate::numa::Heap::set_sizing_goals`]. None of them makes an allocation fail.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SizingGoals {
    /// The heap grows while collections take more than this share of the time. None leaves it to the plan.
    pub gc_time_share: Option<f64>,
    /// How much of the heap is free after a collection of all of it.
    pub free_percent: RangeInclusive<usize>,
    /// The heap is collected sooner than grow beyond this, for as long as the live data fits.
    pub soft_max_bytes: usize,
}

impl Default for SizingGoals {
    fn default() -> Self {
        Self {
            gc_time_share: None,
            free_percent: 0..=100,
            soft_max_bytes: usize::MAX,
        }
    }
}

impl SizingGoals {
    /// The sizes that meet the goals, for a heap of such `bounds` with so many `live` bytes.
    pub(crate) fn sizes(
        &self,
        live: usize,
        bounds: &RangeInclusive<usize>,
    ) -> RangeInclusive<usize> {
        let with_free = |percent: &usize| {
            let used_percent = 100usize.saturating_sub(*percent);
            let size = (100 * live).checked_div(used_percent);
            size.unwrap_or(usize::MAX).max(*bounds.start())
        };
        let soft_max = self.soft_max_bytes.max(live + live / SOFT_MAX_DIVISOR);
        let most = with_free(self.free_percent.end())
            .max(live + live / FREE_SHARE_DIVISOR)
            .min(soft_max)
            .max(live + LEAST_ROOM)
            .min(*bounds.end());
        with_free(self.free_percent.start()).min(most)..=most
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_goals_narrow_the_bounds_but_always_leave_room() {
        const NONE: usize = 1 << 40;
        for (free_percent, soft_max, live, expected) in [
            (0..=100, NONE, 0, 100..=1000),
            (0..=100, NONE, 990, 990..=1000),
            (20..=50, NONE, 200, 250..=400),
            (20..=50, NONE, 10, 100..=100),
            (0..=0, NONE, 400, 400..=420),
            (100..=100, NONE, 10, 1000..=1000),
            (90..=100, 300, 200, 300..=300),
            (0..=100, 50, 10, 50..=50),
            (0..=100, 300, 400, 400..=450),
            (0..=100, 0, 0, 8..=8),
        ] {
            let goals = SizingGoals {
                free_percent,
                soft_max_bytes: soft_max * MIB,
                ..SizingGoals::default()
            };
            let sizes = goals.sizes(live * MIB, &(100 * MIB..=1000 * MIB));
            assert_eq!(
                sizes.start() / MIB..=sizes.end() / MIB,
                expected,
                "{goals:?}"
            );
        }
    }
}
