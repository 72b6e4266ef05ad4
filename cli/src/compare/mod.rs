//! `numagc compare`: runs workloads under several collectors on equal terms, and reports ratios.
//!
//! A comparison is a grid of cases (a workload with its heap and threads) by collectors, repeated
//! in rounds. [`results::Results`] is its whole state: the runs still to make and every report are
//! derived from it, so resuming a file and showing one need no code of their own.

mod build_cache;
mod checksum;
mod collector;
mod command;
mod dacapo;
mod execution;
mod experiment;
mod fairness;
mod heap;
mod jvm;
mod latencies;
mod load;
pub mod locality;
mod logs;
mod longest_pause;
mod machine;
pub mod minheap;
mod pauses;
mod process;
mod program;
mod report;
mod results;
mod rounds;
mod selection;
mod statistics;
mod stats_file;
mod store;
mod suite;
mod testbed;
mod workload;

use std::path::PathBuf;

use anyhow::Result;

use results::Results;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    experiment: experiment::Args,
    /// Run nothing, and report on a result file
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "collectors", "repetitions", "heap_multiple", "heap", "threads", "huge_pages", "output",
        "nominal_heaps", "timeline", "testbed", "selection"
    ])]
    show: Option<PathBuf>,
    #[command(flatten)]
    report: report::Args,
}

pub fn run(args: Args) -> Result<()> {
    let (file, results) = match args.show {
        Some(file) => {
            let results = Results::load(&file)?;
            args.report.check(&results.collectors, Some(&file))?;
            (file, results)
        }
        None => {
            let experiment = args.experiment;
            args.report
                .check(&experiment.collectors, experiment.output.as_deref())?;
            for warning in fairness::unequal_settings(&experiment.collectors) {
                eprintln!("warning: {warning}");
            }
            experiment::measure(&experiment)?
        }
    };
    args.report.write(&results, &file)?;
    results.ensure_no_failure()
}
