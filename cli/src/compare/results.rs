//! The contents of a result file. Later releases must read what this one writes, so a field is
//! never renamed or removed, and a new one has a default.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{ensure, Context, Result};
use serde::{Deserialize, Serialize};

use super::binding::Binding;
use super::collector::Collector;
use super::execution::{Execution, Outcome};
use super::heap::Mebibytes;
use super::jdk::Jdk;
use super::jvm::Terms;
use super::layout::Layout;
use super::left_out::LeftOut;
use super::machine::Machine;
use super::program::{Kind, Program};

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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layouts: Vec<CaseLayout>,
    /// The collectors whose runs did not take turns with those of the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added_later: Vec<usize>,
    /// If so, some collectors may have more rounds than `repetitions`, and their rounds may have gaps.
    #[serde(default)]
    pub merged: bool,
    pub runs: Vec<Run>,
}

#[derive(Serialize, Deserialize)]
pub struct CaseLayout {
    pub case: usize,
    pub collector: usize,
    #[serde(flatten)]
    pub layout: Layout,
}

/// A workload and the terms on which every collector runs it.
#[derive(Clone, Serialize, Deserialize)]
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
    #[serde(default)]
    pub hardware_counters: bool,
    #[serde(default)]
    pub dacapo: bool,
    #[serde(flatten)]
    pub binding: Binding,
}

