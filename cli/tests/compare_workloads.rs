//! The real workloads under our plans, on the JDK that `numagc jdk` builds.

use std::fs;
use std::process::Command;

use serde_json::{json, Value};

/// Parallel gives the checksum that `javac` must match.
const COLLECTORS: [&str; 9] = [
    "Parallel",
    "NAPS:numa_topology=system:verify=false",
    "NAPS:numa_topology=system:verify=true",
    "NAPS:numa_topology=virtual:4:verify=false:threads=4",
    "NAPS:numa_topology=virtual:4:verify=true:threads=4",
    "NumaGiC:numa_topology=virtual:2:verify=true",
    "NumaGiC:numa_topology=virtual:3:verify=true:threads=3:-XX:ActiveProcessorCount=3",
    "NumaGiC:numa_topology=virtual:8:verify=true:threads=8:-XX:ActiveProcessorCount=8",
    "BIBOP:numa_topology=virtual:2:verify=true:-Xms4m",
];

/// Runs a command, and returns its output and its result file, with each run's GC log added as
/// `gc_log`. A failure keeps the logs.
fn numagc(words: &str) -> (String, Value) {
    let mut folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    folder.disable_cleanup(true);
    let file = folder.path().join("results.json");
    let mut command = Command::new(env!("CARGO_BIN_EXE_numagc"));
    let output = command
        .args(words.split(' '))
        .arg("--output")
        .arg(&file)
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    let mut results: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    for run in results["runs"].as_array_mut().unwrap() {
        let log = folder.path().join(run["log"].as_str().unwrap());
        run["gc_log"] = fs::read_to_string(log.with_file_name("gc.log"))
            .unwrap()
            .into();
    }
    folder.close().unwrap();
    (printed, results)
}

#[test]
fn the_workloads_give_right_results_with_and_without_verification() {
    // Each heap is small enough to make its workloads collect.
    for (workloads, heap) in [
        ("javac,h2,lucene,shifting", "32m"),
        ("tree,warehouse", "80m"),
    ] {
        let (_, results) = numagc(&format!(
            "compare --size small --repetitions 1 --threads 2 --heap {heap} --workloads {workloads} --collectors {}",
            COLLECTORS.join(",")
        ));
        let runs = results["runs"].as_array().unwrap();
        assert_eq!(runs.len(), workloads.split(',').count() * COLLECTORS.len());
        for run in runs.iter().filter(|run| run["collector"] != 0) {
            let (stats, pauses, variables) = (
                &run["mmtk_stats"],
                &run["pauses"],
                &run["launch"]["environment"],
            );
            assert_eq!(stats["plan"], variables["MMTK_PLAN"], "{run}");
            assert_eq!(
                stats["virtual"],
                variables["MMTK_NUMA_TOPOLOGY"] != "system",
                "{run}"
            );
            assert_eq!(
                stats["messages"]["sent"], stats["messages"]["received"],
                "{run}"
            );
            let count = |figure: &Value| figure.as_u64().unwrap_or_else(|| panic!("{run}"));
            let (logged, full) = (count(&pauses["count"]), count(&pauses["full"]));
            let collections = json!({ "young": logged - full, "full": full });
            assert_eq!(stats["collections"], collections, "{run}");
            // The harness counts before it prints and exits, and either may collect again.
            let by_harness = count(&run["harness"]["gc_count"]);
            assert!((1..=logged).contains(&by_harness), "{run}");
        }
    }
}

#[test]
fn the_applications_give_right_results_under_each_plan() {
    // They check their own results, so they need no collector of HotSpot's beside them.
    let (printed, results) = numagc(
        "compare --size small --repetitions 1 --threads 2 --nominal-heaps \
         --workloads xalan,jython,spark,neo4j,cassandra,fourier,queens,routes,pdfbox \
         --collectors NAPS,NumaGiC:numa_topology=virtual:2,BIBOP",
    );
    let runs = results["runs"].as_array().unwrap();
    assert_eq!(runs.len(), 9 * 3);
    for run in runs {
        let plan = &run["launch"]["environment"]["MMTK_PLAN"];
        assert_eq!(&run["mmtk_stats"]["plan"], plan, "{run}");
        assert!(run["pauses"]["count"].as_u64() > Some(0), "{run}");
        let p99 = run["harness"]["latency_us"]["simple"]["99"].as_f64();
        assert_eq!(p99 > Some(0.0), run["case"] == 4, "{run}");
    }
    assert!(printed.contains("p99 latency"), "{printed}");
}

#[test]
fn every_workload_repeats_in_one_jvm() {
    // The harness fails a run whose iterations have different checksums.
    let (_, results) = numagc(
        "compare --workloads all --size small --iterations 2 --program-threads 3 \
         --repetitions 1 --heap 256m --collectors NAPS",
    );
    for run in results["runs"].as_array().unwrap() {
        let figure = |group: &str, name: &str| run[group][name].as_f64().unwrap();
        assert!(
            figure("harness", "time_ms") < figure("usage", "wall_ms"),
            "{run}"
        );
        assert!(
            run["gc_log"]
                .as_str()
                .unwrap()
                .matches("System.gc()")
                .count()
                >= 2,
            "{run}"
        );
    }
}

#[test]
fn a_live_size_is_kept_alive_and_gives_one_checksum_for_any_threads() {
    let runs = |words: &str| {
        let (_, results) = numagc(&format!(
            "compare --live-size 100m --heap 250m --repetitions 1 {words}"
        ));
        results["runs"].as_array().unwrap().clone()
    };
    let ours = runs("--collectors NumaGiC:numa_topology=virtual:2 --program-threads 5");
    let parallel = runs("--collectors Parallel --program-threads 2");
    assert_eq!((ours.len(), parallel.len()), (6, 6));
    for (ours, parallel) in ours.iter().zip(&parallel) {
        assert_eq!(ours["harness"]["checksum"], parallel["harness"]["checksum"]);
        assert!(ours["harness"]["gc_count"].as_u64() >= Some(2), "{ours}");

        // The harness collects once the data is loaded.
        let log = parallel["gc_log"].as_str().unwrap();
        let (_, rest) = log.rsplit_once("Pause Full (System.gc())").unwrap();
        let live: u64 = rest.split(['>', 'M']).nth(2).unwrap().parse().unwrap();
        assert!((80..=120).contains(&live), "{parallel}");
    }
    let service = &ours[5]["harness"]["latency_us"]["simple"];
    let [median, max] = ["50", "max"].map(|percentile| service[percentile].as_f64().unwrap());
    assert!(0.0 < median && median < max, "{service}");
}

#[test]
fn the_locality_table_says_what_it_counts_and_orders_the_variants_as_the_paper_does() {
    let (printed, _) =
        numagc("locality --topology virtual:4 --size small --heap 80m --workloads warehouse");
    assert!(
        printed.contains("Counts on a virtual topology of 4 nodes"),
        "{printed}"
    );
    let (paper, ours) = printed.split_once("warehouse, heap 80 MiB").unwrap();
    let gc_access = |table: &str, name: &str| -> f64 {
        let row = table
            .lines()
            .find_map(|line| line.strip_prefix(&format!("  {name} ")));
        row.unwrap()
            .split_whitespace()
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    assert_eq!(gc_access(paper, "distributed"), 0.88);
    assert!(
        (0.2..0.3).contains(&gc_access(ours, "interleaved")),
        "{printed}"
    );
    assert!(gc_access(ours, "distributed") > 0.9, "{printed}");
}
