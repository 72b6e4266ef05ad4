//! The figures of a comparison, from which every report is made. `--json` writes it as it is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, iter};

use serde::Serialize;

use super::metric::{self, Metric};
use super::noise;
use super::traffic::Traffic;
use crate::compare::execution::Outcome;
use crate::compare::heap::Mebibytes;
use crate::compare::jdk::Jdk;
use crate::compare::machine::Machine;
use crate::compare::results::{Case, Results};
use crate::compare::statistics::Estimate;
use crate::compare::{collector, fairness};

pub const NO_FIGURE: &str = "-";
pub const VIRTUAL_NOTE: &str = "Virtual topology: it shows no real speed.";

#[derive(Serialize)]
pub struct Summary<'a> {
    #[serde(skip)]
    pub results: &'a Results,
    /// Rises only when a field changes its meaning or goes.
    summary_format: u64,
    machine: &'a Machine,
    jdk: &'a Jdk,
    /// Labels.
    pub collectors: Vec<String>,
    pub baseline: String,
    pub pending_runs: usize,
    pub warnings: Vec<String>,
    /// One for each case of the results, in their order.
    pub cases: Vec<Block>,
    /// Over the workloads, for each heap and count of threads.
    pub means: Vec<Block>,
}

#[derive(Serialize)]
pub struct Block {
    #[serde(skip)]
    pub heading: String,
    /// Indices of the cases that it covers.
    #[serde(skip)]
    pub cases: Vec<usize>,
    pub workload: Option<String>,
    pub size: Option<String>,
    pub heap_mib: Option<Mebibytes>,
    pub heap_multiple: Option<f64>,
    pub threads: usize,
    /// The baseline's is first, and a mean has none for it.
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub collector: String,
    /// The fewest that it has run of any of the block's cases.
    pub rounds: usize,
    pub failure: Option<Failure>,
    /// By the metric's key; only those that exist.
    pub figures: BTreeMap<&'static str, Figure>,
    pub locality: Option<Traffic>,
    /// False for the baseline, and where that failed or has no run: then its own figures are all that there is.
    #[serde(skip)]
    shows_ratios: bool,
}

#[derive(Serialize)]
pub struct Figure {
    pub unit: &'static str,
    pub value: Option<Estimate>,
    pub ratio: Option<Estimate>,
}

#[derive(Serialize)]
pub struct Failure {
    pub outcome: Outcome,
    /// From 1.
    round: usize,
    pub log: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{} in round {}; see {}",
            self.outcome, self.round, self.log
        )
    }
}

impl<'a> Summary<'a> {
    /// `folder` holds the result file.
    pub fn of(results: &'a Results, baseline: usize, folder: &Path) -> Self {
        let labels = collector::labels(&results.collectors);
        let source = Source {
            results,
            labels: &labels,
            baseline,
            folder: folder.into(),
        };
        let alike = results.cases_by(Case::chosen_terms);
        let is_sweep = alike.len() > 1;
        let means = alike.into_iter().filter_map(|mut cases| {
            cases.retain(|case| results.counts_in_means(*case));
            (cases.len() > 1 && labels.len() > 1).then_some(cases)
        });
        let mut warnings = fairness::warnings(results, folder);
        warnings.extend(source.without_baseline());
        warnings.extend(noise::warnings(results));
        Self {
            results,
            summary_format: 1,
            machine: &results.machine,
            jdk: &results.jdk,
            baseline: labels[baseline].clone(),
            pending_runs: results.pending().count(),
            warnings,
            cases: (0..results.cases.len())
                .map(|case| source.case(case))
                .collect(),
            means: means.map(|cases| source.mean(cases, is_sweep)).collect(),
            collectors: labels,
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.cases.iter().chain(&self.means)
    }

    /// Whether any row has a figure for it.
    pub fn has(&self, metric: &Metric) -> bool {
        let mut rows = self.blocks().flat_map(|block| &block.rows);
        rows.any(|row| row.figures.contains_key(metric.key))
    }

    /// The columns of the main table.
    pub fn headline(&self) -> Vec<Metric> {
        let optional = [metric::P99_LATENCY, metric::REMOTE_LOADS].into_iter();
        let optional = optional.filter(|metric| self.has(metric));
        metric::HEADLINE.into_iter().chain(optional).collect()
    }

    /// What every figure must say if any collector ran on imagined nodes.
    pub fn virtual_note(&self) -> Option<&'static str> {
        let collectors = self.results.collectors.iter();
        let mut topologies = collectors.filter_map(|one| one.options.get("numa_topology"));
        let is_virtual = topologies.any(|name| name.to_lowercase().starts_with("virtual"));
        is_virtual.then_some(VIRTUAL_NOTE)
    }

