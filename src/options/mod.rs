//! Strict reading of options: what cannot be honoured is an error that lists the valid choices.

mod choices;
mod table;
mod techniques;

pub use choices::{
    BarrierChoice, BufferDepth, OldChoice, SchedulerChoice, TopologyChoice, TraceChoice,
    YoungChoice,
};
pub(crate) use table::with_our_options;
pub(crate) use techniques::Technique;
pub use techniques::Techniques;

use crate::startup::refuse;
use crate::util::options::{MMTKOption, Options, PlanSelector};
use std::fmt::Debug;
use std::str::FromStr;
use strum::VariantNames;

const PREFIX: &str = "MMTK_";

/// A batch has room for this many, so that sending one allocates nothing.
pub(crate) const MOST_BATCH_EDGES: usize = 128;
pub(crate) const MOST_CHANNEL_BATCHES: usize = 4096;
/// Several times the CPUs of any machine. Each worker has tables, whether or not it is ever started.
pub const MOST_WORKERS: usize = 1 << 15;
/// The greatest tenuring age. A binding keeps an age in four bits of a header.
pub(crate) const GREATEST_AGE: usize = 15;

/// Variables that mmtk-openjdk reads for itself, most of them when it is built.
const BINDING_VARIABLES: &[&str] = &[
    "ENABLE_ALLOCATION_FASTPATH",
    "ENABLE_BARRIER_FASTPATH",
    "EXTREME_ASSERTIONS",
    "FORWARDING_ON_SIDE",
    "MALLOC_MARK_SWEEP",
    "MARK_IN_HEADER",
    "SANITY",
    "VO_BIT",
];

/// Words that upstream's parsers know in one spelling only, besides the plans.
const KEYWORDS: &[&str] = &[
    "true",
    "false",
    "FixedHeapSize",
    "DynamicHeapSize",
    "Delegated",
    "Bounded",
    "ProportionalBounded",
    "Fixed",
    "RoundRobin",
    "AllInSet",
    "Temporal",
    "Nontemporal",
    "Concurrent",
    "Adaptive",
];

impl Options {
    /// Sets an option from text, or says what is wrong and what would be valid.
    pub fn try_set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let name = name.trim().to_lowercase();
        if !Self::NAMES.contains(&name.as_str()) {
            let names = Self::NAMES.join(", ");
            return Err(format!("unknown option {name:?}; the options are {names}"));
        }
        let is_too_many = |count: usize| name == "threads" && count > MOST_WORKERS;
        if !value.trim().parse().is_ok_and(is_too_many) && self.set_from_string(&name, value) {
            Ok(())
        } else {
            let valid = valid_values(&name, self);
            Err(format!("{value:?} is not a valid {name}; it takes {valid}"))
        }
    }

    /// The scheduler that is to run: never `Auto`.
    pub(crate) fn chosen_scheduler(&self) -> SchedulerChoice {
        match *self.scheduler {
            SchedulerChoice::Auto if self.plan_is_ours() => SchedulerChoice::NodeLocal,
            SchedulerChoice::Auto => SchedulerChoice::Stock,
            chosen => chosen,
        }
    }

    /// A hook adds our plans after upstream's last, and fails if this one is no longer the last.
    pub(crate) fn plan_is_ours(&self) -> bool {
        *self.plan as usize > PlanSelector::ConcurrentImmix as usize
    }
}

/// The option's value if it was set, and else the plan's own choice.
pub(crate) fn chosen<T: Copy + Debug + FromStr>(option: &MMTKOption<T>, default: T) -> T {
    if option.was_set() {
        **option
    } else {
        default
    }
}

/// Applies every `MMTK_*` variable, and ends the process at a bad one. An empty one counts as unset.
pub(crate) fn read_environment(options: &mut Options) {
    for (variable, value) in std::env::vars_os() {
        let variable = variable.to_string_lossy();
        let Some(name) = variable.strip_prefix(PREFIX) else {
            continue;
        };
        let Some(value) = value.to_str() else {
            refuse(format!("{variable} is not UTF-8"));
        };
        if value.trim().is_empty() || BINDING_VARIABLES.contains(&name) {
            continue;
        }
        if let Err(cause) = options.try_set(name, value) {
            refuse(format!("{variable}: {cause}"));
        }
    }
}

/// The value as the option's parser wants it spelled.
pub(crate) fn canonical(name: &str, value: &str) -> String {
    if matches!(name, "stats_file" | "timeline_file") {
        return value.trim().to_owned();
    }
    if name == "pause_goal" {
        let value = value.trim().to_lowercase();
        return value.strip_suffix("ms").unwrap_or(&value).trim().to_owned();
    }
    let value = value.split_whitespace().collect::<Vec<_>>().join(" ");
    let value = value.replace(", ", ",").replace(": ", ":");
    let (word, rest) = value.split_at(value.find(':').unwrap_or(value.len()));
    let mut keywords = PlanSelector::VARIANTS.iter().chain(KEYWORDS);
    let keyword = keywords.find(|keyword| keyword.eq_ignore_ascii_case(word));
    format!("{}{rest}", keyword.copied().unwrap_or(word))
}