/// Something that the user chooses for a case, and how to put the choice into words.
type Aspect = (&'static str, fn(&Case) -> String);

impl Case {
    pub const ASPECTS: [Aspect; 8] = [
        ("workloads", Self::program),
        ("workload sources and arguments", |case| {
            case.content.clone()
        }),
        ("heaps", Self::chosen_heap),
        ("GC threads", |case| case.threads.to_string()),
        ("huge pages", |case| case.huge_pages.to_string()),
        ("--timeline", |case| case.timeline.to_string()),
        ("--hardware-counters", |case| {
            case.hardware_counters.to_string()
        }),
        ("binding", |case| case.binding.to_string()),
    ];

    /// `nominal` holds only for a program that has a nominal heap.
    pub fn new(program: &Program, terms: Terms, heap_multiple: Option<f64>, nominal: bool) -> Self {
        Self {
            workload: program.name.clone(),
            content: program.content.clone(),
            size: program.size.clone(),
            heap_mib: terms.heap,
            heap_multiple,
            nominal: nominal && program.nominal_heap().is_some(),
            threads: terms.threads,
            huge_pages: terms.huge_pages,
            timeline: terms.timeline,
            hardware_counters: terms.hardware_counters,
            dacapo: matches!(program.kind, Kind::Dacapo(_)),
            binding: terms.binding,
        }
    }

    pub fn terms(&self) -> Terms {
        Terms {
            heap: self.heap_mib,
            threads: self.threads,
            huge_pages: self.huge_pages,
            timeline: self.timeline,
            hardware_counters: self.hardware_counters,
            binding: self.binding.clone(),
        }
    }

    /// The first of the [`Self::ASPECTS`] in which they differ.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let mut aspects = Self::ASPECTS.into_iter();
        let (what, _) = aspects.find(|(_, describe)| describe(self) != describe(other))?;
        Some(what)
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
        format!("heap {}, {}", self.chosen_heap(), self.processors())
    }

    fn processors(&self) -> String {
        match self.binding.to_string().as_str() {
            "" => format!("GC threads {}", self.threads),
            binding => format!("GC threads {}, {binding}", self.threads),
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}, heap {}", self.program(), self.heap_mib)?;
        if let Some(multiple) = self.heap_multiple {
            let minimum = match (self.nominal, self.dacapo) {
                (true, true) => "DaCapo's nominal",
                (true, false) => "Parallel's nominal",
                (false, _) => "Parallel's",
            };
            write!(out, " ({multiple} x {minimum} minimum)")?;
        }
        write!(out, ", {}", self.processors())?;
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
    /// The time limit that it had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<f64>,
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
            (round < results.repetitions || results.merged)
                && case < results.cases.len()
                && collector < results.collectors.len()
        };
        ensure!(
            results.runs.iter().all(|run| is_listed(run.slot)),
            "a run belongs to a round, case or collector that it does not list"
        );
        let has_collector = |index: &usize| *index < results.collectors.len();
        let is_known = |known: &CaseLayout| {
            known.case < results.cases.len() && has_collector(&known.collector)
        };
        ensure!(
            results.layouts.iter().all(is_known) && results.added_later.iter().all(has_collector),
            "it describes a case or collector that it does not list"
        );
        Ok(results)
    }

    /// A benchmark of DaCapo that fails under every collector, one of them HotSpot's, is itself at
    /// fault. That is only a warning, as long as some other run has passed.
    pub fn ensure_no_failure(&self) -> Result<()> {
        let is_broken = |case: usize| {
            self.cases[case].dacapo
                && !self.collectors.iter().all(Collector::is_mmtk)
                && (0..self.collectors.len()).all(|each| self.failure_of(case, each).is_some())
        };
        let failed = self
            .runs
            .iter()
            .filter(|run| run.execution.outcome != Outcome::Ok);
        let count = failed.clone().count();
        let is_excused =
            count < self.runs.len() && failed.clone().all(|run| is_broken(run.slot.case));
        ensure!(
            count == 0 || is_excused,
            "{count} of {} runs failed",
            self.runs.len()
        );
        Ok(())
    }

    /// A benchmark of DaCapo that fails under any collector is left out for all, so that the rest
    /// have a mean and no collector is flattered.
    pub fn counts_in_means(&self, case: usize) -> bool {
        !self.cases[case].dacapo
            || (0..self.collectors.len()).all(|each| self.failure_of(case, each).is_none())
    }

    pub fn layout(&self, case: usize, collector: usize) -> Option<Layout> {
        let mut layouts = self.layouts.iter();
        let found = layouts.find(|known| (known.case, known.collector) == (case, collector))?;
        Some(found.layout)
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
        let mut counts = self.run_counts();
        (0..self.repetitions)
            .flat_map(move |round| (0..self.cases.len()).flat_map(move |case| turns(round, case)))
            .filter(move |slot| {
                let series = (slot.case, slot.collector);
                // A gap in a merged file is filled only if the rounds are too few.
                let count = counts.entry(series).or_default();
                let is_due = *count < self.repetitions
                    && !made.contains(slot)
                    && !given_up.contains(&series);
                *count += usize::from(is_due);
                is_due
            })
    }

    /// For each case and collector that has any.
    pub fn run_counts(&self) -> HashMap<(usize, usize), usize> {
        let mut counts = HashMap::new();
        for run in &self.runs {
            *counts
                .entry((run.slot.case, run.slot.collector))
                .or_default() += 1;
        }
        counts
    }

    /// Makes these runs pending again. They will not take turns with those that were made after them.
    pub fn forget(&mut self, slots: &[Slot]) {
        for slot in slots {
            if self.runs.iter().any(|run| run.slot.round > slot.round) {
                self.added_later.push(slot.collector);
            }
        }
        self.added_later.sort_unstable();
        self.added_later.dedup();
        self.runs.retain(|run| !slots.contains(&run.slot));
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

    /// Adds a run, and marks as wrong the runs of its workload and size, in any heap, whose checksum is not the
    /// accepted one: the commonest under HotSpot's collectors, or else of all, or else the earliest.
    pub fn record(&mut self, mut run: Run) {
        self.drop_shorter_pause(&mut run);
        let program = |run: &Run| {
            let case = &self.cases[run.slot.case];
            (&case.workload, &case.size)
        };
        let own = program(&run);
        let is_alike = |run: &Run| program(run) == own;
        self.runs.push(run);
        let alike = || self.runs.iter().filter(|run| is_alike(run));
        let support = |checksum: &&str| {
            let agreeing = alike().filter(|run| run.execution.checksum() == Some(checksum));
            let hotspot = agreeing
                .clone()
                .filter(|run| !self.collectors[run.slot.collector].is_mmtk());
            (hotspot.count(), agreeing.count())
        };
        let mut seen = HashSet::new();
        let mut checksums = Vec::from_iter(alike().filter_map(|run| run.execution.checksum()));
        checksums.retain(|checksum| seen.insert(*checksum));
        let accepted = checksums
            .into_iter()
            .rev()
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
