//! Which experiments a study has on this machine, and on which workloads.

use std::path::PathBuf;

use anyhow::{ensure, Context, Result};

use super::experiments::{self, Experiment, Sweep, DACAPO};
use super::host::Host;
use super::part::Subject;
use crate::compare::dacapo::Request;
use crate::compare::jdk::Jdk;
use crate::compare::left_out::LeftOut;
use crate::compare::suite;
use crate::compare::workload::{Parameters, Size, Workload};

const DACAPO_ITERATIONS: usize = 3;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Only these, of collectors, nodes, cores, spaces, placement, locality, scheduler, load, buffers,
    /// small-buffers and dacapo
    #[arg(long, value_delimiter = ',', num_args = 1.., value_parser = parse_experiment, value_name = "LIST")]
    experiments: Vec<&'static str>,
    /// Run every experiment on these, the most important first [default: each experiment's own]
    #[arg(long, value_delimiter = ',', num_args = 1.., value_parser = parse_workload, value_name = "LIST")]
    workloads: Vec<&'static str>,
    /// Also run the benchmarks of this DaCapo jar, 9.12 or 23.11
    #[arg(long, value_name = "JAR")]
    pub dacapo: Option<PathBuf>,
    /// First fetch the libraries of spark and neo4j with Maven, even in a dry run
    #[arg(long)]
    pub fetch: bool,
}

fn parse_name(text: &str, names: Vec<&'static str>) -> Result<&'static str> {
    let found = names
        .iter()
        .find(|name| name.eq_ignore_ascii_case(text.trim()));
    found
        .copied()
        .with_context(|| format!("expected one of {}", names.join(", ")))
}

fn parse_experiment(text: &str) -> Result<&'static str> {
    parse_name(text, experiments::ALL.iter().map(|one| one.id).collect())
}

fn parse_workload(text: &str) -> Result<&'static str> {
    parse_name(text, suite::scalable().map(|one| one.name).collect())
}

pub struct Selection {
    experiments: Vec<(&'static Experiment, Vec<&'static str>)>,
    subjects: Vec<Subject>,
    dacapo: Option<Request>,
    /// A sentence for each thing that is left out.
    pub notes: Vec<String>,
}

impl Args {
    /// Everything that needs no JDK.
    pub fn check(&self, host: &Host) -> Result<Selection> {
        ensure!(
            self.dacapo.is_some() || !self.experiments.contains(&DACAPO),
            "the experiment dacapo needs --dacapo JAR"
        );
        let request =
            |jar: &PathBuf| Request::new(jar, Vec::new(), None, Some(DACAPO_ITERATIONS), &[]);
        let mut selection = Selection {
            experiments: Vec::new(),
            subjects: Vec::new(),
            dacapo: self.dacapo.as_ref().map(request).transpose()?,
            notes: Vec::new(),
        };
        let mut pointless = Vec::new();
        for experiment in &experiments::ALL {
            let is_wanted =
                self.experiments.is_empty() || self.experiments.contains(&experiment.id);
            let has_one_point = experiment.sweep == Some(Sweep::Cpus) && host.cpus().len() == 1;
            if experiment.id == DACAPO {
                selection
                    .experiments
                    .extend(self.dacapo.as_ref().map(|_| (experiment, Vec::new())));
            } else if is_wanted
                && (has_one_point || experiment.needs_nodes && host.node_count() == 1)
            {
                pointless.push(experiment.id);
            } else if is_wanted {
                let own = if self.workloads.is_empty() {
                    experiment.workloads
                } else {
                    &self.workloads
                };
                selection.experiments.push((experiment, own.into()));
            }
        }
        let note = format!(
            "Left out, for want of several nodes or CPUs: {}.",
            pointless.join(", ")
        );
        ensure!(
            !selection.experiments.is_empty(),
            "no experiment remains. {note}"
        );
        selection
            .notes
            .extend((!pointless.is_empty()).then_some(note));

        let is_used = |workload: &&Workload| {
            let mut lists = selection.experiments.iter();
            lists.any(|(_, names)| names.contains(&workload.name))
        };
        let (at_hand, lacking): (Vec<_>, Vec<_>) = suite::scalable()
            .filter(is_used)
            .partition(|workload| self.fetch || workload.builds_offline());
        if !lacking.is_empty() {
            let note = format!(
                "Left out, since their libraries are not in the cache: {}. --fetch gets them with Maven.",
                suite::names(lacking.into_iter())
            );
            ensure!(self.workloads.is_empty(), "{note}");
            selection.notes.push(note);
        }
        selection.subjects = at_hand.into_iter().map(Subject::Scalable).collect();
        Ok(selection)
    }
}

impl Selection {
    /// Builds every program now, so that none fails to build halfway through the budget.
    pub fn build(&mut self, jdk: &Jdk) -> Result<()> {
        for subject in &self.subjects {
            if let Subject::Scalable(workload) = subject {
                let parameters = Parameters {
                    size: Size::Small,
                    threads: None,
                    iterations: None,
                };
                workload.ensure_runs_on(jdk)?;
                workload.build(jdk, parameters)?;
            }
        }
        if let Some(request) = &self.dacapo {
            for program in request.build(jdk)? {
                match LeftOut::unless(&program, &[jdk], || Ok(()))? {
                    Ok(()) => self.subjects.push(Subject::Dacapo(program)),
                    Err(left_out) => self.notes.push(format!("DaCapo's {left_out}")),
                }
            }
        }
        Ok(())
    }

    /// Each experiment with its subjects.
    pub fn experiments(&self) -> Vec<(&'static Experiment, Vec<&Subject>)> {
        let subjects_of = |experiment: &Experiment, names: &[&str]| {
            let mut subjects =
                Vec::from_iter(self.subjects.iter().filter(|subject| match subject {
                    Subject::Dacapo(_) => experiment.id == DACAPO,
                    Subject::Scalable(workload) => names.contains(&workload.name),
                }));
            subjects.sort_by_key(|subject| names.iter().position(|name| *name == subject.name()));
            subjects
        };
        let experiments = self.experiments.iter();
        experiments
            .map(|(experiment, names)| (*experiment, subjects_of(experiment, names)))
            .collect()
    }
}
