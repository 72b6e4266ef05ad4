//! `numagc compare --merge`: the runs of several result files, in one.
//!
//! Equal cases and equal collectors become one. Runs that share a round in their own file still
//! share one, since a ratio is taken within a round.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{self, Path, PathBuf};
use std::{fs, mem};

use anyhow::{bail, ensure, Context, Result};

use super::collector::Collector;
use super::results::{Case, Results, Run, Slot};
use super::store::Store;

/// `output` is new, or one of `files`. No other file is changed, and none unless `check` passes.
pub fn merge(
    files: &[PathBuf],
    output: &Path,
    check: impl Fn(&Results) -> Result<()>,
) -> Result<Results> {
    let load_all = || -> Result<Results> {
        let mut merged = load(&files[0], output)?;
        for file in &files[1..] {
            add(&mut merged, load(file, output)?).with_context(|| {
                format!("cannot merge {} with the files before it", file.display())
            })?;
        }
        Ok(merged)
    };
    check(&load_all()?)?;
    if let Ok(existing) = fs::canonicalize(output) {
        let is_output = |file| fs::canonicalize(file).is_ok_and(|file| file == existing);
        ensure!(
            files.iter().any(is_output),
            "{} exists; choose another --output, or list it after --merge to keep its runs",
            output.display()
        );
    }
    // Again under the lock, in case a comparison has added runs to `output` meanwhile.
    let (store, _) = Store::open(output)?;
    let merged = load_all()?;
    store.save(&merged)?;
    eprintln!(
        "Wrote {}, with {} runs",
        output.display(),
        merged.runs.len()
    );
    Ok(merged)
}

/// The logs stay where they are, and are named as from the folder of `output`.
fn load(file: &Path, output: &Path) -> Result<Results> {
    let mut results = Results::load(file)?;
    let (file, output) = (path::absolute(file)?, path::absolute(output)?);
    for run in &mut results.runs {
        let log = file.with_file_name(&run.log);
        let within = output
            .parent()
            .and_then(|folder| log.strip_prefix(folder).ok());
        run.log = within.unwrap_or(&log).into();
    }
    Ok(results)
}

fn add(merged: &mut Results, mut other: Results) -> Result<()> {
    ensure!(
        merged.machine.is_like(&other.machine),
        "its machine: {:?}; theirs: {:?}",
        other.machine,
        merged.machine
    );
    ensure!(
        merged.jdk.flags == other.jdk.flags,
        "its JVM flags: {:?}; theirs: {:?}",
        other.jdk.flags,
        merged.jdk.flags
    );
    let cases = add_cases(&mut merged.cases, mem::take(&mut other.cases))?;
    for collector in &mut other.collectors {
        if collector.jdk.is_none() && other.jdk.identity() != merged.jdk.identity() {
            collector.jdk = Some(other.jdk.clone());
        }
    }
    let collectors = add_collectors(&mut merged.collectors, other.collectors);

    for mut known in other.layouts {
        (known.case, known.collector) = (cases[known.case], collectors[known.collector]);
        if merged.layout(known.case, known.collector).is_none() {
            merged.layouts.push(known);
        }
    }
    for left_out in other.left_out {
        if !merged.left_out.contains(&left_out) {
            merged.left_out.push(left_out);
        }
    }
    let has_case = |name: &str| merged.cases.iter().any(|case| case.workload == name);
    merged.left_out.retain(|left| !has_case(&left.workload));
    let late = other.added_later.iter().map(|late| collectors[*late]);
    merged.added_later.extend(late);

    for run in &mut other.runs {
        run.slot.case = cases[run.slot.case];
        run.slot.collector = collectors[run.slot.collector];
    }
    add_runs(merged, other.runs);
    merged.added_later.sort_unstable();
    merged.added_later.dedup();
    merged.repetitions = full_rounds(merged).max(merged.repetitions.min(other.repetitions));
    merged.merged = true;
    Ok(())
}

/// A report sets the cases of one program side by side as a sweep, whatever their heaps and threads.
fn ensure_same_programs(cases: &[Case], others: &[Case]) -> Result<()> {
    for other in others {
        let contents = |cases: &[Case]| {
            let alike = cases
                .iter()
                .filter(|case| case.program() == other.program());
            BTreeSet::from_iter(alike.map(|case| case.content.clone()))
        };
        let known = contents(cases);
        ensure!(
            known.is_empty() || known == contents(others),
            "they differ in the workload sources and arguments of {}, such as --iterations or --program-threads",
            other.program()
        );
    }
    Ok(())
}

