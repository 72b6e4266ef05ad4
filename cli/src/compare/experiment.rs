//! From what the user asks to compare to the grid of cases, new or resumed.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::collector::Collector;
use super::heap::{self, Mebibytes};
use super::jvm::Terms;
use super::program::{Kind, Program};
use super::results::{self, Case, Results};
use super::store::Store;
use super::testbed::{self, Testbed, ROOMY_HEAP};
use super::{minheap, rounds, selection};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// NAPS, NumaGiC, MMTk's plans, Parallel, G1 or Serial, each with any MMTk options and JVM flags
    /// after colons, as in NAPS:scheduler=stock:-XX:-UseCompressedOops
    #[arg(long, value_delimiter = ',', num_args = 1.., default_value = "NAPS,Parallel", value_name = "LIST")]
    pub collectors: Vec<Collector>,
    /// Rounds; in each, every collector runs every workload once in each heap and count of threads
    #[arg(long, value_parser = testbed::parse_count, default_value = "5", value_name = "N")]
    pub repetitions: usize,
    /// Heap sizes, as multiples of the workload's minimum heap under Parallel: 3, or 1.5,2,3 to sweep
    #[arg(long, alias = "heap-multiples", value_delimiter = ',', num_args = 1..)]
    #[arg(value_parser = heap::parse_multiple, default_value = "3", value_name = "LIST")]
    pub heap_multiple: Vec<f64>,
    /// Take each workload's minimum heap from the suite's records, and do not search for it
    #[arg(long, conflicts_with_all = ["heap", "dacapo", "command"])]
    pub nominal_heaps: bool,
    /// Heap sizes for all workloads: 512m, or 512m,1g,2g to sweep
    #[arg(long, value_delimiter = ',', num_args = 1.., conflicts_with = "heap_multiple", value_name = "LIST")]
    pub heap: Vec<Mebibytes>,
    /// GC threads of every collector: 4, or 1,2,4 to sweep [default: one for each CPU]
    #[arg(long, alias = "workers", value_delimiter = ',', num_args = 1..)]
    #[arg(value_parser = testbed::parse_count, value_name = "LIST")]
    pub threads: Vec<usize>,
    /// Give every collector transparent huge pages
    #[arg(long)]
    pub huge_pages: bool,
    /// Have MMTk's collectors record a timeline, so that --html draws their longest pauses
    #[arg(long)]
    pub timeline: bool,
    #[command(flatten)]
    pub selection: selection::Args,
    #[command(flatten)]
    pub testbed: testbed::Args,
    /// The result file, which is resumed if it exists [default: a new file in the cache]
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

/// Returns the result file and its contents. Whatever can be refused is refused before the first
/// long run.
pub fn measure(args: &Args) -> Result<(PathBuf, Results)> {
    let selection = args.selection.check()?;
    // Minimum heaps are found with the most threads, so a sweep of threads keeps one heap.
    let testbed = Testbed::open(&args.testbed, args.threads.iter().copied().max())?;
    let heap = args.heap.iter().copied().min().unwrap_or(ROOMY_HEAP);
    let collectors = testbed.probe(&args.collectors, heap, args.huge_pages, args.timeline)?;
    if let Some(&largest) = args.heap.iter().max().filter(|largest| **largest != heap) {
        testbed.probe(&collectors, largest, args.huge_pages, args.timeline)?;
    }
    let programs = selection.build(&testbed.jdk)?;
    let (cases, programs): (Vec<Case>, Vec<&Program>) =
        grid(args, &testbed, &programs).into_iter().unzip();
    let mut results = Results {
        format: results::FORMAT,
        numagc: env!("CARGO_PKG_VERSION").into(),
        started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        machine: testbed.machine.clone(),
        jdk: testbed.jdk.clone(),
        repetitions: args.repetitions,
        collectors,
        cases,
        runs: Vec::new(),
    };
    let file = match &args.output {
        Some(file) => file.clone(),
        None => {
            let started = results.started.replace(':', "");
            let name = format!("{started}-{}.json", std::process::id());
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
        size_heaps(&mut results.cases, &programs, &testbed)?;
        eprintln!(
            "Saving to {0}; if interrupted, run again with --output {0}",
            file.display()
        );
    }
    rounds::run(&mut results, &programs, &store, testbed.timeout)?;
    Ok((file, results))
}

/// Every program in every heap with every count of threads, both ascending. A heap that is a
/// multiple of the minimum is yet to be worked out.
fn grid<'a>(args: &Args, testbed: &Testbed, programs: &'a [Program]) -> Vec<(Case, &'a Program)> {
    let heaps = if args.heap.is_empty() {
        let multiples = args.heap_multiple.iter();
        ascending(multiples.map(|multiple| (ROOMY_HEAP, Some(*multiple))))
    } else {
        ascending(args.heap.iter().map(|heap| (*heap, None)))
    };
    let counts = ascending(args.threads.iter().copied().chain([testbed.threads]));
    let mut grid = Vec::new();
    for program in programs {
        for &(heap, multiple) in &heaps {
            for &threads in &counts {
                let terms = Terms {
                    heap,
                    threads,
                    huge_pages: args.huge_pages,
                    timeline: args.timeline,
                };
                let case = Case::new(program, terms, multiple, args.nominal_heaps);
                grid.push((case, program));
            }
        }
    }
    grid
}

/// Without repeats.
fn ascending<T: PartialOrd>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut values = Vec::from_iter(values);
    values.sort_by(|a, b| a.partial_cmp(b).expect("the parsers refuse NaN"));
    values.dedup();
    values
}

fn size_heaps(cases: &mut [Case], programs: &[&Program], testbed: &Testbed) -> Result<()> {
    let mut known: Option<(&str, Mebibytes)> = None;
    for (case, program) in cases.iter_mut().zip(programs) {
        let Some(multiple) = case.heap_multiple else {
            continue;
        };
        let minimum = match (&program.kind, known) {
            (Kind::Workload { nominal_heap }, _) if case.nominal => *nominal_heap,
            (_, Some((name, minimum))) if name == program.name => minimum,
            _ => minheap::minimum_heap(testbed, program, &Collector::parallel())?,
        };
        known = Some((&program.name, minimum));
        case.heap_mib = Mebibytes::at_least(minimum.0 as f64 * multiple);
    }
    Ok(())
}
