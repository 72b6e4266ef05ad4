//! The `numagc` command.

mod compare;
mod java;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use numagc::jdk;

/// NUMA-aware garbage collectors for MMTk, running in OpenJDK 17.
#[derive(Parser)]
#[command(version)]
enum Cli {
    /// Build the JDK if needed, and print its JAVA_HOME
    Jdk {
        /// A JDK of its own, whose HotSpot checks its assertions (fastdebug)
        #[arg(long)]
        debug: bool,
    },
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
    /// Find the smallest heap in which each workload runs
    Minheap(compare::minheap::Args),
    /// Count how much of a collection stays on one node, beside the NumaGiC paper's figures
    Locality(compare::locality::Args),
}

fn run(cli: Cli) -> Result<()> {
    match cli {
        Cli::Jdk { debug } => {
            let flavour = if debug {
                jdk::Flavour::FastDebug
            } else {
                jdk::Flavour::Product
            };
            println!("{}", jdk::ensure_flavour(flavour)?.display())
        }
        Cli::Java { args } => match java::exec(&args)? {},
        Cli::Topology => {
            let options = mmtk::MMTKBuilder::new().options;
            write!(io::stdout(), "{}", mmtk::numa::describe_topology(&options))?
        }
        Cli::Locality(args) => compare::locality::run(args)?,
        Cli::Compare(args) => compare::run(args)?,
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
