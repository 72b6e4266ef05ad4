//! What the tools of someone who runs a service say.

use std::fs;

use crate::java::{Java, OUR_PLANS};
use crate::programs::with_tools;

#[test]
fn micrometer_follows_the_heap() {
    for java in Java::ours() {
        let java = java.flags("-Xms512m -Xmx512m -XX:+UseHotSpotGCNames");
        java.passes(&format!("{} Dashboard", with_tools()));
    }
}

#[test]
fn gctoolkit_finds_every_pause() {
    let [with_goal, _] = Java::with_pause_goal();
    for java in Java::ours().into_iter().chain([with_goal]) {
        let run = java
            .flags("-XX:+UseHotSpotGCNames -Xlog:gc*:gc.log")
            .passes("Stores");
        let log = &run.files()[0];
        let text = fs::read_to_string(log).unwrap();
        let logged = text
            .lines()
            .filter(|line| line.contains(") Pause ") && line.ends_with("ms"));
        let program = format!("{} PauseCount {}", with_tools(), log.display());
        let found = Java::hotspot("Serial").figure(&program);
        assert!(
            found > 1 && found == logged.count() as u64,
            "{found}: {run}"
        );
    }
}

#[test]
fn async_profiler_sees_what_is_allocated() {
    for java in Java::ours() {
        java.passes(&format!("{} AllocationProfile", with_tools()));
    }
}

#[test]
fn jstat_jstack_and_jcmd_give_current_figures() {
    for (plan, nodes) in OUR_PLANS.into_iter().zip([1, 4, 2]) {
        Java::on_nodes(plan, nodes)
            .flags("-Xms400m -Xmx400m -XX:+AlwaysPreTouch -XX:NativeMemoryTracking=summary -XX:ParallelGCThreads=8")
            .passes(&format!("Inspection {plan} {nodes}"));
    }
}

#[test]
fn the_age_table_adds_up_to_the_survivor_space() {
    let run = Java::naps()
        .flags("-Xlog:gc+age=trace,gc+heap::none")
        .passes("Stores");
    let number = |text: &str| text.trim().parse::<u64>().unwrap();
    let (mut total, mut greatest_age) = (0, 0);
    for line in run.stdout.lines() {
        if let Some((_, row)) = line.split_once("- age") {
            let (age, rest) = row.split_once(':').unwrap();
            greatest_age = greatest_age.max(number(age));
            total += number(rest.split_once("bytes").unwrap().0);
        } else if let Some((_, change)) = line.split_once("Survivor: ") {
            let after = change
                .split_once("->")
                .unwrap()
                .1
                .split_once('K')
                .unwrap()
                .0;
            assert_eq!(std::mem::take(&mut total) / 1024, number(after), "{run}");
        }
    }
    assert!(greatest_age > 0, "{run}");
}

#[test]
fn a_plan_that_is_not_in_use_gets_one_warning_until_the_scripts_collector_is_overridden() {
    let script = Java::hotspot("G1")
        .flags("-Xlog:gc")
        .env("MMTK_PLAN", "NumaGiC");
    let run = script.clone().passes("Hello");
    assert_eq!(
        run.stderr
            .matches("MMTK_PLAN is set, but the collector is G1")
            .count(),
        1,
        "{run}"
    );
    let run = script
        .env("_JAVA_OPTIONS", "-XX:-UseG1GC -XX:+UseThirdPartyHeap")
        .passes("Hello");
    assert!(
        run.stdout.contains("Using MMTk NumaGiC") && !run.stderr.contains("MMTK_PLAN"),
        "{run}"
    );
}

#[test]
fn equal_strings_are_deduplicated() {
    for java in Java::ours().into_iter().chain(Java::with_pause_goal()) {
        let run = java
            .flags("-XX:+UseStringDeduplication")
            .env("MMTK_VERIFY", "true")
            .passes("Deduplication");
        assert!(!run.said().contains("warning"), "{run}");
    }
    let run = Java::naps()
        .env("MMTK_BARRIER", "object")
        .flags("-XX:+UseStringDeduplication")
        .passes("Hello");
    assert!(
        run.said().contains("ignores -XX:UseStringDeduplication"),
        "{run}"
    );
}
