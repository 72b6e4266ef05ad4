//! Which benchmarks run, and with what. `compare_jdk` tests the callback, on a real JVM.

use std::fs;
use std::process::Command;

use crate::stand_in::{Reply, StandIn};

const BACH: &str = "cnf";
pub const CHOPIN: &str = "META-INF/cnf";
const ONCE: &str = "--dacapo dacapo.jar --repetitions 1";

/// A behaviour's end: the benchmark, which is `$argument`, passes after one pause.
pub const PASS: &str = r#"
    echo "GC(0) Pause Young 9M->1M(64M) $pause.000ms" >"$log"
    echo "===== DaCapo stand-in $argument PASSED in 100 msec ====="
    echo "numagc-iteration {\"cpu_ms\":9,\"gc_ms\":1,\"log_bytes\":[0,$(wc -c <"$log")]}"
    exit"#;

fn stand_in(configurations: &str, benchmarks: &str, behaviour: &str) -> StandIn {
    let jdk = StandIn::new(&format!("{behaviour}\n{PASS}"));
    add_jar(&jdk, configurations, benchmarks);
    jdk
}

/// Only `fop` has a nominal heap, and only in 23.11.
pub fn add_jar(jdk: &StandIn, configurations: &str, benchmarks: &str) {
    let write = |name: &str, text| {
        let path = jdk.path("jar").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    write("META-INF/MANIFEST.MF", "Main-Class: Harness\n");
    for name in benchmarks.split(' ') {
        write(
            &format!("{configurations}/{name}.cnf"),
            "size small args\nsize default args\n",
        );
    }
    if configurations == CHOPIN {
        let statistics =
            "# key\nGMD: [1, 13, 20/22, 5, 71, 681, text]\nGMS: [4, 9, 14/22, 5, 13, 157, text]\n";
        write("META-INF/yml/fop.yml", statistics);
    }
    let mut tar = Command::new("tar");
    tar.args(["cf", "dacapo.jar", "-C", "jar", "."]);
    assert!(tar.current_dir(jdk.path("")).status().unwrap().success());
}

/// Each run's benchmark, with the flags that it was given before the collector's.
fn flags(jdk: &StandIn) -> Vec<String> {
    let describe = |call: &String| {
        let words = Vec::from_iter(call.split_whitespace().skip(1));
        let flags = words.iter().take_while(|word| !word.starts_with("-XX:"));
        Vec::from_iter(words.last().into_iter().chain(flags).copied()).join(" ")
    };
    jdk.calls().iter().map(describe).collect()
}

#[test]
fn each_benchmark_gets_the_flags_of_its_release_and_jdk_or_is_skipped_by_name() {
    const MANAGER: &str = "cassandra -Djava.security.manager=allow";
    const OPENS: &str = "tradebeans --add-opens=java.base/java.lang=ALL-UNNAMED";
    let h2o = |feature| format!("h2o -Dsys.ai.h2o.debug.allowJavaVersions={feature}");
    let (old, new) = (
        "batik eclipse fop tomcat tradebeans",
        "cassandra h2o tomcat tradebeans",
    );
    for (release, benchmarks, java, runs, skipped) in [
        (
            BACH,
            old,
            "17",
            vec!["fop", OPENS],
            vec!["batik", "eclipse", "tomcat"],
        ),
        (
            CHOPIN,
            new,
            "11",
            vec!["cassandra", "h2o", "tomcat", "tradebeans"],
            vec![],
        ),
        (
            CHOPIN,
            new,
            "17",
            vec![MANAGER, "h2o", "tomcat", "tradebeans"],
            vec![],
        ),
        (
            CHOPIN,
            new,
            "21",
            vec![MANAGER, &h2o(21), "tomcat", "tradebeans"],
            vec![],
        ),
        (
            CHOPIN,
            new,
            "25",
            vec![&h2o(25), "tomcat"],
            vec!["cassandra", "tradebeans"],
        ),
    ] {
        let jdk = stand_in(release, benchmarks, "");
        let mut command = jdk.own(&format!("{ONCE} --collectors G1 --heap 64m"));
        command.env("STAND_IN_VERSION", java);
        let reply = Reply::success(command);
        assert_eq!(flags(&jdk), runs);
        assert_eq!(jdk.calls()[0].contains(" -f 10 "), release == CHOPIN);
        assert_eq!(reply.stdout.matches(" is left out").count(), skipped.len());
        for name in skipped {
            let warning = format!("{name} is left out: it does not run on Java {java}, since");
            assert!(reply.stdout.contains(&warning), "{}", reply.stdout);
        }
    }
}

#[test]
fn a_benchmark_that_is_named_is_tried_on_any_jdk() {
    let jdk = stand_in(BACH, "batik fop", "");
    let reply = Reply::success(jdk.own(&format!(
        "{ONCE} --collectors G1 --heap 64m --workloads batik"
    )));
    assert!(reply
        .stderr
        .contains("trying batik as asked, but it does not run on Java 17"));
    assert_eq!(flags(&jdk), ["batik"]);
}

#[test]
fn a_benchmark_that_fails_in_its_search_is_left_out_with_its_log_and_not_tried_on_resuming() {
    let jdk = stand_in(
        CHOPIN,
        "avrora h2 xalan",
        "[ $argument = avrora ] && echo last words && exit 1
         [ $argument = h2 -o $heap -lt 20 ] && echo java.lang.OutOfMemoryError && exit 3",
    );
    let words = format!("{ONCE} --collectors G1");
    let reply = Reply::success(jdk.own(&words));
    assert!(
        reply.stdout.contains("xalan (default), heap 60 MiB"),
        "{}",
        reply.stdout
    );
    assert!(reply
        .stdout
        .contains("h2 is left out: h2 under Parallel in "));
    let warning = "avrora is left out: avrora under Parallel in 1024 MiB: crash; see ";
    let log = reply.stdout.split_once(warning).unwrap().1.lines().next();
    assert_eq!(fs::read_to_string(log.unwrap()).unwrap(), "last words\n");

    let made = jdk.calls().len();
    assert!(Reply::success(jdk.own(&words)).stdout.contains(warning));
    assert_eq!(jdk.calls().len(), made);

    let minheap = "minheap --java-home jdk --dacapo dacapo.jar";
    assert_eq!(
        Reply::success(jdk.numagc(minheap)).stdout,
        "xalan\tParallel\t20 MiB\n"
    );
    for command in [
        minheap,
        "compare --java-home jdk --dacapo dacapo.jar --collectors G1",
    ] {
        let command = jdk.numagc(&format!("{command} --workloads avrora"));
        Reply::failure(command, "every benchmark is left out");
    }
}

#[test]
fn a_benchmark_that_fails_later_leaves_the_rest_their_mean_and_is_an_error_only_of_a_collector() {
    for (failing, succeeds) in [("*h2", true), ("NAPSh2", false)] {
        let behaviour =
            format!("case $collector$argument in {failing}) exit 1;; NAPS*) pause=3;; esac");
        let jdk = stand_in(CHOPIN, "fop h2 xalan", &behaviour);
        let reply = Reply::of(jdk.own(&format!("{ONCE} --collectors NAPS,Parallel --heap 64m")));
        assert_eq!(reply.succeeded, succeeds, "{}", reply.stderr);
        let warning = "h2 is left out of the mean: crash under NAPS in 64 MiB; see out.json.logs/";
        assert!(reply.stdout.contains(warning), "{}", reply.stdout);
        assert_eq!(reply.rows("NAPS")[3][1], "1.50", "{}", reply.stdout);
    }
}

#[test]
fn nominal_heaps_come_from_the_jar_and_those_that_it_lacks_are_searched_for() {
    for (size, heap) in [("default", 40), ("small", 28)] {
        let jdk = stand_in(CHOPIN, "fop xalan", "");
        let words = format!("{ONCE} --collectors G1 --nominal-heaps --size {size} -- -f 2");
        let reply = Reply::success(jdk.own(&words));
        let heading = format!("fop ({size}), heap {heap} MiB (3 x DaCapo's nominal minimum)");
        assert!(reply.stdout.contains(&heading), "{}", reply.stdout);
        assert!(reply.stderr.contains("so it is searched for: xalan\n"));
        assert_eq!(reply.stderr.matches("Finding the minimum").count(), 1);
        assert!(jdk.calls()[0].contains(" -n 5 -f 2 xalan"));
    }
}

#[test]
fn a_crash_in_a_tight_heap_means_that_the_heap_is_too_small() {
    let jdk = stand_in(CHOPIN, "xalan", "[ $heap -lt 20 ] && exit 1");
    let reply = Reply::success(jdk.numagc("minheap --java-home jdk --dacapo dacapo.jar"));
    assert_eq!(reply.stdout, "xalan\tParallel\t20 MiB\n");
}
