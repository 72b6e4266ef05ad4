//! The study's page, the pages of its parts, and its last words on the terminal.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{bail, ensure, Result};
use maud::{html, Markup};

use super::experiments::{self, Condition};
use super::folder::{Entry, Folder, RESULTS};
use super::host::Host;
use super::part::{rounded, Part};
use super::plan::Plan;
use super::schedule::{self, clock};
use super::{papers, sections};
use crate::compare::execution::Outcome;
use crate::compare::fairness;
use crate::compare::machine::Machine;
use crate::compare::report::page::{Page, Section};
use crate::compare::report::summary::Summary;
use crate::compare::report::{self, csv, html as comparison, noise, svg};
use crate::compare::results::{Results, Run};

const MACHINE: &str = "machine.txt";
/// The sections before those of the experiments.
const LEADING_SECTIONS: usize = 1;

/// It keeps the page, so that a run costs only the drawing of its own experiment.
pub struct Report(Page);

pub fn page_in(folder: &Path) -> PathBuf {
    folder.join("report.html")
}

/// What a reader must know of the machine, in the plan and in the report.
pub fn circumstances(host: &Host, machine: &Machine) -> Vec<String> {
    let mut lines = vec![format!(
        "{machine}, {} of memory free",
        rounded(host.memory)
    )];
    lines.extend(host.virtual_nodes().map(|nodes| {
        format!(
            "This is a rehearsal on a virtual topology of {nodes} nodes. Its counts are of imagined nodes, \
             and its times show no speed on real ones."
        )
    }));
    lines.push(match &host.counts_in_hardware {
        Ok(()) => "Remote loads are also counted in hardware.".into(),
        Err(why) => format!("Here, {why}."),
    });
    lines
}

impl Report {
    pub fn start(folder: &Folder, host: &Host, notes: Vec<String>) -> Result<Self> {
        report::replace(&folder.path.join(MACHINE), host.description())?;
        let heading = match host.virtual_nodes() {
            Some(_) => "A rehearsal of the papers' experiments, on a virtual topology",
            None => "The papers' experiments, measured on this machine",
        };
        let mut sections = vec![contents(folder)];
        for experiment in &experiments::ALL {
            sections.push(sections::of(experiment, folder, host));
        }
        sections.push(references());
        let mut report = Self(Page {
            title: heading.into(),
            heading: heading.into(),
            preface: [vec![folder.setting.jdk.release().into()], notes].concat(),
            warnings: Vec::new(),
            sections,
        });
        for entry in &folder.entries {
            write_details(folder, entry)?;
        }
        svg::write_all(&folder.path.join("figures"), report.0.figures())?;
        report.write_page(folder)?;
        Ok(report)
    }

    /// After a run of the entry at `index`.
    pub fn update(&mut self, folder: &Folder, host: &Host, index: usize) -> Result<()> {
        let entry = &folder.entries[index];
        write_details(folder, entry)?;
        let experiment = entry.part.experiment;
        if let Some(place) = experiments::ALL
            .iter()
            .position(|one| one.id == experiment.id)
        {
            let section = sections::of(experiment, folder, host);
            let figures = section.figures.iter().map(|figure| (section.id, figure));
            svg::write_all(&folder.path.join("figures"), figures)?;
            self.0.sections[LEADING_SECTIONS + place] = section;
        }
        self.write_page(folder)
    }

    fn write_page(&mut self, folder: &Folder) -> Result<()> {
        self.0.sections[0] = contents(folder);
        self.0.warnings = [folder.setting.spoilers.clone(), doubts(folder)].concat();
        Ok(report::replace(&page_in(&folder.path), self.0.html())?)
    }
}

fn write_details(folder: &Folder, entry: &Entry) -> Result<()> {
    if let Some(results) = entry.results.as_ref().filter(|_| !entry.part.is_trial()) {
        let summary = Summary::of(results, 0, Path::new(""));
        let file = folder.result_file(&entry.part);
        report::replace(
            &file.with_extension("html"),
            comparison::page(&summary).html(),
        )?;
        report::replace(&file.with_extension("csv"), csv::render(&summary)?)?;
    }
    Ok(())
}

/// Failed runs, collectors on unequal terms, and runs that cannot show much.
fn doubts(folder: &Folder) -> Vec<String> {
    let sentence = |entry: &Entry| {
        let failed = entry
            .runs()
            .iter()
            .filter(|run| run.execution.outcome != Outcome::Ok);
        let (first, part) = (failed.clone().next()?, &entry.part);
        let what = format!(
            "{} under {}; see {}",
            first.execution.outcome,
            part.variants()[first.slot.collector].0,
            Path::new(RESULTS).join(&first.log).display()
        );
        Some(if part.is_trial() {
            let fate = "so the workload runs only at sizes that passed, if any did";
            format!("The trial of {} failed, {fate}: {what}", part.describe())
        } else {
            let (failed, made) = (failed.count(), entry.runs().len());
            let id = part.experiment.id;
            format!(
                "In {id} on {}, {failed} of {made} runs failed. The first: {what}",
                part.workload
            )
        })
    };
    let mut doubts = Vec::new();
    for entry in &folder.entries {
        doubts.extend(sentence(entry));
        let unequal = entry.results.iter().flat_map(fairness::unequal_jvms);
        doubts.extend(unequal.map(|warning| format!("{}: {warning}", entry.part.name())));
    }
    let parts_where = |applies: fn(&Part, &Results) -> bool| {
        let measured = folder.entries.iter().filter(|entry| !entry.part.is_trial());
        let found = measured.filter(|entry| {
            entry
                .results
                .as_ref()
                .is_some_and(|own| applies(&entry.part, own))
        });
        Some(Vec::from_iter(found.map(|entry| entry.part.name())).join(", "))
            .filter(|list| !list.is_empty())
    };
    let disturbed = parts_where(|part, results| {
        part.experiment.condition != Condition::BesideLoad && noise::load(results).is_some()
    });
    doubts.extend(
        disturbed.map(|parts| format!("Other work on the machine disturbed runs of {parts}.")),
    );
    let idle = parts_where(|_, results| noise::no_collection(results).is_some());
    doubts.extend(
        idle.map(|parts| {
            format!("Runs of {parts} had no collection, and so have no GC throughput.")
        }),
    );
    doubts
}

