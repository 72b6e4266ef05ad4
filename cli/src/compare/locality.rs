//! `numagc locality`: a comparison of fixed configurations, shown by what they count and not by time.

use std::path::PathBuf;

use anyhow::Result;
use mmtk::numa::TopologyChoice;

use super::heap::Mebibytes;
use super::report::locality::{self as view, Variant, VARIANTS};
use super::study::host::{self, Survey};
use super::{experiment, report, selection, testbed};

#[derive(clap::Args)]
pub struct Args {
    /// system, l3, or virtual:N, which gets N workers and N program threads
    #[arg(long, value_parser = host::parse_topology, default_value = "virtual:8")]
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
    #[command(flatten)]
    pictures: report::Pictures,
}

pub fn run(args: Args) -> Result<()> {
    let (nodes, imagined) = match args.topology {
        TopologyChoice::Virtual(nodes) => (nodes, Some(nodes)),
        real => (Survey::of(real)?.nodes()?.len(), None),
    };
    if nodes == 1 {
        eprintln!("warning: {}", view::ONE_NODE);
    }
    let threads = args.threads.or(imagined);
    let topology = host::spell(args.topology);
    let flag = imagined.map(|nodes| format!(":-XX:ActiveProcessorCount={nodes}"));
    let flag = flag.unwrap_or_default();
    let collectors = VARIANTS.iter().map(
        |Variant {
             name, collector, ..
         }| {
            format!("{collector}:label={name}:count_locality=true:numa_topology={topology}{flag}")
                .parse()
        },
    );
    let collectors: Vec<_> = collectors.collect::<Result<_>>()?;
    let report = report::Args::from(args.pictures);
    report.check(&collectors, args.output.as_deref())?;
    let (file, results) = experiment::measure(&experiment::Args {
        collectors,
        repetitions: args.repetitions,
        heap_multiple: vec![3.0],
        nominal_heaps: false,
        heap: Vec::from_iter(args.heap),
        threads: Vec::from_iter(threads),
        selection: args.selection,
        huge_pages: false,
        timeline: false,
        hardware_counters: false,
        testbed: args.testbed,
        output: args.output,
    })?;
    report.write_as(&results, &file, view::page, view::print_table)?;
    results.ensure_no_failure()
}
