//! Which programs to run: our workloads, DaCapo's benchmarks, or the user's own command.

use std::path::PathBuf;

use anyhow::{bail, ensure, Result};

use super::dacapo::Request;
use super::heap::Mebibytes;
use super::jdk::Jdk;
use super::machine::Machine;
use super::program::Program;
use super::workload::{Parameters, Scaling, Size, Workload};
use super::{command, suite, testbed};

/// Neo4j holds nearly this much before it has any data.
const LEAST_LIVE_SIZE: Mebibytes = Mebibytes(64);

#[derive(clap::Args)]
#[group(id = "selection")]
pub struct Args {
    /// Workloads to run, or `all`; with --dacapo, its benchmarks
    /// [default: javac,h2,lucene,tree,warehouse,shifting, or all that take --live-size, or all of DaCapo's]
    #[arg(long, alias = "benchmarks", value_delimiter = ',', num_args = 1.., value_name = "LIST")]
    workloads: Vec<String>,
    /// small or large, or one of DaCapo's sizes [default: large, or DaCapo's default]
    #[arg(long)]
    size: Option<String>,
    /// The data that each workload keeps alive, such as 500m or 64g, in place of --size
    #[arg(long, conflicts_with_all = ["size", "dacapo", "command"], value_name = "SIZE")]
    live_size: Option<Mebibytes>,
    /// The workloads' own threads [default: one for each CPU]
    #[arg(long, conflicts_with_all = ["dacapo", "command"])]
    #[arg(value_parser = testbed::parse_count, value_name = "N")]
    program_threads: Option<usize>,
    /// Run the benchmarks of this DaCapo jar, 9.12 or 23.11
    #[arg(long, value_name = "JAR")]
    dacapo: Option<PathBuf>,
    /// Iterations in one JVM, of which the last is timed [default: one, with start-up; 5 for DaCapo]
    #[arg(long, value_parser = testbed::parse_count, value_name = "N")]
    iterations: Option<usize>,
    /// What to call your own command [default: its jar or class]
    #[arg(long, requires = "command", conflicts_with = "dacapo")]
    name: Option<String>,
    /// Text that your own command must print, or else its result is wrong
    #[arg(long, requires = "command", conflicts_with = "dacapo")]
    #[arg(allow_hyphen_values = true, value_name = "TEXT")]
    expect: Option<String>,
    /// Your own command, such as java -jar app.jar; with --dacapo, more options for DaCapo
    #[arg(last = true)]
    command: Vec<String>,
}

/// A choice that has passed every check that needs no JDK.
pub enum Selection {
    Workloads(Vec<&'static Workload>, Parameters),
    /// Those of these workloads that the JDK can run.
    Suite(Vec<&'static Workload>, Parameters),
    Dacapo(Request),
    Command(Program),
}

impl Args {
    pub fn check(&self) -> Result<Selection> {
        let tidy = |text: &String| text.trim().to_ascii_lowercase();
        let size = self.size.as_ref().map(tidy);
        let mut names = Vec::new();
        for name in self.workloads.iter().map(tidy) {
            if !name.is_empty() && !names.contains(&name) {
                names.push(name);
            }
        }
        ensure!(
            names.is_empty() == self.workloads.is_empty(),
            "--workloads names no workload"
        );

        let wants_all = names.iter().any(|name| name == "all");
        ensure!(
            !wants_all || names.len() == 1,
            "`all` cannot be listed with other workloads"
        );

        if let Some(jar) = &self.dacapo {
            let names = if wants_all { Vec::new() } else { names };
            let request = Request::new(jar, names, size, self.iterations, &self.command)?;
            return Ok(Selection::Dacapo(request));
        }
        if !self.command.is_empty() {
            ensure!(
                names.is_empty() && size.is_none(),
                "--workloads and --size cannot be used with a command after `--`"
            );
            ensure!(
                self.iterations.is_none(),
                "--iterations cannot repeat a command after `--`; let the program repeat its work, \
                 and print numagc-begin and numagc-end around the part to time"
            );
            let program =
                command::program(&self.command, self.name.as_deref(), self.expect.clone())?;
            return Ok(Selection::Command(program));
        }
        let parameters = Parameters {
            size: self.workload_size(size.as_deref())?,
            threads: self.program_threads,
            iterations: self.iterations,
        };
        if self.live_size.is_some() && (wants_all || names.is_empty()) {
            return Ok(Selection::Suite(suite::scalable().collect(), parameters));
        }
        if wants_all {
            return Ok(Selection::Suite(suite::all().collect(), parameters));
        }
        let named = names.iter().map(|name| suite::named(name));
        let default = suite::DEFAULT.iter().filter(|_| names.is_empty()).map(Ok);
        let workloads: Vec<_> = named.chain(default).collect::<Result<_>>()?;
        for workload in &workloads {
            ensure!(
                self.live_size.is_none() || workload.scaling == Scaling::ThreadsAndLiveSize,
                "{} takes no --live-size; the workloads that do are {}",
                workload.name,
                suite::names(suite::scalable())
            );
        }
        Ok(Selection::Workloads(workloads, parameters))
    }

    fn workload_size(&self, name: Option<&str>) -> Result<Size> {
        if let Some(live) = self.live_size {
            ensure!(
                live >= LEAST_LIVE_SIZE,
                "--live-size must be at least {LEAST_LIVE_SIZE}; for less, use --size small"
            );
            let memory = Machine::this()?.memory_mib;
            ensure!(
                live < memory,
                "--live-size is {live}, and this machine has {memory} of memory"
            );
            return Ok(Size::Live(live));
        }
        match name {
            Some("small") => Ok(Size::Small),
            Some("large") | None => Ok(Size::Large),
            Some(other) => bail!(
                "there is no size `{other}`; the sizes are small and large, \
                 and --live-size takes one such as 8g"
            ),
        }
    }
}

impl Selection {
    pub fn build(self, jdk: &Jdk) -> Result<Vec<Program>> {
        match self {
            Self::Workloads(workloads, parameters) => {
                for workload in &workloads {
                    workload.ensure_runs_on(jdk)?;
                    if parameters.threads.is_some() && workload.scaling == Scaling::None {
                        let name = workload.name;
                        eprintln!(
                            "warning: {name} has one thread, whatever --program-threads says"
                        );
                    }
                }
                let build = |workload: &Workload| workload.build(jdk, parameters);
                workloads.into_iter().map(build).collect()
            }
            Self::Suite(mut workloads, parameters) => {
                workloads.retain(|workload| {
                    let warn = |why: &_| eprintln!("warning: {why}, so it is left out");
                    workload.ensure_runs_on(jdk).inspect_err(warn).is_ok()
                });
                ensure!(!workloads.is_empty(), "no workload runs on this JDK");
                Self::Workloads(workloads, parameters).build(jdk)
            }
            Self::Dacapo(request) => request.build(jdk),
            Self::Command(program) => Ok(vec![program]),
        }
    }
}
