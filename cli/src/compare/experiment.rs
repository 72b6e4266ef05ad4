//! From what the user asks to compare to the grid of cases.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{ensure, Result};

use super::collector::Collector;
use super::comparison::Comparison;
use super::design::Design;
use super::heap::{self, Mebibytes};
use super::jvm::Terms;
use super::program::Program;
use super::results::{Case, Results};
use super::selection::{self, Selection};
use super::testbed::{self, Testbed, ROOMY_HEAP};
use super::{fairness, node_loads};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// NAPS, NumaGiC, MMTk's plans, Parallel, G1, Serial, ZGC or Shenandoah, each with any MMTk options,
    /// JVM flags, label=TEXT and jdk=PATH after colons, as in NAPS:scheduler=stock:label=Stock:-Xss2m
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
    #[arg(long, conflicts_with = "heap")]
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
    /// Have the processor count loads from remote memory, where it and the kernel allow that
    #[arg(long)]
    pub hardware_counters: bool,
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
    ensure!(
        !(args.nominal_heaps && matches!(selection, Selection::Command(_))),
        "'--nominal-heaps' cannot be used with your own command, which has no recorded heap"
    );
    // Minimum heaps are found with the most threads, so a sweep of threads keeps one heap.
    let threads = args.threads.iter().copied().max();
    let testbed = Testbed::open_for(&args.testbed, threads, &args.collectors)?;
    let heap = args.heap.iter().copied().min().unwrap_or(ROOMY_HEAP);
    let collectors = testbed.probe(&args.collectors, &args.terms(heap, testbed.threads))?;
    if let Some(&largest) = args.heap.iter().max().filter(|largest| **largest != heap) {
        testbed.probe(&collectors, &args.terms(largest, testbed.threads))?;
    }
    if let Some(Err(cause)) = args.hardware_counters.then(node_loads::check) {
        eprintln!("warning: {cause}");
    }
    let programs = selection.build(&testbed.jdk)?;
    let unrecorded = programs
        .iter()
        .filter(|program| program.nominal_heap().is_none());
    let unrecorded = Vec::from_iter(unrecorded.map(|program| program.name.as_str()));
    if args.nominal_heaps && !unrecorded.is_empty() {
        eprintln!(
            "warning: these have no nominal heap in this release and size, so it is searched for: {}",
            unrecorded.join(", ")
        );
    }
    let file = match &args.output {
        Some(file) => file.clone(),
        None => {
            let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
            let name = format!("{}-{}.json", now.replace(':', ""), std::process::id());
            numagc::cache::root()?.join("results").join(name)
        }
    };

    let design = Design {
        collectors,
        cases: grid(args, &testbed, &programs),
        rounds: args.repetitions,
    };
    let mut comparison = Comparison::open(&testbed, design, &file)?;
    match comparison.results().runs.len() {
        0 => eprintln!(
            "Saving to {0}; if interrupted, run again with --output {0}",
            file.display()
        ),
        runs => eprintln!("Resuming {}, which holds {runs} runs", file.display()),
    }
    let memory = testbed.machine.memory_mib;
    let cases = comparison.results().cases.iter();
    if let Some(case) = cases
        .max_by_key(|case| case.heap_mib)
        .filter(|case| case.heap_mib > memory)
    {
        eprintln!(
            "warning: {} gets a heap of {}, and this machine has {memory} of memory, so its runs may swap \
             or be killed; choose a smaller --heap or --heap-multiple",
            case.program(),
            case.heap_mib
        );
    }
    comparison.ask_layouts()?;
    for warning in fairness::unequal_jvms(comparison.results()) {
        eprintln!("warning: {warning}");
    }
    Ok((file, comparison.finish()?))
}

impl Args {
    fn terms(&self, heap: Mebibytes, threads: usize) -> Terms {
        Terms {
            huge_pages: self.huge_pages,
            timeline: self.timeline,
            hardware_counters: self.hardware_counters,
            ..Terms::new(heap, threads)
        }
    }
}

/// Every program in every heap with every count of threads, both ascending. A heap that is a
/// multiple of the minimum is yet to be worked out.
fn grid(args: &Args, testbed: &Testbed, programs: &[Program]) -> Vec<(Case, Program)> {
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
                let terms = args.terms(heap, threads);
                let case = Case::new(program, terms, multiple, args.nominal_heaps);
                grid.push((case, program.clone()));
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
