//! The contents of a result file. Later releases must read what this one writes, so a field is
//! never renamed or removed, and a new one has a default.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure, Context, Result};
use serde::{Deserialize, Serialize};

use super::collector::{self, Collector};
use super::execution::{Execution, Outcome};
use super::heap::Mebibytes;
use super::jvm::Jdk;
use super::machine::Machine;
use super::workload::Size;

pub const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub format: u64,
    pub numagc: String,
    pub started: String,
    pub machine: Machine,
    pub jdk: Jdk,
    pub repetitions: usize,
    pub collectors: Vec<Collector>,
    pub cases: Vec<Case>,
    pub runs: Vec<Run>,
}

/// A workload and the terms on which every collector runs it.
#[derive(Serialize, Deserialize)]
pub struct Case {
    pub workload: String,
    pub content: String,
    pub size: Size,
    pub heap_mib: Mebibytes,
    /// Of Parallel's minimum heap; `None` if the heap was given as a size.
    pub heap_multiple: Option<f64>,
    pub threads: usize,
    pub huge_pages: bool,
}

/// A run's place in the comparison, as indices from 0.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub round: usize,
    pub case: usize,
    pub collector: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    #[serde(flatten)]
    pub slot: Slot,
    /// Relative to the result file's folder.
    pub log: PathBuf,
    #[serde(flatten)]
    pub execution: Execution,
}

impl Results {
    pub fn load(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(&bytes)
            .with_context(|| format!("cannot use {} as a result file", path.display()))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let json: serde_json::Value = serde_json::from_slice(bytes)?;
        let format = json["format"].as_u64().context("it has no `format`")?;
        ensure!(
            format == FORMAT,
            "it has format {format}, and this numagc reads format {FORMAT}"
        );
        let results: Self = serde_json::from_value(json)?;
        ensure!(
            !results.collectors.is_empty() && !results.cases.is_empty(),
            "it compares nothing"
        );
        let is_listed = |Slot {
                             round,
                             case,
                             collector,
                         }| {
            round < results.repetitions
                && case < results.cases.len()
                && collector < results.collectors.len()
        };
        ensure!(
            results.runs.iter().all(|run| is_listed(run.slot)),
            "a run belongs to a round, case or collector that it does not list"
        );
        Ok(results)
    }

    /// Fails, naming the difference, unless runs made as `wanted` says can be pooled with these.
    pub fn ensure_same_experiment(&self, wanted: &Self) -> Result<()> {
        let differ = |describe: fn(&Case) -> String| {
            let list =
                |results: &Self| Vec::from_iter(results.cases.iter().map(describe)).join(", ");
            (list(self), list(wanted))
        };
        let collectors = |results: &Self| collector::labels(&results.collectors).join(", ");
        let jdk =
            |results: &Self| format!("{}, build {}", results.jdk.release(), results.jdk.build);
        for (what, (saved, wanted)) in [
            ("collectors", (collectors(self), collectors(wanted))),
            (
                "workloads",
                differ(|case| format!("{} ({})", case.workload, case.size.name())),
            ),
            ("workload sources", differ(|case| case.content.clone())),
            (
                "heaps",
                differ(|case| match case.heap_multiple {
                    Some(multiple) => format!("{multiple}x"),
                    None => case.heap_mib.to_string(),
                }),
            ),
            ("GC threads", differ(|case| case.threads.to_string())),
            ("huge pages", differ(|case| case.huge_pages.to_string())),
            ("JDK", (jdk(self), jdk(wanted))),
        ] {
            if saved != wanted {
                bail!("its {what}: {saved}; now: {wanted}");
            }
        }
        ensure!(
            self.machine.is_like(&wanted.machine),
            "its machine: {:?}; now: {:?}",
            self.machine,
            wanted.machine
        );
        Ok(())
    }

    pub fn ensure_no_failure(&self) -> Result<()> {
        let failed = self
            .runs
            .iter()
            .filter(|run| run.execution.outcome != Outcome::Ok)
            .count();
        ensure!(failed == 0, "{failed} of {} runs failed", self.runs.len());
        Ok(())
    }

    pub fn runs_of(&self, case: usize, collector: usize) -> impl Iterator<Item = &Run> {
        self.runs
            .iter()
            .filter(move |run| (run.slot.case, run.slot.collector) == (case, collector))
    }

    pub fn failure_of(&self, case: usize, collector: usize) -> Option<&Run> {
        self.runs_of(case, collector)
            .find(|run| run.execution.outcome != Outcome::Ok)
    }

    /// The runs still to make, in order. Within a round and case the collectors run back to back,
    /// and each round starts one collector later, so that drift and position favour none. A
    /// collector that could not finish a case gets no ratio for it, so it does not try it again.
    pub fn pending(&self) -> impl Iterator<Item = Slot> + '_ {
        let count = self.collectors.len();
        let turns = move |round, case| {
            (0..count).map(move |turn| Slot {
                round,
                case,
                collector: (round + case + turn) % count,
            })
        };
        (0..self.repetitions)
            .flat_map(move |round| (0..self.cases.len()).flat_map(move |case| turns(round, case)))
            .filter(|slot| {
                self.runs_of(slot.case, slot.collector)
                    .all(|run| run.slot != *slot && run.execution.harness.is_some())
            })
    }

    /// Adds a run, and marks as wrong the runs of its case whose checksum is not the accepted one:
    /// the commonest under HotSpot's collectors, or else of all, or else the earliest.
    pub fn record(&mut self, run: Run) {
        let case = run.slot.case;
        self.runs.push(run);
        let of_case = || self.runs.iter().filter(|run| run.slot.case == case);
        let support = |checksum: &&str| {
            let agreeing = of_case().filter(|run| run.execution.checksum() == Some(checksum));
            let hotspot = agreeing
                .clone()
                .filter(|run| !self.collectors[run.slot.collector].is_mmtk());
            (hotspot.count(), agreeing.count())
        };
        let accepted = of_case()
            .rev()
            .filter_map(|run| run.execution.checksum())
            .max_by_key(support)
            .map(String::from);
        for run in self.runs.iter_mut().filter(|run| run.slot.case == case) {
            if let Some(checksum) = run.execution.checksum() {
                let agrees = accepted.as_deref() == Some(checksum);
                run.execution.outcome = if agrees {
                    Outcome::Ok
                } else {
                    Outcome::WrongResult
                };
            }
        }
    }
}
