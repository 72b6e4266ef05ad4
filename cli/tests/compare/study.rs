//! `numagc study`, on the stand-in JDK.

use std::collections::HashSet;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use serde_json::Value;

use crate::dacapo;
use crate::stand_in::{Reply, StandIn};

/// The stand-in's runs take milliseconds, so this budget holds every round.
fn study(jdk: &StandIn, words: &str) -> Command {
    jdk.numagc(&format!(
        "study --java-home jdk --output out --budget 1h {words}"
    ))
}

const SPACES: &str = "--topology virtual:2 --workloads tree --experiments spaces";

fn read(jdk: &StandIn, file: &str) -> String {
    fs::read_to_string(jdk.path("out").join(file)).expect(file)
}

fn runs(jdk: &StandIn, part: &str) -> Vec<Value> {
    let results = jdk.json(&format!("out/results/{part}.json"));
    results["runs"].as_array().unwrap().clone()
}

#[test]
fn a_dry_run_plans_every_experiment_and_needs_no_jdk() {
    let jdk = StandIn::new("");
    let words = "study --dry-run --budget 2H --topology Virtual:4 --java-home nowhere --output out";
    let plan = Reply::success(jdk.numagc(words)).stdout;
    let rows = plan
        .lines()
        .filter(|line| line.contains(" warehouse, ") && line.contains(" live in "));
    let order = Vec::from_iter(rows.filter_map(|line| line.split_whitespace().next()));
    assert_eq!(order[..2], ["collectors", "nodes"], "{plan}");
    assert_eq!(order.last(), Some(&"small-buffers"), "{plan}");
    for text in [
        "rehearsal",
        "nodes has 1, 2, 4.",
        "not in the cache: spark, neo4j",
        "Estimate: ",
    ] {
        assert!(plan.contains(text), "no `{text}` in {plan}");
    }
    assert!(!jdk.path("out").exists());
}

#[test]
fn the_baselines_include_mmtks_quickest_plan_and_threads_follow_the_nodes() {
    let jdk = StandIn::with_every_plan(
        r#"case $collector in Immix | StickyImmix) exit 1 ;; NAPS) pause=20 ;; NumaGiC) pause=$((20 / threads)) ;; *) pause=40 ;; esac"#,
    );
    let words = "--topology virtual:2 --workloads tree --experiments nodes,collectors";
    let reply = Reply::success(study(&jdk, words));
    assert!(
        reply.stdout.contains("The study is complete."),
        "{}",
        reply.stdout
    );
    assert!(
        reply.stderr.contains("2 of 37 runs failed"),
        "{}",
        reply.stderr
    );

    let nodes = jdk.json("out/results/nodes-tree.json");
    let labels = nodes["collectors"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| &one["label"]);
    assert_eq!(
        Vec::from_iter(labels),
        [
            "Parallel+NUMA",
            "Parallel",
            "G1+NUMA",
            "G1",
            "GenImmix",
            "NAPS",
            "NumaGiC"
        ]
    );
    let runs = runs(&jdk, "nodes-tree");
    assert_eq!(runs.len(), 5 * 2 * 7);
    for run in runs {
        let arguments = run["launch"]["arguments"].as_array().unwrap();
        let has = |word: &str| arguments.iter().any(|argument| argument == word);
        let threads = &nodes["cases"][run["case"].as_u64().unwrap() as usize]["threads"];
        assert!(
            has(&format!("-XX:ParallelGCThreads={threads}")) && has(&format!("threads={threads}"))
        );
        assert_eq!(
            has("-XX:+UseNUMA"),
            run["collector"] == 0 || run["collector"] == 2
        );
        assert_eq!(
            has("-XX:ThirdPartyHeapOptions=numa_topology=virtual:1"),
            run["case"] == 0
        );
    }

    let page = read(&jdk, "report.html");
    let threads = nodes["cases"][1]["threads"].as_u64().unwrap();
    let gain = 20.0 / (20 / threads) as f64;
    let claim = format!("GC throughput, NumaGiC over NAPS</td><td><b>{gain:.2} [");
    assert!(
        page.contains(&claim) && page.contains("NumaGiC, 5.6"),
        "{page}"
    );
    assert!(
        !page.contains("<h2>Locality"),
        "an experiment without runs has no section"
    );
    let figures = Vec::from_iter(fs::read_dir(jdk.path("out/figures")).unwrap());
    assert_eq!(figures.len(), 4);
    for figure in figures {
        assert!(fs::read_to_string(figure.unwrap().path())
            .unwrap()
            .contains("Virtual topology"));
    }
    assert!(read(&jdk, "machine.txt").contains("Nodes of the heap"));
    assert!(read(&jdk, "results/nodes-tree.csv").contains("gc_time"));
}

