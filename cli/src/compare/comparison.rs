//! A comparison in progress: its result file, new or resumed, and the runs that it still lacks.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{bail, ensure, Context, Result};

use super::collector::{self, Collector};
use super::design::Design;
use super::execution::{Execution, Outcome};
use super::heap::Mebibytes;
use super::layout::Layout;
use super::left_out::LeftOut;
use super::logs::OUTPUT_LOG;
use super::program::Program;
use super::results::{self, Case, CaseLayout, Results, Run};
use super::statistics::geometric_mean;
use super::store::Store;
use super::testbed::Testbed;
use super::{minheap, resuming};

pub struct Comparison {
    results: Results,
    /// Of each case.
    programs: Vec<Program>,
    store: Store,
    /// Of one run; `None` gives each program its default.
    pub timeout: Option<Duration>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    /// The run is the last of the results, and is saved.
    Ran,
    Finished,
    /// The deadline came before the run's end. Nothing is recorded, so it is still pending.
    OutOfTime,
}

impl Comparison {
    /// Resumes `file` if it exists, or fails without changing it if it holds something else.
    pub fn open(testbed: &Testbed, design: Design, file: &Path) -> Result<Self> {
        for (case, _) in &design.cases {
            case.binding.check()?;
        }
        let (store, saved) = Store::open(file)?;
        let (results, programs) = match saved {
            Some(saved) => resuming::resume(saved, testbed, design).with_context(|| {
                format!(
                    "{} holds a different comparison, so choose another --output",
                    file.display()
                )
            })?,
            None => begin(testbed, design)?,
        };
        store.save(&results)?;
        Ok(Self {
            results,
            programs,
            store,
            timeout: testbed.timeout,
        })
    }

    pub fn results(&self) -> &Results {
        &self.results
    }

    pub fn into_results(self) -> Results {
        self.results
    }

    /// Records the pointers and pages of each collector in each case, where they are not yet known.
    pub fn ask_layouts(&mut self) -> Result<()> {
        let results = &mut self.results;
        for mut cases in results.cases_by(|case| case.huge_pages) {
            cases.sort_by_key(|case| results.cases[*case].heap_mib);
            for collector in 0..results.collectors.len() {
                let mut unknown = cases.clone();
                unknown.retain(|case| results.layout(*case, collector).is_none());
                let heaps = unknown
                    .chunk_by(|a, b| results.cases[*a].heap_mib == results.cases[*b].heap_mib);
                let heaps = Vec::from_iter(heaps);
                let layouts = monotonic(&heaps, &|cases| {
                    let terms = results.cases[cases[0]].terms();
                    Layout::ask(&results.jdk, &results.collectors[collector], &terms)
                });
                for (cases, layout) in heaps.into_iter().zip(layouts) {
                    results.layouts.extend(cases.iter().filter_map(|&case| {
                        layout.map(|layout| CaseLayout {
                            case,
                            collector,
                            layout,
                        })
                    }));
                }
            }
        }
        self.store.save(results)
    }

    /// Makes the first pending run.
    pub fn run_next(&mut self, deadline: Option<Instant>) -> Result<Step> {
        let results = &mut self.results;
        let Some(slot) = results.pending().next() else {
            return Ok(Step::Finished);
        };
        let program = &self.programs[slot.case];
        let timeout = self.timeout.unwrap_or(program.default_timeout());
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let limit = left.map_or(timeout, |left| left.min(timeout));
        if limit.is_zero() {
            return Ok(Step::OutOfTime);
        }

        // After a run has been forgotten, a later one has the number that comes next.
        let (folder, relative) = (results.runs.len() + 1..=2 * results.runs.len() + 1)
            .map(|number| {
                self.store
                    .run_folder(&format!("{number:04}-{}", program.file_name()))
            })
            .find(|(_, relative)| !results.runs.iter().any(|run| run.log.starts_with(relative)))
            .expect("there are more numbers than runs");
        let collector = &results.collectors[slot.collector];
        let terms = results.cases[slot.case].terms();
        let execution = Execution::run(&results.jdk, collector, &terms, program, &folder, limit)?;
        if execution.outcome == Outcome::Timeout && limit < timeout {
            drop(fs::remove_dir_all(folder));
            return Ok(Step::OutOfTime);
        }
        results.record(Run {
            slot,
            log: relative.join(OUTPUT_LOG),
            timeout_ms: Some(timeout.as_secs_f64() * 1e3),
            execution,
        });
        self.store.save(results)?;
        Ok(Step::Ran)
    }

