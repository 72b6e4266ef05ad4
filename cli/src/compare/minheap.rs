//! `numagc minheap`: the smallest heap in which a workload runs.
//!
//! A run in a roomy heap gives the normal time. Bisection then narrows the range between a heap
//! that fails and one that works. A run that takes several times the normal time counts as failed:
//! nobody would use such a heap, and to wait for it would take most of the search.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{bail, ensure, Context, Result};

use super::collector::{self, Collector, PARALLEL};
use super::execution::{Execution, Outcome};
use super::heap::Mebibytes;
use super::jvm::Terms;
use super::left_out::{Failure, LeftOut};
use super::logs::OUTPUT_LOG;
use super::program::{Kind, Program};
use super::testbed::{self, Testbed, ROOMY_HEAP};
use super::{checksum, selection};

const PRECISION: f64 = 1.05;
const SLOWDOWN_LIMIT: f64 = 3.0;
/// Short runs vary by more than their own length on a busy machine.
const LEAST_TIME_LIMIT: Duration = Duration::from_secs(2);
/// No JVM runs a program in this heap.
const HOPELESS_HEAP: Mebibytes = Mebibytes(2);

#[derive(clap::Args)]
pub struct Args {
    /// Collectors, each with its options, as for `compare`
    #[arg(long, value_delimiter = ',', num_args = 1.., default_value = PARALLEL, value_name = "LIST")]
    collectors: Vec<Collector>,
    /// GC threads of every collector [default: one for each CPU]
    #[arg(long, value_parser = testbed::parse_count, value_name = "N")]
    threads: Option<usize>,
    #[command(flatten)]
    selection: selection::Args,
    #[command(flatten)]
    testbed: testbed::Args,
}

pub fn run(args: Args) -> Result<()> {
    let selection = args.selection.check()?;
    let testbed = Testbed::open_for(&args.testbed, args.threads, &args.collectors)?;
    let collectors = testbed.probe(&args.collectors, &Terms::new(ROOMY_HEAP, testbed.threads))?;
    let mut has_found = false;
    for program in selection.build(&testbed.jdk)? {
        for (collector, label) in collectors.iter().zip(collector::labels(&collectors)) {
            let search = || minimum_heap(&testbed, &program, collector);
            if let Ok(heap) = LeftOut::unless(&program, &[testbed.jdk.of(collector)], search)? {
                writeln!(io::stdout(), "{}\t{label}\t{heap}", program.name)?;
                has_found = true;
            }
        }
    }
    ensure!(has_found, "every benchmark is left out");
    Ok(())
}

/// From the cache, or else by search.
pub fn minimum_heap(
    testbed: &Testbed,
    program: &Program,
    collector: &Collector,
) -> Result<Mebibytes> {
    let jdk = testbed.jdk.of(collector);
    let key = checksum::of_texts(
        [
            jdk.release(),
            // HotSpot's collectors are the same in every build of a release, and MMTk's are not.
            if collector.is_mmtk() { &jdk.build } else { "" },
            &program.content,
            &collector.to_string(),
            &format!("{} {}", testbed.machine.cpus, testbed.threads),
        ]
        .into_iter()
        .chain(testbed.jdk.flags.iter().map(String::as_str)),
    );
    let cache = numagc::cache::root()?.join("minheap");
    let name = format!("{}-{}-{key}", program.file_name(), program.size);
    // The user's own command may read any file, so an earlier search says nothing of it now.
    let entry = (!matches!(program.kind, Kind::Command { .. })).then(|| cache.join(&name));
    let read = |entry| fs::read_to_string(entry).ok()?.parse().ok();
    if let Some(heap) = entry.as_ref().and_then(read) {
        return Ok(heap);
    }

    eprintln!(
        "Finding the minimum heap of {} under {collector}, in about 8 runs",
        program.name
    );
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let logs = tempfile::Builder::new()
        .prefix(&format!("{name}-log-"))
        .tempdir_in(&cache)?;
    let mut search = Search {
        testbed,
        program,
        collector,
        logs,
        first_success: None,
    };
    let heap = search.run()?;
    if let Some(entry) = entry {
        fs_err::write(entry, heap.to_string())?;
    }
    Ok(heap)
}

struct Search<'a> {
    testbed: &'a Testbed,
    program: &'a Program,
    collector: &'a Collector,
    logs: tempfile::TempDir,
    first_success: Option<Execution>,
}

