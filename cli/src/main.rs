//! The `numagc` command.

mod compare;
mod java;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use numagc::jdk::{Feature, Flavour, Given, Request};

/// NUMA-aware garbage collectors for MMTk, running in OpenJDK 17 or 25.
#[derive(Parser)]
#[command(version)]
struct Cli {
    /// The JDK to use: 17 or 25 [default: $NUMAGC_JDK, or else 17 if the system has it]
    #[arg(long, global = true, value_name = "NUMBER")]
    jdk: Option<Feature>,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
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
    /// Package the JDK as built for this machine, which is quick but needs a glibc as new as its own
    #[arg(long, requires = "package")]
    system_glibc: bool,
    /// The update to download and use from now on, such as 17.0.19 [default: the tested one]
    #[arg(long, value_name = "VERSION", conflicts_with = "source")]
    jdk_version: Option<String>,
    /// Only apply the glue and configure OpenJDK, and print the folder to run make in
    #[arg(long, conflicts_with = "package")]
    configure: bool,
    /// The source of OpenJDK, to copy into the cache in place of Debian's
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
            version: self.jdk_version.map(|version| version.trim().to_owned()),
        };
        match self.package {
            Some(folder) => request.package(&folder, !self.system_glibc),
            None if self.configure => request.configure(),
            None => request.home(),
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    if let Some(feature) = cli.jdk {
        // No other thread runs yet.
        std::env::set_var(Feature::VARIABLE, feature.to_string());
    }
    match cli.action {
        Action::Jdk(args) => println!("{}", args.run()?.display()),
        Action::Completions { shell } => {
            // The generator panics if it cannot write, as to a pipe that has closed.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "numagc", &mut script);
            io::stdout().write_all(&script)?
        }
        Action::Java { args } => match java::exec(&args)? {},
        Action::Topology => {
            let options = mmtk::MMTKBuilder::new().options;
            write!(io::stdout(), "{}", mmtk::numa::describe_topology(&options))?
        }
        Action::Locality(args) => compare::locality::run(args)?,
        Action::Compare(args) => compare::run(args)?,
        Action::Study(args) => compare::study::run(args)?,
        Action::Minheap(args) => compare::minheap::run(args)?,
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
