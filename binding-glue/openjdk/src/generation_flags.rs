//! The JVM's flags for the shape of the heap, as options of the plans that read them.

use crate::abi::Flags;
use mmtk::numa::{self, SchedulerChoice};
use mmtk::util::options::PlanSelector::{self, *};
use mmtk::util::options::{NurserySize, Options};
use std::ops::RangeInclusive;

/// HotSpot's default: the old generation is twice the young one.
const NEW_RATIO: usize = 2;

/// All that the header has room for. HotSpot's 16 means never.
const GREATEST_AGE: usize = 15;

pub fn is_ours(plan: PlanSelector) -> bool {
    numa::is_generational(plan).is_some()
}

pub fn has_nursery(plan: PlanSelector) -> bool {
    numa::is_generational(plan).unwrap_or(matches!(plan, GenCopy | GenImmix | StickyImmix))
}

/// Sets the options that the user has not set by their own names.
pub fn apply(flags: &Flags, heap: &RangeInclusive<usize>, options: &mut Options) {
    let plan = *options.plan;
    if has_nursery(plan) && !options.nursery.was_set() {
        let (initial, max) = (flags.young_initial_bytes, flags.young_max_bytes);
        if let Some((min, max)) = young_bounds(initial, max, flags.new_ratio, heap) {
            options.nursery.set(NurserySize::Bounded { min, max });
        }
    }
    if has_nursery(plan) && is_ours(plan) {
        if flags.survivor_ratio > 0 && !options.survivor_ratio.was_set() {
            options.survivor_ratio.set(flags.survivor_ratio);
        }
        if !options.max_tenuring_age.was_set() {
            options
                .max_tenuring_age
                .set(flags.max_tenuring_age.min(GREATEST_AGE));
        }
        // Under MMTk's scheduler the flag is ignored, with a warning.
        if !options.pause_goal.was_set() && *options.scheduler != SchedulerChoice::Stock {
            options.pause_goal.set(flags.pause_goal);
        }
        if flags.concurrent_workers > 0 && !options.concurrent_threads.was_set() {
            options.concurrent_threads.set(flags.concurrent_workers);
        }
    }
    if is_ours(plan) && !options.pretouch.was_set() {
        options.pretouch.set(flags.pretouch);
    }
}

/// The least and the greatest young generation that Parallel would have, if any of `NewSize`,
/// `MaxNewSize` and `NewRatio` is given.
fn young_bounds(
    initial: usize,
    max: usize,
    ratio: usize,
    heap: &RangeInclusive<usize>,
) -> Option<(usize, usize)> {
    if [initial, max, ratio] == [0; 3] {
        return None;
    }
    let parts = if ratio > 0 { ratio } else { NEW_RATIO }.saturating_add(1);
    let max = if max > 0 { max } else { heap.end() / parts };
    let (min, max) = match (initial, heap.start() == heap.end()) {
        (0, true) => (max, max),
        (0, false) => (max.min(heap.start() / parts), max),
        (_, true) => (initial, initial),
        (_, false) => (initial, max.max(initial)),
    };
    Some((min.min(*heap.end()), max.min(*heap.end())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_young_generation_is_sized_as_under_parallel() {
        for (flags, heap, expected) in [
            ((0, 0, 0), 90..=900, None),
            ((600, 600, 0), 90..=900, Some((600, 600))),
            ((0, 0, 8), 90..=900, Some((10, 100))),
            ((0, 200, 8), 90..=900, Some((10, 200))),
            ((0, 200, 0), 900..=900, Some((200, 200))),
            ((50, 0, 0), 90..=900, Some((50, 300))),
            ((400, 0, 0), 600..=900, Some((400, 400))),
            ((50, 0, 0), 900..=900, Some((50, 50))),
            ((2000, 2000, 0), 90..=900, Some((900, 900))),
        ] {
            assert_eq!(young_bounds(flags.0, flags.1, flags.2, &heap), expected);
        }
    }
}
