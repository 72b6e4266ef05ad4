//! The figures of a comparison: each collector against the baseline.

use std::collections::BTreeMap;
use std::ops::Range;

use super::execution::Execution;
use super::results::Results;
use super::statistics::{geometric_mean, Ratio};

pub struct Metric {
    pub title: &'static str,
    pub unit: &'static str,
    read: fn(&Execution) -> Option<f64>,
}

pub const METRICS: [Metric; 5] = [
    Metric {
        title: "total time",
        unit: "s",
        read: |run| Some(run.usage.wall_ms / 1e3),
    },
    Metric {
        title: "GC time",
        unit: "ms",
        read: Execution::gc_ms,
    },
    Metric {
        title: "p99 pause",
        unit: "ms",
        read: |run| Some(run.pauses.as_ref()?.p99_ms),
    },
    Metric {
        title: "CPU time",
        unit: "s",
        read: |run| Some(run.usage.cpu_ms / 1e3),
    },
    Metric {
        title: "resident memory",
        unit: "MiB",
        read: |run| Some(run.usage.max_resident_kib as f64 / 1024.0),
    },
];

impl Metric {
    /// The geometric mean over the rounds.
    pub fn typical(&self, results: &Results, case: usize, collector: usize) -> Option<f64> {
        geometric_mean(&Vec::from_iter(
            self.by_round(results, case, collector)?.into_values(),
        ))
    }

    /// Each round that both collectors have run in full is one sample: the geometric mean, over
    /// the cases, of the collector's figure divided by the baseline's.
    pub fn ratio(
        &self,
        results: &Results,
        cases: Range<usize>,
        collector: usize,
        baseline: usize,
    ) -> Option<Ratio> {
        let mut rounds: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
        for case in cases.clone() {
            let divisors = self.by_round(results, case, baseline)?;
            for (round, value) in self.by_round(results, case, collector)? {
                rounds
                    .entry(round)
                    .or_default()
                    .extend(divisors.get(&round).map(|divisor| value / divisor));
            }
        }
        let whole = rounds.values().filter(|ratios| ratios.len() == cases.len());
        Ratio::of(
            &whole
                .map(|ratios| geometric_mean(ratios))
                .collect::<Option<Vec<_>>>()?,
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
