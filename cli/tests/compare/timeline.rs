//! `--timeline`: what the result file keeps of it, and what the report draws.

use std::fs;

use serde_json::{json, Value};

use crate::browser::open_report;
use crate::stand_in::{Reply, StandIn};

const WORDS: &str = "--heap 64m --timeline --html report.html";

/// A JDK whose runs with a timeline report these pauses in turn, with a parallelism of 2, 8, 32…
fn tracing(pauses: &[Value]) -> StandIn {
    let jdk = StandIn::new(
        r#"if [ -n "$MMTK_TIMELINE_FILE" ]; then
               echo '[]' >"$MMTK_TIMELINE_FILE"
               cp "$home/stats-$(grep -c TIMELINE "$home/calls")" "$MMTK_STATS_FILE"
           fi"#,
    );
    for (index, pause) in pauses.iter().enumerate() {
        let statistics = json!({
            "plan": "NAPS",
            "parallelism": { "young": 2 << (2 * index), "full": null },
            "longest_pause": pause,
            "records": [{ "cause": "only in the records" }],
        });
        let file = jdk.path(&format!("jdk/stats-{}", index + 1));
        fs::write(file, statistics.to_string()).unwrap();
    }
    jdk
}

/// The workers take turns among the nodes, and the VM thread works in the last tenth.
fn pause(pause_ms: f64, workers: usize, nodes: usize, slices: impl Fn(usize) -> Value) -> Value {
    let row =
        |worker| json!({ "worker": worker, "node": worker % nodes, "slices": slices(worker) });
    let mut rows = Vec::from_iter((0..workers).map(row));
    let last = json!([["Unloading", pause_ms * 0.9, pause_ms * 0.1]]);
    rows.push(json!({ "worker": null, "node": null, "slices": last }));
    json!({ "kind": "young", "cause": "Allocation Failure", "pause_ms": pause_ms, "rows": rows })
}

fn short(pause_ms: f64) -> Value {
    pause(pause_ms, 2, 1, |_| json!([["Copying", 0, 1]]))
}

fn section(jdk: &StandIn) -> Option<String> {
    let page = fs::read_to_string(jdk.path("report.html")).unwrap();
    let (_, rest) = page.split_once("<h2>Longest pauses")?;
    Some(rest.split_once("</section>")?.0.into())
}

#[test]
fn only_mmtks_collectors_get_a_timeline_and_it_stays_with_the_logs() {
    for program in ["--workloads tree", "-- Main"] {
        let jdk = tracing(&[short(5.0)]);
        let reply = Reply::success(jdk.own(&format!("{WORDS} --repetitions 1 {program}")));
        assert!(reply.stdout.contains("recorded a timeline"));
        assert_eq!(jdk.order(), "NAPS Parallel");
        assert!(!jdk.calls()[1].contains("TIMELINE"));
        let log = jdk.path(jdk.saved()["runs"][0]["log"].as_str().unwrap());
        assert!(log.with_file_name("timeline.json").exists(), "{program}");
    }
}

#[test]
fn the_longest_pause_of_all_rounds_is_kept_across_a_resumption_and_no_records_are() {
    let jdk = tracing(&[short(5.0), short(9.0), short(7.0)]);
    let compare = |words: &str| jdk.compare(&format!("--collectors NAPS {words}"));
    Reply::success(compare(&format!("{WORDS} --repetitions 1")));
    Reply::failure(compare("--heap 64m"), "its --timeline: true; now: false");
    Reply::success(compare(&format!("{WORDS} --repetitions 3")));

    let saved = jdk.saved();
    let runs = saved["runs"].as_array().unwrap();
    let kept = runs.iter().map(|run| &run["longest_pause"]["pause_ms"]);
    let kept = Vec::from_iter(kept.map(Value::as_f64));
    assert_eq!(kept, [None, Some(9.0), None]);
    assert_eq!(
        runs[1]["mmtk_stats"],
        json!({ "plan": "NAPS", "parallelism": { "young": 8, "full": null } })
    );
    assert!(!saved.to_string().contains("only in the records"));

    fs::remove_dir_all(jdk.path("out.json.logs")).unwrap();
    fs::remove_file(jdk.path("report.html")).unwrap();
    Reply::success(jdk.numagc("compare --show out.json --html report.html"));
    let section = section(&jdk).unwrap();
    assert_eq!(section.matches("<svg").count(), 1);
    for text in [
        "A young pause of 9.00 ms, in round 2. Cause: Allocation Failure",
        "<th>NAPS</th><td>8.00 [",
        "]</td><td>-</td>",
        "upper bound",
    ] {
        assert!(section.contains(text), "no `{text}` in {section}");
    }
}

