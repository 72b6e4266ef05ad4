//! The comparison as the sections of a page.

use maud::{html, Markup};

use super::metric::{CPU_TIME, GC_TIME, LATENCIES, PAUSES, TIME};
use super::page::{Page, Section};
use super::plots;
use super::summary::{Summary, NO_FIGURE};
use super::timeline::{self, Timeline};
use super::traffic::{Traffic, SHARES};
use crate::compare::jvm::Launch;
use crate::compare::results::Run;
use crate::compare::statistics::Estimate;

pub const MEANING_OF_SHARES: &str = "The first three are shares that stay on one node: of objects \
    scanned, of references, and of copies. Imbalance is the standard deviation of bytes per node over \
    their mean, and idle is the workers' share of the pauses without work. Counts cover the whole \
    process; those on virtual nodes show no speed.";

pub fn page(summary: &Summary) -> Page {
    let ratios = |metrics: &[_]| plots::ratios(summary, metrics);
    let pauses = plots::percentiles(summary, &PAUSES, "pause");
    let latencies = plots::percentiles(summary, &LATENCIES, "latency");
    let sections = vec![
        Section {
            before: table(summary),
            ..Section::of("ratios", "Ratios", ratios(&[TIME, GC_TIME]))
        },
        Section::of(
            "heap",
            "Time against heap size",
            plots::against_heap(summary),
        ),
        Section::of("cpu", "CPU time", ratios(&[CPU_TIME])),
        Section::of("pauses", "Pause percentiles", pauses),
        Section::of("latency", "Latency of requests", latencies),
        Section::of("scaling", "Scaling", plots::against_threads(summary)),
        timelines(summary),
        Section::text("locality", "Locality", locality(summary)),
        traffic(summary),
        settings(summary),
    ];
    let page = Page {
        title: format!("Collectors compared: {}", summary.collectors.join(", ")),
        heading: "Collectors compared".into(),
        preface: summary.preface(),
        warnings: summary.warnings.clone(),
        sections,
    };
    page.with_note(summary.virtual_note())
}

fn table(summary: &Summary) -> Markup {
    let metrics = summary.headline();
    html! {
        table {
            thead { tr { th { "collector" } @for metric in &metrics { th { (metric.title) } } } }
            @for block in summary.blocks() {
                tbody {
                    tr.heading { th colspan=(metrics.len() + 1) { (block.heading) } }
                    @for row in &block.rows {
                        tr {
                            th { (row.collector) }
                            @if let Some(failure) = &row.failure {
                                td.failure colspan=(metrics.len()) { (failure) }
                            } @else {
                                @for metric in &metrics {
                                    @let interval = row.ratio(metric).and_then(|ratio| ratio.interval);
                                    @let (low, high) = interval.unwrap_or((1.0, 1.0));
                                    td.lower[high < 1.0].higher[low > 1.0] { (row.cell(metric)) }
                                }
                            }
                        }
                    }
                }
            }
        }
        p.note {
            "The baseline's row holds its own figures. A ratio is " b.lower { "blue" }
            " if its whole interval is below 1, and " b.higher { "orange" } " if it is above. "
            "In the plots, whiskers are the intervals, and a failure leaves a gap."
        }
    }
}

/// The heading, collector and runs of each row in which no run failed.
fn passed<'a>(summary: &'a Summary) -> Vec<(&'a str, &'a str, Vec<&'a Run>)> {
    let mut rows = Vec::new();
    for (case, block) in summary.cases.iter().enumerate() {
        for (collector, label) in summary.collectors.iter().enumerate() {
            if summary.results.failure_of(case, collector).is_none() {
                let runs = summary.results.runs_of(case, collector).collect();
                rows.push((block.heading.as_str(), label.as_str(), runs));
            }
        }
    }
    rows
}

fn timelines(summary: &Summary) -> Section {
    let mut timelines = Vec::new();
    for (heading, collector, runs) in passed(summary) {
        timelines.extend(runs.into_iter().find_map(|run| {
            Some(Timeline {
                heading,
                collector,
                round: run.slot.round + 1,
                pause: run.execution.longest_pause.as_ref()?,
            })
        }));
    }
    let after = html! {
        @if !timelines.is_empty() {
            p.note {
                "Each is the longest pause of all rounds, with a row for each worker. Grey is waiting, and white is time "
                "in no phase. Where phases are too brief to draw, the one that took most of the time is shown. "
                "The legend's times are sums over all rows."
            }
        }
        (parallelism(summary))
    };
    Section {
        figures: timeline::draw(&timelines),
        after,
        ..Section::text("timelines", "Longest pauses", Markup::default())
    }
}

