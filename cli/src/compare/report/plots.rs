//! Which charts a comparison has, and what goes on their axes.

use super::chart::{Chart, Series, Shape};
use super::colours;
use super::metric::{Metric, CPU_TIME, GC_TIME, TIME};
use super::summary::{Block, Row, Summary};
use crate::compare::results::Case;
use crate::compare::statistics::Estimate;

/// For each heap and count of threads: the workloads side by side, and their mean.
pub fn ratios<'a>(summary: &'a Summary, metrics: &[Metric]) -> Vec<Chart<'a>> {
    let mut charts = Vec::new();
    for cases in summary.results.cases_by(Case::chosen_terms) {
        let mean = summary
            .means
            .iter()
            .find(|mean| cases.contains(&mean.cases[0]));
        let blocks: Vec<&Block> = cases
            .iter()
            .map(|case| &summary.cases[*case])
            .chain(mean)
            .collect();
        let name = |block: &&Block| block.workload.clone().unwrap_or("mean".into());
        for metric in metrics {
            let mut series = series(summary, &blocks, |_, row| row.ratio(metric));
            series.retain(|series| series.label != summary.baseline);
            charts.push(Chart {
                title: format!(
                    "{}: {}",
                    metric.title,
                    summary.results.cases[cases[0]].chosen_terms()
                ),
                x_title: "",
                y_title: format!("ratio to {}", shortened(&summary.baseline)),
                shape: Shape::Ratios,
                places: blocks
                    .iter()
                    .map(name)
                    .map(|name| shortened(&name))
                    .collect(),
                series,
            });
        }
    }
    charts
}

pub fn against_heap<'a>(summary: &'a Summary) -> Vec<Chart<'a>> {
    let rest = |case: &Case| format!("{}, GC threads {}", case.program(), case.threads);
    let sweeps = Sweep::all(summary, "heap (MiB)", |case| case.heap_mib.0 as f64, rest);
    let charts = |sweep: Sweep<'a>| [TIME, GC_TIME, CPU_TIME].map(|metric| sweep.values(&metric));
    sweeps.into_iter().flat_map(charts).collect()
}

pub fn against_threads<'a>(summary: &'a Summary) -> Vec<Chart<'a>> {
    let rest = |case: &Case| format!("{}, heap {}", case.program(), case.chosen_heap());
    let sweeps = Sweep::all(summary, "GC threads", |case| case.threads as f64, rest);
    let charts = |sweep: Sweep<'a>| {
        // More GC threads do not speed up the program itself, so no line says that they might.
        let total = Chart {
            shape: Shape::Lines(sweep.numbers.clone()),
            ..sweep.speed_ups(&TIME, None)
        };
        [
            sweep.speed_ups(&GC_TIME, None),
            total,
            sweep.values(&CPU_TIME),
        ]
    };
    sweeps.into_iter().flat_map(charts).collect()
}

/// Cases that differ in one number alone.
pub struct Sweep<'a> {
    pub summary: &'a Summary<'a>,
    /// What they agree on.
    pub subject: String,
    pub x_title: &'a str,
    pub cases: Vec<usize>,
    /// One for each case, in ascending order.
    pub numbers: Vec<f64>,
}

impl<'a> Sweep<'a> {
    /// Those along `x`, through the cases that agree on the `rest`.
    fn all(
        summary: &'a Summary,
        x_title: &'a str,
        x: fn(&Case) -> f64,
        rest: fn(&Case) -> String,
    ) -> Vec<Self> {
        let all = &summary.results.cases;
        let sweep = |mut cases: Vec<usize>| {
            cases.sort_by(|a, b| x(&all[*a]).total_cmp(&x(&all[*b])));
            Self {
                summary,
                subject: rest(&all[cases[0]]),
                x_title,
                numbers: cases.iter().map(|case| x(&all[*case])).collect(),
                cases,
            }
        };
        let groups = summary.results.cases_by(rest).into_iter();
        groups.filter(|cases| cases.len() > 1).map(sweep).collect()
    }

    fn values(&self, metric: &Metric) -> Chart<'a> {
        let results = self.summary.results;
        Chart {
            title: format!("{}: {}", metric.title, self.subject),
            x_title: self.x_title,
            y_title: format!("{} ({})", metric.title, metric.unit),
            places: self.numbers.iter().map(f64::to_string).collect(),
            shape: Shape::Lines(self.numbers.clone()),
            series: series_by(self.summary, self.cases.len(), |place, collector| {
                metric.value(results, self.cases[place], collector)
            }),
        }
    }

    /// Over the first case under the `common` collector, or else under each collector itself.
    pub fn speed_ups(&self, metric: &Metric, common: Option<usize>) -> Chart<'a> {
        let Self { summary, cases, .. } = self;
        let over = common.map_or("itself".into(), |common| {
            shortened(&summary.collectors[common])
        });
        Chart {
            title: format!("speed-up in {}: {}", metric.title, self.subject),
            x_title: self.x_title,
            y_title: format!("over {over} at {}", self.numbers[0]),
            places: self.numbers.iter().map(f64::to_string).collect(),
            shape: Shape::SpeedUps(self.numbers.clone()),
            series: series_by(summary, cases.len(), |place, collector| {
                let first = (cases[0], common.unwrap_or(collector));
                metric.speed_up(summary.results, (cases[place], collector), first)
            }),
        }
    }
}

/// For each case, metrics whose titles are a percentile and then `what`.
pub fn percentiles<'a>(summary: &'a Summary, metrics: &[Metric], what: &str) -> Vec<Chart<'a>> {
    let name = |metric: &Metric| metric.title.trim_end_matches(what).trim_end().into();
    let chart = |block: &Block| Chart {
        title: block.heading.clone(),
        x_title: "",
        y_title: format!("{what} ({})", metrics[0].unit),
        shape: Shape::Bars,
        places: metrics.iter().map(name).collect(),
        series: series(summary, &vec![block; metrics.len()], |place, row| {
            row.value(&metrics[place])
        }),
    };
    summary.cases.iter().map(chart).collect()
}

/// `blocks` has one for each place, and `read` gets the place and the collector's row in it.
fn series<'a>(
    summary: &'a Summary,
    blocks: &[&Block],
    read: impl Fn(usize, &Row) -> Option<Estimate>,
) -> Vec<Series<'a>> {
    series_by(summary, blocks.len(), |place, collector| {
        read(place, blocks[place].row(&summary.collectors[collector])?)
    })
}

/// `read` gets the place and the collector's index.
pub fn series_by<'a>(
    summary: &'a Summary,
    places: usize,
    read: impl Fn(usize, usize) -> Option<Estimate>,
) -> Vec<Series<'a>> {
    let paints = colours::of(&summary.collectors);
    let of_collector = |(collector, label): (usize, &'a String)| Series {
        label,
        paint: paints[collector],
        points: (0..places).map(|place| read(place, collector)).collect(),
    };
    let collectors = summary.collectors.iter().enumerate();
    collectors.map(of_collector).collect()
}

/// To fit on an axis. The tables have it whole.
fn shortened(name: &str) -> String {
    match name.char_indices().nth(20) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.into(),
    }
}
