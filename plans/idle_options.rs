//! A benchmark that sets an option must not believe that it took effect when it did not.

use crate::util::options::Options;

/// The options that are set, but that the plan does not read. `is_generational` is none for
/// upstream's plans.
pub(super) fn idle_options(options: &Options, is_generational: Option<bool>) -> Vec<&'static str> {
    let generational = [
        ("barrier", options.barrier.was_set()),
        ("card_summary", options.card_summary.was_set()),
        ("numa_young", options.numa_young.was_set()),
        ("numa_old", options.numa_old.was_set()),
        ("numa_copy", options.numa_copy.was_set()),
        ("numa_compact", options.numa_compact.was_set()),
        ("alloc_buffers", options.alloc_buffers.was_set()),
        ("pause_goal", *options.pause_goal > 0),
        ("survivor_ratio", options.survivor_ratio.was_set()),
        ("max_tenuring_age", options.max_tenuring_age.was_set()),
    ];
    let ours = [
        ("pretouch", *options.pretouch),
        ("region_bytes", options.region_bytes.was_set()),
        ("numa_trace", options.numa_trace.was_set()),
        ("numa_roots", options.numa_roots.was_set()),
        ("numa_batch", options.numa_batch.was_set()),
        ("numa_channel", options.numa_channel.was_set()),
        ("count_locality", *options.count_locality),
        ("verify", *options.verify),
    ];
    let generational = generational
        .iter()
        .filter(|_| is_generational != Some(true));
    let unread = generational.chain(ours.iter().filter(|_| is_generational.is_none()));
    unread
        .filter(|(_, is_set)| *is_set)
        .map(|&(name, _)| name)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_that_the_plan_does_not_read_are_named() {
        let mut options = Options::default();
        options.try_set("verify", "true").unwrap();
        options.try_set("numa_young", "First-Touch").unwrap();
        assert!(idle_options(&options, Some(true)).is_empty());
        assert_eq!(idle_options(&options, Some(false)), ["numa_young"]);
        assert_eq!(idle_options(&options, None), ["numa_young", "verify"]);
    }
}
