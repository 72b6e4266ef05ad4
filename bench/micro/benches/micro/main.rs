//! Times each workload under one configuration and under its peer: alone, and interleaved as a ratio.

mod limits;
mod marks;
mod ratio;
mod refills;
mod runner;
mod termination;
mod workloads;

use std::time::Duration;

use criterion::measurement::Measurement;
use criterion::{Criterion, SamplingMode};

use ratio::Ratio;
use runner::Runner;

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
    for workload in &workloads::all() {
        for plan in &workload.contenders {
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
    for workload in &workloads::all() {
        let mut runners = None;
        let name = format!("{}/{}", workload.name, workload.contenders.join(" to "));
        group.bench_function(name, |bencher| {
            let start = || {
                workload
                    .contenders
                    .each_ref()
                    .map(|plan| Runner::start(workload, plan))
            };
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

fn mark_widths() {
    use marks::{Bits, Bytes, Graph, Words};
    let mut criterion = criterion(Criterion::default().with_measurement(Ratio));
    let mut group = criterion.benchmark_group("ratio/marks");
    group.sampling_mode(SamplingMode::Flat);
    let graph = std::sync::LazyLock::new(Graph::new);
    for (name, time) in [
        ("bit", Graph::time::<Bits> as fn(&Graph) -> _),
        ("word", Graph::time::<Words>),
    ] {
        let ratio = |_| time(&graph).div_duration_f64(graph.time::<Bytes>());
        group.bench_function(format!("{name} to byte"), |bencher| {
            bencher.iter_custom(|iterations| (0..iterations).map(ratio).sum())
        });
    }
}

fn limits() {
    use limits::{Bench, Order};
    let mut criterion = criterion(Criterion::default().with_measurement(Ratio));
    let mut group = criterion.benchmark_group("ratio/limit");
    group.sampling_mode(SamplingMode::Flat);
    let mut bench = None;
    let copying: (_, fn(&mut Bench, _, _) -> f64) = ("copying to memcpy", Bench::copying);
    for (name, ratio) in [copying, ("marking to a bare walk", Bench::marking)] {
        for (tree, bytes, order) in [
            ("32 B in order", 32, Order::DepthFirst),
            ("32 B at random", 32, Order::Random),
            ("1 KiB in order", 1024, Order::DepthFirst),
        ] {
            group.bench_function(format!("{name}/{tree}"), |bencher| {
                let bench = bench.get_or_insert_with(Bench::start);
                bencher.iter_custom(|count| (0..count).map(|_| ratio(bench, bytes, order)).sum())
            });
        }
    }
}

fn main() {
    if let Ok(workload) = std::env::var(runner::WORKLOAD_VARIABLE) {
        return runner::serve(&workload);
    }
    times();
    ratios();
    mark_widths();
    limits();
}
