//! An experiment's section of the report: our figures beside the paper's, its plots, and its table.

use std::path::Path;

use maud::{html, Markup};

use super::claims::{self, Claim};
use super::experiments::{Condition, Experiment, Sweep};
use super::folder::{Entry, Folder, RESULTS};
use super::host::Host;
use super::papers::Measure;
use super::part::Part;
use crate::compare::report::chart::{Chart, Series, Shape};
use crate::compare::report::metric::{Metric, GC_TIME, P99_PAUSE, REMOTE_LOADS, TIME};
use crate::compare::report::page::Section;
use crate::compare::report::summary::{Summary, NO_FIGURE, VIRTUAL_NOTE};
use crate::compare::report::svg::Svg;
use crate::compare::report::traffic::SHARES;
use crate::compare::report::{colours, html as comparison, plots};
use crate::compare::results::Results;
use crate::compare::statistics::{geometric_mean, Estimate};

/// More would make a plot wider than the page.
const WORKLOADS_IN_A_PLOT: usize = 8;

type Parts<'a> = [(&'a Part, Summary<'a>)];

/// Those that have runs.
pub fn parts_of<'a>(experiment: &Experiment, folder: &'a Folder) -> Vec<(&'a Part, &'a Results)> {
    let is_its =
        |entry: &&Entry| entry.part.experiment.id == experiment.id && !entry.runs().is_empty();
    let entries = folder.entries.iter().filter(is_its);
    entries
        .filter_map(|entry| Some((&entry.part, entry.results.as_ref()?)))
        .collect()
}

/// Each with our figure for every workload that has one, and last for their mean if there are several.
pub fn claims<'a>(
    experiment: &Experiment,
    folder: &'a Folder,
) -> Vec<(Claim, Vec<(&'a str, Estimate)>)> {
    let parts = parts_of(experiment, folder);
    let with_ours = |claim: Claim| {
        let ours = parts.iter();
        let ours = ours
            .filter_map(|(part, results)| Some((&*part.workload, claim.measure.read(results)?)));
        let mut ours = Vec::from_iter(ours);
        let counted = parts
            .iter()
            .filter(|(_, results)| results.counts_in_means(0));
        // A mean of only those workloads that have the figure would flatter a collector that failed.
        let means = counted.map(|(_, results)| Some(claim.measure.read(results)?.mean));
        let means = means.collect::<Option<Vec<_>>>().unwrap_or_default();
        if let Some(mean) = geometric_mean(&means).filter(|_| means.len() > 1) {
            ours.push((
                if means.len() == parts.len() {
                    "geometric mean"
                } else {
                    "geometric mean of those with no failure"
                },
                Estimate {
                    mean,
                    interval: None,
                },
            ));
        }
        (claim, ours)
    };
    claims::of(experiment).into_iter().map(with_ours).collect()
}

/// What follows the name of any figure of ours.
pub fn marker(host: &Host) -> &'static str {
    host.virtual_nodes().map_or("", |_| " (virtual topology)")
}

/// It is empty until the experiment has a run.
pub fn of(experiment: &'static Experiment, folder: &Folder, host: &Host) -> Section {
    let parts = parts_of(experiment, folder).into_iter();
    let parts = Vec::from_iter(
        parts.map(|(part, results)| (part, Summary::of(results, 0, Path::new(RESULTS)))),
    );
    let mut section = Section::text(experiment.id, experiment.title, Markup::default());
    if parts.is_empty() {
        return section;
    }
    section.before = html! {
        p { (experiment.purpose) }
        table.claims {
            thead { tr { th { "figure" } th { "here" (marker(host)) } th { "in the paper" } th { "source" } } }
            @for (claim, ours) in claims(experiment, folder) {
                tr {
                    td.prose { (claim.measure) }
                    td {
                        @for (workload, figure) in &ours { b { (figure) } " " (workload) br; }
                        @if ours.is_empty() { (NO_FIGURE) }
                    }
                    td.prose { (claim.paper) }
                    td { (claim.source) }
                }
            }
        }
        p.note { (experiment.paper.setting) }
    };
    section.figures = match (experiment.sweep, experiment.condition) {
        (Some(sweep), _) => parts
            .iter()
            .flat_map(|part| scaling(part, sweep, host))
            .collect(),
        (None, Condition::Counting) => locality(experiment, &parts),
        (None, _) => gains(experiment, &parts),
    };
    let machine = &folder.setting.machine;
    for figure in &mut section.figures {
        figure.notes.push(match host.virtual_nodes() {
            Some(_) => VIRTUAL_NOTE.into(),
            None => format!("Measured on {machine}."),
        });
    }
    section.after = table(experiment, &parts, host);
    section
}

const GAINS: [(Metric, &str); 2] = [(GC_TIME, "GC throughput"), (TIME, "speed-up in total time")];

fn scaling((part, summary): &(&Part, Summary), sweep: Sweep, host: &Host) -> Vec<Svg> {
    let shares = host.shares(Some(sweep));
    let sweep = plots::Sweep {
        summary,
        subject: part.describe(),
        x_title: if sweep == Sweep::Nodes {
            "nodes"
        } else {
            "CPUs"
        },
        cases: (0..shares.len()).collect(),
        numbers: shares.iter().map(|share| share.number as f64).collect(),
    };
    let figure = |(metric, name): &(Metric, &str)| {
        let chart = Chart {
            title: format!("{name} against {}: {}", sweep.x_title, sweep.subject),
            ..sweep.speed_ups(metric, Some(0))
        };
        chart.draw()
    };
    GAINS.iter().filter_map(figure).collect()
}

