//! One execution of a workload: how it ended and what it measured.

use std::fmt;
use std::fs::{self, File};
use std::io::Write;
use std::path::{self, Path};
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::collector::{Collector, ZGC};
use super::dacapo::{self, Iteration};
use super::jdk::Jdk;
use super::jvm::{Launch, Terms};
use super::latencies::{self, Latencies};
use super::logs::{read_lossy, GC_LOG, OUTPUT_LOG, STATS_FILE};
use super::longest_pause::LongestPause;
use super::marks::{Marks, TimedPart};
use super::node_loads::{Counters, NodeLoads};
use super::pauses::Pauses;
use super::process::{self, Usage};
use super::program::{Kind, Program};
use super::stats_file::StatsFile;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Ok,
    Crash,
    Timeout,
    OutOfMemory,
    WrongResult,
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Ok => "ok",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::OutOfMemory => "out of memory",
            Self::WrongResult => "wrong result",
        })
    }
}

/// What the workload's harness printed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Harness {
    pub time_ms: f64,
    pub gc_ms: f64,
    pub gc_count: u64,
    pub checksum: String,
    #[serde(default)]
    pub latency_us: Latencies,
}

impl Harness {
    fn read(output: &str) -> Option<Self> {
        let result = |line: &str| serde_json::from_str(line.strip_prefix("numagc-result ")?).ok();
        output.lines().find_map(result)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Execution {
    pub outcome: Outcome,
    /// In words, such as `signal: 6 (SIGABRT)`; `None` after a timeout.
    pub exit: Option<String>,
    pub launch: Launch,
    pub usage: Usage,
    /// `Some` if the program printed the line of our harness, and passed its own checks.
    pub harness: Option<Harness>,
    /// `Some` if a benchmark of DaCapo passed. `pauses` then covers this iteration alone.
    pub iteration: Option<Iteration>,
    /// `Some` if the program marked one. `pauses` and `node_loads` then cover that part alone.
    pub timed_part: Option<TimedPart>,
    pub pauses: Option<Pauses>,
    /// Those that a program printed without the line of our harness.
    #[serde(default, skip_serializing_if = "Latencies::is_empty")]
    latency_us: Latencies,
    /// `None` unless they were asked for, and the kernel and the processor can count them.
    pub node_loads: Option<NodeLoads>,
    pub mmtk_stats: Option<serde_json::Value>,
    /// Of a collector's runs of a case, only the one with the longest keeps it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub longest_pause: Option<LongestPause>,
}

impl Execution {
    /// The logs go to `folder`, which is emptied first.
    pub fn run(
        jdk: &Jdk,
        collector: &Collector,
        terms: &Terms,
        program: &Program,
        folder: &Path,
        limit: Duration,
    ) -> Result<Self> {
        let mut log =
            create_log(folder).with_context(|| format!("cannot write to {}", folder.display()))?;
        let (launch, working_folder) = prepare(jdk, collector, terms, program, folder)?;
        // Ours to remove, since a JVM that is killed or runs out of memory does not clean up. It
        // is left out of the recorded command line, which must work without it.
        let mut actual = launch.clone();
        let mut scratch = None;
        if matches!(program.kind, Kind::Workload { .. }) {
            let made = tempfile::tempdir_in(path::absolute(folder)?)?;
            // First, so that the user's flags can name another folder.
            let flag = format!("-Djava.io.tmpdir={}", made.path().display());
            actual.arguments.insert(0, flag);
            scratch = Some(made);
        }
        let counters = terms
            .hardware_counters
            .then(Counters::open)
            .and_then(Result::ok);
        let mut marks = Marks::new(folder.join(GC_LOG), counters);
        let command = actual.command(working_folder);
        let finished = process::run(command, &terms.binding, limit, |output, pid| {
            marks.follow(output, pid);
            log.write_all(output)
        })
        .with_context(|| format!("cannot run {}", launch.java.display()))?;
        drop(scratch);

        let output = read_lossy(&folder.join(OUTPUT_LOG));
        let mut outcome = judge(&program.kind, finished.status, &output);
        // The figures of its whole run would pass for those of its timed part.
        if let (Outcome::Ok, Err(cause)) = (outcome, marks.ensure_paired()) {
            eprintln!("warning: {cause}");
            writeln!(log, "numagc: {cause}")?;
            outcome = Outcome::WrongResult;
        }
        let passed = (outcome == Outcome::Ok).then_some(output.as_str());
        let is_dacapo = matches!(program.kind, Kind::Dacapo(_));
        let iteration = passed.filter(|_| is_dacapo).and_then(Iteration::read);
        let mut gc_log = read_lossy(&folder.join(GC_LOG));
        if let Some(iteration) = &iteration {
            gc_log = iteration.part_of(&gc_log).into();
            dacapo::remove_scratch(folder);
        }
        let mut latency_us = latencies::read(passed.unwrap_or_default())
            .inspect_err(|cause| eprintln!("warning: {cause:#}"))
            .unwrap_or_default();
        let mut harness = passed.and_then(Harness::read);
        if let Some(harness) = &mut harness {
            harness.latency_us.append(&mut latency_us);
        }
        let measured = marks.measure(&gc_log);
        let stats = StatsFile::read(&folder.join(STATS_FILE));
        Ok(Self {
            outcome,
            exit: finished.status.map(|status| status.to_string()),
            launch,
            usage: finished.usage,
            harness,
            iteration,
            timed_part: measured.timed_part,
            pauses: measured.pauses,
            latency_us,
            node_loads: measured.node_loads,
            mmtk_stats: stats.figures,
            longest_pause: stats.longest_pause,
        })
    }

    /// Whether the program ran to its end, even if its checksum is not the accepted one.
    pub fn finished(&self) -> bool {
        self.outcome == Outcome::Ok || self.harness.is_some()
    }

    pub fn checksum(&self) -> Option<&str> {
        Some(&self.harness.as_ref()?.checksum)
    }

    pub fn time_ms(&self) -> f64 {
        match (&self.iteration, &self.timed_part) {
            (Some(iteration), _) => iteration.time_ms,
            (None, Some(part)) => part.time_ms,
            (None, None) => self.usage.wall_ms,
        }
    }

    pub fn cpu_ms(&self) -> Option<f64> {
        match (&self.iteration, &self.timed_part) {
            (Some(iteration), _) => iteration.bracket.cpu_ms,
            (None, Some(part)) => part.cpu_ms,
            (None, None) => Some(self.usage.cpu_ms),
        }
    }

    /// The exact sum of the logged pauses; for a JVM that logs none, what MMTk or the MXBeans say.
    pub fn gc_ms(&self) -> Option<f64> {
        let logged = self.pauses.as_ref().map(|pauses| pauses.total_ms);
        if let Some(iteration) = &self.iteration {
            return logged.or(Some(iteration.gc_ms()));
        }
        // MMTk's total is of the whole run, and our harness's is of its timed part.
        if let Some(part) = &self.timed_part {
            return part.gc_ms.or_else(|| Some(self.harness.as_ref()?.gc_ms));
        }
        logged
            .or_else(|| self.mmtk_stats.as_ref()?["pause_ms"]["total"].as_f64())
            .or_else(|| Some(self.harness.as_ref()?.gc_ms))
    }

    pub fn latencies(&self) -> Option<&Latencies> {
        match (&self.iteration, &self.harness) {
            (Some(iteration), _) => Some(&iteration.latency_us),
            (None, Some(harness)) => Some(&harness.latency_us),
            (None, None) => Some(&self.latency_us).filter(|own| !own.is_empty()),
        }
    }
}

/// The whole command line of a run whose logs go to `folder`, and the folder that it runs in.
fn prepare<'a>(
    jdk: &Jdk,
    collector: &Collector,
    terms: &Terms,
    program: &'a Program,
    folder: &'a Path,
) -> Result<(Launch, &'a Path)> {
    let mut launch = jdk.launch(collector, terms);
    let mut gc_log = GC_LOG.to_owned();
    let mut working_folder = folder;
    match &program.kind {
        Kind::Workload { .. } => {}
        // First, so that the user's flags can override them.
        Kind::Dacapo(benchmark) => drop(
            launch
                .arguments
                .splice(..0, benchmark.flags(jdk.of(collector))),
        ),
        Kind::Command { folder: users, .. } => {
            working_folder = users;
            let logs = path::absolute(folder)?;
            let place = |name: &str| logs.join(name).to_string_lossy().into_owned();
            gc_log = format!("\"{}\"", place(GC_LOG));
            let crash_report = format!("-XX:ErrorFile={}", place("hs_err.log"));
            launch.arguments.push(crash_report);
            for variable in ["MMTK_STATS_FILE", "MMTK_TIMELINE_FILE"] {
                if let Some(file) = launch.environment.get_mut(variable) {
                    *file = place(file);
                }
            }
        }
    }
    // ZGC logs its pauses only among its phases.
    let tags = if collector.name == ZGC {
        "gc,gc+phases"
    } else {
        "gc"
    };
    launch
        .arguments
        .push(format!("-Xlog:{tags}:file={gc_log}::filecount=0"));
    // A library that caught the error would turn it into some other failure, or a long struggle.
    launch.arguments.push("-XX:+ExitOnOutOfMemoryError".into());
    launch.arguments.extend_from_slice(&program.arguments);
    Ok((launch, working_folder))
}

fn create_log(folder: &Path) -> std::io::Result<File> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    File::create(folder.join(OUTPUT_LOG))
}

