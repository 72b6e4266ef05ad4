//! The plan in words, for `--dry-run` and for the start of a study.

use std::io::{self, Write};
use std::time::Duration;

use super::experiments::Sweep;
use super::folder::Entry;
use super::plan::Plan;

/// Such as `1h 5m`, `4m 20s` or `9s`.
pub fn clock(seconds: f64) -> String {
    let seconds = seconds.ceil() as u64;
    let shown = if seconds < 3600 {
        seconds
    } else {
        seconds / 60 * 60
    };
    humantime::format_duration(Duration::from_secs(shown)).to_string()
}

pub fn write(
    out: &mut impl Write,
    plan: &Plan,
    entries: &[Entry],
    time: Duration,
) -> io::Result<()> {
    let expected = plan.forecast(0, entries, time);
    let made: usize = entries.iter().map(|entry| entry.runs().len()).sum();
    if expected.is_empty() {
        return writeln!(out, "There is nothing left to run.");
    }
    let width = expected
        .iter()
        .map(|one| one.part.describe().chars().count())
        .max();
    let width = width.unwrap_or(0);
    let mut row = |[id, workload, rounds, runs, time, first]: [&str; 6]| {
        writeln!(
            out,
            "  {id:14}{workload:width$}  {rounds:>6}  {runs:>5}  {time:>8}  {first:>16}"
        )
    };
    row([
        "experiment",
        "workload",
        "rounds",
        "runs",
        "time",
        "first round ends",
    ])?;
    for one in &expected {
        row([
            one.part.experiment.id,
            &one.part.describe(),
            &one.rounds.to_string(),
            &one.runs.to_string(),
            &clock(one.seconds),
            &clock(one.first_ends),
        ])?;
    }

    for (sweep, unit) in [(Sweep::Nodes, "nodes"), (Sweep::Cpus, "CPUs")] {
        if expected
            .iter()
            .any(|one| one.part.experiment.sweep == Some(sweep))
        {
            let shares = plan.host.shares(Some(sweep));
            let numbers = Vec::from_iter(shares.iter().map(|share| share.number.to_string()));
            writeln!(out, "The sweep of {unit} has {}.", numbers.join(", "))?;
        }
    }
    let mut unreached: Vec<(&str, Vec<&str>)> = Vec::new();
    for step in plan.steps.iter().filter(|step| step.round == 0) {
        let (id, name) = (step.experiment.id, step.subject.name());
        let begun = entries.iter().map(|entry| &entry.part);
        let mut parts = begun.chain(expected.iter().map(|one| &one.part));
        if parts.any(|part| part.experiment.id == id && part.workload == name) {
            continue;
        }
        match unreached.iter_mut().find(|(own, _)| *own == id) {
            Some((_, names)) => names.push(name),
            None => unreached.push((id, vec![name])),
        }
    }
    if !unreached.is_empty() {
        let lists = unreached
            .iter()
            .map(|(id, names)| format!("{id} on {}", names.join(", ")));
        writeln!(
            out,
            "Time or memory does not allow {}.",
            Vec::from_iter(lists).join("; ")
        )?;
    }
    writeln!(
        out,
        "Estimate: {} runs in {}, {}. Sizes and times are corrected as runs end.",
        expected.iter().map(|one| one.runs).sum::<usize>(),
        clock(expected.iter().map(|one| one.seconds).sum()),
        match made {
            0 => "from a model alone".into(),
            1 => "from the one run so far".into(),
            made => format!("from the {made} runs so far"),
        }
    )
}
