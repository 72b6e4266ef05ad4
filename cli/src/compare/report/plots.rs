//! Which charts a comparison has, and what goes on their axes.

use super::chart::{Chart, Series, Shape};
use super::metric::{Metric, CPU_TIME, GC_TIME, TIME};
use super::summary::{Block, Row, Summary};
use crate::compare::results::Case;
use crate::compare::statistics::Estimate;

/// For each heap and count of threads: the workloads side by side, and their mean.
pub fn ratios<'a>(summary: &'a Summary, metrics: &[Metric]) -> Vec<Chart<'a>> {
    let mut charts = Vec::new();
    for cases in summary.results.cases_by(Case::chosen_terms) {
        let mean = summary.means.iter().find(|mean| mean.cases == cases);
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
    sweeps(summary, "heap (MiB)", |case| case.heap_mib.0 as f64, rest)
}

pub fn against_threads<'a>(summary: &'a Summary) -> Vec<Chart<'a>> {
    let rest = |case: &Case| format!("{}, heap {}", case.program(), case.chosen_heap());
    sweeps(summary, "GC threads", |case| case.threads as f64, rest)
}

/// Lines along `x`, through the cases that agree on the `rest`.
fn sweeps<'a>(
    summary: &'a Summary,
    x_title: &'a str,
    x: fn(&Case) -> f64,
    rest: fn(&Case) -> String,
) -> Vec<Chart<'a>> {
    let all = &summary.results.cases;
    let mut charts = Vec::new();
    let groups = summary.results.cases_by(rest);
    for cases in groups.iter().filter(|cases| cases.len() > 1) {
        let blocks = Vec::from_iter(cases.iter().map(|case| &summary.cases[*case]));
        let numbers = Vec::from_iter(cases.iter().map(|case| x(&all[*case])));
        for metric in [TIME, GC_TIME, CPU_TIME] {
            charts.push(Chart {
                title: format!("{}: {}", metric.title, rest(&all[cases[0]])),
                x_title,
                y_title: format!("{} ({})", metric.title, metric.unit),
                places: numbers.iter().map(f64::to_string).collect(),
                shape: Shape::Lines(numbers.clone()),
                series: series(summary, &blocks, |_, row| row.value(&metric)),
            });
        }
    }
    charts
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
    let of_collector = |(style, label): (usize, &'a String)| {
        let points = blocks.iter().enumerate();
        Series {
            label,
            style,
            points: points
                .map(|(place, block)| read(place, block.row(label)?))
                .collect(),
        }
    };
    summary
        .collectors
        .iter()
        .enumerate()
        .map(of_collector)
        .collect()
}

/// To fit on an axis. The tables have it whole.
fn shortened(name: &str) -> String {
    match name.char_indices().nth(20) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.into(),
    }
}