    /// What a reader must know to read the main table.
    pub fn preface(&self) -> Vec<String> {
        let results = self.results;
        let mut lines = vec![results.jdk.release().into(), results.machine.to_string()];
        for (label, collector) in iter::zip(&self.collectors, &results.collectors) {
            let own = collector.jdk.as_ref();
            lines.extend(own.map(|jdk| format!("{label} runs on {}", jdk.release())));
        }
        if !results.jdk.flags.is_empty() {
            lines.push(format!(
                "Every collector has {}",
                results.jdk.flags.join(" ")
            ));
        }
        lines.push(format!(
            "Ratios to {}, with 95% confidence intervals; lower is better. Rounds: {}.",
            self.baseline, results.repetitions
        ));
        if results
            .runs
            .iter()
            .any(|run| run.execution.iteration.is_some())
        {
            lines.push("Times and pauses are those of DaCapo's last iteration.".into());
        }
        if results
            .runs
            .iter()
            .any(|run| run.execution.timed_part.is_some())
        {
            lines.push("Times and pauses are those of the part that the program marked.".into());
        }
        if results.has_timelines() {
            lines.push("MMTk's collectors recorded a timeline, which adds to their times.".into());
        }
        if self.pending_runs > 0 {
            lines.push(format!(
                "Unfinished. Runs still to make: {}.",
                self.pending_runs
            ));
        }
        lines
    }
}

impl Block {
    pub fn row(&self, collector: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.collector == collector)
    }
}

impl Row {
    pub fn value(&self, metric: &Metric) -> Option<Estimate> {
        self.figures.get(metric.key)?.value
    }

    pub fn ratio(&self, metric: &Metric) -> Option<Estimate> {
        self.figures.get(metric.key)?.ratio
    }

    /// Such as `1.04 [0.98, 1.10]`, or for the baseline `2.31 s`.
    pub fn cell(&self, metric: &Metric) -> String {
        if !self.shows_ratios {
            return self.own_figure(metric);
        }
        let text = self.ratio(metric).map(|ratio| ratio.to_string());
        text.unwrap_or(NO_FIGURE.into())
    }

    /// Such as `2.31 s`.
    pub fn own_figure(&self, metric: &Metric) -> String {
        let text = self.value(metric).map(|value| {
            let decimals = if value.mean < 100.0 { 2 } else { 0 };
            format!("{:.decimals$} {}", value.mean, metric.unit)
        });
        text.unwrap_or(NO_FIGURE.into())
    }
}

struct Source<'a> {
    results: &'a Results,
    labels: &'a [String],
    baseline: usize,
    folder: PathBuf,
}

impl Source<'_> {
    fn others(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.labels.len()).filter(|collector| *collector != self.baseline)
    }

    /// In any other file, the baseline's run is merely still to come.
    fn lacks_baseline(&self, case: usize) -> bool {
        self.results.merged && self.results.runs_of(case, self.baseline).next().is_none()
    }

    fn without_baseline(&self) -> Option<String> {
        let cases = self.results.cases.iter().enumerate();
        let lacking = cases.filter(|(index, _)| self.lacks_baseline(*index));
        let names = Vec::from_iter(lacking.map(|(_, case)| case.to_string()));
        (!names.is_empty()).then(|| {
            format!(
                "The baseline, {}, has no run of {}. There are thus no ratios there, or in a mean over it; \
                 choose another --baseline, or resume the comparison.",
                self.labels[self.baseline],
                names.join("; ")
            )
        })
    }

    fn case(&self, index: usize) -> Block {
        let case = &self.results.cases[index];
        let collectors = iter::once(self.baseline).chain(self.others());
        Block {
            heading: case.to_string(),
            cases: vec![index],
            workload: Some(case.workload.clone()),
            size: Some(case.size.clone()).filter(|size| !size.is_empty()),
            heap_mib: Some(case.heap_mib),
            heap_multiple: case.heap_multiple,
            threads: case.threads,
            rows: collectors
                .map(|collector| self.row(&[index], collector))
                .collect(),
        }
    }

    fn mean(&self, cases: Vec<usize>, is_sweep: bool) -> Block {
        let first = &self.results.cases[cases[0]];
        let terms = is_sweep.then(|| format!(", {}", first.chosen_terms()));
        Block {
            heading: format!("geometric mean{}", terms.unwrap_or_default()),
            workload: None,
            size: None,
            heap_mib: first.heap_multiple.is_none().then_some(first.heap_mib),
            heap_multiple: first.heap_multiple,
            threads: first.threads,
            rows: self
                .others()
                .map(|collector| self.row(&cases, collector))
                .collect(),
            cases,
        }
    }

    fn row(&self, cases: &[usize], collector: usize) -> Row {
        let results = self.results;
        let single = (cases.len() == 1).then_some(cases[0]);
        let failure_of = |collector| results.failure_of(single?, collector);
        let shows_ratios = collector != self.baseline
            && failure_of(self.baseline).is_none()
            && !single.is_some_and(|case| self.lacks_baseline(case));
        let figure = |metric: Metric| {
            let value = single.and_then(|case| metric.value(results, case, collector));
            let ratio = metric.ratio(results, cases, collector, self.baseline);
            let ratio = ratio.filter(|_| shows_ratios);
            let unit = metric.unit;
            value
                .or(ratio)
                .map(|_| (metric.key, Figure { unit, value, ratio }))
        };
        let rounds = cases
            .iter()
            .map(|case| results.runs_of(*case, collector).count());
        Row {
            collector: self.labels[collector].clone(),
            rounds: rounds.min().unwrap_or(0),
            failure: failure_of(collector).map(|run| Failure {
                outcome: run.execution.outcome,
                round: run.slot.round + 1,
                log: self.folder.join(&run.log).display().to_string(),
            }),
            figures: metric::all().filter_map(figure).collect(),
            locality: single.and_then(|case| Traffic::of(results, case, collector)),
            shows_ratios,
        }
    }
}
