//! `numagc compare`: runs workloads under several collectors on equal terms, and reports ratios.
//!
//! A comparison is a grid of cases (a workload with its heap and threads) by collectors, repeated
//! in rounds. [`results::Results`] is its whole state: the runs still to make and the table are both
//! derived from it, so resuming a file and showing one need no code of their own.

mod collector;
mod execution;
mod heap;
mod jvm;
pub mod locality;
mod machine;
pub mod minheap;
mod pauses;
mod process;
mod results;
mod rounds;
mod statistics;
mod store;
mod summary;
mod table;
mod testbed;
mod workload;

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use collector::Collector;
use heap::Mebibytes;
use results::{Case, Results};
use store::Store;
use testbed::{Testbed, ROOMY_HEAP};
use workload::Program;

#[derive(clap::Args)]
pub struct Args {
    /// NAPS, MMTk's plans, Parallel, G1 or Serial, each with any MMTk options and JVM flags after
    /// colons, as in NAPS:scheduler=stock:-XX:-UseCompressedOops
    #[arg(long, value_delimiter = ',', num_args = 1.., default_value = "NAPS,Parallel", value_name = "LIST")]
    collectors: Vec<Collector>,
    /// The collector that the others are divided by [default: Parallel if listed, else the first]
    #[arg(long, value_name = "COLLECTOR")]
    baseline: Option<String>,
    /// Rounds; in each, every collector runs every workload once
    #[arg(long, value_parser = testbed::parse_count, default_value = "5", value_name = "N")]
    repetitions: usize,
    /// Heap size, as a multiple of the workload's minimum heap under Parallel
    #[arg(long, value_parser = heap::parse_multiple, default_value = "3", value_name = "X")]
    heap_multiple: f64,
    /// One heap size for all workloads, such as 512m or 2g
    #[arg(long, conflicts_with = "heap_multiple", value_name = "SIZE")]
    heap: Option<Mebibytes>,
    /// Give every collector transparent huge pages
    #[arg(long)]
    huge_pages: bool,
    #[command(flatten)]
    testbed: testbed::Args,
    /// The result file, which is resumed if it exists [default: a new file in the cache]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Run nothing, and show the table of a result file
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "collectors", "repetitions", "heap_multiple", "heap", "huge_pages", "testbed", "output"
    ])]
    show: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let (file, results) = match &args.show {
        Some(file) => (file.clone(), Results::load(file)?),
        None => measure(&args)?,
    };
    let baseline = collector::baseline(&results.collectors, args.baseline.as_deref())?;
    table::write(
        &mut io::stdout(),
        &results,
        baseline,
        file.parent().unwrap_or(Path::new("")),
    )?;
    results.ensure_no_failure()
}

/// Whatever can be refused is refused before the first long run.
fn measure(args: &Args) -> Result<(PathBuf, Results)> {
    collector::baseline(&args.collectors, args.baseline.as_deref())?;
    let testbed = Testbed::open(&args.testbed)?;
    let collectors = testbed.probe(
        &args.collectors,
        args.heap.unwrap_or(ROOMY_HEAP),
        args.huge_pages,
    )?;
    let programs = testbed.build(&args.testbed)?;
    let mut results = plan(args, &testbed, collectors, &programs);
    let file = match &args.output {
        Some(file) => file.clone(),
        None => {
            let name = format!(
                "{}-{}.json",
                results.started.replace(':', ""),
                std::process::id()
            );
            numagc::cache::root()?.join("results").join(name)
        }
    };

    let (store, saved) = Store::open(&file)?;
    if let Some(saved) = saved {
        saved.ensure_same_experiment(&results).with_context(|| {
            format!(
                "{} holds a different comparison, so choose another --output",
                file.display()
            )
        })?;
        eprintln!(
            "Resuming {}, which holds {} runs",
            file.display(),
            saved.runs.len()
        );
        results = Results {
            repetitions: saved.repetitions.max(args.repetitions),
            jdk: results.jdk,
            ..saved
        };
    } else {
        for (case, program) in results.cases.iter_mut().zip(&programs) {
            if let Some(multiple) = case.heap_multiple {
                let minimum = minheap::minimum_heap(&testbed, program, &Collector::parallel())?;
                case.heap_mib = Mebibytes::at_least(minimum.0 as f64 * multiple);
            }
        }
        eprintln!(
            "Saving to {0}; if interrupted, run again with --output {0}",
            file.display()
        );
    }
    rounds::run(&mut results, &programs, &store, testbed.timeout)?;
    Ok((file, results))
}

/// A comparison with no runs. A heap that is a multiple of the minimum is yet to be worked out.
fn plan(
    args: &Args,
    testbed: &Testbed,
    collectors: Vec<Collector>,
    programs: &[Program],
) -> Results {
    let case = |program: &Program| Case {
        workload: program.name.into(),
        content: program.content.clone(),
        size: program.size,
        heap_mib: args.heap.unwrap_or(ROOMY_HEAP),
        heap_multiple: args.heap.is_none().then_some(args.heap_multiple),
        threads: testbed.threads,
        huge_pages: args.huge_pages,
    };
    Results {
        format: results::FORMAT,
        numagc: env!("CARGO_PKG_VERSION").into(),
        started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        machine: testbed.machine.clone(),
        jdk: testbed.jdk.clone(),
        repetitions: args.repetitions,
        collectors,
        cases: programs.iter().map(case).collect(),
        runs: Vec::new(),
    }
}
