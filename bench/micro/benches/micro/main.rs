//! Times each workload under NAPS and under a built-in peer: alone, and interleaved as a ratio.

mod ratio;
mod runner;
mod workloads;

use std::time::Duration;

use criterion::measurement::Measurement;
use criterion::{Criterion, SamplingMode};

use ratio::Ratio;
use runner::Runner;
use workloads::WORKLOADS;

const PLAN: &str = "NAPS";

fn criterion<M: Measurement>(criterion: Criterion<M>) -> Criterion<M> {
    criterion
        .sample_size(20)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(3))
        .configure_from_args()
}

fn times() {
    let mut criterion = criterion(Criterion::default());
    let mut group = criterion.benchmark_group("time");
    group.sampling_mode(SamplingMode::Flat);
    for workload in &WORKLOADS {
        for plan in [PLAN, workload.peer] {
            let mut runner = None;
            group.bench_function(format!("{}/{plan}", workload.name), |bencher| {
                let runner = runner.get_or_insert_with(|| Runner::start(workload, plan));
                bencher.iter_custom(|iterations| runner.time(iterations));
            });
        }
    }
}

fn ratios() {
    let mut criterion = criterion(Criterion::default().with_measurement(Ratio));
    let mut group = criterion.benchmark_group("ratio");
    group.sampling_mode(SamplingMode::Flat);
    for workload in &WORKLOADS {
        let mut runners = None;
        let name = format!("{}/{PLAN} to {}", workload.name, workload.peer);
        group.bench_function(name, |bencher| {
            let start = || [PLAN, workload.peer].map(|plan| Runner::start(workload, plan));
            let [ours, peer] = runners.get_or_insert_with(start);
            bencher.iter_custom(|iterations| {
                let (mut our_time, mut peer_time) = (Duration::ZERO, Duration::ZERO);
                for _ in 0..iterations {
                    our_time += ours.time(1);
                    peer_time += peer.time(1);
                }
                our_time.div_duration_f64(peer_time) * iterations as f64
            });
        });
    }
}

fn main() {
    if let Ok(workload) = std::env::var(runner::WORKLOAD_VARIABLE) {
        return runner::serve(&workload);
    }
    times();
    ratios();
}
