use std::fs;

use crate::stand_in::{Reply, StandIn};

const LATE: &str = "did not take turns";

/// Makes `a/out.json` and `b/out.json`.
fn two_files(jdk: &StandIn, words: [&str; 2]) {
    for (folder, words) in ["a", "b"].into_iter().zip(words) {
        Reply::success(jdk.numagc(&format!("compare --output {folder}/out.json {words}")));
    }
}

fn terms(workload: &str, collectors: &str) -> String {
    format!("--java-home jdk --heap 64m --repetitions 2 --workloads {workload} --collectors {collectors}")
}

const MERGE: &str = "compare --merge a/out.json b/out.json --output out.json";

#[test]
fn other_workloads_join_the_mean_and_the_merged_file_can_be_extended() {
    let jdk = StandIn::new(
        r#"echo "$*"; case "$collector $*" in G1*Tree*) pause=4;; G1*) pause=16;; esac"#,
    );
    two_files(
        &jdk,
        [
            &terms("tree", "G1,Parallel"),
            &terms("shifting", "Parallel,G1"),
        ],
    );
    let reply = Reply::success(jdk.numagc(MERGE));
    let gc_times = Vec::from_iter(reply.rows("G1").iter().map(|row| &row[1][..4]));
    assert_eq!(gc_times, ["2.00", "8.00", "4.00"]);
    assert!(!reply.stdout.contains(LATE) && !reply.stdout.contains("Unfinished"));
    let log = jdk.path(jdk.saved()["runs"][4]["log"].as_str().unwrap());
    assert!(fs::read_to_string(log).unwrap().contains("Shifting"));

    let words = "--workloads shifting,tree --collectors Parallel,G1 --heap 64m --repetitions 3";
    let reply = Reply::success(jdk.own(words));
    assert_eq!(jdk.calls().len(), 12);
    assert_eq!(reply.rows("G1")[0][1], "2.00 [2.00, 2.00]");
}

#[test]
fn equal_comparisons_pool_their_rounds_in_pairs_and_no_run_counts_twice() {
    // Each round is slower than the last, and G1 always takes twice as long.
    let jdk =
        StandIn::new("pause=$(((call + 1) / 2)); [ $collector = G1 ] && pause=$((pause * 2))");
    let words = terms("tree", "G1,Parallel");
    two_files(&jdk, [&words, &words]);
    for command in [
        MERGE,
        "compare --merge out.json b/out.json a/out.json --output ./out.json",
    ] {
        let reply = Reply::success(jdk.numagc(command));
        assert_eq!(reply.rows("G1")[0][1], "2.00 [2.00, 2.00]");
        let saved = jdk.saved();
        assert_eq!(saved["repetitions"], 4);
        assert_eq!(saved["runs"].as_array().unwrap().len(), 8);
    }
}

#[test]
fn other_collectors_share_a_table_with_a_warning_and_another_jdk_stays_apart() {
    let jdk = StandIn::new("[ $collector = G1 ] && pause=6");
    two_files(
        &jdk,
        [
            &terms("tree", "NAPS,Parallel"),
            &terms("tree", "G1,Parallel"),
        ],
    );
    let reply = Reply::success(jdk.numagc(&format!("{MERGE} --baseline NAPS")));
    assert_eq!(reply.rows("G1")[0][1], "3.00 [3.00, 3.00]");
    assert!(
        reply.stdout.contains(&format!("G1 {LATE}")),
        "{}",
        reply.stdout
    );
    assert!(!reply.stdout.contains("Unfinished"), "{}", reply.stdout);
    Reply::success(jdk.numagc("compare --show out.json"));

    fs::write(jdk.path("jdk/lib/server/libjvm.so"), "rebuilt").unwrap();
    Reply::success(jdk.numagc(&format!(
        "compare --output c.json {}",
        terms("tree", "NAPS")
    )));
    let reply = Reply::success(jdk.numagc("compare --merge out.json c.json --output out.json"));
    assert!(reply.stdout.contains("Unequal JDKs"), "{}", reply.stdout);
    assert_eq!(jdk.saved()["collectors"].as_array().unwrap().len(), 4);
}

#[test]
fn a_checksum_that_differs_between_files_is_a_wrong_result() {
    let jdk = StandIn::new("[ $collector = NAPS ] && checksum=bad");
    two_files(&jdk, [&terms("tree", "NAPS"), &terms("tree", "G1")]);
    let reply = Reply::failure(jdk.numagc(MERGE), "2 of 4 runs failed");
    assert!(reply.rows("NAPS")[0][0].starts_with("wrong result"));
}