#[test]
fn without_a_timeline_the_report_has_no_section_for_one() {
    let jdk = tracing(&[]);
    Reply::success(jdk.compare("--heap 64m --repetitions 1 --html report.html"));
    assert!(!jdk.calls()[0].contains("TIMELINE"));
    assert_eq!(section(&jdk), None);
}

#[test]
fn a_result_file_from_before_timelines_opens_and_resumes() {
    let jdk = tracing(&[]);
    fs::write(jdk.path("old.json"), include_str!("format-1.json")).unwrap();
    Reply::success(jdk.numagc("compare --show old.json --html report.html"));
    assert_eq!(section(&jdk), None);

    Reply::success(jdk.compare("--heap 64m --repetitions 1"));
    let mut saved = jdk.saved();
    let case = saved["cases"][0].as_object_mut().unwrap();
    case.remove("timeline").unwrap();
    fs::write(jdk.path("out.json"), saved.to_string()).unwrap();
    Reply::failure(jdk.compare(WORDS), "its --timeline: false; now: true");
    Reply::success(jdk.compare("--heap 64m --repetitions 2"));
    assert_eq!(jdk.calls().len(), 4);
}

#[test]
fn workers_are_drawn_by_node_and_to_scale_and_names_stay_text() {
    let name = "\"></title></svg><img src=x><script>&amp;";
    let mut pause = pause(10.0, 3, 2, |worker| match worker {
        1 => json!([[name, 0, 5], ["Termination", 5, 4]]),
        _ => json!([]),
    });
    pause["cause"] = name.into();
    pause["kind"] = name.into();
    let jdk = tracing(&[pause]);
    Reply::success(jdk.compare(&format!("{WORDS} --repetitions 1")));
    let page = open_report(&jdk);
    assert_eq!([&page["foreign"], &page["fetched"], &page["cut"]], [0; 3]);

    let chart = &page["timelines"]["charts"][0];
    assert_eq!(
        chart["legend"],
        json!([
            format!("{name}: 5.00 ms"),
            "Unloading: 1.00 ms",
            "Termination (waiting): 4.00 ms"
        ])
    );
    let labels = ["node 0", "0", "2", "node 1", "1", "VM thread"].map(Value::from);
    assert!(chart["labels"].as_array().unwrap().ends_with(&labels));
    assert_eq!(chart["phaseWidths"], json!([240, 48, 192]));
}

#[test]
fn many_workers_with_many_slices_make_a_small_file_and_a_small_page() {
    // The phase changes in every column, and there are more phases than colours.
    let slices = |worker: usize| {
        let phase = |at: usize| format!("Packet {}", (at / 4 + worker) % 37);
        Value::from_iter((0..1920).map(|at| json!([phase(at), at, 1])))
    };
    let jdk = tracing(&[pause(1920.0, 256, 8, slices)]);
    Reply::success(jdk.compare(&format!("{WORDS} --repetitions 1")));
    for (file, limit) in [("out.json", 200_000), ("report.html", 400_000)] {
        let size = fs::metadata(jdk.path(file)).unwrap().len();
        assert!(size < limit, "{file} has {size} bytes");
    }
    let rows = &jdk.saved()["runs"][0]["longest_pause"]["rows"];
    assert_eq!(rows.as_array().unwrap().len(), 257);

    let page = open_report(&jdk);
    let chart = &page["timelines"]["charts"][0];
    assert_eq!(page["cut"], 0);
    assert!(chart["height"].as_f64().unwrap() < 800.0, "{chart}");
    let labels = (0..8).map(|node| format!("node {node}"));
    let labels = Vec::from_iter(labels.chain(["VM thread".into()]).map(Value::from));
    assert!(chart["labels"].as_array().unwrap().ends_with(&labels));
    assert_eq!(chart["legend"].as_array().unwrap().len(), 15);
}