/// `read` gets the place and the label.
fn series<'a>(
    labels: &'a [String],
    places: usize,
    read: impl Fn(usize, &str) -> Option<Estimate>,
) -> Vec<Series<'a>> {
    let of_label = |(label, paint): (&'a String, _)| Series {
        label,
        paint,
        points: (0..places).map(|place| read(place, label)).collect(),
    };
    labels
        .iter()
        .zip(colours::of(labels))
        .map(of_label)
        .collect()
}

fn gains(experiment: &Experiment, parts: &Parts) -> Vec<Svg> {
    // The first part has every plan of MMTk's that any has.
    let labels = &parts[0].1.collectors;
    let mut figures = Vec::new();
    for parts in parts.chunks(WORKLOADS_IN_A_PLOT) {
        for (metric, name) in GAINS {
            let mut series = series(labels, parts.len(), |place, label| {
                let summary = &parts[place].1;
                let collector = summary.collectors.iter().position(|own| own == label)?;
                metric.speed_up(summary.results, (0, collector), (0, 0))
            });
            series.remove(0);
            let chart = Chart {
                title: format!("{}: {name}", experiment.title),
                x_title: "",
                y_title: format!("over {}", labels[0]),
                shape: Shape::Ratios,
                places: parts
                    .iter()
                    .map(|(part, _)| part.workload.clone())
                    .collect(),
                series,
            };
            figures.extend(chart.draw());
        }
    }
    figures
}

fn locality(experiment: &'static Experiment, parts: &Parts) -> Vec<Svg> {
    let labels = &parts[0].1.collectors;
    let workloads = parts.iter().map(|(part, _)| part.workload.clone());
    let places = Vec::from_iter(["the paper".into()].into_iter().chain(workloads));
    let figure = |(column, name): (usize, &'static str)| {
        let has_paper = experiment
            .variants
            .iter()
            .any(|variant| variant.paper[column].is_some());
        let read = |place: usize, label: &str| {
            let variant = experiment
                .variants
                .iter()
                .find(|variant| variant.name == label)?;
            match place.checked_sub(1) {
                Some(part) => Measure::Share(name, variant.name).read(parts[part].1.results),
                None => variant.paper[column].map(|mean| Estimate {
                    mean,
                    interval: None,
                }),
            }
        };
        let chart = Chart {
            title: format!("{name}, beside the paper's"),
            x_title: "",
            y_title: name.into(),
            shape: Shape::Bars,
            series: series(labels, places.len(), read),
            places: places.clone(),
        };
        chart.draw().filter(|_| has_paper)
    };
    SHARES.into_iter().enumerate().filter_map(figure).collect()
}

/// The figures on the whole machine.
fn table(experiment: &'static Experiment, parts: &Parts, host: &Host) -> Markup {
    let is_counting = experiment.condition == Condition::Counting;
    let mut metrics = if is_counting {
        Vec::new()
    } else {
        vec![GC_TIME, TIME, P99_PAUSE]
    };
    let has_loads = parts.iter().any(|(_, summary)| summary.has(&REMOTE_LOADS));
    metrics.extend(has_loads.then_some(REMOTE_LOADS));
    let gains = if is_counting { &[][..] } else { &GAINS[..] };
    let shares = if is_counting { &SHARES[..] } else { &[][..] };
    let columns = 1 + gains.len() + metrics.len() + shares.len();
    let whole = if experiment.sweep.is_some() {
        ", on the whole machine"
    } else {
        ""
    };
    html! {
        table.details {
            thead {
                tr {
                    th { "collector" } th { "rounds" }
                    @for (_, name) in gains { th { (name) } }
                    @for name in shares { th { (name) } }
                    @for metric in &metrics { th { (metric.title) } }
                }
            }
            @for (part, summary) in parts {
                @let case = summary.cases.len() - 1;
                tbody {
                    tr.heading {
                        th colspan=(columns + 1) {
                            a href=(format!("{RESULTS}/{}.html", part.name())) { (part.describe()) }
                            (whole) (marker(host))
                        }
                    }
                    // The baseline is the first collector, so the rows are in the collectors' order.
                    @for (collector, row) in summary.cases[case].rows.iter().enumerate() {
                        tr {
                            th { (row.collector) }
                            @if let Some(failure) = &row.failure {
                                td.failure colspan=(columns) { (failure) }
                            } @else {
                                td { (row.rounds) }
                                @for (metric, _) in gains {
                                    @let gain = metric.speed_up(summary.results, (case, collector), (case, 0));
                                    @let (low, high) = gain.and_then(|gain| gain.interval).unwrap_or((1.0, 1.0));
                                    td.lower[low > 1.0].higher[high < 1.0] {
                                        @if collector == 0 { "baseline" } @else {
                                            (gain.map_or(NO_FIGURE.into(), |gain| gain.to_string()))
                                        }
                                    }
                                }
                                @for name in shares {
                                    @let share = row.locality.as_ref().and_then(|traffic| traffic.shares.get(name));
                                    td { (share.map_or(NO_FIGURE.into(), |share| format!("{share:.2}"))) }
                                }
                                @for metric in &metrics { td { (row.own_figure(metric)) } }
                            }
                        }
                    }
                }
            }
        }
        p.note {
            @if is_counting { (comparison::MEANING_OF_SHARES) } @else {
                "A gain is " b.lower { "blue" } " if its whole interval is above 1, and "
                b.higher { "orange" } " if it is below."
            }
            " Each heading leads to a page with all its figures and warnings."
        }
    }
}
