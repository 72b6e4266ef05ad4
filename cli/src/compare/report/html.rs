//! The comparison as one page that loads nothing and runs no script. `maud` escapes every name.

use maud::{html, Markup, PreEscaped, DOCTYPE};

use super::chart::Chart;
use super::metric::{CPU_TIME, GC_TIME, LATENCIES, PAUSES, TIME};
use super::plots;
use super::summary::{Summary, NO_FIGURE};
use super::timeline::{self, Timeline};
use super::traffic::{Traffic, SHARES};
use crate::compare::jvm::Launch;
use crate::compare::results::Run;
use crate::compare::statistics::Estimate;

pub fn page(summary: &Summary) -> String {
    let title = format!("Collectors compared: {}", summary.collectors.join(", "));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Collectors compared" }
                p { @for line in summary.preface() { (line) br; } }
                @if !summary.warnings.is_empty() {
                    ul #warnings { @for warning in &summary.warnings { li { (warning) } } }
                }
                (times(summary))
                section #timelines { h2 { "Longest pauses" } (timelines(summary)) (parallelism(summary)) }
                section #locality { h2 { "Locality" } (locality(summary)) }
                section #traffic { h2 { "Traffic between nodes" } (traffic(summary)) }
                section #settings { h2 { "Settings" } (settings(summary)) }
            }
        }
    };
    page.into_string() + "\n"
}

fn times(summary: &Summary) -> Markup {
    let no_ratio = "There is no ratio: it takes two collectors that both finish.";
    html! {
        section #ratios {
            h2 { "Ratios" }
            (table(summary))
            (charts(plots::ratios(summary, &[TIME, GC_TIME]), no_ratio))
        }
        section #heap {
            h2 { "Time against heap size" }
            (charts(plots::against_heap(summary), "This takes several heaps, as in --heap-multiple 2,3,4."))
        }
        section #cpu {
            h2 { "CPU time" }
            (charts(plots::ratios(summary, &[CPU_TIME]), no_ratio))
        }
        section #pauses {
            h2 { "Pause percentiles" }
            (charts(plots::percentiles(summary, &PAUSES, "pause"), "No collector logged a pause in every round."))
        }
        @if LATENCIES.iter().any(|metric| summary.has(metric)) {
            section #latency {
                h2 { "Latency of requests" }
                (charts(plots::percentiles(summary, &LATENCIES, "latency"), ""))
            }
        }
        section #scaling {
            h2 { "Scaling" }
            (charts(plots::against_threads(summary), "This takes several counts of threads, as in --threads 1,2,4."))
        }
    }
}

fn charts(charts: Vec<Chart>, otherwise: &str) -> Markup {
    figures(charts.iter().filter_map(Chart::render).collect(), otherwise)
}

fn figures(figures: Vec<Markup>, otherwise: &str) -> Markup {
    html! {
        @if figures.is_empty() {
            p.absent { (otherwise) }
        } @else {
            div.figures { @for figure in figures { (figure) } }
        }
    }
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

fn timelines(summary: &Summary) -> Markup {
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
    let otherwise = if summary.results.has_timelines() {
        "No collector recorded a pause and passed all its runs."
    } else {
        "Run the comparison with --timeline to see inside the longest pause of each of MMTk's collectors."
    };
    html! {
        (figures(timeline::render(&timelines), otherwise))
        @if !timelines.is_empty() {
            p.note {
                "Each is the longest pause of all rounds, with a row for each worker. Grey is waiting, and white is time "
                "in no phase. Where phases are too brief to draw, the one that took most of the time is shown. "
                "The legend's times are sums over all rows."
            }
        }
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
        return figures(
            Vec::new(),
            "Locality is counted with an option, as in NumaGiC:count_locality=true.",
        );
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
        p.note {
            "The first three are shares that stay on one node: of objects scanned, of references, and of copies. "
            "Imbalance is the standard deviation of bytes per node over their mean, and idle is the workers' share "
            "of the pauses without work. Counts cover the whole process; those on virtual nodes show no speed."
        }
    }
}

fn traffic(summary: &Summary) -> Markup {
    let figure = |(heading, collector, traffic): (&str, &str, &Traffic)| {
        let matrix = traffic.matrix.as_ref().filter(|matrix| matrix.len() > 1)?;
        let most = matrix.iter().flatten().copied().fold(1.0, f64::max);
        Some(html! {
            figure {
                figcaption { (collector) br; (heading) }
                table.matrix {
                    tr { th {} @for node in 0..matrix.len() { th { "to " (node) } } }
                    @for (node, row) in matrix.iter().enumerate() {
                        tr {
                            th { "from " (node) }
                            @for sent in row {
                                td style=(format!("background:rgba(86,180,233,{:.2})", sent / most)) {
                                    (format!("{sent:.0}"))
                                }
                            }
                        }
                    }
                }
                p.note { "References sent in a mean run, counted on " (traffic.topology()) "." }
            }
        })
    };
    figures(
        counted(summary).filter_map(figure).collect(),
        "No collector counted messages between nodes. NumaGiC sends them when it has several, \
         as in NumaGiC:numa_topology=virtual:4:threads=4:count_locality=true.",
    )
}

fn settings(summary: &Summary) -> Markup {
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
    html! {
        dl {
            @for (name, fact) in facts { dt { (name) } dd { (fact) } }
            @for (collector, label) in summary.collectors.iter().enumerate() {
                @if let Some(run) = results.runs.iter().find(|run| run.slot.collector == collector) {
                    dt { "first run of " (label) }
                    dd { code { (command_line(&run.execution.launch)) } }
                }
            }
        }
    }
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