    /// Makes every pending run, and prints its progress.
    pub fn finish(mut self) -> Result<Results> {
        loop {
            self.announce_next();
            if self.run_next(None)? == Step::Finished {
                return Ok(self.into_results());
            }
            let last = self.results.runs.last();
            if let Some(run) = last.filter(|run| run.execution.outcome != Outcome::Ok) {
                let log = self.store.folder().join(&run.log);
                eprintln!("  {}; see {}", run.execution.outcome, log.display());
            }
        }
    }

    fn announce_next(&self) {
        let results = &self.results;
        let Some(slot) = results.pending().next() else {
            return;
        };
        let case = &results.cases[slot.case];
        let is_sweep = results.cases_by(|case| case.workload.clone()).len() < results.cases.len();
        let terms = is_sweep.then(|| format!(" ({})", case.chosen_terms()));
        let done = results.runs.len();
        let left = self.time_left();
        let left = left.map(|left| format!(", about {} left", humantime::format_duration(left)));
        eprintln!(
            "[{}/{}] {}{} under {}{}",
            done + 1,
            done + results.pending().count(),
            case.workload,
            terms.unwrap_or_default(),
            collector::labels(&results.collectors)[slot.collector],
            left.unwrap_or_default()
        );
    }

    /// Expects each pending run to be like the finished ones of its case, or else of any.
    pub fn time_left(&self) -> Option<Duration> {
        let results = &self.results;
        let typical = |case: Option<usize>| {
            let runs = results.runs.iter().filter(|run| run.execution.finished());
            let runs = runs.filter(|run| case.is_none_or(|case| case == run.slot.case));
            geometric_mean(&Vec::from_iter(runs.map(|run| run.execution.usage.wall_ms)))
        };
        let overall = typical(None)?;
        let by_case = (0..results.cases.len()).map(|case| typical(Some(case)).unwrap_or(overall));
        let by_case = Vec::from_iter(by_case);
        let millis: f64 = results.pending().map(|slot| by_case[slot.case]).sum();
        Some(Duration::from_secs((millis / 1e3).ceil() as u64))
    }
}

fn begin(testbed: &Testbed, design: Design) -> Result<(Results, Vec<Program>)> {
    let started = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let (mut cases, mut programs) = (Vec::new(), Vec::new());
    let mut left_out: Vec<LeftOut> = Vec::new();
    let jdks = design.collectors.iter().map(|own| testbed.jdk.of(own));
    let jdks = Vec::from_iter(jdks);
    let same_program = |a: &(Case, Program), b: &(Case, Program)| {
        (&a.1.name, &a.1.content) == (&b.1.name, &b.1.content)
    };
    for group in design.cases.chunk_by(same_program) {
        let program = &group[0].1;
        if left_out.iter().any(|left| left.workload == program.name) {
            continue;
        }
        let needs_search = |(case, _): &(Case, _)| case.heap_multiple.is_some() && !case.nominal;
        let searched = LeftOut::unless(program, &jdks, || {
            let search = || minheap::minimum_heap(testbed, program, &Collector::parallel());
            group.iter().any(needs_search).then(search).transpose()
        })?;
        let searched = match searched {
            Ok(minimum) => minimum,
            Err(benchmark) => {
                left_out.push(benchmark);
                continue;
            }
        };
        for (case, program) in group {
            let mut case = case.clone();
            let minimum = program.nominal_heap().filter(|_| case.nominal).or(searched);
            if let Some((minimum, multiple)) = minimum.zip(case.heap_multiple) {
                case.heap_mib = Mebibytes::at_least(minimum.0 as f64 * multiple);
            }
            cases.push(case);
            programs.push(program.clone());
        }
    }
    if cases.is_empty() && !left_out.is_empty() {
        bail!("every benchmark is left out");
    }
    ensure!(
        !cases.is_empty() && !design.collectors.is_empty(),
        "there is nothing to compare"
    );
    let results = Results {
        format: results::FORMAT,
        numagc: env!("CARGO_PKG_VERSION").into(),
        started,
        machine: testbed.machine.clone(),
        jdk: testbed.jdk.clone(),
        repetitions: design.rounds,
        collectors: design.collectors,
        cases,
        left_out,
        layouts: Vec::new(),
        added_later: Vec::new(),
        merged: false,
        runs: Vec::new(),
    };
    Ok((results, programs))
}

