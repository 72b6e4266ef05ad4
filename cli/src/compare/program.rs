//! A Java program that is ready to run, whatever it came from.

use std::path::PathBuf;
use std::time::Duration;

use super::dacapo::Benchmark;
use super::heap::Mebibytes;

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

    /// Of one run. DaCapo's is the one that running-ng gives five iterations of 23.11.
    pub fn default_timeout(&self) -> Duration {
        let minutes = if matches!(self.kind, Kind::Dacapo(_)) {
            30
        } else {
            5
        };
        Duration::from_secs(minutes * 60)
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
