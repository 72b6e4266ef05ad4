use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs, iter};

use crate::stand_in::{Reply, StandIn};

const DEFAULT: &str = "javac h2 lucene tree warehouse shifting";

/// One run of each workload on that release of Java, with a Maven that fetches nothing.
fn compare(jdk: &StandIn, release: &str, words: &str) -> Command {
    symlink("/bin/true", jdk.path("jdk/mvn")).unwrap();
    let inherited = env::var_os("PATH").unwrap();
    let path = iter::once(jdk.path("jdk")).chain(env::split_paths(&inherited));
    let mut command = jdk.own(&format!(
        "--collectors G1 --heap 64m --repetitions 1 {words}"
    ));
    command
        .env("PATH", env::join_paths(path).unwrap())
        .env("STAND_IN_VERSION", release);
    command
}

fn workloads(jdk: &StandIn) -> String {
    let saved = jdk.saved();
    let cases = saved["cases"].as_array().unwrap().iter();
    Vec::from_iter(cases.map(|case| case["workload"].as_str().unwrap())).join(" ")
}

#[test]
fn all_adds_the_applications_and_each_brings_its_own_flags() {
    let jdk = StandIn::new("");
    Reply::success(compare(&jdk, "17", ""));
    assert_eq!(workloads(&jdk), DEFAULT);

    let jdk = StandIn::new("");
    Reply::success(compare(&jdk, "17", "--workloads All"));
    let all = format!(
        "{DEFAULT} xalan jython spark neo4j cassandra fourier queens routes pdfbox service"
    );
    assert_eq!(workloads(&jdk), all);
    let calls = jdk.calls();
    assert!(calls[8].contains(" --add-opens=java.base/java.nio=ALL-UNNAMED "));
    assert!(!calls[7].contains("--add-opens"));
}

#[test]
fn a_workload_that_needs_a_later_java_is_refused_by_name_and_left_out_of_all() {
    let jdk = StandIn::new("");
    let command = compare(&jdk, "11.0.21", "--workloads tree,neo4j");
    Reply::failure(command, "neo4j needs Java 17 or later");
    assert!(jdk.calls().is_empty());

    let jdk = StandIn::new("");
    let reply = Reply::success(compare(&jdk, "11.0.21", "--workloads all"));
    assert!(reply.stderr.contains("warning: neo4j needs Java 17"));
    let rest =
        format!("{DEFAULT} xalan jython spark cassandra fourier queens routes pdfbox service");
    assert_eq!(workloads(&jdk), rest);
}

#[test]
fn all_stands_alone() {
    let jdk = StandIn::new("");
    let command = compare(&jdk, "17", "--workloads all,tree");
    Reply::failure(command, "`all` cannot be listed with other workloads");
}

#[test]
fn the_temporary_files_of_a_workload_go_even_if_it_crashes() {
    let jdk = StandIn::new(r#"touch "${scratch:?}/data" && echo "$scratch" >"$home/used"; exit 1"#);
    let command = compare(&jdk, "17", "--workloads tree");
    Reply::failure(command, "1 of 1 runs failed");
    let used = fs::read_to_string(jdk.path("jdk/used")).unwrap();
    assert!(!fs::exists(used.trim_end()).unwrap(), "{used}");
}

#[test]
fn a_live_size_chooses_the_workloads_that_take_one() {
    for (release, words, expected) in [
        ("17", "", "tree warehouse spark neo4j routes service"),
        (
            "11.0.21",
            "--workloads all",
            "tree warehouse spark routes service",
        ),
    ] {
        let jdk = StandIn::new("");
        Reply::success(compare(&jdk, release, &format!("--live-size 100m {words}")));
        assert_eq!(workloads(&jdk), expected);
    }
}

#[test]
fn a_live_size_labels_the_case_and_gives_a_nominal_heap_with_no_search() {
    let jdk = StandIn::new("");
    let reply = Reply::success(jdk.compare(
        "--collectors G1 --repetitions 1 --live-size 0.25GB --program-threads 3 --iterations 2 \
         --nominal-heaps --heap-multiple 2",
    ));
    assert!(
        reply.stdout.contains("tree (256 MiB live)"),
        "{}",
        reply.stdout
    );
    let [call] = &jdk.calls()[..] else {
        panic!("{:?}", jdk.calls());
    };
    assert!(call.contains(" -Xmx768m "), "{call}");
    assert!(
        call.contains(".Tree 256m threads=3 iterations=2 "),
        "{call}"
    );
}

#[test]
fn resuming_needs_the_same_live_size_threads_and_iterations() {
    let jdk = StandIn::new("");
    let with = |words| {
        jdk.compare(&format!(
            "--collectors G1 --heap 4g --repetitions 1 {words}"
        ))
    };
    Reply::success(with("--live-size 1g --program-threads 3"));
    for other in [
        "--live-size 512m --program-threads 3",
        "--live-size 1g --program-threads 4",
        "--live-size 1g",
        "--live-size 1g --program-threads 3 --iterations 2",
    ] {
        Reply::failure(with(other), "holds a different comparison");
    }
    Reply::success(with("--live-size 1024MiB --program-threads 3"));
    assert_eq!(jdk.calls().len(), 1);
}

#[test]
fn program_threads_reach_every_workload_that_has_threads() {
    let jdk = StandIn::new("");
    let reply = Reply::success(compare(
        &jdk,
        "17",
        "--workloads javac,h2 --program-threads 5",
    ));
    assert!(reply.stderr.contains("warning: javac has one thread"));
    let calls = jdk.calls();
    assert!(!calls[0].contains("threads=5"), "{}", calls[0]);
    assert!(calls[1].contains(".H2 large threads=5 "), "{}", calls[1]);
}

#[test]
fn parameters_that_cannot_apply_are_refused_before_any_run() {
    let jdk = StandIn::new("");
    for (words, cause) in [
        (
            "--live-size 1g --workloads tree,h2",
            "h2 takes no --live-size; the workloads that do are tree, warehouse,",
        ),
        ("--live-size 8", "such as 512m"),
        ("--live-size 8m", "at least 64 MiB"),
        ("--live-size 9000t", "of memory"),
        ("--live-size 1g --size small", "cannot be used with"),
        ("--live-size 1g -- Main", "cannot be used with"),
        ("--size 8g", "--live-size"),
        ("--program-threads 0", "from 1 to"),
        ("--program-threads 2 --dacapo a.jar", "cannot be used with"),
        ("--iterations 2 -- Main", "numagc-begin"),
    ] {
        Reply::failure(jdk.own(words), cause);
    }
    assert!(jdk.calls().is_empty());
}
