//! `numagc locality`: a comparison of fixed configurations, shown by what they count and not by time.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{anyhow, Result};
use mmtk::numa::TopologyChoice;

use super::heap::Mebibytes;
use super::report::traffic::{share, SHARES};
use super::results::{Case, Results};
use super::statistics::arithmetic_mean;
use super::{experiment, selection, testbed};

/// A configuration, and what the NumaGiC paper reports for it: Spark, on a machine of 8 nodes.
struct Variant {
    name: &'static str,
    collector: &'static str,
    paper: [Option<f64>; SHARES.len()],
}

const VARIANTS: [Variant; 5] = [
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

#[derive(clap::Args)]
pub struct Args {
    /// system, l3, or virtual:N, which gets N workers and N program threads
    #[arg(long, value_parser = parse_topology, default_value = "virtual:8")]
    topology: TopologyChoice,
    /// Rounds to average over
    #[arg(long, value_parser = testbed::parse_count, default_value = "1", value_name = "N")]
    repetitions: usize,
    /// One heap size for all workloads [default: 3 times the minimum under Parallel]
    #[arg(long, value_name = "SIZE")]
    heap: Option<Mebibytes>,
    /// GC threads [default: one for each node of a virtual topology, else for each CPU]
    #[arg(long, value_parser = testbed::parse_count, value_name = "N")]
    threads: Option<usize>,
    #[command(flatten)]
    selection: selection::Args,
    #[command(flatten)]
    testbed: testbed::Args,
    /// The result file, which is resumed if it exists [default: a new file in the cache]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn parse_topology(text: &str) -> Result<TopologyChoice> {
    let text = String::from_iter(text.split_whitespace());
    text.parse().map_err(|valid| anyhow!("expected {valid}"))
}

pub fn run(args: Args) -> Result<()> {
    let (settings, source) = match args.topology {
        TopologyChoice::Virtual(nodes) => (
            format!(
                "virtual:{nodes}:threads={}:-XX:ActiveProcessorCount={nodes}",
                args.threads.unwrap_or(nodes)
            ),
            format!("Counts on a virtual topology of {nodes} nodes: they show no speed."),
        ),
        real => (
            format!("{real:?}").to_lowercase(),
            "Counts on this machine's nodes.".into(),
        ),
    };
    let collectors = VARIANTS.iter().map(|variant| {
        format!(
            "{}:count_locality=true:numa_topology={settings}",
            variant.collector
        )
        .parse()
    });
    let (_, results) = experiment::measure(&experiment::Args {
        collectors: collectors.collect::<Result<_>>()?,
        repetitions: args.repetitions,
        heap_multiple: vec![3.0],
        nominal_heaps: false,
        heap: Vec::from_iter(args.heap),
        threads: Vec::from_iter(args.threads),
        selection: args.selection,
        huge_pages: false,
        timeline: false,
        hardware_counters: false,
        testbed: args.testbed,
        output: args.output,
    })?;
    write_table(&mut io::stdout(), &results, &source)?;
    results.ensure_no_failure()
}

fn write_table(out: &mut impl Write, results: &Results, source: &str) -> io::Result<()> {
    let row = |name: &str, cells: [String; SHARES.len()]| {
        format!(
            "  {name:16}{}",
            String::from_iter(cells.map(|cell| format!("{cell:>11}")))
        )
    };
    let figure = |value: Option<f64>| value.map_or("-".into(), |value| format!("{value:.2}"));
    writeln!(out, "{source}")?;
    let workers = results
        .runs
        .iter()
        .filter_map(|run| run.execution.mmtk_stats.as_ref()?["workers"].as_u64());
    if workers.max() > Some(results.machine.cpus as u64) {
        writeln!(
            out,
            "Workers outnumber the CPUs, so `idle` is mostly time spent waiting for one."
        )?;
    }
    writeln!(out, "\n{}", row("", SHARES.map(String::from)))?;
    writeln!(out, "the paper: Spark, measured on 8 real nodes")?;
    for variant in &VARIANTS {
        writeln!(out, "{}", row(variant.name, variant.paper.map(figure)))?;
    }
    for (
        case,
        Case {
            workload, heap_mib, ..
        },
    ) in results.cases.iter().enumerate()
    {
        writeln!(out, "{workload}, heap {heap_mib}")?;
        for (collector, variant) in VARIANTS.iter().enumerate() {
            if let Some(run) = results.failure_of(case, collector) {
                writeln!(out, "  {:16}{}", variant.name, run.execution.outcome)?;
                continue;
            }
            let mean = |column| {
                let runs = results.runs_of(case, collector);
                arithmetic_mean(runs.map(|run| share(run.execution.mmtk_stats.as_ref()?, column)))
            };
            writeln!(out, "{}", row(variant.name, SHARES.map(mean).map(figure)))?;
        }
    }
    Ok(())
}
