//! A result file on disk, with the folder of logs beside it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};

use super::results::Results;

pub struct Store {
    file: PathBuf,
    logs: PathBuf,
    /// Keeps a second comparison from writing the same file.
    _lock: File,
}

impl Store {
    /// Also returns what the file holds already.
    pub fn open(file: &Path) -> Result<(Self, Option<Results>)> {
        let load = || file.exists().then(|| Results::load(file)).transpose();
        // Nothing is created beside a file that is not ours.
        load()?;
        let mut logs = file.as_os_str().to_owned();
        logs.push(".logs");
        let logs = PathBuf::from(logs);
        let lock = fs::create_dir_all(&logs)
            .and_then(|()| File::open(&logs))
            .with_context(|| format!("cannot create {}", logs.display()))?;
        ensure!(
            lock.try_lock().is_ok(),
            "another comparison is writing {}",
            file.display()
        );
        Ok((
            Self {
                file: file.into(),
                logs,
                _lock: lock,
            },
            load()?,
        ))
    }

    /// The one that holds the file, from which the runs' logs are named.
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new(""))
    }

    /// The folder for a run's logs, as a path to open and as one relative to the result file.
    pub fn run_folder(&self, name: &str) -> (PathBuf, PathBuf) {
        (
            self.logs.join(name),
            Path::new(self.logs.file_name().unwrap_or_default()).join(name),
        )
    }

    /// Replaces the file in one step: whenever we are stopped, it is whole.
    pub fn save(&self, results: &Results) -> Result<()> {
        let partial = self.logs.join("partial.json");
        let write = || -> io::Result<()> {
            let mut file = File::create(&partial)?;
            writeln!(file, "{}", serde_json::to_string_pretty(results)?)?;
            file.sync_all()?;
            fs::rename(&partial, &self.file)
        };
        write().with_context(|| format!("cannot write {}", self.file.display()))
    }
}
