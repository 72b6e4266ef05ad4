use std::collections::HashMap;
use std::fs;

use serde_json::json;

use crate::stand_in::{Reply, StandIn, COUNTING};

fn records(text: &str) -> Vec<HashMap<String, String>> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

#[test]
fn json_and_csv_hold_the_figures_and_show_gives_the_same_again() {
    let jdk = StandIn::new(&format!(
        "{COUNTING} && pause=3; [ $collector = G1 ] && exit 1"
    ));
    let exports = |name| format!("--json {name}/s.json --csv {name}/s.csv --html {name}/s.html");
    let words = format!(
        "--collectors NAPS,G1,Parallel --heap 64m --repetitions 2 {}",
        exports("run")
    );
    Reply::failure(jdk.compare(&words), "1 of 5 runs failed");

    let summary = jdk.json("run/s.json");
    let [parallel, naps, g1] = [0, 1, 2].map(|row| &summary["cases"][0]["rows"][row]);
    let near = |number: Option<f64>, expected: f64| (number.unwrap() - expected).abs() < 1e-9;
    assert!(near(
        parallel["figures"]["gc_time"]["value"]["mean"].as_f64(),
        2.0
    ));
    assert!(near(
        naps["figures"]["gc_time"]["ratio"]["interval"][1].as_f64(),
        1.5
    ));
    assert_eq!(naps["locality"]["matrix"], json!([[0.0, 70.0], [9.0, 0.0]]));
    assert_eq!(naps["locality"]["shares"], json!({ "gc_access": 0.75 }));
    assert_eq!(
        (&g1["failure"]["outcome"], &g1["figures"]),
        (&json!("crash"), &json!({}))
    );

    let records = records(&fs::read_to_string(jdk.path("run/s.csv")).unwrap());
    let find = |collector: &str, metric: &str| {
        let mut found = records
            .iter()
            .filter(|r| r["collector"] == collector && r["metric"] == metric);
        found.next().unwrap()
    };
    let gc_time = find("NAPS", "gc_time");
    assert!(
        near(gc_time["value"].parse().ok(), 3.0) && near(gc_time["ratio_low"].parse().ok(), 1.5)
    );
    let sent = find("NAPS", "sent_1_to_0");
    assert_eq!(
        [&sent["value"], &sent["topology"]],
        ["9.0", "2 virtual nodes"]
    );
    assert_eq!(find("G1", "")["outcome"], "crash");
    assert!(jdk.path(&find("G1", "")["log"]).is_file());

    Reply::failure(
        jdk.numagc(&format!("compare --show out.json {}", exports("shown"))),
        "runs failed",
    );
    for file in ["s.json", "s.csv", "s.html"] {
        let [run, shown] =
            ["run", "shown"].map(|name| fs::read_to_string(jdk.path(name).join(file)).unwrap());
        assert_eq!(run, shown);
    }
}

#[test]
fn time_outside_pauses_is_taken_from_each_run_before_the_mean() {
    let jdk = StandIn::new("pause=3");
    Reply::success(jdk.compare("--collectors G1 --heap 64m --repetitions 2"));
    let mut results = jdk.saved();
    results["runs"][0]["usage"]["wall_ms"] = json!(103);
    results["runs"][1]["usage"]["wall_ms"] = json!(403);
    fs::write(jdk.path("out.json"), results.to_string()).unwrap();

    let reply = Reply::success(jdk.numagc("compare --show out.json --csv -"));
    let records = records(&reply.stdout);
    let record = records.iter().find(|r| r["metric"] == "mutator_time");
    let seconds: f64 = record.unwrap()["value"].parse().unwrap();
    assert!((seconds - 0.2).abs() < 1e-9, "{seconds}");
}

#[test]
fn a_name_that_looks_like_a_formula_stays_text_in_csv() {
    let jdk = StandIn::new("");
    let name = "=SUM(1,\"2\")";
    let reply = Reply::success(jdk.own(&format!(
        "--collectors G1 --heap 64m --repetitions 1 --csv - --name {name} -- Main"
    )));
    assert_eq!(records(&reply.stdout)[0]["workload"], format!("'{name}"));
}

#[test]
fn no_report_replaces_a_result_file() {
    let jdk = StandIn::new("");
    Reply::success(jdk.compare("--collectors G1 --heap 64m --repetitions 1"));
    fs::copy(jdk.path("out.json"), jdk.path("older.json")).unwrap();
    for file in ["out.json", "older.json"] {
        let before = jdk.json(file);
        let command = jdk.numagc(&format!(
            "compare --show out.json --html new.html --json {file}"
        ));
        Reply::failure(command, "would replace the runs");
        assert_eq!(jdk.json(file), before);
    }
    assert!(!jdk.path("new.html").exists());
}

#[test]
fn a_result_file_of_the_first_release_still_opens() {
    let jdk = StandIn::new("");
    fs::write(jdk.path("old.json"), include_str!("format-1.json")).unwrap();
    let reply = Reply::success(jdk.numagc("compare --show old.json --html old.html --csv old.csv"));
    assert!(reply
        .stdout
        .contains("tree (large), heap 64 MiB, GC threads 2\n"));
    assert_eq!(reply.rows("NAPS")[0][1..3], ["1.50", "1.50"]);
}

#[test]
fn a_workloads_latencies_reach_every_report() {
    let jdk = StandIn::new(
        r#"[ $collector = NAPS ] && p99=3000 || p99=12000
           echo "numagc-latency {\"simple\":{\"50\":500,\"99\":$p99}}""#,
    );
    let reply = Reply::success(jdk.compare("--heap 64m --repetitions 1 --csv s.csv --html s.html"));
    assert!(reply.stdout.contains("p99 latency"), "{}", reply.stdout);
    assert_eq!(reply.rows("Parallel")[0].last(), Some(&"12.00 ms"));
    assert_eq!(reply.rows("NAPS")[0].last(), Some(&"0.25"));

    let records = records(&fs::read_to_string(jdk.path("s.csv")).unwrap());
    let is_wanted =
        |r: &&HashMap<String, String>| r["collector"] == "NAPS" && r["metric"] == "p99_latency";
    let record = records.iter().find(is_wanted).unwrap();
    for (column, expected) in [("value", 3.0), ("ratio", 0.25)] {
        assert!((record[column].parse::<f64>().unwrap() - expected).abs() < 1e-9);
    }
    let page = fs::read_to_string(jdk.path("s.html")).unwrap();
    let (table, section) = page.split_once("<h2>Latency of requests").unwrap();
    assert!(table.contains("12.00 ms"), "{table}");
    assert!(section.split("<h2>").next().unwrap().contains("<svg"));
}
