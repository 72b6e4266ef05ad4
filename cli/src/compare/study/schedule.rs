//! The plan in words, for `--dry-run` and for the start of a study.

use std::io::{self, Write};
use std::time::Duration;

use super::experiments::Sweep;
use super::folder::Entry;
use super::plan::{Plan, Step};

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

/// Such as `nodes on tree, spark; cores on tree`.
fn list(steps: &[&Step]) -> String {
    let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
    for (id, name) in steps.iter().map(|step| step.key()) {
        match groups.iter_mut().find(|(own, _)| *own == id) {
            Some((_, names)) => names.push(name),
            None => groups.push((id, vec![name])),
        }
    }
    let lists = groups
        .iter()
        .map(|(id, names)| format!("{id} on {}", names.join(", ")));
    Vec::from_iter(lists).join("; ")
}

/// A sentence, if any part cannot run for want of memory.
pub fn shortage(plan: &Plan, entries: &[Entry]) -> Option<String> {
    let steps = plan.short_of_memory(entries);
    (!steps.is_empty()).then(|| format!("Too little memory is free for {}.", list(&steps)))
}

pub fn write(
    out: &mut impl Write,
    plan: &Plan,
    entries: &[Entry],
    time: Duration,
) -> io::Result<()> {
    let expected = plan.forecast(0, entries, time);
    let made: usize = entries.iter().map(|entry| entry.runs().len()).sum();
    let shortage = shortage(plan, entries);
    if expected.is_empty() {
        return writeln!(
            out,
            "{}",
            shortage
                .as_deref()
                .unwrap_or("There is nothing left to run.")
        );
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
    let costs = plan.costs(entries);
    let unreached = Vec::from_iter(plan.first_rounds().filter(|step| {
        let begun = entries.iter().map(|entry| &entry.part);
        let mut parts = begun.chain(expected.iter().map(|one| &one.part));
        !parts.any(|part| (part.experiment.id, &*part.workload) == step.key())
            && plan.part(step, entries, &costs).is_some()
    }));
    if !unreached.is_empty() {
        writeln!(out, "Time does not allow {}.", list(&unreached))?;
    }
    if let Some(shortage) = shortage {
        writeln!(out, "{shortage}")?;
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