fn parallelism(summary: &Summary) -> Markup {
    let mut rows = Vec::new();
    for (heading, collector, runs) in passed(summary) {
        let bounds = ["young", "full"].map(|kind| {
            let bound =
                |run: &&Run| run.execution.mmtk_stats.as_ref()?["parallelism"][kind].as_f64();
            Estimate::of(&Vec::from_iter(runs.iter().filter_map(bound)))
        });
        if bounds.iter().any(Option::is_some) {
            rows.push((heading, collector, bounds));
        }
    }
    html! {
        @if !rows.is_empty() {
            h3 { "Parallelism: a measured bound" }
            table {
                thead { tr { th { "collector" } th { "young pauses" } th { "full pauses" } } }
                @for rows in rows.chunk_by(|a, b| a.0 == b.0) {
                    tbody {
                        tr.heading { th colspan="3" { (rows[0].0) } }
                        @for (_, collector, bounds) in rows {
                            tr {
                                th { (collector) }
                                @for bound in bounds {
                                    td { (bound.map_or(NO_FIGURE.into(), |bound| bound.to_string())) }
                                }
                            }
                        }
                    }
                }
            }
            p.note {
                "Parallelism is the total work of the pauses over their total span, the longest chain of parts that must "
                "follow each other, both measured by the threads' CPU clocks. It is an upper bound on the speed-up that more "
                "cores could give, and not a speed-up. Each figure is the mean of the rounds that had such a pause."
            }
        }
    }
}

/// The heading, collector and traffic of each row that has any.
fn counted<'a>(summary: &'a Summary) -> impl Iterator<Item = (&'a str, &'a str, &'a Traffic)> {
    summary.cases.iter().flat_map(|block| {
        let rows = block.rows.iter();
        rows.filter_map(|row| Some((&*block.heading, &*row.collector, row.locality.as_ref()?)))
    })
}

fn locality(summary: &Summary) -> Markup {
    let rows =
        Vec::from_iter(counted(summary).filter(|row| row.2.shares.contains_key("gc_access")));
    if rows.is_empty() {
        return Markup::default();
    }
    html! {
        table {
            thead { tr { th { "collector" } th { "counted on" } @for name in SHARES { th { (name) } } } }
            @for rows in rows.chunk_by(|a, b| a.0 == b.0) {
                tbody {
                    tr.heading { th colspan=(SHARES.len() + 2) { (rows[0].0) } }
                    @for (_, collector, traffic) in rows {
                        tr {
                            th { (collector) }
                            td { (traffic.topology()) }
                            @for share in SHARES.map(|name| traffic.shares.get(name)) {
                                td { (share.map_or(NO_FIGURE.into(), |share| format!("{share:.2}"))) }
                            }
                        }
                    }
                }
            }
        }
        p.note { (MEANING_OF_SHARES) }
    }
}

pub fn traffic(summary: &Summary) -> Section {
    let figure = |(heading, collector, traffic): (&str, &str, &Traffic)| {
        super::matrix::draw(format!("messages of {collector}: {heading}"), traffic)
    };
    Section {
        figures: counted(summary).filter_map(figure).collect(),
        ..Section::text("traffic", "Traffic between nodes", Markup::default())
    }
}

pub fn settings(summary: &Summary) -> Section {
    let results = summary.results;
    let machine = &results.machine;
    let known = |text: &Option<String>| text.clone().unwrap_or("unknown".into());
    let facts = [
        (
            "started",
            format!("{}, by numagc {}", results.started, results.numagc),
        ),
        ("machine", format!("{machine}, {}", machine.memory_mib)),
        ("kernel", known(&machine.kernel)),
        (
            "transparent huge pages",
            known(&machine.transparent_huge_pages),
        ),
        ("frequency governor", known(&machine.governor)),
        ("JDK", results.jdk.version.join("; ")),
        ("checksum of its libraries", results.jdk.build.clone()),
    ];
    let list = html! {
        dl {
            @for (name, fact) in facts { dt { (name) } dd { (fact) } }
            @for (collector, label) in summary.collectors.iter().enumerate() {
                @if let Some(run) = results.runs.iter().find(|run| run.slot.collector == collector) {
                    dt { "first run of " (label) }
                    dd { code { (command_line(&run.execution.launch)) } }
                }
            }
        }
    };
    Section::text("settings", "Settings", list)
}

fn command_line(launch: &Launch) -> String {
    let quoted = |word: &str| shlex::try_quote(word).map_or(word.into(), String::from);
    let variables = launch.environment.iter();
    let mut words =
        Vec::from_iter(variables.map(|(name, value)| format!("{name}={}", quoted(value))));
    words.push(quoted(&launch.java.to_string_lossy()));
    words.extend(launch.arguments.iter().map(|word| quoted(word)));
    words.join(" ")
}
