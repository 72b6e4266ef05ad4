//! What stops start-up, and what must not.

use mmtk::util::options::PlanSelector;
use numagc_test_vm::*;

use crate::heap_size::{assert_list_intact, grow_list};
use crate::{heap, OUR_PLANS};

const GIB: usize = 1 << 30;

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

/// Asserts that a list of `bytes` survives each kind of collection.
fn assert_usable(thread: &mut Thread, bytes: usize) {
    let cells = grow_list(thread, 0, bytes);
    assert_eq!(cells, bytes / KIB);
    for scope in [Scope::Young, Scope::Full] {
        thread.collect(scope);
        assert_list_intact(thread, cells);
    }
}

#[test]
fn any_heap_and_young_generation_start_with_any_number_of_workers_and_nodes() {
    // The lengths of the lists share no factor, so the seeds run through their combinations.
    let pick = |choices: &[usize], seed: u64| choices[seed as usize % choices.len()];
    for_each_seed(70, |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let plan = OUR_PLANS[seed as usize % 3];
        let workers = pick(&[1, 3, 65, 384, 1024], seed);
        let bytes = pick(&[2, 9, 64, 1001, 8 << 10, 20 << 10, 200 << 10], seed) * MIB;
        let young = bytes / 100 * pick(&[0, 10, 50, 95], seed);
        let nodes = rng.choice([1, 2, 7, 64]).unwrap();
        // Compressed references reach 32 GiB.
        let layouts = [Layout::Wide, Layout::Tight, Layout::Compressed];
        let fitting = 1 + usize::from(bytes <= 20 * GIB) + usize::from(bytes <= 8 * GIB);
        let mut config = Config::new(plan)
            .flavour(rng.choice([Flavour::Plain, Flavour::Extended]).unwrap())
            .layout(layouts[rng.usize(..fitting)])
            .option("threads", workers)
            .option("numa_topology", format!("virtual:{nodes}"))
            .heap(bytes, bytes);
        let has_nursery = young > 0 && plan != "BIBOP";
        if has_nursery {
            config = config.option("nursery", format!("Fixed:{young}"));
        }
        eprintln!("{config:?}");
        let thread = &mut config.start();
        if has_nursery {
            let usage = heap().usage();
            let found = usage.eden.capacity + 2 * usage.survivor.capacity;
            // Each of the three spaces may be rounded to a region.
            let slack = 3 * MIB + young / 100;
            assert!(found.abs_diff(young) <= slack, "{found} bytes, not {young}");
        }
        assert_usable(thread, 256 * KIB);
    });
}

#[test]
fn a_heap_of_up_to_3_gib_starts_in_3_gib_of_addresses() {
    for plan in OUR_PLANS {
        for bytes in [2500 * MIB, 3 * GIB] {
            for (nodes, workers) in [(1, 2), (8, 256)] {
                Case::new(format!("{plan}, {bytes} bytes, {nodes} nodes")).passes(|| {
                    let config = Config::new(plan)
                        .layout(Layout::ThreeGib)
                        .option("threads", workers)
                        .option("numa_topology", format!("virtual:{nodes}"));
                    let thread = &mut config.heap(bytes, bytes).start();
                    let large = thread.allocate(Shape::record(0, 8 * MIB));
                    large.stamp(1);
                    thread.root(1).set(Some(large));
                    assert_usable(thread, 8 * MIB);
                    assert!(thread.root(1).get() == Some(large) && large.has_stamp(1));
                });
            }
        }
    }
}
