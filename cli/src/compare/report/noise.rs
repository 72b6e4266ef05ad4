//! Reasons to doubt a comparison's figures, found in its runs and its machine.

use crate::compare::collector;
use crate::compare::execution::Outcome;
use crate::compare::results::{Results, Run};

/// Under this many, Student's t makes every interval wide, and a spread means little.
const ENOUGH_ROUNDS: usize = 3;
/// Standard deviation over mean.
const NOISY_SPREAD: f64 = 0.05;
const NOISY_LOAD: f64 = 0.1;

pub fn warnings(results: &Results) -> impl Iterator<Item = String> + '_ {
    let checks = [
        few_rounds,
        spread,
        load,
        governor,
        crowding,
        huge_pages,
        no_collection,
    ];
    checks.into_iter().filter_map(move |check| check(results))
}

fn passed(results: &Results) -> impl Iterator<Item = &Run> {
    results
        .runs
        .iter()
        .filter(|run| run.execution.outcome == Outcome::Ok)
}

fn few_rounds(results: &Results) -> Option<String> {
    (results.repetitions < ENOUGH_ROUNDS).then(|| {
        format!(
            "Fewer than {ENOUGH_ROUNDS} rounds cannot tell a difference from noise; add --repetitions."
        )
    })
}

fn spread(results: &Results) -> Option<String> {
    let labels = collector::labels(&results.collectors);
    let mut noisy = Vec::new();
    for (index, case) in results.cases.iter().enumerate() {
        for (collector, label) in labels.iter().enumerate() {
            let runs = results.runs_of(index, collector);
            let times = Vec::from_iter(runs.map(|run| run.execution.time_ms()));
            let count = times.len() as f64;
            let mean = times.iter().sum::<f64>() / count;
            let squares: f64 = times.iter().map(|time| (time - mean).powi(2)).sum();
            let spread = (squares / (count - 1.0)).sqrt() / mean;
            let is_whole =
                times.len() >= ENOUGH_ROUNDS && results.failure_of(index, collector).is_none();
            if is_whole && spread > NOISY_SPREAD {
                noisy.push((spread, case, label));
            }
        }
    }
    let (worst, case, label) = noisy.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(format!(
        "Noisy: the standard deviation of total time is over {:.0}% in {} of {} rows, \
         and {:.0}% for {label} on {case}.",
        NOISY_SPREAD * 100.0,
        noisy.len(),
        results.cases.len() * labels.len(),
        worst * 100.0
    ))
}

pub fn load(results: &Results) -> Option<String> {
    let loads = passed(results).filter_map(|run| run.execution.usage.other_load);
    let high = Vec::from_iter(loads.filter(|load| *load > NOISY_LOAD));
    let worst = high.iter().copied().reduce(f64::max)?;
    Some(format!(
        "Noisy: other work took over {:.0}% of the CPUs' time during {} of {} runs, and up to {:.0}%.",
        NOISY_LOAD * 100.0,
        high.len(),
        results.runs.len(),
        worst * 100.0
    ))
}

fn governor(results: &Results) -> Option<String> {
    let governor = results.machine.governor.as_ref()?;
    (governor != "performance").then(|| {
        format!("Noisy: the CPUs' frequency follows the `{governor}` governor; `performance` is steadier.")
    })
}

fn crowding(results: &Results) -> Option<String> {
    let own = |collector: &collector::Collector| collector.options.get("threads")?.parse().ok();
    let demands = results.runs.iter().map(|run| {
        let case = &results.cases[run.slot.case];
        let threads = own(&results.collectors[run.slot.collector]).unwrap_or(case.threads);
        match case.binding.cpus.len() {
            0 => (threads, results.machine.cpus),
            bound => (threads, bound),
        }
    });
    let (threads, cpus) = demands.filter(|(threads, cpus)| threads > cpus).max()?;
    Some(format!(
        "{threads} GC threads share {cpus} CPUs, so their times show no scaling."
    ))
}

fn huge_pages(results: &Results) -> Option<String> {
    let setting = results.machine.transparent_huge_pages.as_ref()?;
    (setting.contains("[never]") && results.cases.iter().any(|case| case.huge_pages))
        .then(|| "The kernel has transparent huge pages off, so --huge-pages had no effect.".into())
}

pub fn no_collection(results: &Results) -> Option<String> {
    let idle = passed(results).filter(|run| run.execution.gc_ms().is_none_or(|time| time == 0.0));
    let count = idle.count();
    (count > 0).then(|| {
        format!(
            "{count} of {} runs show no collection; a smaller heap would put the collectors to work.",
            results.runs.len()
        )
    })
}