fn contents(folder: &Folder) -> Section {
    let rows = experiments::ALL.iter().map(|experiment| {
        let parts = sections::parts_of(experiment, folder);
        let names = Vec::from_iter(parts.iter().map(|(part, _)| part.workload.as_str()));
        let runs: usize = parts.iter().map(|(_, results)| results.runs.len()).sum();
        (experiment, names.join(", "), runs)
    });
    let (made, unmade): (Vec<_>, Vec<_>) = rows.partition(|row| row.2 > 0);
    let unmade = Vec::from_iter(unmade.iter().map(|row| row.0.id));
    let text: Markup = html! {
        @if !made.is_empty() {
            table {
                thead { tr { th { "experiment" } th { "runs" } th { "workloads" } } }
                @for (experiment, workloads, runs) in &made {
                    tr {
                        td { a href=(format!("#{}", experiment.id)) { (experiment.title) } }
                        td { (runs) }
                        td.prose { (workloads) }
                    }
                }
            }
        }
        p.note {
            @if !unmade.is_empty() { "These experiments have no runs: " (unmade.join(", ")) ". " }
            "GC throughput is the program's work over the time in pauses. The work is the same for all "
            "collectors, so only ratios are given, and higher is better. It leaves out what G1 does between "
            "pauses, which total time includes. Times are those of the part that follows loading. "
            "Brackets and whiskers are 95% intervals, which take two rounds. "
            a href=(MACHINE) { (MACHINE) } " describes the machine."
        }
    };
    Section::text("contents", "Contents", text)
}

fn references() -> Section {
    let list =
        html! { dl { @for (key, title) in papers::REFERENCES { dt { (key) } dd { (title) } } } };
    Section::text("papers", "The papers", list)
}

/// Prints each claim that has a figure of ours, and what remains to do.
pub fn conclude(out: &mut impl Write, folder: &Folder, plan: &Plan) -> Result<()> {
    for experiment in &experiments::ALL {
        let mut heading = Some(experiment.title);
        for (claim, ours) in sections::claims(experiment, folder) {
            let Some((workload, figure)) = ours.last() else {
                continue;
            };
            if let Some(title) = heading.take() {
                writeln!(out, "\n{title}{}", sections::marker(plan.host))?;
            }
            let (measure, paper, source) = (claim.measure, claim.paper, claim.source);
            writeln!(
                out,
                "  {measure}: {figure} ({workload}); the paper: {paper} ({source})"
            )?;
        }
    }
    for doubt in doubts(folder) {
        eprintln!("warning: {doubt}");
    }
    let has_passed = |run: &Run| run.execution.outcome == Outcome::Ok;
    let shortage = schedule::shortage(plan, &folder.entries);
    let (trials, measured): (Vec<_>, Vec<_>) = folder
        .entries
        .iter()
        .partition(|entry| entry.part.is_trial());
    let [trials, measured] =
        [trials, measured].map(|entries| Vec::from_iter(entries.into_iter().flat_map(Entry::runs)));
    if measured.is_empty() {
        ensure!(
            trials.is_empty() || trials.iter().copied().any(has_passed),
            "every run failed"
        );
        match shortage {
            Some(shortage) => bail!("nothing was measured. {shortage}"),
            None if trials.is_empty() => bail!("no run ended within the budget"),
            None => bail!("no run ended within the budget, other than trials"),
        }
    }
    ensure!(
        measured.into_iter().any(has_passed),
        "every measured run failed"
    );
    let rest = plan.forecast(0, &folder.entries, Duration::MAX);
    match rest.iter().map(|one| one.seconds).reduce(|a, b| a + b) {
        Some(seconds) => writeln!(
            out,
            "\nRunning the command again adds rounds and workloads; all of them would take about {}.",
            clock(seconds)
        )?,
        None if shortage.is_some() => writeln!(out, "\nThe study is unfinished.")?,
        None => writeln!(out, "\nThe study is complete.")?,
    }
    if let Some(shortage) = shortage {
        writeln!(out, "{shortage}")?;
    }
    let page = page_in(&folder.path);
    Ok(writeln!(
        out,
        "The report is {}, and its folder holds everything to send back.",
        page.display()
    )?)
}
