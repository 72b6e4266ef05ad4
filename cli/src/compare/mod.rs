//! `numagc compare`: runs workloads under several collectors on equal terms, and reports ratios.
//!
//! A comparison is a grid of cases (a workload with its heap and threads) by collectors, repeated
//! in rounds. [`results::Results`] is its whole state: the runs still to make and every report are
//! derived from it, so resuming a file and showing one need no code of their own.

mod aspects;
mod binding;
mod build_cache;
mod checksum;
mod collector;
mod command;
mod comparison;
mod dacapo;
mod dacapo_benchmark;
mod design;
mod execution;
mod experiment;
mod fairness;
mod heap;
mod jdk;
mod jvm;
mod kernel;
mod latencies;
mod layout;
mod left_out;
mod load;
pub mod locality;
mod logs;
mod longest_pause;
mod machine;
mod marks;
mod merging;
pub mod minheap;
mod node_loads;
mod pauses;
mod process;
mod program;
mod report;
mod results;
mod resuming;
mod selection;
mod statistics;
mod stats_file;
mod store;
pub mod study;
mod suite;
mod testbed;
mod workload;

use std::path::PathBuf;

use anyhow::Result;

use results::Results;

/// The options that say what to run.
const RUNNING: [&str; 11] = [
    "collectors",
    "repetitions",
    "heap_multiple",
    "heap",
    "threads",
    "huge_pages",
    "nominal_heaps",
    "timeline",
    "hardware_counters",
    "testbed",
    "selection",
];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    experiment: experiment::Args,
    /// Run nothing, and report on a result file
    #[arg(long, value_name = "FILE", conflicts_with_all = RUNNING, conflicts_with = "output")]
    show: Option<PathBuf>,
    /// Run nothing, put the runs of these result files into --output, and report on that
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "output")]
    #[arg(conflicts_with_all = RUNNING, conflicts_with = "show")]
    merge: Vec<PathBuf>,
    #[command(flatten)]
    report: report::Args,
}

pub fn run(args: Args) -> Result<()> {
    let experiment = args.experiment;
    let merged_file = experiment
        .output
        .as_ref()
        .filter(|_| !args.merge.is_empty());
    let (file, results) = if let Some(file) = args.show {
        let results = Results::load(&file)?;
        args.report.check(&results.collectors, Some(&file))?;
        (file, results)
    } else if let Some(file) = merged_file {
        let check = |merged: &Results| args.report.check(&merged.collectors, Some(file));
        (file.clone(), merging::merge(&args.merge, file, check)?)
    } else {
        args.report
            .check(&experiment.collectors, experiment.output.as_deref())?;
        for warning in fairness::unequal_settings(&experiment.collectors) {
            eprintln!("warning: {warning}");
        }
        experiment::measure(&experiment)?
    };
    args.report.write(&results, &file)?;
    results.ensure_no_failure()
}
