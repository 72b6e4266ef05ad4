//! One execution of a workload: how it ended and what it measured.

use std::fmt;
use std::fs::{self, File};
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::jvm::{Launch, STATS_FILE};
use super::pauses::Pauses;
use super::process::{self, Usage};

/// The JVM's standard output and error, in the folder of its run.
pub const OUTPUT_LOG: &str = "output.log";
const GC_LOG: &str = "gc.log";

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
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Execution {
    pub outcome: Outcome,
    /// In words, such as `signal: 6 (SIGABRT)`; `None` after a timeout.
    pub exit: Option<String>,
    pub launch: Launch,
    pub usage: Usage,
    /// `Some` if the workload ran to its end and passed its own checks.
    pub harness: Option<Harness>,
    pub pauses: Option<Pauses>,
    pub mmtk_stats: Option<serde_json::Value>,
}

impl Execution {
    /// Runs `program` (a class path, class and arguments) in `folder`, which is emptied first.
    pub fn run(
        mut launch: Launch,
        program: &[String],
        folder: &Path,
        limit: Duration,
    ) -> Result<Self> {
        let output =
            create_log(folder).with_context(|| format!("cannot write to {}", folder.display()))?;
        launch
            .arguments
            .push(format!("-Xlog:gc:file={GC_LOG}::filecount=0"));
        // A library that caught the error would turn it into some other failure, or a long struggle.
        launch.arguments.push("-XX:+ExitOnOutOfMemoryError".into());
        launch.arguments.extend_from_slice(program);
        let finished = process::run(&mut launch.command(folder, output)?, limit)
            .with_context(|| format!("cannot run {}", launch.java.display()))?;

        let (outcome, harness) = judge(finished.status, &read_lossy(&folder.join(OUTPUT_LOG)));
        Ok(Self {
            outcome,
            exit: finished.status.map(|status| status.to_string()),
            launch,
            usage: finished.usage,
            harness,
            pauses: Pauses::from_log(&read_lossy(&folder.join(GC_LOG))),
            mmtk_stats: serde_json::from_str(&read_lossy(&folder.join(STATS_FILE))).ok(),
        })
    }

    pub fn checksum(&self) -> Option<&str> {
        Some(&self.harness.as_ref()?.checksum)
    }

    /// The exact sum of the logged pauses; for a JVM that logs none, what its MXBeans say.
    pub fn gc_ms(&self) -> Option<f64> {
        self.pauses
            .as_ref()
            .map(|pauses| pauses.total_ms)
            .or(Some(self.harness.as_ref()?.gc_ms))
    }
}

fn create_log(folder: &Path) -> std::io::Result<File> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    File::create(folder.join(OUTPUT_LOG))
}

/// A JVM that fails may leave a file unwritten, or write any bytes to it.
pub fn read_lossy(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

fn judge(status: Option<ExitStatus>, output: &str) -> (Outcome, Option<Harness>) {
    let harness = output
        .lines()
        .find_map(|line| serde_json::from_str(line.strip_prefix("numagc-result ")?).ok());
    let outcome = match status {
        None => Outcome::Timeout,
        _ if output.contains("numagc-wrong-result") => Outcome::WrongResult,
        Some(status) if status.success() && harness.is_some() => return (Outcome::Ok, harness),
        _ if output.contains("java.lang.OutOfMemoryError") => Outcome::OutOfMemory,
        Some(status) if status.success() => Outcome::WrongResult,
        Some(_) => Outcome::Crash,
    };
    (outcome, None)
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    const RESULT: &str = r#"numagc-result {"time_ms":1.5,"gc_ms":1,"gc_count":2,"checksum":"ab"}"#;

    #[test]
    fn only_a_clean_exit_with_a_result_is_ok() {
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
            let (outcome, harness) = judge(status, output);
            assert_eq!(outcome, expected, "{status:?} {output}");
            assert_eq!(harness.is_some(), expected == Outcome::Ok);
        }
    }
}
