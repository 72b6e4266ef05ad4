//! The contents of a result file. Later releases must read what this one writes, so a field is
//! never renamed or removed, and a new one has a default.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{bail, ensure, Context, Result};
use serde::{Deserialize, Serialize};

use super::collector::{self, Collector};
use super::execution::{Execution, Outcome};
use super::heap::Mebibytes;
use super::jvm::{Jdk, Terms};
use super::machine::Machine;
use super::program::Program;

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
    /// Empty for the user's own command.
    pub size: String,
    pub heap_mib: Mebibytes,
    /// Of Parallel's minimum heap; `None` if the heap was given as a size.
    pub heap_multiple: Option<f64>,
    /// Whether that minimum is the suite's recorded one, and was not searched for.
    #[serde(default)]
    pub nominal: bool,
    pub threads: usize,
    pub huge_pages: bool,
    #[serde(default)]
    pub timeline: bool,
}

impl Case {
    pub fn new(program: &Program, terms: Terms, heap_multiple: Option<f64>, nominal: bool) -> Self {
        Self {
            workload: program.name.clone(),
            content: program.content.clone(),
            size: program.size.clone(),
            heap_mib: terms.heap,
            heap_multiple,
            nominal,
            threads: terms.threads,
            huge_pages: terms.huge_pages,
            timeline: terms.timeline,
        }
    }

    pub fn terms(&self) -> Terms {
        Terms {
            heap: self.heap_mib,
            threads: self.threads,
            huge_pages: self.huge_pages,
            timeline: self.timeline,
        }
    }

    /// Such as `h2 (large)`.
    pub fn program(&self) -> String {
        match self.size.as_str() {
            "" => self.workload.clone(),
            size => format!("{} ({size})", self.workload),
        }
    }

    /// As the user chose it, and so the same for all workloads: `3x`, `3x nominal` or `512 MiB`.
    pub fn chosen_heap(&self) -> String {
        match self.heap_multiple {
            Some(multiple) if self.nominal => format!("{multiple}x nominal"),
            Some(multiple) => format!("{multiple}x"),
            None => self.heap_mib.to_string(),
        }
    }

    /// Its place in a sweep, such as `heap 3x, GC threads 8`.
    pub fn chosen_terms(&self) -> String {
        format!("heap {}, GC threads {}", self.chosen_heap(), self.threads)
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}, heap {}", self.program(), self.heap_mib)?;
        if let Some(multiple) = self.heap_multiple {
            let nominal = if self.nominal { "nominal " } else { "" };
            write!(out, " ({multiple} x Parallel's {nominal}minimum)")?;
        }
        write!(out, ", GC threads {}", self.threads)?;
        out.write_str(if self.huge_pages { ", huge pages" } else { "" })
    }
}

/// A run's place in the comparison, as indices from 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
            let list = |results: &Self| {
                let groups = results.cases_by(describe);
                Vec::from_iter(
                    groups
                        .iter()
                        .map(|cases| describe(&results.cases[cases[0]])),
                )
                .join(", ")
            };
            (list(self), list(wanted))
        };
        let collectors = |results: &Self| collector::labels(&results.collectors).join(", ");
        let jdk =
            |results: &Self| format!("{}, build {}", results.jdk.release(), results.jdk.build);
        let flags = |results: &Self| format!("{:?}", results.jdk.flags);
        let count = |results: &Self| results.cases.len().to_string();
        for (what, (saved, wanted)) in [
            ("collectors", (collectors(self), collectors(wanted))),
            ("workloads", differ(Case::program)),
            (
                "workload sources and arguments",
                differ(|case| case.content.clone()),
            ),
            ("heaps", differ(Case::chosen_heap)),
            ("GC threads", differ(|case| case.threads.to_string())),
            ("huge pages", differ(|case| case.huge_pages.to_string())),
            ("--timeline", differ(|case| case.timeline.to_string())),
            ("JDK", (jdk(self), jdk(wanted))),
            ("JVM flags", (flags(self), flags(wanted))),
            ("count of cases", (count(self), count(wanted))),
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

    /// The indices of the cases, in groups that agree on `key`, in the order of their first cases.
    pub fn cases_by<K: PartialEq>(&self, key: impl Fn(&Case) -> K) -> Vec<Vec<usize>> {
        let mut groups: Vec<(K, Vec<usize>)> = Vec::new();
        for (index, key) in self.cases.iter().map(key).enumerate() {
            match groups.iter_mut().find(|group| group.0 == key) {
                Some(group) => group.1.push(index),
                None => groups.push((key, vec![index])),
            }
        }
        groups.into_iter().map(|group| group.1).collect()
    }

    pub fn has_timelines(&self) -> bool {
        self.cases.iter().any(|case| case.timeline)
            && self.collectors.iter().any(Collector::is_mmtk)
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
        // One pass over the runs, since a sweep has thousands and this is asked after each.
        let made: HashSet<Slot> = self.runs.iter().map(|run| run.slot).collect();
        let unfinished = self.runs.iter().filter(|run| !run.execution.finished());
        let given_up: HashSet<_> = unfinished
            .map(|run| (run.slot.case, run.slot.collector))
            .collect();
        (0..self.repetitions)
            .flat_map(move |round| (0..self.cases.len()).flat_map(move |case| turns(round, case)))
            .filter(move |slot| {
                !made.contains(slot) && !given_up.contains(&(slot.case, slot.collector))
            })
    }

    /// Takes its pause from whichever has the shorter: `run`, or an earlier round of it.
    fn drop_shorter_pause(&mut self, run: &mut Run) {
        let length = |run: &Run| Some(run.execution.longest_pause.as_ref()?.pause_ms);
        let series = |run: &Run| (run.slot.case, run.slot.collector);
        let mut earlier = self.runs.iter_mut();
        match earlier.find(|kept| series(kept) == series(run) && length(kept).is_some()) {
            Some(kept) if length(kept) < length(run) => kept.execution.longest_pause = None,
            Some(_) => run.execution.longest_pause = None,
            None => {}
        }
    }

    /// Adds a run, and marks as wrong the runs of its workload, in any heap, whose checksum is not the
    /// accepted one: the commonest under HotSpot's collectors, or else of all, or else the earliest.
    pub fn record(&mut self, mut run: Run) {
        self.drop_shorter_pause(&mut run);
        let workload = &self.cases[run.slot.case].workload;
        let is_alike = |run: &Run| self.cases[run.slot.case].workload == *workload;
        self.runs.push(run);
        let alike = || self.runs.iter().filter(|run| is_alike(run));
        let support = |checksum: &&str| {
            let agreeing = alike().filter(|run| run.execution.checksum() == Some(checksum));
            let hotspot = agreeing
                .clone()
                .filter(|run| !self.collectors[run.slot.collector].is_mmtk());
            (hotspot.count(), agreeing.count())
        };
        let accepted = alike()
            .rev()
            .filter_map(|run| run.execution.checksum())
            .max_by_key(support)
            .map(String::from);
        for run in self.runs.iter_mut().filter(|run| is_alike(run)) {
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
