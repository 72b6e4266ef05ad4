//! Makes the plan's steps until the deadline, and brings the report up to date after every run.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::busy;
use super::experiments::{Condition, Sweep};
use super::folder::Folder;
use super::forecast;
use super::part::{Part, Subject};
use super::plan::Plan;
use super::report::Report;
use super::schedule::clock;
use crate::compare::comparison::{self, Comparison};
use crate::compare::execution::Outcome;
use crate::compare::testbed::Testbed;

pub struct Session<'a> {
    plan: &'a Plan<'a>,
    pub folder: Folder,
    report: Report,
    testbed: Testbed,
    deadline: Instant,
    /// When the steps that fit are expected to end.
    end: Instant,
}

impl<'a> Session<'a> {
    pub fn new(
        plan: &'a Plan,
        folder: Folder,
        report: Report,
        testbed: Testbed,
        deadline: Instant,
    ) -> Self {
        Self {
            plan,
            folder,
            report,
            testbed,
            deadline,
            end: deadline,
        }
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Makes the trial runs that the subject needs. Returns false if the time ran out.
    pub fn size(&mut self, subject: &Subject) -> Result<bool> {
        loop {
            let entries = &self.folder.entries;
            let Some(trial) = self.plan.trial(subject, entries, &self.plan.costs(entries)) else {
                return Ok(true);
            };
            if !self.make(&trial, subject, 0)? {
                return Ok(false);
            }
        }
    }

    pub fn run(&mut self) -> Result<()> {
        let plan = self.plan;
        let mut is_first = true;
        // The parts whose further rounds need no look until a run has changed the estimates.
        let mut passed_over = HashSet::new();
        for (index, step) in plan.steps.iter().enumerate() {
            if passed_over.contains(&step.key()) {
                continue;
            }
            let fitting = |session: &Self| {
                let entries = &session.folder.entries;
                let costs = plan.costs(entries);
                let part = plan.part(step, entries, &costs)?;
                let runs = plan.lacking(&part, step.round, entries, &costs);
                let left = session.time_left().as_secs_f64();
                (!runs.is_empty() && forecast::is_made(runs.iter().sum(), left, is_first))
                    .then_some(part)
            };
            // Before the trial runs, so that none is wasted, and again with what they have shown.
            if fitting(self).is_none() {
                if step.round >= step.rounds_begun(&self.folder.entries) {
                    passed_over.insert(step.key());
                }
                continue;
            }
            passed_over.clear();
            if !self.size(step.subject)? {
                break;
            }
            let Some(part) = fitting(self) else {
                continue;
            };
            is_first = false;
            let expected = plan.forecast(index, &self.folder.entries, self.time_left());
            let seconds = expected.iter().map(|one| one.seconds).sum();
            self.end = Instant::now() + Duration::from_secs_f64(seconds);
            if !self.make(&part, step.subject, step.round)? {
                break;
            }
        }
        Ok(())
    }

    /// Makes the runs that the part lacks, up to the end of that round. Returns false if the time ran out.
    fn make(&mut self, part: &Part, subject: &Subject, round: usize) -> Result<bool> {
        if self.time_left().is_zero() {
            return Ok(false);
        }
        let host = self.plan.host;
        let index = self.folder.enter(part)?;
        // A trial that was cut short keeps the terms that its result file has.
        let part = &self.folder.entries[index].part.clone();
        let mut comparison = self.open(part, subject, round + 1)?;
        let mut loaded = host.cpus();
        loaded.truncate(match part.experiment.condition {
            Condition::BesideLoad => loaded.len().div_ceil(2),
            _ => 0,
        });
        loop {
            let next = comparison.results().pending().next();
            let Some(slot) = next.filter(|slot| slot.round <= round) else {
                return Ok(true);
            };
            let number = host.shares(part.experiment.sweep)[slot.case].number;
            let place = match part.experiment.sweep {
                Some(Sweep::Nodes) => format!(", nodes {number}"),
                Some(Sweep::Cpus) => format!(", CPUs {number}"),
                None => String::new(),
            };
            eprintln!(
                "[run {}, {} left] {}, round {}: {}{place}, under {}",
                self.folder
                    .entries
                    .iter()
                    .map(|entry| entry.runs().len())
                    .sum::<usize>()
                    + 1,
                clock(
                    self.end
                        .saturating_duration_since(Instant::now())
                        .as_secs_f64()
                ),
                part.experiment.id,
                slot.round + 1,
                part.describe(),
                part.variants()[slot.collector].0
            );
            let costs = self.plan.costs(&self.folder.entries);
            comparison.timeout = Some(self.plan.time_limit(part, subject, &costs));
            let step = busy::beside(&loaded, || comparison.run_next(Some(self.deadline)))?;
            if !matches!(step, comparison::Step::Ran) {
                return Ok(false);
            }
            self.folder.reload(index)?;
            let run = self.folder.entries[index].runs().last();
            if let Some(run) = run.filter(|run| run.execution.outcome != Outcome::Ok) {
                let log = self.folder.result_file(part).with_file_name(&run.log);
                eprintln!("  {}; see {}", run.execution.outcome, log.display());
            }
            self.report.update(&self.folder, host, index)?;
        }
    }

    fn open(&self, part: &Part, subject: &Subject, rounds: usize) -> Result<Comparison> {
        let design = part.design(subject, self.plan.host, &self.testbed.jdk, rounds)?;
        let mut comparison =
            Comparison::open(&self.testbed, design, &self.folder.result_file(part))?;
        // No experiment has a larger heap, so if pointers or pages differ anywhere, they do here.
        if part.experiment.tries_built_in() {
            comparison.ask_layouts()?;
        }
        Ok(comparison)
    }
}
