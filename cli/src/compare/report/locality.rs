//! The table and the page of `numagc locality`: what each configuration counted, beside the paper.

use std::collections::BTreeSet;
use std::io::{self, Write};

use maud::html;
use serde_json::Value;

use super::chart::{Chart, Shape};
use super::page::{Page, Section};
use super::summary::{Summary, NO_FIGURE};
use super::traffic::{share, SHARES};
use super::{html as comparison, plots};
use crate::compare::results::{Case, Results};
use crate::compare::statistics::{arithmetic_mean, Estimate};

const PAPER: &str = "the paper: Spark, measured on 8 real nodes";

type Shares = [Option<f64>; SHARES.len()];

/// A configuration, and what the NumaGiC paper reports for it in sections 5.3 and 5.5.
#[derive(Clone, Copy)]
pub struct Variant {
    pub name: &'static str,
    pub collector: &'static str,
    pub paper: Shares,
}

pub const VARIANTS: [Variant; 5] = [
    Variant {
        name: "interleaved",
        collector: "NAPS:numa_young=interleaved",
        paper: [Some(0.13), Some(0.12), None, None, None],
    },
    Variant {
        name: "NAPS",
        collector: "NAPS",
        paper: [None; 5],
    },
    Variant {
        name: "placement alone",
        collector: "NumaGiC:numa_trace=steal",
        paper: [Some(0.47), Some(0.42), None, None, Some(0.11)],
    },
    Variant {
        name: "distributed",
        collector: "NumaGiC:numa_trace=distributed",
        paper: [Some(0.88), None, None, None, Some(0.26)],
    },
    Variant {
        name: "NumaGiC",
        collector: "NumaGiC",
        paper: [Some(0.72), None, None, None, Some(0.13)],
    },
];

/// The paper's figures or a workload's, with those of each of [`VARIANTS`] or how it failed.
struct Block {
    heading: String,
    rows: Vec<Result<Shares, String>>,
}

fn blocks(results: &Results) -> Vec<Block> {
    let paper = Block {
        heading: PAPER.into(),
        rows: VARIANTS.iter().map(|variant| Ok(variant.paper)).collect(),
    };
    let row = |case, collector| {
        if let Some(run) = results.failure_of(case, collector) {
            return Err(run.execution.outcome.to_string());
        }
        Ok(SHARES.map(|column| {
            let runs = results.runs_of(case, collector);
            arithmetic_mean(runs.map(|run| share(run.execution.mmtk_stats.as_ref()?, column)))
        }))
    };
    let ours = |(index, case): (usize, &Case)| Block {
        heading: format!("{}, heap {}", case.workload, case.heap_mib),
        rows: (0..VARIANTS.len())
            .map(|variant| row(index, variant))
            .collect(),
    };
    let ours = results.cases.iter().enumerate().map(ours);
    [paper].into_iter().chain(ours).collect()
}

/// What the runs themselves reported, which a limit on the process can make less than was asked for.
fn reported(results: &Results, field: &str) -> BTreeSet<u64> {
    let files = results.runs.iter();
    let files = files.filter_map(|run| run.execution.mmtk_stats.as_ref());
    files
        .filter_map(|file: &Value| file[field].as_u64())
        .collect()
}

fn preface(summary: &Summary) -> Vec<String> {
    let counted = |field: &str| {
        let counts = Vec::from_iter(reported(summary.results, field).iter().map(u64::to_string));
        let noun = if counts == ["1"] {
            &field[..field.len() - 1]
        } else {
            field
        };
        (!counts.is_empty()).then(|| format!("{} {noun}", counts.join(" or ")))
    };
    let (Some(nodes), Some(workers)) = (counted("nodes"), counted("workers")) else {
        return Vec::new();
    };
    vec![match summary.virtual_note() {
        Some(_) => {
            format!("Counts on a virtual topology of {nodes}, with {workers}: they show no speed.")
        }
        None => format!("Counts on this machine's {nodes}, with {workers}."),
    }]
}

pub const ONE_NODE: &str = "There is only one node, so everything is local and the counts show \
    nothing. Use a machine with several, or --topology virtual:8.";

fn warnings(results: &Results) -> Vec<String> {
    let most = |field| reported(results, field).last().copied();
    let crowded =
        "Workers outnumber the CPUs, so `idle` only estimates what it would be with a CPU each.";
    let warnings = [
        (most("nodes") == Some(1)).then_some(ONE_NODE),
        (most("workers") > Some(results.machine.cpus as u64)).then_some(crowded),
    ];
    warnings.into_iter().flatten().map(String::from).collect()
}

fn figure(value: Option<f64>) -> String {
    value.map_or(NO_FIGURE.into(), |value| format!("{value:.2}"))
}

pub fn print_table(summary: &Summary) -> io::Result<()> {
    let mut out = io::stdout();
    let cells =
        |cells: [String; SHARES.len()]| String::from_iter(cells.map(|cell| format!("{cell:>11}")));
    for line in [preface(summary), warnings(summary.results)].concat() {
        writeln!(out, "{line}")?;
    }
    writeln!(out, "\n  {:16}{}", "", cells(SHARES.map(String::from)))?;
    for block in blocks(summary.results) {
        writeln!(out, "{}", block.heading)?;
        for (variant, row) in VARIANTS.iter().zip(block.rows) {
            let text = row.map_or_else(|failure| failure, |shares| cells(shares.map(figure)));
            writeln!(out, "  {:16}{text}", variant.name)?;
        }
    }
    Ok(())
}

pub fn page(summary: &Summary) -> Page {
    let results = summary.results;
    let blocks = blocks(results);
    let table = html! {
        table {
            thead { tr { th { "configuration" } @for name in SHARES { th { (name) } } } }
            @for block in &blocks {
                tbody {
                    tr.heading { th colspan=(SHARES.len() + 1) { (block.heading) } }
                    @for (variant, row) in VARIANTS.iter().zip(&block.rows) {
                        tr {
                            th { (variant.name) }
                            @match row {
                                Ok(shares) => @for share in shares { td { (figure(*share)) } },
                                Err(failure) => td.failure colspan=(SHARES.len()) { (failure) },
                            }
                        }
                    }
                }
            }
        }
        p.note {
            (comparison::MEANING_OF_SHARES) " The paper's figures are from sections 5.3 and 5.5 of NumaGiC, "
            "where gc_access is a share of all the collector's reads and writes."
        }
    };
    let workloads = results.cases.iter().map(|case| case.workload.clone());
    let places = Vec::from_iter(["the paper".into()].into_iter().chain(workloads));
    let chart = |(column, name): (usize, &&str)| Chart {
        title: format!("{name}, beside the paper's"),
        x_title: "",
        y_title: name.to_string(),
        shape: Shape::Bars,
        places: places.clone(),
        series: plots::series_by(summary, blocks.len(), |block, variant| {
            Some(Estimate {
                mean: blocks[block].rows[variant].as_ref().ok()?[column]?,
                interval: None,
            })
        }),
    };
    let charts = SHARES.iter().enumerate().map(chart).collect();
    let page = Page {
        title: "Locality of collections".into(),
        heading: "Locality of collections".into(),
        preface: [vec![results.machine.to_string()], preface(summary)].concat(),
        warnings: warnings(results),
        sections: vec![
            Section {
                before: table,
                ..Section::of("locality", "Locality", charts)
            },
            comparison::traffic(summary),
            comparison::settings(summary),
        ],
    };
    page.with_note(summary.virtual_note())
}
