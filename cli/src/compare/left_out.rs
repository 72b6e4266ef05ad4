//! Benchmarks of DaCapo that a comparison goes on without.
//!
//! Our workloads and the user's own command are known to run, so their failure is an error. Some of
//! DaCapo's benchmarks fail on some JDKs and machines under any collector, and must not cost the rest.

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::jdk::Jdk;
use super::program::{Kind, Program};

/// The error of a search for a heap in which the program failed, and not the search itself.
#[derive(Debug)]
pub struct Failure(pub String);

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Failure {}

/// A benchmark that has no case.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub workload: String,
    /// With the path of its log, if it ran.
    pub reason: String,
}

impl LeftOut {
    /// Leaves `program` out, with a warning, unless it can run on all of `jdks` and `search` passes.
    pub fn unless<T>(
        program: &Program,
        jdks: &[&Jdk],
        search: impl FnOnce() -> Result<T>,
    ) -> Result<Result<T, Self>> {
        let Kind::Dacapo(benchmark) = &program.kind else {
            return search().map(Ok);
        };
        let obstacle = jdks.iter().find_map(|jdk| benchmark.obstacle(jdk));
        let reason = match obstacle {
            Some(obstacle) if !benchmark.is_named => obstacle,
            _ => {
                if let Some(obstacle) = obstacle {
                    eprintln!("warning: trying {} as asked, but {obstacle}", program.name);
                }
                match search() {
                    Ok(found) => return Ok(Ok(found)),
                    Err(error) => error.downcast::<Failure>()?.to_string(),
                }
            }
        };
        let workload = program.name.clone();
        let left_out = Self { workload, reason };
        eprintln!("warning: {left_out}");
        Ok(Err(left_out))
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} is left out: {}", self.workload, self.reason)
    }
}
