//! Concurrent cycles, under a pause goal.

use serde_json::Value;

use crate::java::{Java, Run};

/// Verification makes pauses long, which would make eden small.
const EDEN: &str = "-Xmn12m";

#[track_caller]
fn counts((statistics, run): &(Value, Run), name: &str) -> u64 {
    let count = statistics["concurrent"][name].as_u64();
    count.unwrap_or_else(|| panic!("no {name} in {statistics}: {run}"))
}

fn unverified(java: Java) -> Java {
    java.env("MMTK_VERIFY", "false")
}

#[test]
fn a_cycle_keeps_the_promises_of_references_weak_roots_and_unloading() {
    for java in Java::with_pause_goal() {
        for program in ["References", "VmRoots", "Unloading"] {
            let result = java
                .clone()
                .flags(EDEN)
                .flags("-Xbatch")
                .statistics(program);
            assert!(counts(&result, "remarks") > 0, "{}", result.1);
        }
    }
}

#[test]
fn every_kind_of_store_is_safe_while_cycles_follow_each_other() {
    let [naps, numagic] = Java::with_pause_goal();
    let object_barrier = naps.clone().env("MMTK_BARRIER", "object");
    for java in [
        naps.flags("-XX:-TieredCompilation -XX:CompileThreshold=1000"),
        numagic.flags("-XX:-UseCompressedOops"),
        object_barrier.flags("-XX:-ClassUnloading -XX:TieredStopAtLevel=1"),
    ] {
        for program in [
            "RandomGraph",
            "Stores",
            "Copies",
            "CriticalSections",
            "ThreadChurn",
        ] {
            java.clone()
                .flags(EDEN)
                .passes(&format!("BesideCycles {program}"));
        }
    }
}

#[test]
fn sparse_regions_are_evacuated_with_their_classes_strings_and_constants() {
    for java in Java::with_pause_goal() {
        // No pause is long enough for this goal to shape it.
        let flags = "-Xbatch -XX:MaxGCPauseMillis=5000 -Xmn8m -XX:MaxTenuringThreshold=0";
        for java in [java.clone(), unverified(java)] {
            let result = java.flags(flags).statistics("Evacuation");
            assert!(
                counts(&result, "mixed") > 0 && result.1.figure() > 0,
                "{}: {}",
                result.0["concurrent"],
                result.1
            );
        }
    }
}

#[test]
fn a_loader_that_is_first_used_after_it_was_marked_keeps_the_classes_that_it_is_given() {
    for java in Java::with_pause_goal() {
        unverified(java).passes("BesideCycles Delegation");
    }
}

#[test]
fn classes_are_redefined_and_the_heap_is_dumped_in_the_middle_of_cycles() {
    for java in Java::with_pause_goal() {
        unverified(java).passes("BesideCycles Evacuation inspected");
    }
}

#[test]
fn the_metaspace_starts_cycles_and_not_full_collections() {
    let [naps, _] = Java::with_pause_goal().map(unverified);
    let result = naps
        .flags("-Xms1g -Xmx1g -XX:MetaspaceSize=4m")
        .statistics("Unloading 30000");
    assert!(
        counts(&result, "remarks") > 0 && result.0["collections"]["full"] == 0,
        "{}",
        result.0
    );
}

#[test]
fn a_full_heap_is_still_an_out_of_memory_error_from_which_a_program_recovers() {
    for java in Java::with_pause_goal().map(unverified) {
        let run = java.flags("-Xlog:gc").passes("OutOfMemory");
        assert!(
            run.stdout.contains("Pause Full (Allocation Failure)"),
            "{run}"
        );
    }
}

#[test]
fn logs_beans_recordings_and_the_timeline_show_a_cycle() {
    let [naps, _] = Java::with_pause_goal().map(unverified);
    let java = naps
        .flags("-Xlog:gc*")
        .env("MMTK_TIMELINE_FILE", "timeline.json");
    let (statistics, run) = java.statistics("CycleMonitoring");
    for line in [
        ") Concurrent Cycle\n",
        "Pause Young (Concurrent Start) (",
        "Concurrent Mark CPU=",
        "Pause Young (Remark) (",
        "Concurrent Sweep ",
    ] {
        assert!(
            run.stdout.contains(line) && !run.stdout.contains("ignores"),
            "{line}: {run}"
        );
    }
    let cpu_ms = statistics["concurrent"]["cpu_ms"].as_f64().unwrap();
    assert!(
        0.0 < cpu_ms && cpu_ms < statistics["gc_cpu_ms"].as_f64().unwrap(),
        "{statistics}"
    );
    let timeline = run
        .files()
        .into_iter()
        .find(|file| file.ends_with("timeline.json"));
    let timeline = run.json(&timeline.unwrap());
    let mut events = timeline["traceEvents"].as_array().unwrap().iter();
    assert!(events.any(|event| event["name"] == "Concurrent Sweep"));
}

#[test]
fn without_the_flag_system_gc_is_full_and_mmtks_scheduler_ignores_the_goal() {
    let java = Java::naps().flags("-XX:MaxGCPauseMillis=20");
    let (statistics, _) = java.clone().statistics("Hello");
    assert!(
        statistics["collections"]["full"] == 1 && statistics["concurrent"].is_object(),
        "{statistics}"
    );
    let run = java.env("MMTK_SCHEDULER", "stock").passes("Hello");
    assert!(run.said().contains("ignores -XX:MaxGCPauseMillis"), "{run}");
}
