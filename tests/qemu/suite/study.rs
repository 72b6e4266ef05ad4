//! `numagc study`, from end to end on two nodes.

use crate::guest::boot;
use crate::node;

/// Emulation is so slow that the study takes its smallest size, and the budget only bounds a hang.
const STUDY: &str = "numagc study --java-home /jdk --jvm-flags -XX:TieredStopAtLevel=1 \
    --workloads warehouse --experiments nodes --repetitions 1 --budget 10m --timeout 5m --output /tmp/study";

#[test]
fn a_study_warns_of_balancing_and_sweeps_the_kernels_nodes() {
    let commands = [
        format!(
            "echo 1 >/proc/sys/kernel/numa_balancing
             {STUDY} --dry-run && echo finished
             echo 0 >/proc/sys/kernel/numa_balancing"
        ),
        format!("{STUDY} && echo finished || tail -n 40 /tmp/study/results/*/*/output.log"),
        "cd /tmp/study && tr -d ' \\n' <results/nodes-warehouse.json && echo && echo finished"
            .into(),
        "cat machine.txt figures/* && echo finished".into(),
    ];
    let nodes = [node(1, 1024), node(1, 1024)];
    let [dry, study, results, files] = boot(&nodes, false, commands.each_ref().map(String::as_str));
    let count = |run: &crate::Run, text: &str| run.text.matches(text).count();

    assert_eq!(count(&dry, "sysctl kernel.numa_balancing=0"), 1);
    assert_eq!(count(&dry, "The sweep of nodes has 1, 2."), 1);
    assert_eq!(count(&study, "warning"), 0);
    assert_eq!(count(&study, "GC throughput of NumaGiC"), 1);
    assert_eq!(count(&study, "The study is complete."), 1);

    // Seven collectors on each count of nodes. Ours say how many they found.
    assert_eq!(count(&results, r#""outcome":"ok""#), 14);
    assert_eq!(count(&results, r#""memory_nodes":[0]"#), 1);
    for nodes in [1, 2] {
        for plan in ["NAPS", "NumaGiC"] {
            let mut statistics = results.text.split(r#""mmtk_stats":"#).skip(1);
            let is_it = |run: &str| {
                let fields = [
                    format!(r#""plan":"{plan}""#),
                    format!(r#""nodes":{nodes},"#),
                ];
                fields.iter().all(|field| run.contains(field)) && run.contains(r#""virtual":false"#)
            };
            assert!(statistics.any(is_it), "no run of {plan} on {nodes} nodes");
        }
    }
    assert_eq!(count(&files, "1: CPUs 1, memory of kernel node 1"), 1);
    assert_eq!(
        [count(&files, "Measured on"), count(&files, "Virtual")],
        [2, 0]
    );
}
