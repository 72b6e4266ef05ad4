//! A Java program that is ready to run, whatever it came from.

use std::path::PathBuf;

use super::heap::Mebibytes;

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
    Dacapo,
    /// The user's own, which runs in the user's folder.
    Command {
        folder: PathBuf,
        /// Text that the output must hold.
        expected: Option<String>,
    },
}

impl Program {
    /// The name, fit to be part of a file's name and of an `-Xlog` flag.
    pub fn file_name(&self) -> String {
        let plain = |letter: char| match letter {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '-' => letter,
            _ => '_',
        };
        self.name.chars().take(40).map(plain).collect()
    }
}
