//! What DaCapo, our callback and MMTk print of the timed iteration.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::compare::latencies::Latencies;

#[derive(Debug, Serialize, Deserialize)]
pub struct Iteration {
    /// By DaCapo's own clock.
    pub time_ms: f64,
    pub bracket: Bracket,
    pub latency_us: Latencies,
    /// The columns that `harness_end` printed; none under HotSpot's collectors.
    pub mmtk_totals: BTreeMap<String, f64>,
}

/// The line of bench/dacapo/Bracket.java.
#[derive(Debug, Serialize, Deserialize)]
pub struct Bracket {
    pub cpu_ms: Option<f64>,
    /// From the MXBeans.
    gc_ms: f64,
    /// The length of the GC log at the iteration's start and end.
    log_bytes: (usize, usize),
}

impl Iteration {
    /// `None` unless the iteration passed.
    pub fn read(output: &str) -> Option<Self> {
        let time = |banner: &str| {
            banner
                .split_once(" PASSED in ")?
                .1
                .strip_suffix(" msec")?
                .parse()
                .ok()
        };
        let bracket =
            |line: &str| serde_json::from_str(line.split_once("numagc-iteration ")?.1).ok();
        Some(Self {
            time_ms: banners(output).find_map(time)?,
            bracket: output.lines().find_map(bracket)?,
            // Each iteration prints its own, and the last of a kind stays.
            latency_us: banners(output).filter_map(latencies).collect(),
            mmtk_totals: mmtk_totals(output).unwrap_or_default(),
        })
    }

    pub fn part_of<'a>(&self, gc_log: &'a str) -> &'a str {
        let (start, end) = self.bracket.log_bytes;
        gc_log.get(start..end).unwrap_or_default()
    }

    pub fn gc_ms(&self) -> f64 {
        *self
            .mmtk_totals
            .get("time.stw")
            .unwrap_or(&self.bracket.gc_ms)
    }
}

/// Whether any iteration, even one of the warm-up, gave wrong output.
pub fn says_failed(output: &str) -> bool {
    banners(output).any(|banner| banner.split(' ').any(|word| word == "FAILED"))
        || output.contains("Validation FAILED for ")
}

/// The text of each `===== DaCapo … =====`. A benchmark's own output may leave a line unended.
fn banners(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter_map(|line| {
        let text = line.split_once("===== DaCapo ")?.1;
        Some(text.trim_end().trim_end_matches('=').trim_end())
    })
}

/// 23.11 writes `simple tail latency: 50% 7 usec, …`, and its later releases `tail latency, simple: …`.
fn latencies(banner: &str) -> Option<(String, BTreeMap<String, f64>)> {
    let (head, figures) = banner.split_once(": ")?;
    let kind = head
        .strip_suffix(" tail latency")
        .or(head.strip_prefix("tail latency, "))?;
    let figure = |text: &str| {
        let mut words = text.split_whitespace();
        let rank = words.next()?;
        let rank = rank.strip_suffix('%').or((rank == "max").then_some(rank))?;
        Some((rank.into(), finite(words.next()?)?))
    };
    Some((
        kind.into(),
        figures.split(", ").filter_map(figure).collect(),
    ))
}

fn mmtk_totals(output: &str) -> Option<BTreeMap<String, f64>> {
    let mut block = output
        .lines()
        .skip_while(|line| !line.contains("MMTk Statistics Totals"));
    let (names, values) = (block.nth(1)?, block.next()?);
    let columns = names.split('\t').zip(values.split('\t'));
    Some(
        columns
            .filter_map(|(name, value)| Some((name.into(), finite(value)?)))
            .collect(),
    )
}

/// JSON has no other numbers, and a result file must be readable again.
fn finite(text: &str) -> Option<f64> {
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    const BRACKET: &str = r#"numagc-iteration {"cpu_ms":9,"gc_ms":3,"log_bytes":[2,5]}"#;
    const PASSED: &str = "...===== DaCapo 23.11-chopin h2 PASSED in 812 msec =====";

    #[test]
    fn the_timed_iteration_is_read_and_the_warm_up_is_not() {
        for head in ["simple tail latency", "tail latency, simple"] {
            let output = format!(
                "===== DaCapo 23.11-chopin h2 completed warmup 1 in 2000 msec =====
===== DaCapo {head}: 50% 70 usec, 99% 900 usec, max 990 usec, measured over 5 events =====
==== MMTk Statistics Totals ====
GC\ttime.other\ttime.stw\tidle\t
4\t800.50\t11.50\tNaN\t
{PASSED}
{BRACKET}
===== DaCapo {head}: 50% 7 usec, 99.9% 90 usec, max 99 usec, measured over 5 events ====="
            );
            let iteration = Iteration::read(&output).unwrap();
            assert_eq!((iteration.time_ms, iteration.gc_ms()), (812.0, 11.5));
            assert_eq!(iteration.mmtk_totals.len(), 3);
            assert_eq!(iteration.part_of("abcdefg"), "cde");
            assert_eq!(
                serde_json::to_string(&iteration.latency_us).unwrap(),
                r#"{"simple":{"50":7.0,"99.9":90.0,"max":99.0}}"#
            );
            assert!(!says_failed(&output));
        }
    }

    #[test]
    fn a_pass_takes_both_lines_and_a_failed_warm_up_is_a_failure() {
        assert!(Iteration::read(PASSED).is_none() && Iteration::read(BRACKET).is_none());
        assert!(says_failed(&format!(
            "===== DaCapo 9.12 h2 FAILED warmup =====\n{PASSED}"
        )));
    }
}
