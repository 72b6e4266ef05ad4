//! Builds `workloads.c` three times, and gives BIBOP's time as a ratio to each peer's. Every
//! iteration is a new process of each, back to back.

#[path = "../micro/benches/micro/ratio.rs"]
mod ratio;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};

const HERE: &str = env!("CARGO_MANIFEST_DIR");
const WORKLOADS: [&str; 5] = [
    "clone-list",
    "clone-tree",
    "sort",
    "arithmetic",
    "binary-trees",
];

struct Run {
    time: Duration,
    checksum: String,
    peak_kib: u64,
}

fn build(name: &str, library: &Path) -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("workloads-{name}"));
    let mut gcc = Command::new("gcc");
    gcc.args(["-O2", "-Wall", "-Werror", "-pthread", &format!("-D{name}")]);
    gcc.args([
        format!("-I{HERE}/../../binding-glue/c/include"),
        format!("{HERE}/workloads.c"),
    ]);
    assert!(gcc
        .arg(library)
        .arg("-lm")
        .arg("-o")
        .arg(&program)
        .status()
        .unwrap()
        .success());
    program
}

fn run(program: &Path, workload: &str, threads: usize) -> Run {
    let start = Instant::now();
    let mut command = Command::new(program);
    // Otherwise Boehm's collector would collect before it had filled the heap.
    command.env("GC_USE_ENTIRE_HEAP", "1");
    let output = command
        .args([workload, &threads.to_string()])
        .output()
        .unwrap();
    let time = start.elapsed();
    assert!(output.status.success(), "{command:?}: {output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    let (checksum, peak) = text.trim().split_once(' ').unwrap();
    Run {
        time,
        checksum: checksum.into(),
        peak_kib: peak.parse().unwrap(),
    }
}

fn main() {
    numagc::packages::install(&["libgc-dev"]).unwrap();
    let ours = build(
        "BIBOP",
        &std::env::current_exe()
            .unwrap()
            .with_file_name("libbibop.a"),
    );
    // Both collectors are linked statically.
    let peers = [
        ("Boehm", build("BOEHM", Path::new("-l:libgc.a"))),
        ("malloc", build("MALLOC", Path::new("-lc"))),
    ];

    let criterion = Criterion::default()
        .with_measurement(ratio::Ratio)
        .sample_size(10);
    // Criterion then makes one iteration for each sample.
    let brief = Duration::from_millis(1);
    let mut criterion = criterion
        .warm_up_time(brief)
        .measurement_time(brief)
        .configure_from_args();
    for (peer, program) in &peers {
        let mut group = criterion.benchmark_group(format!("BIBOP to {peer}"));
        group.sampling_mode(SamplingMode::Flat);
        for (workload, threads) in WORKLOADS.iter().flat_map(|name| [(name, 1), (name, 2)]) {
            let mut peaks = [0, 0];
            let mut pair = |_| {
                let runs = [&ours, program].map(|program| run(program, workload, threads));
                assert_eq!(runs[0].checksum, runs[1].checksum);
                peaks = [0, 1].map(|side| runs[side].peak_kib.max(peaks[side]));
                runs[0].time.div_duration_f64(runs[1].time)
            };
            group.bench_function(format!("{workload}/{threads}"), |bencher| {
                bencher.iter_custom(|iterations| (0..iterations).map(&mut pair).sum())
            });
            if peaks[0] > 0 {
                println!(
                    "peak memory: {} MiB against {} MiB\n",
                    peaks[0] >> 10,
                    peaks[1] >> 10
                );
            }
        }
    }
}