#[test]
fn files_that_cannot_be_pooled_are_refused_and_nothing_is_written() {
    let words = terms("tree", "G1");
    for (extra, cause) in [
        ("--jvm-flags -Xint", "its JVM flags"),
        ("--huge-pages", "they differ in the huge pages of tree"),
        (
            "--iterations 2",
            "they differ in the workload sources and arguments",
        ),
    ] {
        let jdk = StandIn::new("");
        two_files(&jdk, [&words, &format!("{words} {extra}")]);
        Reply::failure(jdk.numagc(MERGE), cause);
        assert!(!jdk.path("out.json").exists() && !jdk.path("out.json.logs").exists());
    }

    let jdk = StandIn::new("");
    two_files(&jdk, [&words, &words]);
    let before = jdk.json("b/out.json");
    for (words, cause) in [
        ("a/out.json", "--output"),
        ("a/out.json --output b/out.json", "b/out.json exists"),
        ("a/out.json c.json --output out.json", "cannot read c.json"),
        (
            "a/out.json --output out.json --json a/out.json",
            "would replace the runs",
        ),
        (
            "a/out.json --output out.json --heap 1g",
            "cannot be used with",
        ),
    ] {
        Reply::failure(jdk.numagc(&format!("compare --merge {words}")), cause);
    }
    assert_eq!(jdk.json("b/out.json"), before);

    let mut elsewhere = before;
    elsewhere["machine"]["cpus"] = 999.into();
    fs::write(jdk.path("b/out.json"), elsewhere.to_string()).unwrap();
    Reply::failure(jdk.numagc(MERGE), "its machine");
}

#[test]
fn a_finished_file_takes_another_collector_and_runs_only_that() {
    let jdk = StandIn::new("[ $collector = Serial ] && pause=5");
    let reply = Reply::success(jdk.compare("--collectors G1,Parallel --heap 64m --repetitions 2"));
    assert!(!reply.stdout.contains(LATE));
    let before = jdk.saved()["runs"].as_array().unwrap().clone();

    let words = "--collectors Serial,Parallel,G1 --heap 64m --repetitions 2";
    let reply = Reply::success(jdk.compare(words));
    assert_eq!(jdk.order(), "G1 Parallel Parallel G1 Serial Serial");
    assert_eq!(jdk.saved()["runs"].as_array().unwrap()[..4], before);
    assert_eq!(reply.rows("Serial")[0][1], "2.50 [2.50, 2.50]");
    assert!(
        reply.stdout.contains(&format!("Serial {LATE}")),
        "{}",
        reply.stdout
    );
}

#[test]
fn a_collector_keeps_the_baseline_runs_of_its_own_file() {
    // The machine is three times as slow for the second file.
    let jdk = StandIn::new(
        "[ $call -gt 4 ] && pause=6; [ $collector = Parallel ] || pause=$((pause * 2))",
    );
    two_files(
        &jdk,
        [
            &terms("tree", "NAPS,Parallel"),
            &terms("tree", "G1,Parallel"),
        ],
    );
    let reply = Reply::success(jdk.numagc(MERGE));
    for collector in ["NAPS", "G1"] {
        assert_eq!(reply.rows(collector)[0][1], "2.00 [2.00, 2.00]");
    }
    assert!(!reply.stdout.contains("Unfinished"), "{}", reply.stdout);

    Reply::success(jdk.compare("--collectors NAPS,Parallel,G1 --heap 64m --repetitions 3"));
    assert_eq!(jdk.calls().len(), 8 + 2);
}

#[test]
fn unlike_programs_are_refused_in_different_heaps_too() {
    let words = terms("tree", "G1");
    for extra in ["--iterations 2", "--program-threads 3"] {
        let jdk = StandIn::new("");
        two_files(
            &jdk,
            [&words, &format!("{} {extra}", words.replace("64m", "96m"))],
        );
        Reply::failure(
            jdk.numagc(MERGE),
            "such as --iterations or --program-threads",
        );
    }
}

#[test]
fn a_case_without_the_baseline_says_so_and_shows_its_own_figures() {
    let jdk = StandIn::new("");
    two_files(
        &jdk,
        [&terms("tree", "G1,Parallel"), &terms("shifting", "G1")],
    );
    let reply = Reply::success(jdk.numagc(MERGE));
    assert!(
        reply
            .stdout
            .contains("The baseline, Parallel, has no run of shifting"),
        "{}",
        reply.stdout
    );
    assert_eq!(reply.rows("G1")[1][1], "2.00 ms");
}