#[test]
fn a_killed_study_leaves_its_report_and_resumes_without_repeating_a_run() {
    let jdk = StandIn::with_every_plan(
        r#"if [ "$MMTK_NUMA_YOUNG" = segregated ] && mkdir "$home/killed"; then kill -9 $PPID; exit 1; fi"#,
    );
    let status = study(&jdk, SPACES).output().unwrap().status;
    assert_eq!(status.signal(), Some(9));
    let before = runs(&jdk, "spaces-tree");
    assert_eq!(before.len(), 3);
    assert!(read(&jdk, "report.html").contains("interleaved over first touch</td><td><b>1.00</b>"));

    let calls = jdk.calls().len();
    Reply::success(study(&jdk, SPACES));
    assert_eq!(runs(&jdk, "spaces-tree")[..3], before);
    assert_eq!(jdk.calls().len(), calls + 5 * 4 - 3);
}

#[test]
fn the_budget_cuts_off_a_run_and_does_not_count_it_as_a_failure() {
    let jdk = StandIn::with_every_plan("exec sleep 50");
    let command = jdk.numagc(&format!(
        "study --java-home jdk --output out --budget 1s {SPACES}"
    ));
    Reply::failure(command, "no run ended within the budget");
    assert!(!read(&jdk, "report.html").contains("failed"));
}

#[test]
fn a_workload_keeps_to_the_sizes_that_passed_their_trials_and_the_next_goes_on() {
    // The stand-in's speed asks for far more than the first trial has.
    let jdk = StandIn::with_every_plan(
        r#"case "$*" in *Routes*) exit 1 ;; esac; [ -e "$home/first" ] || echo $heap >"$home/first"
           [ $heap -gt $(cat "$home/first") ] && echo java.lang.OutOfMemoryError && exit 3"#,
    );
    let words = "--topology virtual:2 --workloads routes,tree --experiments buffers";
    let reply = Reply::success(study(&jdk, words));
    for text in [reply.stderr, read(&jdk, "report.html")] {
        assert!(
            text.contains("The trial of routes") && text.contains("did: out of memory"),
            "{text}"
        );
    }
    assert!(!jdk.path("out/results/buffers-routes.json").exists());
    let runs = runs(&jdk, "buffers-tree");
    assert!(runs.len() == 5 * 4 && runs.iter().all(|run| run["outcome"] == "ok"));
}

#[test]
fn other_files_and_other_studies_are_left_alone() {
    let jdk = StandIn::with_every_plan("");
    fs::create_dir(jdk.path("out")).unwrap();
    fs::write(jdk.path("out/report.html"), "mine").unwrap();
    Reply::failure(study(&jdk, SPACES), "holds other files");
    assert_eq!(read(&jdk, "report.html"), "mine");

    fs::remove_file(jdk.path("out/report.html")).unwrap();
    Reply::success(study(&jdk, SPACES));
    let before = (read(&jdk, "study.json"), jdk.calls());
    Reply::failure(study(&jdk, "--topology virtual:3"), "its topology");
    Reply::failure(
        study(&jdk, &format!("{SPACES} --jvm-flags -Xss2m")),
        "its JVM flags",
    );
    Reply::failure(
        study(&jdk, &format!("{SPACES} --jvm-flags -Xss2m --dry-run")),
        "its JVM flags",
    );
    assert_eq!((read(&jdk, "study.json"), jdk.calls()), before);
}

#[test]
fn bad_options_are_refused_with_their_cause_before_anything_is_written() {
    let jdk = StandIn::new("");
    for (words, cause) in [
        ("--budget 60", "with its unit"),
        ("--budget 0s", "above zero"),
        ("--topology virtual:0", "from 1 to 64"),
        ("--experiments scaling", "expected one of collectors, nodes"),
        ("--experiments dacapo", "needs --dacapo"),
        ("--workloads h2", "expected one of tree"),
        ("--workloads spark", "--fetch"),
        ("--dacapo none.jar", "is not a file"),
        ("--topology virtual:1 --experiments nodes", "several nodes"),
    ] {
        Reply::failure(
            jdk.numagc(&format!("study --java-home jdk --output out {words}")),
            cause,
        );
    }
    assert!(!jdk.path("out").exists());
}

fn edit(jdk: &StandIn, file: &str, change: impl FnOnce(&mut Value)) {
    let mut json = jdk.json(file);
    change(&mut json);
    fs::write(jdk.path(file), json.to_string()).unwrap();
}

