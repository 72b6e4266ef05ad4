//! The timed part of a program, between the lines `numagc-begin` and `numagc-end`.
//!
//! The program only prints. Clocks, counters and the length of the GC log are read from outside
//! when each line arrives, so any program can do it, with no library.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{bail, Result};
use serde::{Deserialize, Serialize};

use super::node_loads::{Counters, NodeLoads, Reading};
use super::pauses::Pauses;
use super::process;

const BEGIN: &str = "numagc-begin";
const END: &str = "numagc-end";
/// Of a line that has not ended, enough to hold a mark and some blanks after it.
const KEPT_BYTES: usize = 64;

#[derive(Debug, Serialize, Deserialize)]
pub struct TimedPart {
    pub time_ms: f64,
    pub cpu_ms: Option<f64>,
    /// `None` if the JVM logged no pause at any time, since it may be one that logs none.
    pub gc_ms: Option<f64>,
}

struct Sample {
    time: Instant,
    log_bytes: usize,
    cpu_ms: Option<f64>,
    counts: Option<Reading>,
}

/// Follows the output of one run.
pub struct Marks {
    gc_log: PathBuf,
    counters: Option<Counters>,
    line: Vec<u8>,
    begin: Option<Sample>,
    end: Option<Sample>,
}

/// What covers the last marked part, or else the whole run.
pub struct Measured {
    pub timed_part: Option<TimedPart>,
    pub pauses: Option<Pauses>,
    pub node_loads: Option<NodeLoads>,
}

impl Marks {
    pub fn new(gc_log: PathBuf, counters: Option<Counters>) -> Self {
        Self {
            gc_log,
            counters,
            line: Vec::new(),
            begin: None,
            end: None,
        }
    }

    /// Takes the next piece of output. A mark may follow other text, such as a row of dots.
    pub fn follow(&mut self, output: &[u8], pid: u32) {
        for piece in output.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(piece);
            if !piece.ends_with(b"\n") {
                self.line
                    .drain(..self.line.len().saturating_sub(KEPT_BYTES));
                continue;
            }
            let line = self.line.trim_ascii_end();
            if line.ends_with(BEGIN.as_bytes()) {
                (self.begin, self.end) = (Some(self.sample(pid)), None);
            } else if line.ends_with(END.as_bytes()) {
                self.end = Some(self.sample(pid));
            }
            self.line.clear();
        }
    }

    fn sample(&mut self, pid: u32) -> Sample {
        Sample {
            time: Instant::now(),
            log_bytes: self.gc_log.metadata().map_or(0, |log| log.len() as usize),
            cpu_ms: process::cpu_ms(pid),
            counts: self.counters.as_mut().and_then(Counters::read),
        }
    }

    pub fn ensure_paired(&self) -> Result<()> {
        match (&self.begin, &self.end) {
            (Some(_), None) => bail!("the program printed {BEGIN}, and no line {END} after it"),
            (None, Some(_)) => bail!("the program printed {END}, and no line {BEGIN} before it"),
            _ => Ok(()),
        }
    }

    pub fn measure(self, gc_log: &str) -> Measured {
        let whole = Pauses::from_log(gc_log);
        let Some((begin, end)) = self.begin.zip(self.end) else {
            let counts = self.counters.and_then(|mut counters| counters.read());
            return Measured {
                timed_part: None,
                pauses: whole,
                node_loads: counts.and_then(|counts| counts.since(&Reading::ZERO)),
            };
        };
        let pauses = gc_log.get(begin.log_bytes..end.log_bytes);
        let pauses = pauses.and_then(Pauses::from_log);
        let cpu_ms = end.cpu_ms.zip(begin.cpu_ms);
        let counts = end.counts.zip(begin.counts);
        Measured {
            timed_part: Some(TimedPart {
                time_ms: (end.time - begin.time).as_micros() as f64 / 1e3,
                cpu_ms: cpu_ms.map(|(end, begin)| ((end - begin) * 1e3).round() / 1e3),
                gc_ms: whole.map(|_| pauses.as_ref().map_or(0.0, |pauses| pauses.total_ms)),
            }),
            pauses,
            node_loads: counts.and_then(|(end, begin)| end.since(&begin)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Each step is a pause of that many milliseconds, or else a piece of output.
    fn follow(steps: &[&str]) -> Result<Measured> {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut marks = Marks::new(file.path().into(), None);
        let mut log = String::new();
        for step in steps {
            if step.parse::<u32>().is_ok() {
                log += &format!("GC(0) Pause Young 9M->1M(64M) {step}.000ms\n");
                fs::write(&file, &log).unwrap();
            } else {
                marks.follow(step.as_bytes(), std::process::id());
            }
        }
        marks.ensure_paired()?;
        Ok(marks.measure(&log))
    }

    #[test]
    fn the_last_pair_counts_however_the_output_is_cut() {
        let dots = ".".repeat(200) + "numagc-be";
        let measured = follow(&[
            "numagc-begin\n",
            "1",
            "numagc-end\n",
            "2",
            &dots,
            "gin \r\nnumagc-end is yet to come\n",
            "4",
            "8",
            "numagc-end",
            "\n",
            "16",
        ])
        .unwrap();
        assert_eq!(measured.pauses.unwrap().count, 2);
        assert_eq!(measured.timed_part.unwrap().gc_ms, Some(12.0));
    }

    #[test]
    fn a_part_without_pauses_has_no_gc_time_only_if_the_jvm_logs_them() {
        let gc_ms = |steps| follow(steps).unwrap().timed_part.unwrap().gc_ms;
        assert_eq!(gc_ms(&["3", "numagc-begin\nnumagc-end\n"]), Some(0.0));
        assert_eq!(gc_ms(&["numagc-begin\nnumagc-end\n"]), None);
    }

    #[test]
    fn a_mark_without_the_other_is_an_error() {
        for output in ["numagc-end\n", "numagc-begin\nnumagc-end\nnumagc-begin\n"] {
            assert!(follow(&[output]).is_err(), "{output}");
        }
    }
}
