//! What `compare` and `minheap` share: a machine, and a JDK to run on it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{ensure, Context, Result};

use super::aspects;
use super::collector::Collector;
use super::heap::Mebibytes;
use super::jdk::{self, Jdk};
use super::jvm::Terms;
use super::machine::Machine;

/// Enough for every workload to run at its normal speed.
pub const ROOMY_HEAP: Mebibytes = Mebibytes(1024);

#[derive(clap::Args)]
#[group(id = "testbed")]
pub struct Args {
    /// The JDK to run [default: the one that `numagc jdk` builds]
    #[arg(long, value_name = "PATH")]
    java_home: Option<PathBuf>,
    /// JVM flags for every collector, as in "-XX:-TieredCompilation -Xss2m"
    #[arg(long, allow_hyphen_values = true, value_name = "FLAGS")]
    jvm_flags: Vec<String>,
    /// Time limit of one run, such as 90s or 1h [default: 5m, or 30m for DaCapo]
    #[arg(long, value_parser = parse_timeout, value_name = "TIME")]
    pub timeout: Option<Duration>,
}

#[derive(Clone)]
pub struct Testbed {
    pub machine: Machine,
    pub jdk: Jdk,
    pub threads: usize,
    /// Of one run; `None` gives each program its default.
    pub timeout: Option<Duration>,
}

impl Testbed {
    pub fn open(args: &Args, threads: Option<usize>) -> Result<Self> {
        Self::open_for(args, threads, &[])
    }

    /// If each of `collectors` has its own JDK, the first one's stands in for ours, which is not built.
    pub fn open_for(args: &Args, threads: Option<usize>, collectors: &[Collector]) -> Result<Self> {
        let mut flags = Vec::new();
        for text in &args.jvm_flags {
            flags.extend(shlex::split(text).context("--jvm-flags has an unclosed quote")?);
        }
        for flag in &flags {
            ensure!(
                flag.starts_with('-'),
                "`{flag}` in --jvm-flags is not a flag; join a flag to its value with `=`"
            );
            aspects::ensure_ours_to_set(flag)?;
        }
        let machine = Machine::this()?;
        for name in jdk::inherited_settings() {
            eprintln!("warning: ignoring {name}; settings go in --collectors, as in NAPS:verify=true:-Xss2m");
        }
        let own = collectors
            .iter()
            .map(|collector| Some(&collector.jdk.as_ref()?.home));
        let own = own
            .collect::<Option<Vec<_>>>()
            .and_then(|homes| homes.first().copied());
        let jdk = Jdk::open(args.java_home.as_ref().or(own).map(PathBuf::as_path), flags)?;
        Ok(Self {
            threads: threads.unwrap_or(machine.cpus),
            timeout: args.timeout,
            machine,
            jdk,
        })
    }

    /// Fails with the JVM's own message unless every collector starts.
    pub fn probe(&self, collectors: &[Collector], terms: &Terms) -> Result<Vec<Collector>> {
        collectors
            .iter()
            .map(|collector| self.jdk.probe(collector, terms))
            .collect()
    }
}

pub fn parse_count(text: &str) -> Result<usize> {
    let count = text.trim().parse::<u16>().ok().filter(|count| *count > 0);
    Ok(count
        .context("expected a whole number from 1 to 65535")?
        .into())
}

pub fn parse_timeout(text: &str) -> Result<Duration> {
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