/// Returns the new index of each. Two cases that a report would show as one must be the same.
fn add_cases(cases: &mut Vec<Case>, others: Vec<Case>) -> Result<Vec<usize>> {
    ensure_same_programs(cases, &others)?;
    let earlier = cases.len();
    let place = |other: Case| {
        let name = |case: &Case| (case.program(), case.chosen_terms());
        let namesakes = (0..earlier).filter(|index| name(&cases[*index]) == name(&other));
        let Some(index) = namesakes.min_by_key(|index| cases[*index].difference(&other).is_some())
        else {
            cases.push(other);
            return Ok(cases.len() - 1);
        };
        if let Some(what) = cases[index].difference(&other) {
            bail!("they differ in the {what} of {other}");
        }
        ensure!(
            cases[index].heap_mib == other.heap_mib,
            "it has {other}, and they have a heap of {} for it",
            cases[index].heap_mib
        );
        Ok(index)
    };
    others.into_iter().map(place).collect()
}

/// Returns the new index of each. Those that were given different labels stay apart.
fn add_collectors(collectors: &mut Vec<Collector>, others: Vec<Collector>) -> Vec<usize> {
    let mut places = Vec::new();
    for other in others {
        let is_same = |index: &usize| {
            let known = &collectors[*index];
            known.runs_like(&other) && known.label == other.label && !places.contains(index)
        };
        let found = (0..collectors.len()).find(is_same);
        places.push(found.unwrap_or(collectors.len()));
        collectors.extend(found.is_none().then_some(other));
    }
    places
}

fn add_runs(merged: &mut Results, mut runs: Vec<Run>) {
    // A run that is in two files would narrow the intervals for nothing.
    let identity = |run: &Run| {
        let usage = &run.execution.usage;
        let times = (usage.wall_ms.to_bits(), usage.cpu_ms.to_bits());
        (
            run.slot.case,
            run.slot.collector,
            times,
            usage.max_resident_kib,
        )
    };
    let known: HashMap<_, _> = (merged
        .runs
        .iter()
        .map(|run| (identity(run), run.slot.round)))
    .collect();
    let ends = ends(merged);
    let end = |run: &Run| ends.get(&(run.slot.case, run.slot.collector)).copied();
    // One for the whole file, so that its runs stay in their pairs.
    let offset = runs.iter().filter_map(end).max().unwrap_or(0);
    // The rest of a round that is partly there already joins that part.
    let mut places = HashMap::new();
    runs.retain(|run| {
        let round = known.get(&identity(run));
        places.extend(round.map(|round| ((run.slot.case, run.slot.round), *round)));
        round.is_none()
    });

    let mut taken: HashSet<_> = merged.runs.iter().map(|run| run.slot).collect();
    let begun = HashSet::<usize>::from_iter(ends.keys().map(|(case, _)| *case));
    for mut run in runs {
        let own = run.slot;
        let place = places.get(&(own.case, own.round));
        if place.is_none() && end(&run).is_none() && begun.contains(&own.case) {
            merged.added_later.push(own.collector);
        }
        let is_free = |&round: &usize| taken.insert(Slot { round, ..own });
        run.slot.round = place.copied().filter(is_free).unwrap_or(own.round + offset);
        merged.record(run);
    }
}

/// One past the last round, for each case and collector that has any.
fn ends(results: &Results) -> HashMap<(usize, usize), usize> {
    let mut ends = HashMap::new();
    for slot in results.runs.iter().map(|run| run.slot) {
        let end = ends.entry((slot.case, slot.collector)).or_default();
        *end = (slot.round + 1).max(*end);
    }
    ends
}

/// How many rounds every collector has, in each case that it has run and not failed.
fn full_rounds(results: &Results) -> usize {
    let counts = results.run_counts().into_iter();
    let passed =
        counts.filter(|((case, collector), _)| results.failure_of(*case, *collector).is_none());
    passed.map(|(_, count)| count).min().unwrap_or(0)
}