#[test]
fn trials_that_passed_do_not_make_up_for_measured_runs_that_all_failed() {
    let jdk = StandIn::with_every_plan(r#"case $PWD in */sizing-*) ;; *) exit 1 ;; esac"#);
    let reply = Reply::failure(study(&jdk, SPACES), "every measured run failed");
    assert!(!reply.stdout.contains("complete"), "{}", reply.stdout);
}

#[test]
fn a_run_that_timed_out_is_tried_again_only_under_a_longer_limit() {
    let jdk = StandIn::with_every_plan(
        r#"if [ "$MMTK_NUMA_YOUNG" = interleaved ] && mkdir "$home/stuck"; then exec sleep 50; fi"#,
    );
    let with = |limit| study(&jdk, &format!("{SPACES} --repetitions 2 --timeout {limit}"));
    Reply::success(with("2s"));
    let calls = jdk.calls().len();
    assert!(Reply::success(with("2s")).stderr.contains("timeout under"));
    assert_eq!(jdk.calls().len(), calls);

    Reply::success(with("20s"));
    let runs = runs(&jdk, "spaces-tree");
    assert!(runs.iter().all(|run| run["outcome"] == "ok"));
    let logs = HashSet::<&str>::from_iter(runs.iter().map(|run| run["log"].as_str().unwrap()));
    assert_eq!(logs.len(), 2 * 4);
}

#[test]
fn a_trial_that_timed_out_is_tried_again_under_a_longer_limit() {
    let jdk = StandIn::with_every_plan("[ $call = 1 ] && exec sleep 50");
    let words = format!("{SPACES} --repetitions 1");
    Reply::failure(
        study(&jdk, &format!("{words} --timeout 1s")),
        "every run failed",
    );
    Reply::success(study(&jdk, &words));
    assert_eq!(runs(&jdk, "spaces-tree").len(), 4);
}

#[test]
fn a_resumed_part_outlasts_a_change_of_hardware_counters_and_waits_for_its_memory() {
    let jdk = StandIn::with_every_plan("");
    let with = |rounds| Reply::success(study(&jdk, &format!("{SPACES} --repetitions {rounds}")));
    with(1);
    let flip =
        |own: &mut Value| own["hardware_counters"] = (own["hardware_counters"] == false).into();
    let edit_part = |change: &dyn Fn(&mut Value)| {
        edit(&jdk, "out/study.json", |state| {
            change(state["parts"].as_array_mut().unwrap().last_mut().unwrap())
        });
    };
    edit_part(&flip);
    edit(&jdk, "out/results/spaces-tree.json", |results| {
        flip(&mut results["cases"][0])
    });
    with(2);
    assert_eq!(runs(&jdk, "spaces-tree").len(), 2 * 4);

    edit_part(&|part| part["heap_mib"] = (1_u64 << 40).into());
    assert!(with(2).stdout.contains("The study is complete."));
    let said = with(3).stdout;
    assert!(
        said.contains("Too little memory is free for spaces on tree.")
            && !said.contains("complete"),
        "{said}"
    );
    assert_eq!(runs(&jdk, "spaces-tree").len(), 2 * 4);
    assert!(read(&jdk, "results/spaces-tree.csv")
        .lines()
        .skip(1)
        .all(|line| line.ends_with(",true")));
}

#[test]
fn dacapo_gets_its_own_time_limit_keeps_its_mean_and_binds_the_study_to_its_jar() {
    let jdk = StandIn::with_every_plan(&format!("[ $argument = h2 ] && exit 1\n{}", dacapo::PASS));
    dacapo::add_jar(&jdk, dacapo::CHOPIN, "fop h2 xalan");
    let words = "--topology virtual:2 --experiments dacapo --dacapo dacapo.jar --repetitions 1";
    let reply = Reply::success(study(&jdk, words));
    assert!(
        reply
            .stdout
            .contains("(geometric mean of those with no failure)"),
        "{}",
        reply.stdout
    );
    let runs = runs(&jdk, "dacapo-xalan");
    assert_eq!(
        [&runs[0]["timeout_ms"], &runs[1]["timeout_ms"]],
        [1_800_000.0, 60_000.0]
    );

    dacapo::add_jar(&jdk, dacapo::CHOPIN, "avrora");
    let calls = jdk.calls();
    for extra in ["", "--dry-run"] {
        Reply::failure(study(&jdk, &format!("{words} {extra}")), "its DaCapo jar");
    }
    assert_eq!(jdk.calls(), calls);
}

#[test]
fn the_help_gives_the_studys_own_time_limit() {
    let help = Reply::success(StandIn::new("").numagc("study --help")).stdout;
    assert!(
        Vec::from_iter(help.split_whitespace())
            .join(" ")
            .contains("10 times its estimate"),
        "{help}"
    );
}
