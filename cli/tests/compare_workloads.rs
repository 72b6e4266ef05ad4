//! The real workloads under NAPS, on the JDK that `numagc jdk` builds.

use std::fs;
use std::process::Command;

use serde_json::Value;

/// Parallel gives the checksum that `javac` must match.
const COLLECTORS: [&str; 5] = [
    "Parallel",
    "NAPS:numa_topology=system:verify=false",
    "NAPS:numa_topology=system:verify=true",
    "NAPS:numa_topology=virtual:4:verify=false:threads=4",
    "NAPS:numa_topology=virtual:4:verify=true:threads=4",
];

#[test]
fn the_workloads_give_right_results_under_naps_with_and_without_verification() {
    // Each heap is small enough to make its workloads collect. A failure keeps the logs.
    let mut folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    folder.disable_cleanup(true);
    for (workloads, heap) in [("javac,h2,lucene", "32m"), ("tree", "80m")] {
        let file = folder.path().join(format!("{heap}.json"));
        let output = Command::new(env!("CARGO_BIN_EXE_numagc"))
            .args([
                "compare",
                "--size=small",
                "--repetitions=1",
                "--threads=2",
                "--heap",
                heap,
            ])
            .args([
                "--workloads",
                workloads,
                "--collectors",
                &COLLECTORS.join(","),
                "--output",
            ])
            .arg(&file)
            .output()
            .unwrap();
        let printed = [output.stderr, output.stdout].concat();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&printed)
        );

        let results: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        let runs = results["runs"].as_array().unwrap();
        assert_eq!(runs.len(), workloads.split(',').count() * COLLECTORS.len());
        for run in runs.iter().filter(|run| run["collector"] != 0) {
            let (stats, pauses) = (&run["mmtk_stats"], &run["pauses"]);
            assert_eq!(stats["plan"], "NAPS", "{run}");
            let is_virtual = run["launch"]["environment"]["MMTK_NUMA_TOPOLOGY"] == "virtual:4";
            assert_eq!(stats["virtual"], is_virtual, "{run}");
            assert!(pauses["count"].as_u64() > Some(0), "{run}");
            assert_eq!(pauses["count"], run["harness"]["gc_count"], "{run}");
            assert!(
                workloads != "tree" || pauses["full"].as_u64() > Some(0),
                "{run}"
            );
        }
    }
    folder.close().unwrap();
}
