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
    let all = format!("{DEFAULT} xalan jython spark neo4j cassandra fourier queens routes");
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
    let rest = format!("{DEFAULT} xalan jython spark cassandra fourier queens routes");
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