fn valid_values(name: &str, options: &Options) -> String {
    match name {
        "plan" => PlanSelector::VARIANTS.join(", "),
        "barrier" => BarrierChoice::VARIANTS.join(", "),
        "numa_young" => YoungChoice::VARIANTS.join(", "),
        "numa_old" => OldChoice::VARIANTS.join(", "),
        "numa_trace" => TraceChoice::VARIANTS.join(", "),
        "numa_batch" => format!("a whole number from 1 to {MOST_BATCH_EDGES}"),
        "numa_channel" => format!("a whole number from 1 to {MOST_CHANNEL_BATCHES}"),
        "max_tenuring_age" => format!("a whole number from 0 to {GREATEST_AGE}"),
        "pause_goal" => "a whole number of milliseconds, or 0 for no goal".to_owned(),
        "threads" => format!("a whole number above 0, and up to {MOST_WORKERS}"),
        "region_bytes" => "262144, 524288, 1048576".to_owned(),
        "alloc_buffers" => BufferDepth::VARIANTS.join(", "),
        "scheduler" => SchedulerChoice::VARIANTS.join(", "),
        "scheduler_without" => format!("any of {}, joined by +", Technique::VARIANTS.join(", ")),
        "numa_topology" => TopologyChoice::VALID.to_owned(),
        "gc_trigger" => "FixedHeapSize:SIZE, DynamicHeapSize:MIN,MAX with MIN at most MAX, or \
                         Delegated, where a size is like 512m or 4g"
            .to_owned(),
        "nursery" => "Fixed:BYTES, Bounded:MIN,MAX or ProportionalBounded:MIN,MAX".to_owned(),
        "nursery_zeroing" => "Temporal, Nontemporal, Concurrent, Adaptive".to_owned(),
        "thread_affinity" => "a list of this machine's CPUs, like 0,2-5".to_owned(),
        "immix_defrag_headroom_percent" => "a whole number from 0 to 50".to_owned(),
        "side_metadata_base_address" => format!("only {}", *options.side_metadata_base_address),
        "vm_space_start" => "an address".to_owned(),
        _ if name.contains("perf_") => "nothing, without the perf_counter feature".to_owned(),
        _ if options.clone().set_from_string(name, "false") => "true, false".to_owned(),
        _ => "a whole number above 0".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::options::GCTriggerSelector;

    #[test]
    fn values_ignore_case_and_blanks() {
        let mut options = Options::default();
        for (name, value) in [
            ("PLAN", " naps\r"),
            ("verify", "TRUE"),
            ("gc_trigger", "dynamicheapsize: 8M, 1G"),
            ("numa_topology", "Virtual: 4"),
            ("barrier", "CARD"),
            ("scheduler", "Node-Local"),
            ("scheduler_without", "Binding + last-victim, DEPTH-FIRST"),
            ("stats_file", "True"),
            ("pause_goal", " 20 MS"),
        ] {
            options.try_set(name, value).unwrap();
        }
        assert_eq!(*options.plan, PlanSelector::NAPS);
        assert!(*options.verify);
        assert_eq!(*options.pause_goal, 20);
        let trigger = GCTriggerSelector::DynamicHeapSize(8 << 20, 1 << 30);
        assert_eq!(*options.gc_trigger, trigger);
        assert_eq!(*options.numa_topology, TopologyChoice::Virtual(4));
        assert_eq!(*options.barrier, BarrierChoice::Card);
        assert_eq!(*options.scheduler, SchedulerChoice::NodeLocal);
        let without = *options.scheduler_without;
        assert!(without.contains(Technique::Binding) && without.contains(Technique::DepthFirst));
        assert!(without.contains(Technique::LastVictim) && !without.contains(Technique::Rebinding));
        assert_eq!(*options.stats_file, "True");
    }

    #[test]
    fn the_plans_after_upstreams_last_are_ours() {
        for (plan, ours) in [
            ("NoGC", false),
            ("ConcurrentImmix", false),
            ("NAPS", true),
            ("NumaGiC", true),
            ("BIBOP", true),
        ] {
            let mut options = Options::default();
            options.try_set("plan", plan).unwrap();
            assert_eq!(options.plan_is_ours(), ours, "{plan}");
        }
    }

    #[test]
    fn an_error_names_the_value_and_the_valid_choices() {
        for (name, value, choice) in [
            ("plan", "NASP", "GenImmix"),
            ("verify", "yes", "true, false"),
            ("scheduler", "local", "node-local"),
            ("scheduler_without", "binding+parking", "lazy-parking"),
            (
                "numa_old",
                "segregated",
                "fragmented, interleaved, first-touch",
            ),
            ("numa_trace", "mixed", "adaptive"),
            ("numa_batch", "129", "1 to 128"),
            ("numa_channel", "0", "from 1"),
            ("alloc_buffers", "thread", "cache, core"),
            ("max_tenuring_age", "16", "0 to 15"),
            ("pause_goal", "0.5s", "milliseconds"),
            ("survivor_ratio", "0", "above 0"),
            ("threads", "0", "above 0"),
            ("threads", "1 2", "above 0"),
            ("threads", "18446744073709551615", "up to 32768"),
            ("numa_topology", "virtual:0", "virtual:N"),
            ("numa_topology", "virtual:65", "1 to 64"),
            ("gc_trigger", "DynamicHeapSize:2g,1g", "MIN at most MAX"),
        ] {
            let error = Options::default().try_set(name, value).unwrap_err();
            assert!(error.contains(value) && error.contains(choice), "{error}");
        }
        let error = Options::default().try_set("paln", "NAPS").unwrap_err();
        assert!(error.contains("paln") && error.contains("plan,"), "{error}");
    }
}
