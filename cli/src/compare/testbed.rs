//! What `compare` and `minheap` share: a machine, a JDK and the workloads to run on them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{ensure, Context, Result};

use super::collector::Collector;
use super::heap::Mebibytes;
use super::jvm::{Jdk, Terms};
use super::machine::Machine;
use super::workload::{Program, Size, Workload, WORKLOADS};

/// Enough for every workload to run at its normal speed.
pub const ROOMY_HEAP: Mebibytes = Mebibytes(1024);

#[derive(clap::Args)]
#[group(id = "testbed")]
pub struct Args {
    /// Workloads to run [default: all]
    #[arg(long, value_delimiter = ',', num_args = 1.., value_parser = Workload::named)]
    #[arg(value_name = "LIST")]
    workloads: Vec<&'static Workload>,
    /// Size of the workloads: small or large
    #[arg(long, value_parser = Size::parse, default_value = "large")]
    size: Size,
    /// GC threads of every collector [default: one for each CPU]
    #[arg(long, value_parser = parse_count, value_name = "N")]
    pub threads: Option<usize>,
    /// The JDK to run [default: the one that `numagc jdk` builds]
    #[arg(long, value_name = "PATH")]
    java_home: Option<PathBuf>,
    /// Time limit of one run, such as 90s or 5m
    #[arg(long, value_parser = parse_timeout, default_value = "5m", value_name = "TIME")]
    timeout: Duration,
}

pub struct Testbed {
    pub machine: Machine,
    pub jdk: Jdk,
    pub threads: usize,
    pub timeout: Duration,
}

impl Testbed {
    pub fn open(args: &Args) -> Result<Self> {
        let machine = Machine::this()?;
        let jdk = Jdk::open(args.java_home.as_deref())?;
        Ok(Self {
            threads: args.threads.unwrap_or(machine.cpus),
            timeout: args.timeout,
            machine,
            jdk,
        })
    }

    /// Fails with the JVM's own message unless every collector starts.
    pub fn probe(
        &self,
        collectors: &[Collector],
        heap: Mebibytes,
        huge_pages: bool,
    ) -> Result<Vec<Collector>> {
        let terms = Terms {
            heap,
            threads: self.threads,
            huge_pages,
        };
        collectors
            .iter()
            .map(|collector| self.jdk.probe(collector, terms))
            .collect()
    }

    /// Builds each of the chosen workloads once, however often it is named.
    pub fn build(&self, args: &Args) -> Result<Vec<Program>> {
        let mut programs: Vec<Program> = Vec::new();
        let all = WORKLOADS.iter().filter(|_| args.workloads.is_empty());
        for workload in args.workloads.iter().copied().chain(all) {
            if programs.iter().all(|program| program.name != workload.name) {
                programs.push(workload.build(&self.jdk, args.size)?);
            }
        }
        Ok(programs)
    }
}

pub fn parse_count(text: &str) -> Result<usize> {
    let count = text.trim().parse::<u16>().ok().filter(|count| *count > 0);
    Ok(count
        .context("expected a whole number from 1 to 65535")?
        .into())
}

fn parse_timeout(text: &str) -> Result<Duration> {
    let text = text.trim().to_ascii_lowercase();
    let unit = if text.contains(char::is_alphabetic) {
        ""
    } else {
        "s"
    };
    let timeout = humantime::parse_duration(&format!("{text}{unit}"))?;
    ensure!(!timeout.is_zero(), "expected a time above zero");
    Ok(timeout)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timeouts_are_seconds_unless_they_have_a_unit() {
        for text in ["120", " 120 s", "2M", "2 min"] {
            assert_eq!(
                parse_timeout(text).unwrap(),
                Duration::from_secs(120),
                "{text}"
            );
        }
        for text in ["0", "-1", "soon", ""] {
            assert!(parse_timeout(text).is_err(), "{text}");
        }
    }
}
