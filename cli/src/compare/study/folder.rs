//! The folder that a study leaves. Each file is replaced in one step, so it is whole at any moment.
//!
//! ```text
//! report.html  machine.txt  study.json  figures/*.svg  results/PART.{json,json.logs/,html,csv}
//! ```

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure, Context, Result};
use serde::{Deserialize, Serialize};

use super::experiments::DACAPO;
use super::host::{self, Host, Node};
use super::part::Part;
use crate::compare::execution::Outcome;
use crate::compare::jdk::Jdk;
use crate::compare::machine::Machine;
use crate::compare::report;
use crate::compare::results::{Results, Run};
use crate::compare::store::Store;

const FORMAT: u64 = 1;
const STATE: &str = "study.json";
pub const RESULTS: &str = "results";

/// What must stay the same for runs to belong to one study.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setting {
    pub machine: Machine,
    pub topology: String,
    pub nodes: Vec<Node>,
    pub jdk: Jdk,
    pub spoilers: Vec<String>,
    /// The checksum of DaCapo's jar.
    pub dacapo: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct State {
    format: u64,
    #[serde(flatten)]
    setting: Setting,
    usual_run_seconds: f64,
    parts: Vec<Part>,
}

pub struct Entry {
    pub part: Part,
    /// `None` until its comparison has been opened.
    pub results: Option<Results>,
}

impl Entry {
    pub fn has_failed(&self) -> bool {
        self.runs()
            .iter()
            .any(|run| run.execution.outcome != Outcome::Ok)
    }

    pub fn runs(&self) -> &[Run] {
        self.results.as_ref().map_or(&[], |results| &results.runs)
    }
}

/// What an earlier command left.
pub struct Saved {
    setting: Setting,
    pub usual_run: f64,
    pub entries: Vec<Entry>,
}

pub struct Folder {
    pub path: PathBuf,
    pub setting: Setting,
    pub usual_run: f64,
    pub entries: Vec<Entry>,
    /// Keeps a second study from writing here.
    _lock: File,
}

fn result_file(folder: &Path, part: &Part) -> PathBuf {
    folder.join(RESULTS).join(part.name() + ".json")
}

fn elsewhere(path: &Path) -> String {
    format!(
        "{} holds a different study, so choose another --output",
        path.display()
    )
}

impl Saved {
    /// Fails unless runs in that setting can be pooled with its own.
    pub fn ensure_resumes(&self, path: &Path, now: &Setting) -> Result<()> {
        let check = || {
            if let Some((own, now)) = self.dacapo().zip(now.dacapo.as_ref()) {
                same("DaCapo jar's checksum", own, now)?;
            }
            self.setting.ensure_same(now)
        };
        check().with_context(|| elsewhere(path))
    }

    /// The jar binds a study only once one of its benchmarks has been begun.
    fn dacapo(&self) -> Option<&String> {
        let is_begun = self
            .entries
            .iter()
            .any(|entry| entry.part.experiment.id == DACAPO);
        self.setting.dacapo.as_ref().filter(|_| is_begun)
    }

    /// `None` if there is no study there yet. Fails if the folder holds anything else, or a study on
    /// other nodes. It writes nothing.
    pub fn read(path: &Path, host: &Host) -> Result<Option<Self>> {
        let file = path.join(STATE);
        if !file.exists() {
            if path.exists() {
                let partial = file.with_extension("partial");
                let mut files = fs_err::read_dir(path).context("--output takes a folder")?;
                ensure!(
                    files.all(|file| file.is_ok_and(|file| file.path() == partial)),
                    "{} holds other files and no study, so choose another --output",
                    path.display()
                );
            }
            return Ok(None);
        }
        let state: State = serde_json::from_slice(&fs_err::read(&file)?)
            .with_context(|| format!("cannot use {} as a study", file.display()))?;
        ensure!(
            state.format == FORMAT,
            "{} has format {}, and this numagc reads format {FORMAT}",
            file.display(),
            state.format
        );
        let setting = state.setting;
        same("topology", &setting.topology, &host::spell(host.topology))
            .and_then(|()| same("nodes and CPUs", &setting.nodes, &host.nodes))
            .with_context(|| elsewhere(path))?;
        let entry = |part: Part| {
            let file = result_file(path, &part);
            let results = file.exists().then(|| Results::load(&file)).transpose()?;
            let shape = (
                host.shares(part.experiment.sweep).len(),
                part.variants().len(),
            );
            ensure!(
                results
                    .as_ref()
                    .is_none_or(|own| (own.cases.len(), own.collectors.len()) == shape),
                "{} no longer has the study's cases and collectors",
                file.display()
            );
            Ok(Entry { part, results })
        };
        Ok(Some(Self {
            setting,
            usual_run: state.usual_run_seconds,
            entries: state.parts.into_iter().map(entry).collect::<Result<_>>()?,
        }))
    }
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, saved: &T, now: &T) -> Result<()> {
    if saved != now {
        bail!("its {what}: {saved:?}; now: {now:?}");
    }
    Ok(())
}

