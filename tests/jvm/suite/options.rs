//! Options reach MMTk, as the statistics file shows.

use serde_json::{json, Value};

use crate::java::Java;

#[track_caller]
fn assert_in_force(java: Java, expected: Value) {
    let (statistics, run) = java.statistics("Hello");
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&statistics[field], value, "{field}: {run}");
    }
}

#[test]
fn naps_runs_when_no_plan_is_named() {
    assert_in_force(Java::naps(), json!({ "plan": "NAPS", "virtual": false }));
    assert_in_force(Java::plan(""), json!({ "plan": "NAPS" }));
}

#[test]
fn a_plans_name_ignores_case_and_blanks() {
    assert_in_force(Java::plan("naps"), json!({ "plan": "NAPS" }));
    assert_in_force(Java::plan("NUMAGIC"), json!({ "plan": "NumaGiC" }));
    assert_in_force(Java::plan("bibop"), json!({ "plan": "BIBOP" }));
    assert_in_force(Java::plan(" GENIMMIX "), json!({ "plan": "GenImmix" }));
}

#[test]
fn each_built_in_plan_is_the_one_that_runs() {
    let plans =
        "NoGC SemiSpace GenCopy GenImmix Immix StickyImmix MarkSweep MarkCompact Compressor";
    for plan in plans.split(' ') {
        assert_in_force(Java::plan(plan), json!({ "plan": plan }));
    }
}

#[test]
fn a_virtual_topology_has_the_nodes_asked_for() {
    let java = Java::naps().env("MMTK_NUMA_TOPOLOGY", "virtual:4");
    assert_in_force(java, json!({ "nodes": 4, "virtual": true }));
}

#[test]
fn caches_can_be_the_nodes() {
    let java = Java::plan("NumaGiC").env("MMTK_NUMA_TOPOLOGY", "l3");
    assert_in_force(java, json!({ "plan": "NumaGiC", "virtual": false }));
}

#[test]
fn third_party_heap_options_set_options_and_win_over_the_environment() {
    let java = Java::plan("Immix")
        .flags("-XX:ThirdPartyHeapOptions=plan=naps,threads=3")
        .flags("-XX:ThirdPartyHeapOptions=numa_topology=virtual:2");
    assert_in_force(java, json!({ "plan": "NAPS", "workers": 3, "nodes": 2 }));
}

#[test]
fn parallel_gc_threads_sets_the_number_of_workers() {
    assert_in_force(
        Java::naps().flags("-XX:ParallelGCThreads=5"),
        json!({ "workers": 5 }),
    );
}

#[test]
fn the_statistics_file_is_named_for_the_process_and_holds_its_pauses() {
    let java = Java::naps().env("MMTK_STATS_FILE", "gc %p.json");
    let run = java.flags("-Xlog:gc:stdout:pid").passes("Stores");
    let pid = run.stdout.split(['[', ']']).nth(1).unwrap();
    let files = run.files();
    assert!(
        files.len() == 1 && files[0].ends_with(format!("gc {pid}.json")),
        "{files:?}: {run}"
    );

    let statistics = run.json(&files[0]);
    for (kind, logged) in [("young", "Pause Young"), ("full", "Pause Full")] {
        assert_eq!(
            statistics["collections"][kind],
            run.stdout.matches(logged).count(),
            "{run}"
        );
    }
    let pause = |field| statistics["pause_ms"][field].as_f64().unwrap();
    let rising = [pause("p50"), pause("p99"), pause("max"), pause("total")];
    assert!(rising[0] > 0.0 && rising.is_sorted(), "{statistics}");
}

#[test]
fn a_run_under_naps_prints_nothing_of_its_own_and_leaves_no_file() {
    let run = Java::naps().passes("Stores");
    assert!(run.said() == "passed\n" && run.files().is_empty(), "{run}");
}

#[test]
fn a_benchmarks_probes_get_mmtks_block_of_numbers() {
    for plan in ["NAPS", "BIBOP", "GenImmix"] {
        let run = Java::plan(plan).passes("Probes");
        let mut block = run
            .stdout
            .lines()
            .skip_while(|line| !line.contains("MMTk Statistics"));
        let mut row = |skipped| Vec::from_iter(block.nth(skipped).unwrap().trim().split('\t'));
        let (names, values) = (row(1), row(0));
        assert_eq!(
            (names[0], values[0], names.len()),
            ("GC", "3", values.len()),
            "{run}"
        );
        assert!(
            values.iter().all(|value| value.parse::<f64>().is_ok()),
            "{run}"
        );
    }
}
