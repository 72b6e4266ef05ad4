use std::fs;

use serde_json::{json, Value};

use crate::stand_in::{Reply, StandIn};

#[test]
fn unequal_settings_are_named_before_the_runs_and_under_the_table() {
    let jdk = StandIn::new("");
    let reply = Reply::success(
        jdk.compare("--collectors NAPS,G1:-Xmx1g --jvm-flags -Xss2m --heap 64m --repetitions 1"),
    );
    let warning = "warning: Unequal heap sizes: NAPS has the default, and G1:-Xmx1g has -Xmx1g.\n";
    assert!(reply.stderr.starts_with(warning), "{}", reply.stderr);
    assert!(reply.stdout.contains(warning) && reply.stdout.contains("Fewer than 3 rounds"));
    assert_eq!(reply.stdout.matches("Unequal").count(), 1);
    assert!(jdk.calls().iter().all(|call| call.contains("-Xss2m")));
}

#[test]
fn each_kind_of_noise_gets_its_warning_and_a_quiet_comparison_gets_none() {
    let jdk = StandIn::new("");
    Reply::success(
        jdk.compare("--collectors G1 --heap 64m --threads 2 --huge-pages --repetitions 3"),
    );
    let mut quiet = jdk.saved();
    quiet["machine"]["cpus"] = json!(2);
    quiet["machine"]["governor"] = json!("performance");
    quiet["machine"]["transparent_huge_pages"] = json!("[madvise] never");
    for run in quiet["runs"].as_array_mut().unwrap() {
        run["usage"]["wall_ms"] = json!(1000);
        run["usage"]["other_load"] = json!(0.01);
    }
    let warnings = |results: &Value| {
        fs::write(jdk.path("edited.json"), results.to_string()).unwrap();
        Reply::success(jdk.numagc("compare --show edited.json --json summary.json"));
        jdk.json("summary.json")["warnings"]
            .as_array()
            .unwrap()
            .clone()
    };
    assert_eq!(warnings(&quiet), [""; 0]);

    for (field, value, warning) in [
        ("/runs/1/usage/wall_ms", json!(1300), "16% for G1 on tree"),
        (
            "/runs/1/usage/other_load",
            json!(0.4),
            "1 of 3 runs, and up to 40%",
        ),
        (
            "/runs/1/pauses/total_ms",
            json!(0),
            "1 of 3 runs show no collection",
        ),
        (
            "/machine/governor",
            json!("powersave"),
            "`powersave` governor",
        ),
        ("/machine/cpus", json!(1), "2 GC threads share 1 CPUs"),
        (
            "/machine/transparent_huge_pages",
            json!("[never]"),
            "had no effect",
        ),
    ] {
        let mut noisy = quiet.clone();
        *noisy.pointer_mut(field).unwrap() = value;
        let found = warnings(&noisy);
        assert!(
            found.len() == 1 && found[0].as_str().unwrap().contains(warning),
            "{field}: {found:?}"
        );
    }
}
