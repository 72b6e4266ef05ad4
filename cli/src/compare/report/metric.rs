//! What is read from each run, and how the rounds are averaged.

use std::collections::BTreeMap;

use crate::compare::execution::Execution;
use crate::compare::results::Results;
use crate::compare::statistics::{geometric_mean, Estimate};

#[derive(Clone, Copy)]
pub struct Metric {
    /// Its name in JSON and CSV.
    pub key: &'static str,
    pub title: &'static str,
    pub unit: &'static str,
    read: fn(&Execution) -> Option<f64>,
}

pub const HEADLINE: [Metric; 5] = [TIME, GC_TIME, P99_PAUSE, CPU_TIME, MEMORY];
pub const PAUSES: [Metric; 4] = [P50_PAUSE, P90_PAUSE, P99_PAUSE, MAX_PAUSE];
pub const LATENCIES: [Metric; 4] = [P50_LATENCY, P99_LATENCY, P999_LATENCY, METERED_LATENCY];

pub fn all() -> impl Iterator<Item = Metric> {
    [[TIME, GC_TIME, CPU_TIME, MEMORY], PAUSES, LATENCIES]
        .into_iter()
        .flatten()
        .chain([MUTATOR_TIME, NODE_LOADS, REMOTE_LOADS])
}

pub const TIME: Metric = Metric {
    key: "total_time",
    title: "total time",
    unit: "s",
    read: |run| Some(run.time_ms() / 1e3),
};
pub const GC_TIME: Metric = Metric {
    key: "gc_time",
    title: "GC time",
    unit: "ms",
    read: Execution::gc_ms,
};
const MUTATOR_TIME: Metric = Metric {
    key: "mutator_time",
    title: "time outside pauses",
    unit: "s",
    read: |run| Some((run.time_ms() - run.gc_ms()?) / 1e3),
};
pub const CPU_TIME: Metric = Metric {
    key: "cpu_time",
    title: "CPU time",
    unit: "s",
    read: |run| Some(run.cpu_ms()? / 1e3),
};
const MEMORY: Metric = Metric {
    key: "resident_memory",
    title: "resident memory",
    unit: "MiB",
    read: |run| Some(run.usage.max_resident_kib as f64 / 1024.0),
};
const NODE_LOADS: Metric = Metric {
    key: "node_loads",
    title: "node loads",
    unit: "million",
    read: |run| Some(run.node_loads?.loads as f64 / 1e6),
};
pub const REMOTE_LOADS: Metric = Metric {
    key: "remote_loads",
    title: "remote loads",
    unit: "million",
    read: |run| Some(run.node_loads?.misses as f64 / 1e6),
};
const P50_PAUSE: Metric = Metric {
    key: "p50_pause",
    title: "p50 pause",
    unit: "ms",
    read: |run| Some(run.pauses.as_ref()?.p50_ms),
};
const P90_PAUSE: Metric = Metric {
    key: "p90_pause",
    title: "p90 pause",
    unit: "ms",
    read: |run| run.pauses.as_ref()?.p90_ms,
};
pub const P99_PAUSE: Metric = Metric {
    key: "p99_pause",
    title: "p99 pause",
    unit: "ms",
    read: |run| Some(run.pauses.as_ref()?.p99_ms),
};
const MAX_PAUSE: Metric = Metric {
    key: "max_pause",
    title: "max pause",
    unit: "ms",
    read: |run| Some(run.pauses.as_ref()?.max_ms),
};
const P50_LATENCY: Metric = Metric {
    key: "p50_latency",
    title: "p50 latency",
    unit: "ms",
    read: |run| latency(run, "simple", "50"),
};
pub const P99_LATENCY: Metric = Metric {
    key: "p99_latency",
    title: "p99 latency",
    unit: "ms",
    read: |run| latency(run, "simple", "99"),
};
const P999_LATENCY: Metric = Metric {
    key: "p99.9_latency",
    title: "p99.9 latency",
    unit: "ms",
    read: |run| latency(run, "simple", "99.9"),
};
const METERED_LATENCY: Metric = Metric {
    key: "p99_metered_latency",
    title: "p99 metered",
    unit: "ms",
    read: |run| latency(run, "metered", "99").or(latency(run, "metered full smoothing", "99")),
};

fn latency(run: &Execution, kind: &str, percentile: &str) -> Option<f64> {
    Some(run.latencies()?.get(kind)?.get(percentile)? / 1e3)
}

impl Metric {
    /// The geometric mean over the rounds.
    pub fn value(&self, results: &Results, case: usize, collector: usize) -> Option<Estimate> {
        Estimate::of(&Vec::from_iter(
            self.by_round(results, case, collector)?.into_values(),
        ))
    }

    /// Each round that both collectors have run in full is one sample: the geometric mean, over
    /// the cases, of the collector's figure divided by the baseline's.
    pub fn ratio(
        &self,
        results: &Results,
        cases: &[usize],
        collector: usize,
        baseline: usize,
    ) -> Option<Estimate> {
        let ratios = cases
            .iter()
            .map(|&case| self.quotients(results, (case, collector), (case, baseline)));
        let rounds = side_by_side(&ratios.collect::<Option<Vec<_>>>()?);
        let means = rounds.values().map(|ratios| geometric_mean(ratios));
        Estimate::of(&means.collect::<Option<Vec<_>>>()?)
    }

    /// How many times smaller the figure is `of` one case and collector than `over` another. Each
    /// round that both have run is one sample.
    pub fn speed_up(
        &self,
        results: &Results,
        of: (usize, usize),
        over: (usize, usize),
    ) -> Option<Estimate> {
        Estimate::of(&Vec::from_iter(
            self.quotients(results, over, of)?.into_values(),
        ))
    }

    /// By round. Each operand is a case and a collector.
    fn quotients(
        &self,
        results: &Results,
        dividend: (usize, usize),
        divisor: (usize, usize),
    ) -> Option<BTreeMap<usize, f64>> {
        let read = |(case, collector)| self.by_round(results, case, collector);
        let pairs = side_by_side(&[read(dividend)?, read(divisor)?]).into_iter();
        Some(
            pairs
                .map(|(round, pair)| (round, pair[0] / pair[1]))
                .collect(),
        )
    }

    /// `None` if any run failed or lacks the figure: a mean of the rest would flatter the collector.
    fn by_round(
        &self,
        results: &Results,
        case: usize,
        collector: usize,
    ) -> Option<BTreeMap<usize, f64>> {
        if results.failure_of(case, collector).is_some() {
            return None;
        }
        results
            .runs_of(case, collector)
            .map(|run| Some((run.slot.round, (self.read)(&run.execution)?)))
            .collect()
    }
}

/// The figures of each round that all series have. Series from different merged files may share no
/// round, and are then matched in order, under the rounds of the first.
fn side_by_side(series: &[BTreeMap<usize, f64>]) -> BTreeMap<usize, Vec<f64>> {
    let rounds = series.iter().take(1).flat_map(BTreeMap::keys).copied();
    let shared = BTreeMap::from_iter(rounds.clone().filter_map(|round| {
        let figures = series.iter().map(|own| own.get(&round).copied());
        Some((round, figures.collect::<Option<Vec<_>>>()?))
    }));
    if !shared.is_empty() {
        return shared;
    }
    let mut columns = Vec::from_iter(series.iter().map(BTreeMap::values));
    let in_order = rounds.map_while(|round| {
        let figures = columns.iter_mut().map(|column| column.next().copied());
        Some((round, figures.collect::<Option<Vec<_>>>()?))
    });
    in_order.collect()
}