fn judge(kind: &Kind, status: Option<ExitStatus>, output: &str) -> Outcome {
    let says_wrong = output.contains("numagc-wrong-result");
    let (passed, failed) = match kind {
        Kind::Workload { .. } => (Harness::read(output).is_some(), says_wrong),
        Kind::Dacapo(_) => (
            Iteration::read(output).is_some(),
            dacapo::says_failed(output),
        ),
        Kind::Command { expected, .. } => (
            expected.as_ref().is_none_or(|text| output.contains(text)),
            says_wrong,
        ),
    };
    match status {
        None => Outcome::Timeout,
        _ if failed => Outcome::WrongResult,
        Some(status) if status.success() && passed => Outcome::Ok,
        _ if output.contains("java.lang.OutOfMemoryError") => Outcome::OutOfMemory,
        Some(status) if status.success() => Outcome::WrongResult,
        Some(_) => Outcome::Crash,
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;
    use crate::compare::heap::Mebibytes;

    const RESULT: &str = r#"numagc-result {"time_ms":1.5,"gc_ms":1,"gc_count":2,"checksum":"ab"}"#;

    #[test]
    fn only_a_clean_exit_with_a_result_is_ok() {
        let nominal_heap = Mebibytes(2);
        let exit = |code: i32| Some(ExitStatus::from_raw(code << 8));
        for (status, output, expected) in [
            (exit(0), RESULT, Outcome::Ok),
            (exit(1), RESULT, Outcome::Crash),
            (
                Some(ExitStatus::from_raw(libc::SIGSEGV)),
                RESULT,
                Outcome::Crash,
            ),
            (None, RESULT, Outcome::Timeout),
            (exit(0), "numagc-result {", Outcome::WrongResult),
            (
                exit(1),
                "numagc-wrong-result a row is missing",
                Outcome::WrongResult,
            ),
            (
                exit(3),
                "Terminating due to java.lang.OutOfMemoryError: Java heap space",
                Outcome::OutOfMemory,
            ),
        ] {
            let outcome = judge(&Kind::Workload { nominal_heap }, status, output);
            assert_eq!(outcome, expected, "{status:?} {output}");
        }
    }
}
