use std::fs;

use crate::stand_in::{Reply, StandIn};

#[test]
fn collectors_take_turns_in_rotating_order() {
    let jdk = StandIn::new("");
    let reply =
        Reply::success(jdk.compare("--collectors naps,g1,PARALLEL --heap 64m --repetitions 3"));
    assert_eq!(
        jdk.order(),
        "NAPS G1 Parallel G1 Parallel NAPS Parallel NAPS G1"
    );
    assert!(
        reply.stderr.contains("[9/9] tree under G1, about "),
        "{}",
        reply.stderr
    );
    assert!(reply.stdout.contains("Ratios to Parallel"));
}

#[test]
fn ratios_are_paired_by_round() {
    // Both slow down tenfold from round to round, which only pairing can cancel.
    let jdk =
        StandIn::new("case $call in 1) pause=3;; 2) pause=2;; 3) pause=20;; 4) pause=30;; esac");
    let reply = Reply::success(jdk.compare("--collectors G1,Parallel --heap 64m --repetitions 2"));
    assert_eq!(reply.rows("G1")[0][1..3], ["1.50 [1.50, 1.50]"; 2]);
}

#[test]
fn a_collector_can_be_compared_with_itself() {
    let jdk = StandIn::new("pause=$call");
    let reply = Reply::success(jdk.compare("--collectors G1,g1 --heap 64m --repetitions 1"));
    assert_eq!(reply.rows("G1#2")[0][1], "2.00");
}

#[test]
fn both_sides_get_the_same_heap_pages_and_threads_whatever_is_inherited() {
    let jdk = StandIn::new("");
    let mut command = jdk.compare(
        "--collectors Parallel,NAPS:numa_topology=virtual:4:-Xss2m --heap 1G --threads 3 --huge-pages --repetitions 1",
    );
    command
        .env("MMTK_VERIFY", "true")
        .env("JAVA_TOOL_OPTIONS", "-Xint")
        .env("_JAVA_OPTIONS", "-Xint");
    let reply = Reply::success(command);
    assert!(
        reply.stderr.contains("ignoring MMTK_VERIFY")
            && reply.stderr.contains("ignoring JAVA_TOOL_OPTIONS")
    );

    let calls = jdk.calls();
    for call in &calls {
        assert!(
            call.contains(
                "-Xms1024m -Xmx1024m -XX:ParallelGCThreads=3 -XX:+UseTransparentHugePages"
            ),
            "{call}"
        );
        assert!(
            !call.contains("MMTK_VERIFY") && !call.contains("-Xint"),
            "{call}"
        );
    }
    assert!(!calls[0].contains("MMTK_"));
    for word in [
        "MMTK_THREADS=3",
        "MMTK_TRANSPARENT_HUGEPAGES=true",
        "MMTK_NUMA_TOPOLOGY=virtual:4",
        "-Xss2m",
    ] {
        assert!(calls[1].contains(word), "{word}: {}", calls[1]);
    }
    assert_eq!(jdk.saved()["runs"][1]["mmtk_stats"]["plan"], "NAPS");
}

#[test]
fn memory_and_cpu_time_are_those_of_the_run() {
    let jdk = StandIn::new("[ $collector = G1 ] && dd if=/dev/zero of=/dev/null bs=200M count=1");
    Reply::success(jdk.compare("--collectors G1,Serial --heap 64m --repetitions 1"));
    let usage = |run: usize, name| jdk.saved()["runs"][run]["usage"][name].as_f64().unwrap();
    assert!(usage(0, "max_resident_kib") >= 200.0 * 1024.0 && usage(0, "cpu_ms") > 0.0);
    assert!(usage(1, "max_resident_kib") < 100.0 * 1024.0);
}

#[test]
fn bad_input_is_refused_before_anything_is_run_or_written() {
    let jdk = StandIn::new("");
    for (words, cause) in [
        (
            "--collectors NAPZ,G1",
            "unknown plan NAPZ; the plans are NAPS",
        ),
        (
            "--collectors G1 --baseline Serial",
            "not one of the collectors: G1",
        ),
        ("--heap-multiple 2,0", "above zero"),
        ("--threads 1,two", "from 1 to"),
        ("--jvm-flags -Xmx1g", "use --heap"),
        ("--jvm-flags Xint", "is not a flag"),
        ("--dacapo nowhere.jar", "nowhere.jar is not a file"),
        ("--html jdk", "--html cannot write jdk"),
        ("--json ./out.json", "--json would replace the runs"),
        ("--csv a --html jdk/../a", "two reports would go to"),
        ("-- Main", "cannot be used with a command"),
        (
            "--workloads trie",
            "the workloads are javac, h2, lucene, tree",
        ),
        ("--size huge", "the sizes are small and large"),
        ("--heap 512", "such as 512m"),
        ("--heap 1g --heap-multiple 2", "cannot be used with"),
        ("--repetitions 0", "from 1 to"),
        ("--show out.json", "cannot be used with"),
    ] {
        Reply::failure(jdk.compare(words), cause);
    }
    Reply::failure(
        jdk.numagc("compare --java-home nowhere"),
        "nowhere is not a JDK",
    );
    assert!(jdk.calls().is_empty());
    assert!(!fs::exists(jdk.path("out.json")).unwrap());
}
