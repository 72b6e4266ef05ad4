//! `-Xlog:gc`, as GCViewer reads it.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::java::Java;
use crate::programs::{built, gc_viewer};

/// GCViewer's summary of a log, by the names of its figures.
fn summary(log: &Path) -> HashMap<String, String> {
    let table = log.with_extension("csv");
    let output = Command::new(built().java_home.join("bin/java"))
        .args(["-Djava.awt.headless=true", "-jar"])
        .args([gc_viewer(), log, &table])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let field = |line: &str| {
        let mut fields = line.split("; ").map(String::from);
        fields.next().zip(fields.next())
    };
    let table = fs::read_to_string(table).unwrap();
    table.lines().filter_map(field).collect()
}

#[test]
fn gc_viewer_finds_every_pause_and_its_length() {
    for (java, tags) in Java::ours().into_iter().zip(["gc*", "gc", "gc*"]) {
        let java = java.flags(&format!("-Xlog:{tags}:gc.log"));
        let (statistics, run) = java.statistics("Stores");
        let log = run
            .files()
            .into_iter()
            .find(|file| file.ends_with("gc.log"))
            .unwrap();
        let summary = summary(&log);
        let count = |name: &str| summary.get(name).map_or(0, |count| count.parse().unwrap());
        let collections = &statistics["collections"];
        assert_eq!(collections["young"], count("gcPauseCount"), "{summary:?}");
        assert_eq!(
            collections["full"],
            count("fullGcPauseCount"),
            "{summary:?}"
        );

        let logged: f64 = (fs::read_to_string(&log).unwrap().lines())
            .filter(|line| line.contains("Pause"))
            .filter_map(|line| {
                line.rsplit(' ')
                    .next()?
                    .strip_suffix("ms")?
                    .parse::<f64>()
                    .ok()
            })
            .sum();
        let read: f64 = summary["accumPause"].parse().unwrap();
        assert!(
            (read - logged / 1000.0).abs() <= 0.01,
            "{logged} ms: {summary:?}"
        );
    }
}

#[test]
fn the_beans_count_every_logged_pause() {
    for java in Java::ours() {
        let run = java.flags("-Xlog:gc:stderr").passes("Counts");
        let logged = run.stderr.matches(") Pause ").count();
        assert_eq!(run.stdout, format!("{logged}\npassed\n"), "{run}");
    }
}

#[test]
fn each_collection_logs_its_start_its_phases_and_its_end() {
    let weak = ["Reference Processing", "Weak Processing"];
    let full = |last| [&["Marking Phase"][..], &weak, &["Class Unloading", last]].concat();
    for (plan, pause, phases) in [
        (
            "NAPS",
            "Pause Young (Allocation Failure)",
            [&["Scavenge"][..], &weak, &["Release"]].concat(),
        ),
        ("NAPS", "Pause Full (System.gc())", full("Compaction Phase")),
        ("BIBOP", "Pause Full (System.gc())", full("Sweep Phase")),
    ] {
        let java = Java::plan(plan).flags("-Xlog:gc,gc+start,gc+phases::none");
        let run = java.passes("Stores");
        let lines = run.stdout.lines().skip_while(|line| !line.ends_with(pause));
        let expected = [&[pause][..], &phases, &[pause]].concat();
        let lines: Vec<_> = lines.take(expected.len()).collect();
        assert_eq!(lines.len(), expected.len(), "{run}");
        for (line, title) in lines.iter().zip(expected) {
            assert!(
                line.split_once(") ").unwrap().1.starts_with(title),
                "{title}: {lines:#?}"
            );
        }
    }
}

#[test]
fn the_debug_log_has_the_least_mean_and_greatest_time_of_each_phase() {
    let roots = [
        "Thread Roots",
        "Class Loader Roots",
        "Code Roots",
        "Strong Handle Roots",
    ];
    for (plan, phases) in [
        (
            "NAPS",
            &["Cards", "Copying", "Marking", "Planning", "Sliding"][..],
        ),
        ("BIBOP", &["Marking", "Sweeping", "Class Unloading"]),
        (
            "GenImmix",
            &["References", "Termination", "Prologue", "Epilogue"],
        ),
    ] {
        let java = Java::plan(plan).flags("-Xlog:gc+phases=debug::none");
        let run = java.passes("Stores");
        for phase in roots.iter().chain(phases) {
            let title = format!(" {phase} (ms): ");
            let found = run.stdout.lines().find_map(|line| line.split_once(&title));
            let (_, figures) = found.unwrap_or_else(|| panic!("no {phase}: {run}"));
            let figures = figures
                .split(", ")
                .map(|part| part.split_once(": ").unwrap().1);
            let figures = Vec::from_iter(figures.map(|figure| figure.parse::<f64>().unwrap()));
            assert!(
                figures.len() == 4 && figures[..3].is_sorted(),
                "{figures:?}"
            );
        }
    }
}

#[test]
fn the_statistics_have_a_record_for_each_logged_pause() {
    let java = Java::naps().env("MMTK_TIMELINE_FILE", "timeline.json");
    let (statistics, run) = java.flags("-Xlog:gc::none").statistics("Stores");
    let logged = Vec::from_iter(run.stdout.lines().filter(|line| line.contains(") Pause ")));
    let records = statistics["records"].as_array().unwrap();
    assert_eq!(records.len(), logged.len(), "{run}");
    for (record, line) in records.iter().zip(logged) {
        let [kind, cause] = ["kind", "cause"].map(|field| record[field].as_str().unwrap());
        let title = format!("pause {kind} ({cause})").to_lowercase();
        assert!(line.to_lowercase().contains(&title), "{line}: {record}");
    }
    let timeline = run.json(
        &run.files()
            .into_iter()
            .find(|file| file.ends_with("timeline.json"))
            .unwrap(),
    );
    assert!(timeline["traceEvents"].to_string().contains("Prologue"));
}
