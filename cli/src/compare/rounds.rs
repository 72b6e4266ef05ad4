//! Makes the runs that a comparison still lacks, and saves each as it ends.

use std::time::Duration;

use anyhow::Result;

use super::collector;
use super::execution::{Execution, Outcome};
use super::logs::OUTPUT_LOG;
use super::program::Program;
use super::results::{Results, Run};
use super::statistics::geometric_mean;
use super::store::Store;

/// `programs` holds the program of each case.
pub fn run(
    results: &mut Results,
    programs: &[&Program],
    store: &Store,
    timeout: Duration,
) -> Result<()> {
    let labels = collector::labels(&results.collectors);
    store.save(results)?;
    loop {
        let Some(slot) = results.pending().next() else {
            return Ok(());
        };
        let (case, program) = (&results.cases[slot.case], programs[slot.case]);
        let is_sweep = results.cases_by(|case| case.workload.clone()).len() < results.cases.len();
        let terms = is_sweep.then(|| format!(" ({})", case.chosen_terms()));
        let done = results.runs.len();
        let total = done + results.pending().count();
        let left = time_left(results)
            .map(|left| format!(", about {} left", humantime::format_duration(left)));
        eprintln!(
            "[{}/{total}] {}{} under {}{}",
            done + 1,
            case.workload,
            terms.unwrap_or_default(),
            labels[slot.collector],
            left.unwrap_or_default()
        );

        let launch = results
            .jdk
            .launch(&results.collectors[slot.collector], case.terms());
        let name = format!("{:04}-{}", done + 1, program.file_name());
        let (folder, relative) = store.run_folder(&name);
        let execution = Execution::run(launch, program, &folder, timeout)?;
        if execution.outcome != Outcome::Ok {
            eprintln!(
                "  {}; see {}",
                execution.outcome,
                folder.join(OUTPUT_LOG).display()
            );
        }
        results.record(Run {
            slot,
            log: relative.join(OUTPUT_LOG),
            execution,
        });
        store.save(results)?;
    }
}

/// Expects each pending run to be like the finished ones of its case, or else of any.
fn time_left(results: &Results) -> Option<Duration> {
    let typical = |case: Option<usize>| {
        let runs = results.runs.iter().filter(|run| run.execution.finished());
        let runs = runs.filter(|run| case.is_none_or(|case| case == run.slot.case));
        geometric_mean(&Vec::from_iter(runs.map(|run| run.execution.usage.wall_ms)))
    };
    let overall = typical(None)?;
    let by_case =
        Vec::from_iter((0..results.cases.len()).map(|case| typical(Some(case)).unwrap_or(overall)));
    let millis: f64 = results.pending().map(|slot| by_case[slot.case]).sum();
    Some(Duration::from_secs((millis / 1e3).ceil() as u64))
}
