//! Whether more runs can be pooled with those of a result file.

use anyhow::{ensure, Context, Result};

use super::collector::{self, Collector};
use super::design::Design;
use super::machine::Machine;
use super::program::Program;
use super::results::{Case, Results};
use super::testbed::Testbed;

/// Gives `saved` the further rounds and collectors of `design`, and each case its program. Fails,
/// naming the difference, if they differ in anything else.
pub fn resume(
    mut saved: Results,
    testbed: &Testbed,
    mut design: Design,
) -> Result<(Results, Vec<Program>)> {
    let is_left_out = |name: &str| saved.left_out.iter().any(|left| left.workload == name);
    let is_saved = |name: &str| saved.cases.iter().any(|case| case.workload == name);
    design
        .cases
        .retain(|(case, _)| is_saved(&case.workload) || !is_left_out(&case.workload));

    ensure_same("JDK", saved.jdk.identity(), testbed.jdk.identity())?;
    ensure_same_flags(&saved.jdk.flags, &testbed.jdk.flags)?;
    ensure_same_machine(&saved.machine, &testbed.machine)?;
    add_collectors(&mut saved, design.collectors)?;
    let programs = match_cases(&saved.cases, design.cases)?;
    saved.repetitions = saved.repetitions.max(design.rounds);
    // It may have moved.
    saved.jdk = testbed.jdk.clone();
    Ok((saved, programs))
}

fn ensure_same(what: &str, saved: String, wanted: String) -> Result<()> {
    ensure!(saved == wanted, "its {what}: {saved}; now: {wanted}");
    Ok(())
}

fn ensure_same_flags(saved: &[String], wanted: &[String]) -> Result<()> {
    ensure_same("JVM flags", format!("{saved:?}"), format!("{wanted:?}"))
}

fn ensure_same_machine(saved: &Machine, wanted: &Machine) -> Result<()> {
    ensure!(
        saved.is_like(wanted),
        "its machine: {saved:?}; now: {wanted:?}"
    );
    Ok(())
}

/// The saved collectors keep their places, and take any new label.
fn add_collectors(saved: &mut Results, mut wanted: Vec<Collector>) -> Result<()> {
    let list = |collectors: &[Collector]| {
        let labels = collector::labels(collectors).into_iter().zip(collectors);
        let described = labels.map(|(label, collector)| {
            let settings = collector.label.as_ref().map(|_| format!(" ({collector})"));
            let jdk = collector.jdk.as_ref();
            let build = jdk.map(|jdk| format!(" in build {}", jdk.build));
            label + &settings.unwrap_or_default() + &build.unwrap_or_default()
        });
        Vec::from_iter(described).join(", ")
    };
    let difference = format!(
        "its collectors: {}; now: {}. To add a collector, list it after all of these",
        list(&saved.collectors),
        list(&wanted)
    );
    for collector in &mut saved.collectors {
        let alike = (0..wanted.len()).filter(|index| wanted[*index].runs_like(collector));
        let index = alike.min_by_key(|index| wanted[*index].label != collector.label);
        let found = wanted.remove(index.with_context(|| difference.clone())?);
        *collector = Collector {
            label: found.label.or(collector.label.take()),
            ..found
        };
    }
    for collector in wanted {
        if !saved.runs.is_empty() {
            saved.added_later.push(saved.collectors.len());
        }
        saved.collectors.push(collector);
    }
    Ok(())
}

/// The program of each saved case. A merged file has its cases in an order of its own.
fn match_cases(saved: &[Case], mut wanted: Vec<(Case, Program)>) -> Result<Vec<Program>> {
    for (what, describe) in Case::ASPECTS {
        let distinct = |cases: &mut dyn Iterator<Item = &Case>| {
            let mut texts = Vec::new();
            for text in cases.map(describe) {
                if !texts.contains(&text) {
                    texts.push(text);
                }
            }
            texts
        };
        let old = distinct(&mut saved.iter());
        let new = distinct(&mut wanted.iter().map(|(case, _)| case));
        if old.len() != new.len() || old.iter().any(|text| !new.contains(text)) {
            ensure_same(what, old.join(", "), new.join(", "))?;
        }
    }
    let (old, new) = (saved.len().to_string(), wanted.len().to_string());
    ensure_same("count of cases", old, new)?;
    let program = |case: &Case| {
        let index = wanted
            .iter()
            .position(|new| new.0.difference(case).is_none());
        let index =
            index.with_context(|| format!("it has a case that is not asked for: {case}"))?;
        Ok(wanted.remove(index).1)
    };
    saved.iter().map(program).collect()
}
