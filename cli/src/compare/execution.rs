//! One execution of a workload: how it ended and what it measured.

use std::fmt;
use std::fs::{self, File};
use std::path::{self, Path};
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::dacapo::{self, Iteration};
use super::jvm::Launch;
use super::latencies::Latencies;
use super::logs::{read_lossy, GC_LOG, OUTPUT_LOG, STATS_FILE};
use super::longest_pause::LongestPause;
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
        let mut harness: Self = read_line(output, "numagc-result ")?;
        let latencies: Option<Latencies> = read_line(output, "numagc-latency ");
        harness.latency_us.extend(latencies.unwrap_or_default());
        Some(harness)
    }
}

fn read_line<T: DeserializeOwned>(output: &str, prefix: &str) -> Option<T> {
    output
        .lines()
        .find_map(|line| serde_json::from_str(line.strip_prefix(prefix)?).ok())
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
    pub pauses: Option<Pauses>,
    pub mmtk_stats: Option<serde_json::Value>,
    /// Of a collector's runs of a case, only the one with the longest keeps it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub longest_pause: Option<LongestPause>,
}

impl Execution {
    /// The logs go to `folder`, which is emptied first.
    pub fn run(
        mut launch: Launch,
        program: &Program,
        folder: &Path,
        limit: Duration,
    ) -> Result<Self> {
        let output =
            create_log(folder).with_context(|| format!("cannot write to {}", folder.display()))?;
        let mut gc_log = GC_LOG.to_owned();
        let mut working_folder = folder;
        if let Kind::Command { folder: users, .. } = &program.kind {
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
        launch
            .arguments
            .push(format!("-Xlog:gc:file={gc_log}::filecount=0"));
        // A library that caught the error would turn it into some other failure, or a long struggle.
        launch.arguments.push("-XX:+ExitOnOutOfMemoryError".into());
        launch.arguments.extend_from_slice(&program.arguments);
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
        let finished = process::run(&mut actual.command(working_folder, output)?, limit)
            .with_context(|| format!("cannot run {}", launch.java.display()))?;
        drop(scratch);

        let output = read_lossy(&folder.join(OUTPUT_LOG));
        let outcome = judge(&program.kind, finished.status, &output);
        let passed = (outcome == Outcome::Ok).then_some(output.as_str());
        let is_dacapo = matches!(program.kind, Kind::Dacapo);
        let iteration = passed.filter(|_| is_dacapo).and_then(Iteration::read);
        let mut gc_log = read_lossy(&folder.join(GC_LOG));
        if let Some(iteration) = &iteration {
            gc_log = iteration.part_of(&gc_log).into();
            dacapo::remove_scratch(folder);
        }
        let stats = StatsFile::read(&folder.join(STATS_FILE));
        Ok(Self {
            outcome,
            exit: finished.status.map(|status| status.to_string()),
            launch,
            usage: finished.usage,
            harness: passed.and_then(Harness::read),
            iteration,
            pauses: Pauses::from_log(&gc_log),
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
        self.iteration
            .as_ref()
            .map_or(self.usage.wall_ms, |it| it.time_ms)
    }

    pub fn cpu_ms(&self) -> Option<f64> {
        self.iteration
            .as_ref()
            .map_or(Some(self.usage.cpu_ms), |it| it.bracket.cpu_ms)
    }

    /// The exact sum of the logged pauses; for a JVM that logs none, what MMTk or the MXBeans say.
    pub fn gc_ms(&self) -> Option<f64> {
        let logged = self.pauses.as_ref().map(|pauses| pauses.total_ms);
        if let Some(iteration) = &self.iteration {
            return logged.or(Some(iteration.gc_ms()));
        }
        logged
            .or_else(|| self.mmtk_stats.as_ref()?["pause_ms"]["total"].as_f64())
            .or_else(|| Some(self.harness.as_ref()?.gc_ms))
    }

    pub fn latencies(&self) -> Option<&Latencies> {
        match &self.iteration {
            Some(iteration) => Some(&iteration.latency_us),
            None => Some(&self.harness.as_ref()?.latency_us),
        }
    }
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
        Kind::Dacapo => (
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