impl Search<'_> {
    fn run(&mut self) -> Result<Mebibytes> {
        // The first success gives the normal time, so it must not be in a heap that barely fits.
        let memory = self.testbed.machine.memory_mib;
        let nominal = self.program.nominal_heap().map_or(0, |heap| heap.0);
        let roomy = Mebibytes::at_least((nominal * 2).min(memory.0 * 3 / 4) as f64);
        let (mut fails, mut works) = (HOPELESS_HEAP, roomy.max(ROOMY_HEAP));
        while !self.fits(works)? {
            (fails, works) = (works, Mebibytes(works.0 * 2));
            if works > memory {
                bail!(self.failure(
                    fails,
                    "out of memory, and this machine cannot hold twice that"
                ));
            }
        }
        bisect(fails, works, |heap| self.fits(heap))
    }

    fn folder(&self) -> PathBuf {
        self.logs.path().join("run")
    }

    /// Keeps the log of the last run.
    fn failure(&mut self, heap: Mebibytes, what: impl fmt::Display) -> Failure {
        self.logs.disable_cleanup(true);
        Failure(format!(
            "{} under {} in {heap}: {what}; see {}",
            self.program.name,
            self.collector,
            self.folder().join(OUTPUT_LOG).display()
        ))
    }

    /// A crash or a wrong result says nothing of the heap's size, so it ends the search. The exception is
    /// DaCapo under HotSpot's collectors: its benchmarks catch an `OutOfMemoryError` and fail in some other way.
    fn fits(&mut self, heap: Mebibytes) -> Result<bool> {
        let Testbed {
            jdk,
            threads,
            timeout,
            ..
        } = self.testbed;
        let terms = Terms::new(heap, *threads);
        let timeout = timeout.unwrap_or(self.program.default_timeout());
        let limit = self.first_success.as_ref().map_or(timeout, |normal| {
            Duration::from_secs_f64(normal.usage.wall_ms / 1e3 * SLOWDOWN_LIMIT)
                .max(LEAST_TIME_LIMIT)
        });
        let mut run = Execution::run(
            jdk,
            self.collector,
            &terms,
            self.program,
            &self.folder(),
            limit,
        )?;
        if run
            .checksum()
            .zip(self.first_success.as_ref().and_then(Execution::checksum))
            .is_some_and(|(a, b)| a != b)
        {
            run.outcome = Outcome::WrongResult;
        }

        let has_worked = self.first_success.is_some();
        let may_hide_exhaustion =
            matches!(self.program.kind, Kind::Dacapo(_)) && !self.collector.is_mmtk();
        let (fits, verdict) = match run.outcome {
            Outcome::Ok => (true, "ok"),
            Outcome::OutOfMemory => (false, "out of memory"),
            Outcome::Timeout if has_worked => (false, "too slow"),
            Outcome::Crash if has_worked && jdk.probe(self.collector, &terms).is_err() => {
                (false, "too small to start")
            }
            Outcome::Crash | Outcome::WrongResult if has_worked && may_hide_exhaustion => {
                (false, "failed")
            }
            failure => bail!(self.failure(heap, failure)),
        };
        eprintln!("  {heap}: {verdict}");
        if fits {
            self.first_success.get_or_insert(run);
        }
        Ok(fits)
    }
}

fn bisect(
    mut fails: Mebibytes,
    mut works: Mebibytes,
    mut fits: impl FnMut(Mebibytes) -> Result<bool>,
) -> Result<Mebibytes> {
    loop {
        let (low, high) = (fails.0 as f64, works.0 as f64);
        let middle = Mebibytes::at_least((low * high).sqrt());
        if high <= low * PRECISION || middle == works {
            return Ok(works);
        }
        if fits(middle)? {
            works = middle;
        } else {
            fails = middle;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bisection_ends_within_five_percent_or_one_step_in_eight_runs() {
        for needed in 3..=ROOMY_HEAP.0 {
            let mut runs = 0;
            let fits = |heap: Mebibytes| {
                runs += 1;
                Ok(heap.0 >= needed)
            };
            let found = bisect(HOPELESS_HEAP, ROOMY_HEAP, fits).unwrap().0;
            assert!(found >= needed, "{needed}: {found}");
            assert!(
                found < needed + 2 || found * 100 <= needed * 105,
                "{needed}: {found}"
            );
            assert!(runs <= 8, "{needed}: {runs} runs");
        }
    }
}
