//! A Java program that is ready to run, whatever it came from.

use std::path::PathBuf;
use std::time::Duration;

use super::dacapo_benchmark::Benchmark;
use super::heap::Mebibytes;

pub const USUAL_TIMEOUT: Duration = Duration::from_secs(5 * 60);
/// What running-ng gives five iterations of 23.11.
const DACAPO_TIMEOUT: Duration = Duration::from_secs(30 * 60);

#[derive(Clone)]
pub struct Program {
    pub name: String,
    /// Empty for the user's own command.
    pub size: String,
    /// A checksum of what else decides its behaviour: sources, libraries and arguments.
    pub content: String,
    /// What follows the JVM's flags on the command line.
    pub arguments: Vec<String>,
    pub kind: Kind,
}

/// Decides where a program runs, and how its output is judged.
#[derive(Clone)]
pub enum Kind {
    /// One of bench/java, which prints the line of its harness.
    Workload {
        /// Its recorded minimum under Parallel.
        nominal_heap: Mebibytes,
    },
    Dacapo(Benchmark),
    /// The user's own, which runs in the user's folder.
    Command {
        folder: PathBuf,
        /// Text that the output must hold.
        expected: Option<String>,
    },
}

impl Program {
    /// The minimum heap that its suite records.
    pub fn nominal_heap(&self) -> Option<Mebibytes> {
        match &self.kind {
            Kind::Workload { nominal_heap } => Some(*nominal_heap),
            Kind::Dacapo(benchmark) => benchmark.nominal_heap,
            Kind::Command { .. } => None,
        }
    }

    /// Of one run.
    pub fn default_timeout(&self) -> Duration {
        match self.kind {
            Kind::Dacapo(_) => DACAPO_TIMEOUT,
            _ => USUAL_TIMEOUT,
        }
    }

    /// The name, fit to be part of a file's name and of an `-Xlog` flag.
    pub fn file_name(&self) -> String {
        let plain = |letter: char| match letter {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '-' => letter,
            _ => '_',
        };
        self.name.chars().take(40).map(plain).collect()
    }
}
