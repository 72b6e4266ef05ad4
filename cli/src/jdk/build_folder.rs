//! A folder that one process at a time works in, and the running of tools there.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{bail, Context, Result};

/// These are meant for the user's own programs, and can stop a build's JVMs or its `make`.
const FOREIGN_VARIABLES: [&str; 5] = [
    "JAVA_TOOL_OPTIONS",
    "JDK_JAVA_OPTIONS",
    "_JAVA_OPTIONS",
    "CLASSPATH",
    "MAKEFLAGS",
];

const LINES_SHOWN_ON_FAILURE: usize = 40;

pub struct BuildFolder {
    dir: PathBuf,
    lock: File,
}

impl BuildFolder {
    /// Waits until no other process works in `dir`.
    pub fn enter(dir: &Path) -> Result<Self> {
        fs_err::create_dir_all(dir.join("logs"))?;
        let lock = fs_err::OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .open(dir.join("lock"))?
            .into_file();
        match lock.try_lock() {
            Ok(()) => Ok(()),
            Err(TryLockError::Error(error)) => Err(error),
            Err(TryLockError::WouldBlock) => {
                let waiting = format!("Waiting for another numagc that works in {}", dir.display());
                super::progress::show_during(|| Some(waiting.clone()), || lock.lock())
            }
        }
        .with_context(|| format!("cannot lock {}", dir.display()))?;
        let dir = dir.to_owned();
        Ok(Self { dir, lock })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Where the output of the last run of `step` is.
    pub fn log(&self, step: &str) -> PathBuf {
        self.dir.join(format!("logs/{step}.log"))
    }

    /// Runs a tool with its output in the step's log, the end of which a failure quotes.
    pub fn run(&self, step: &str, command: &mut Command) -> Result<()> {
        let log = self.log(step);
        let output = fs_err::File::create(&log)?.into_file();
        for name in FOREIGN_VARIABLES {
            command.env_remove(name);
        }
        let tool = command.get_program().display().to_string();
        // The lock file is empty, so it serves as no input. A tool that outlives us keeps the lock
        // through it, and the next run does not start a second one on the same files.
        let status = command
            .stdin(self.lock.try_clone()?)
            .stdout(output.try_clone()?)
            .stderr(output)
            .status()
            .with_context(|| format!("cannot run {tool}"))?;
        if !status.success() {
            let text = self.output(step);
            let lines: Vec<_> = text.lines().collect();
            let end = lines[lines.len().saturating_sub(LINES_SHOWN_ON_FAILURE)..].join("\n");
            bail!(
                "{tool} failed ({status}):\n{end}\nIts whole output is in {}",
                log.display()
            );
        }
        Ok(())
    }

    /// What `step` has printed so far.
    pub fn output(&self, step: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log(step)).unwrap_or_default()).into()
    }

    /// Copies a folder as hard links.
    pub fn link_tree(&self, from: &Path, to: &Path) -> Result<()> {
        self.run("copy", Command::new("cp").arg("-al").arg(from).arg(to))
    }
}

impl Drop for BuildFolder {
    /// A daemon that a tool started, such as a compiler cache, must not keep the lock.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_folder_is_locked_until_it_is_left() {
        let dir = tempfile::tempdir().unwrap();
        let build_folder = BuildFolder::enter(dir.path()).unwrap();
        let rival = File::open(dir.path().join("lock")).unwrap();
        assert!(rival.try_lock().is_err());
        drop(build_folder);
        assert!(rival.try_lock().is_ok());
    }

    #[test]
    fn a_failure_quotes_the_end_of_the_output_and_names_the_log() {
        let dir = tempfile::tempdir().unwrap();
        let build_folder = BuildFolder::enter(dir.path()).unwrap();
        let script = "echo early; seq 100; echo cause >&2; exit 3";
        let error = build_folder.run("step", Command::new("sh").args(["-c", script]));
        let message = error.unwrap_err().to_string();
        assert!(
            message.contains("cause") && !message.contains("early"),
            "{message}"
        );
        assert!(message.ends_with("logs/step.log"), "{message}");
    }
}
