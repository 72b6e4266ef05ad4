//! The `numagc` command.

mod compare;
mod java;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use numagc::jdk::{Flavour, Given, Request};

/// NUMA-aware garbage collectors for MMTk, running in OpenJDK 17.
#[derive(Parser)]
#[command(version)]
enum Cli {
    /// Build the JDK if needed, and print its JAVA_HOME
    Jdk(JdkArgs),
    /// Run that JDK's java, under MMTk unless the arguments select another collector
    #[command(disable_help_flag = true)]
    Java {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Show the NUMA nodes and where GC workers would go, under the MMTK_* variables that are set
    Topology,
    /// Run workloads under several collectors, and report ratios with confidence intervals
    Compare(compare::Args),
    /// Run the papers' experiments on this machine, within a budget of time
    Study(compare::study::Args),
    /// Find the smallest heap in which each workload runs
    Minheap(compare::minheap::Args),
    /// Count how much of a collection stays on one node, beside the NumaGiC paper's figures
    Locality(compare::locality::Args),
    /// Print the script that completes numagc's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::Args)]
struct JdkArgs {
    /// A JDK of its own, whose HotSpot checks its assertions (fastdebug)
    #[arg(long)]
    debug: bool,
    /// Write a tarball of the JDK and numagc that runs without Rust, and print its path instead
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    package: Option<PathBuf>,
    /// The source of OpenJDK 17, to copy into the cache in place of Debian's
    #[arg(long, value_name = "DIR", requires = "boot_jdk")]
    source: Option<PathBuf>,
    /// A binary JDK of the same version as --source; a copy of it gets the new libjvm.so
    #[arg(long, value_name = "DIR", requires = "source")]
    boot_jdk: Option<PathBuf>,
}

impl JdkArgs {
    fn run(self) -> Result<PathBuf> {
        let given = self.source.zip(self.boot_jdk);
        let request = Request {
            flavour: if self.debug {
                Flavour::FastDebug
            } else {
                Flavour::Product
            },
            given: given
                .map(|(source, jdk)| Given::check(&source, &jdk))
                .transpose()?,
        };
        match self.package {
            Some(folder) => request.package(&folder),
            None => request.home(),
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    match cli {
        Cli::Jdk(args) => println!("{}", args.run()?.display()),
        Cli::Completions { shell } => {
            // The generator panics if it cannot write, as to a pipe that has closed.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "numagc", &mut script);
            io::stdout().write_all(&script)?
        }
        Cli::Java { args } => match java::exec(&args)? {},
        Cli::Topology => {
            let options = mmtk::MMTKBuilder::new().options;
            write!(io::stdout(), "{}", mmtk::numa::describe_topology(&options))?
        }
        Cli::Locality(args) => compare::locality::run(args)?,
        Cli::Compare(args) => compare::run(args)?,
        Cli::Study(args) => compare::study::run(args)?,
        Cli::Minheap(args) => compare::minheap::run(args)?,
    }
    Ok(())
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("numagc: {error:#}");
            ExitCode::FAILURE
        }
    }
}
