//! The DaCapo driver, against a stand-in that is packed and prints as each release does.

use std::fs;

use crate::scratch::Scratch;

const RELEASES: [&str; 4] = ["9.12", "9.12-MR1", "23.11", "23.11-MR1"];
/// What running-ng gives an MMTk JDK, apart from `-Xcomp`, which is slow.
const RUNNING_NG: [&str; 4] = [
    "-server",
    "-XX:-TieredCompilation",
    "-XX:MetaspaceSize=500M",
    "-XX:+DisableExplicitGC",
];

/// A folder with the stand-in as `dacapo.jar`.
fn stand_in(release: &str) -> Scratch {
    let scratch = Scratch::new();
    let mut sources = [
        ("Harness", include_str!("Harness.java")),
        ("Callback", include_str!("Callback.java")),
        ("CommandLineArgs", include_str!("CommandLineArgs.java")),
        ("TestHarness", include_str!("TestHarness.java")),
    ]
    .map(|(class, source)| {
        (
            format!("{class}.java"),
            source.replace("RELEASE_NAME", release),
        )
    });
    for (file, source) in &mut sources {
        if release == "9.12" {
            *source = source
                .replace("stop(long millis)", "stop()")
                .replace("stop(0)", "stop()");
        }
        scratch.write(file, source);
    }
    scratch.run(
        "javac",
        &format!("-d jar {}", sources.map(|source| source.0).join(" ")),
    );
    if release == "9.12-MR1" {
        fs::create_dir(scratch.path("jar/harness")).unwrap();
        fs::rename(scratch.path("jar/org"), scratch.path("jar/harness/org")).unwrap();
    }

    let folder = if release.starts_with('9') {
        "cnf"
    } else {
        "META-INF/cnf"
    };
    for (benchmark, sizes) in [
        ("good", "small default"),
        ("wrong", "default"),
        ("greedy", "default"),
    ] {
        let sizes = sizes.split(' ').map(|size| format!("size {size} args\n"));
        let text = format!("benchmark {benchmark}\n{}", String::from_iter(sizes));
        scratch.write(&format!("jar/{folder}/{benchmark}.cnf"), &text);
    }
    scratch.write(
        "manifest",
        "Main-Class: Harness\nAdd-Opens: java.base/java.lang\n",
    );
    scratch.run("jar", "cfm dacapo.jar manifest -C jar .");
    scratch
}

#[test]
fn only_the_last_iteration_is_measured_in_every_release() {
    for release in RELEASES {
        let scratch = stand_in(release);
        let printed = scratch
            .compare("--dacapo dacapo.jar --size Small --iterations 3 --collectors NAPS,Parallel --heap 64m")
            .unwrap();
        assert!(
            printed.contains("no size `small`: greedy, wrong"),
            "{printed}"
        );
        assert_eq!(
            printed.contains("p99 latency"),
            release.starts_with("23"),
            "{printed}"
        );
        let runs = scratch.runs();
        for run in &runs {
            // The stand-in's iteration N collects N times, and claims N00 ms and a p99 of N000 µs.
            let iteration = &run["iteration"];
            assert_eq!(iteration["time_ms"], 300.0, "{release}: {run}");
            assert_eq!(run["pauses"]["full"], 3, "{release}: {run}");
            assert!(iteration["bracket"]["cpu_ms"].is_number(), "{run}");
            assert!(release.starts_with('9') || iteration["latency_us"]["simple"]["99"] == 3000.0);
            let log = scratch.path(run["log"].as_str().unwrap());
            assert!(log.exists() && !log.with_file_name("scratch").exists());
        }
        let collections = [0, 1].map(|run| runs[run]["iteration"]["mmtk_totals"]["GC"].as_f64());
        assert_eq!(collections, [Some(3.0), None], "{release}");
    }
}

#[test]
fn failures_are_told_apart_and_bad_choices_are_refused_with_the_good_ones() {
    let scratch = stand_in("23.11");
    scratch.run("jar", "cf other.jar manifest");
    for (words, cause) in [
        (
            "dacapo.jar --workloads fop",
            "its benchmarks are good, greedy, wrong",
        ),
        (
            "dacapo.jar --workloads good --size huge",
            "its sizes are small, default",
        ),
        ("dacapo.jar -- -n 2", "use --iterations"),
        ("dacapo.jar -- good", "name benchmarks with --workloads"),
        ("other.jar", "it lists no benchmarks"),
        ("manifest", "as DaCapo's jar"),
    ] {
        let printed = scratch
            .compare(&format!("--collectors G1 --dacapo {words}"))
            .unwrap_err();
        assert!(printed.contains(cause), "{words}: {printed}");
    }

    let flags = RUNNING_NG
        .map(|flag| format!("--jvm-flags {flag}"))
        .join(" ");
    let words = format!("--dacapo dacapo.jar --collectors NAPS --heap 64m {flags} -- -t 2");
    let printed = scratch.compare(&words).unwrap_err();
    let runs = scratch.runs();
    let outcomes = Vec::from_iter(runs.iter().map(|run| &run["outcome"]));
    assert_eq!(
        outcomes,
        ["ok", "out-of-memory", "wrong-result"],
        "{printed}"
    );
    assert_eq!(runs[0]["iteration"]["time_ms"], 500.0);
    let log = fs::read_to_string(scratch.path(runs[0]["log"].as_str().unwrap())).unwrap();
    assert!(log.contains("threads: 2"), "{log}");
}