impl Setting {
    fn ensure_same(&self, now: &Self) -> Result<()> {
        same("JDK's build", &self.jdk.build, &now.jdk.build)?;
        same("JVM flags", &self.jdk.flags, &now.jdk.flags)?;
        same("warnings about the machine", &self.spoilers, &now.spoilers)?;
        ensure!(
            self.machine.is_like(&now.machine),
            "its machine: {:?}; now: {:?}",
            self.machine,
            now.machine
        );
        Ok(())
    }
}

impl Folder {
    /// A study that is there already keeps its own `usual_run`, so that its parts stay alike.
    pub fn open(path: &Path, host: &Host, setting: Setting, usual_run: f64) -> Result<Self> {
        let lock = fs::create_dir_all(path)
            .and_then(|()| File::open(path))
            .with_context(|| format!("cannot create {}", path.display()))?;
        ensure!(
            lock.try_lock().is_ok(),
            "another study is writing {}",
            path.display()
        );
        let mut folder = Self {
            path: path.into(),
            setting,
            usual_run,
            entries: Vec::new(),
            _lock: lock,
        };
        if let Some(saved) = Saved::read(path, host)?.filter(|saved| !saved.entries.is_empty()) {
            saved.ensure_resumes(path, &folder.setting)?;
            if let Some(jar) = saved.dacapo() {
                folder.setting.dacapo = Some(jar.clone());
            }
            (folder.usual_run, folder.entries) = (saved.usual_run, saved.entries);
        }
        folder.save()?;
        Ok(folder)
    }

    pub fn result_file(&self, part: &Part) -> PathBuf {
        result_file(&self.path, part)
    }

    /// The index of the part's entry. A new part is recorded before its result file is made, so that
    /// no result file is ever without its part.
    pub fn enter(&mut self, part: &Part) -> Result<usize> {
        let mut entries = self.entries.iter();
        if let Some(index) = entries.position(|entry| entry.part.name() == part.name()) {
            return Ok(index);
        }
        self.entries.push(Entry {
            part: part.clone(),
            results: None,
        });
        self.save()?;
        Ok(self.entries.len() - 1)
    }

    pub fn reload(&mut self, index: usize) -> Result<()> {
        let file = self.result_file(&self.entries[index].part);
        self.entries[index].results = Some(Results::load(&file)?);
        Ok(())
    }

    /// Writes the entry's results to their file.
    pub fn store(&self, index: usize) -> Result<()> {
        let entry = &self.entries[index];
        let (store, _) = Store::open(&self.result_file(&entry.part))?;
        entry
            .results
            .iter()
            .try_for_each(|results| store.save(results))
    }

    fn save(&self) -> Result<()> {
        let state = State {
            format: FORMAT,
            setting: self.setting.clone(),
            usual_run_seconds: self.usual_run,
            parts: self
                .entries
                .iter()
                .map(|entry| entry.part.clone())
                .collect(),
        };
        let text = serde_json::to_string_pretty(&state)? + "\n";
        Ok(report::replace(&self.path.join(STATE), text)?)
    }
}