/// The answer for each of `inputs`, where two equal answers have only that answer between them.
/// It spares a suite with dozens of heaps most of its JVMs.
fn monotonic<I, A: Copy + PartialEq>(
    inputs: &[I],
    ask: &impl Fn(&I) -> Option<A>,
) -> Vec<Option<A>> {
    let mut answers = vec![None; inputs.len()];
    let Some(last) = inputs.len().checked_sub(1) else {
        return answers;
    };
    answers[0] = ask(&inputs[0]);
    if last > 0 {
        answers[last] = ask(&inputs[last]);
    }
    let mut ranges = vec![(0, last)];
    while let Some((low, high)) = ranges.pop() {
        let answer = answers[low];
        if answer == answers[high] {
            answers[low..high].fill(answer);
        } else if high - low > 1 {
            let middle = (low + high) / 2;
            answers[middle] = ask(&inputs[middle]);
            ranges.extend([(low, middle), (middle, high)]);
        }
    }
    answers
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::compare::binding::Binding;
    use crate::compare::command;
    use crate::compare::jdk::Jdk;
    use crate::compare::jvm::Terms;
    use crate::compare::machine::Machine;

    #[test]
    fn every_step_of_a_monotonic_answer_is_found_with_few_questions() {
        let inputs = Vec::from_iter(0..100);
        let truth = |input: &i32| (*input > 2).then_some(*input >= 70);
        let asked = Cell::new(0);
        let answers = monotonic(&inputs, &|input| {
            asked.set(asked.get() + 1);
            truth(input)
        });
        assert_eq!(answers, Vec::from_iter(inputs.iter().map(truth)));
        assert!(asked.get() <= 16, "{asked:?}");
    }

    #[test]
    fn a_run_that_the_deadline_cuts_short_is_made_again_on_its_cpus() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path();
        fs::create_dir_all(home.join("bin")).unwrap();
        fs::create_dir_all(home.join("lib/server")).unwrap();
        let java = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compare/java.sh");
        symlink(java, home.join("bin/java")).unwrap();
        let testbed = Testbed {
            machine: Machine::this().unwrap(),
            jdk: Jdk::open(Some(home), Vec::new()).unwrap(),
            threads: 1,
            timeout: None,
        };
        let cpu = *Binding::default().usable_cpus().unwrap().last().unwrap();
        let open = |cpus| {
            let program = command::program(&["Main".into()], None, None).unwrap();
            let mut terms = Terms::new(Mebibytes(64), 1);
            terms.binding.cpus = cpus;
            let design = Design {
                collectors: vec![Collector::parallel()],
                cases: vec![(Case::new(&program, terms, None, false), program)],
                rounds: 2,
            };
            Comparison::open(&testbed, design, &home.join("out.json"))
        };

        fs::write(home.join("behaviour"), "exec sleep 600").unwrap();
        let mut comparison = open(vec![cpu]).unwrap();
        let deadline = Instant::now() + Duration::from_millis(50);
        assert_eq!(
            comparison.run_next(Some(deadline)).unwrap(),
            Step::OutOfTime
        );
        assert!(comparison.into_results().runs.is_empty());

        let behaviour = "grep Cpus_allowed_list /proc/self/status";
        fs::write(home.join("behaviour"), behaviour).unwrap();
        // A child that another test has forked holds the file's lock until it runs its program.
        let reopen = |cpus: Vec<usize>| loop {
            match open(cpus.clone()) {
                Err(error) if error.to_string().contains("another comparison") => continue,
                opened => break opened,
            }
        };
        let refusal = reopen(Vec::new()).err().unwrap();
        assert!(
            format!("{refusal:#}").contains("its binding: CPUs"),
            "{refusal:#}"
        );
        let mut comparison = reopen(vec![cpu]).unwrap();
        let steps = [(); 3].map(|()| comparison.run_next(None).unwrap());
        assert_eq!(steps, [Step::Ran, Step::Ran, Step::Finished]);
        let log = fs::read_to_string(home.join(&comparison.results().runs[0].log)).unwrap();
        assert!(
            log.starts_with(&format!("Cpus_allowed_list:\t{cpu}\n")),
            "{log}"
        );
    }
}
