use std::fs;

use crate::stand_in::{Reply, StandIn};

const OWN: &str = "--collectors G1 --heap 64m --repetitions 1";

/// `mark` returns once numagc has taken its readings, which it does before it logs the line.
const STEPS: &str = r#"
    pause() { echo "GC(0) Pause Young 9M->1M(64M) $1.000ms" >>"$log"; }
    mark() { echo "$1"; until grep -q "$1" "${log%gc.log}output.log"; do sleep 0.01; done; }
    spin() { n=0; while [ $((n += 1)) -lt "$1" ]; do :; done; }
"#;

#[test]
fn times_and_pauses_are_those_between_the_marks() {
    let jdk = StandIn::new(&format!(
        "{STEPS} spin 100000; pause 100; mark numagc-begin; pause 3; sleep 0.05; spin 2000; pause 4
         mark numagc-end; pause 200; sleep 0.1; exit"
    ));
    let reply = Reply::success(jdk.own(&format!("{OWN} --json s.json -- Main")));
    assert_eq!(reply.rows("G1")[0][1..3], ["7.00 ms", "4.00 ms"]);
    let (summary, saved) = (jdk.json("s.json"), jdk.saved());
    let figures = &summary["cases"][0]["rows"][0]["figures"];
    let shown_ms = |name: &str| figures[name]["value"]["mean"].as_f64().unwrap() * 1e3;
    let whole_ms = |name: &str| saved["runs"][0]["usage"][name].as_f64().unwrap();
    assert!(
        (50.0..whole_ms("wall_ms") - 100.0).contains(&shown_ms("total_time")),
        "{saved}"
    );
    assert!(
        (0.1..whole_ms("cpu_ms") / 2.0).contains(&shown_ms("cpu_time")),
        "{saved}"
    );
}

#[test]
fn a_commands_latency_is_shown_and_a_malformed_line_is_named() {
    let jdk = StandIn::new(r#"echo 'numagc-latency {"simple": {"p99": 8000}}'; exit"#);
    let reply = Reply::success(jdk.own(&format!("{OWN} -- Main")));
    assert_eq!(reply.rows("G1")[0].last(), Some(&"8.00 ms"));

    let jdk = StandIn::new(r#"echo 'numagc-latency {"99": 8000}'; exit"#);
    let reply = Reply::success(jdk.own(&format!("{OWN} -- Main")));
    let warning = r#"warning: `numagc-latency {"99": 8000}` is not like"#;
    assert!(reply.stderr.contains(warning), "{}", reply.stderr);
}

#[test]
fn marks_that_cannot_be_trusted_are_named() {
    let jdk = StandIn::new("echo numagc-begin; exit");
    let reply = Reply::failure(
        jdk.own(&format!("{OWN} -- Main")),
        "no line numagc-end after it",
    );
    assert!(reply.rows("G1")[0][0].starts_with("wrong result"));

    let jdk = StandIn::new(r"[ $call = 1 ] && printf 'numagc-begin\nnumagc-end\n'; exit 0");
    Reply::success(jdk.own(&format!("{OWN} -- Main")));
    let mut saved = jdk.saved();
    saved["runs"][0]["timed_part"]["time_ms"] = 0.02.into();
    fs::write(jdk.path("unflushed.json"), saved.to_string()).unwrap();
    let reply = Reply::success(jdk.numagc("compare --show unflushed.json"));
    assert!(reply.stdout.contains("flush each mark"), "{}", reply.stdout);
    let reply = Reply::success(jdk.own("--collectors G1 --heap 64m --repetitions 2 -- Main"));
    assert!(
        reply.stdout.contains("in some runs and not in others"),
        "{}",
        reply.stdout
    );
}

#[test]
fn all_output_is_logged_and_a_child_that_outlives_the_jvm_is_not_waited_for() {
    // The child ends with the test's folder.
    let jdk = StandIn::new(
        r#"(while [ -d "$home" ]; do sleep 0.1; done) &
           head -c 3000000 /dev/zero; echo last >/dev/stderr; exit"#,
    );
    Reply::success(jdk.own(&format!("{OWN} --expect last -- Main")));
    let log = fs::read(jdk.path(jdk.saved()["runs"][0]["log"].as_str().unwrap())).unwrap();
    assert_eq!(log.len(), 3_000_005);
}

#[test]
fn hardware_counts_are_null_unless_asked_for_and_allowed() {
    let jdk = StandIn::new("");
    Reply::success(jdk.compare(OWN));
    assert!(jdk.saved()["runs"][0]["node_loads"].is_null());

    let jdk = StandIn::new("");
    let reply = Reply::success(jdk.compare(&format!("{OWN} --hardware-counters")));
    let is_refused = reply.stderr.contains("cannot be counted in hardware");
    assert_eq!(jdk.saved()["runs"][0]["node_loads"].is_null(), is_refused);
}
