//! What stops start-up, and what must not.

use mmtk::util::options::PlanSelector;
use numagc_test_vm::*;

fn start_and_collect() {
    let thread = &mut Config::from_environment().start();
    thread.allocate(Shape::record(0, 0));
    thread.collect(Scope::Full);
}

fn naps_with(variable: &str, value: &str) -> Case {
    Case::new(format!("{variable}={value}"))
        .env("MMTK_PLAN", "NAPS")
        .env("MMTK_GC_TRIGGER", "FixedHeapSize:64m")
        .env(variable, value)
}

#[test]
fn a_bad_option_or_value_stops_start_up_with_the_valid_choices() {
    for (variable, value, words) in [
        ("MMTK_PLAN", "NASP", ["NASP", "NAPS", "GenImmix"]),
        ("MMTK_PALN", "NAPS", ["MMTK_PALN", "plan,", "numa_topology"]),
        ("MMTK_VERIFY", "yes", ["yes", "true", "false"]),
        ("MMTK_BARRIER", "satb", ["satb", "card", "object"]),
        ("MMTK_SCHEDULER", "fast", ["fast", "node-local", "stock"]),
        ("MMTK_THREADS", "0", ["MMTK_THREADS", "\"0\"", "above 0"]),
        ("MMTK_NUMA_TOPOLOGY", "4", ["\"4\"", "system", "virtual:N"]),
        (
            "MMTK_NUMA_TOPOLOGY",
            "virtual:0",
            [":0", "system", "from 1"],
        ),
    ] {
        naps_with(variable, value).stops_with(&words, start_and_collect);
    }
}

#[test]
fn an_impossible_heap_size_stops_start_up_with_the_cause() {
    for (value, cause) in [
        ("64m", "FixedHeapSize:SIZE"),
        ("FixedHeapSize:lots", "512m"),
        ("FixedHeapSize:0", "size"),
        ("DynamicHeapSize:2g,1g", "MIN at most MAX"),
        ("FixedHeapSize:4k", "too small"),
        ("FixedHeapSize:900t", "does not fit"),
        ("FixedHeapSize:99999999999999t", "size"),
    ] {
        naps_with("MMTK_GC_TRIGGER", value).stops_with(&["numagc: ", cause], start_and_collect);
    }
}

#[test]
fn a_heap_too_large_for_the_layout_stops_start_up() {
    Case::new("tight").stops_with(&["numagc: ", "address"], || {
        let config = Config::new("NAPS").layout(Layout::Tight);
        config.option("gc_trigger", "FixedHeapSize:1g").start();
    });
}

#[test]
fn a_statistics_file_that_cannot_be_written_stops_start_up() {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/no such folder/stats.json");
    naps_with("MMTK_STATS_FILE", path).stops_with(&["no such folder"], start_and_collect);
}

#[test]
fn values_as_users_type_them_and_a_bindings_build_variables_pass() {
    for (variable, value) in [
        ("MMTK_PLAN", "naps"),
        ("MMTK_PLAN", " Naps\r"),
        ("MMTK_NUMA_TOPOLOGY", "Virtual: 3"),
        ("MMTK_GC_TRIGGER", "dynamicheapsize: 8M, 1G"),
        ("MMTK_VERIFY", "TRUE"),
        ("MMTK_VO_BIT", "1"),
        ("MMTK_MARK_IN_HEADER", "1"),
        ("MMTK_EXTREME_ASSERTIONS", "1"),
        ("MMTK_MALLOC_MARK_SWEEP", "1"),
    ] {
        naps_with(variable, value).passes(|| {
            start_and_collect();
            assert_eq!(*mmtk().get_options().plan, PlanSelector::NAPS);
        });
    }
}
