//! Which programs to run: our workloads, DaCapo's benchmarks, or the user's own command.

use std::path::PathBuf;

use anyhow::{ensure, Result};

use super::dacapo::Request;
use super::jvm::Jdk;
use super::program::Program;
use super::workload::{Workload, SIZES};
use super::{command, suite, testbed};

#[derive(clap::Args)]
#[group(id = "selection")]
pub struct Args {
    /// Workloads to run, or `all`; with --dacapo, its benchmarks
    /// [default: javac,h2,lucene,tree,warehouse,shifting, or all of DaCapo's]
    #[arg(long, alias = "benchmarks", value_delimiter = ',', num_args = 1.., value_name = "LIST")]
    workloads: Vec<String>,
    /// small or large, or one of DaCapo's sizes [default: large, or DaCapo's default]
    #[arg(long)]
    size: Option<String>,
    /// Run the benchmarks of this DaCapo jar, 9.12 or 23.11
    #[arg(long, value_name = "JAR")]
    dacapo: Option<PathBuf>,
    /// Iterations of a DaCapo benchmark in one JVM, of which the last is timed [default: 5]
    #[arg(long, requires = "dacapo", value_parser = testbed::parse_count, value_name = "N")]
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
    Workloads(Vec<&'static Workload>, String),
    /// Every workload that the JDK can run, in this size.
    Suite(String),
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
            let program =
                command::program(&self.command, self.name.as_deref(), self.expect.clone())?;
            return Ok(Selection::Command(program));
        }
        let size = size.unwrap_or("large".into());
        ensure!(
            SIZES.contains(&size.as_str()),
            "there is no size `{size}`; the sizes are {}",
            SIZES.join(" and ")
        );
        if wants_all {
            return Ok(Selection::Suite(size));
        }
        let named = names.iter().map(|name| suite::named(name));
        let default = suite::DEFAULT.iter().filter(|_| names.is_empty()).map(Ok);
        Ok(Selection::Workloads(
            named.chain(default).collect::<Result<_>>()?,
            size,
        ))
    }
}

impl Selection {
    pub fn build(self, jdk: &Jdk) -> Result<Vec<Program>> {
        match self {
            Self::Workloads(workloads, size) => {
                for workload in &workloads {
                    workload.ensure_runs_on(jdk)?;
                }
                let build = |workload: &Workload| workload.build(jdk, &size);
                workloads.into_iter().map(build).collect()
            }
            Self::Suite(size) => {
                let runnable = Vec::from_iter(suite::all().filter(|workload| {
                    let warn = |why: &_| eprintln!("warning: {why}, so it is left out");
                    workload.ensure_runs_on(jdk).inspect_err(warn).is_ok()
                }));
                ensure!(!runnable.is_empty(), "no workload runs on this JDK");
                Self::Workloads(runnable, size).build(jdk)
            }
            Self::Dacapo(request) => request.build(jdk),
            Self::Command(program) => Ok(vec![program]),
        }
    }
}
