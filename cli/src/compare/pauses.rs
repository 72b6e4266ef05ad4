//! Pause times, from a log written by `-Xlog:gc`.

use serde::{Deserialize, Serialize};

use super::statistics::percentile;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Pauses {
    pub count: usize,
    pub full: usize,
    pub total_ms: f64,
    pub p50_ms: f64,
    pub p90_ms: Option<f64>,
    pub p99_ms: f64,
    pub max_ms: f64,
}

impl Pauses {
    /// `None` if the log holds no pause. Concurrent phases are not pauses.
    pub fn from_log(log: &str) -> Option<Self> {
        let pauses: Vec<(&str, f64)> = log.lines().filter_map(parse_pause).collect();
        let mut times: Vec<f64> = pauses.iter().map(|pause| pause.1).collect();
        times.sort_by(f64::total_cmp);
        Some(Self {
            count: times.len(),
            full: pauses.iter().filter(|pause| pause.0 == "Full").count(),
            total_ms: (times.iter().sum::<f64>() * 1000.0).round() / 1000.0,
            p50_ms: percentile(&times, 50)?,
            p90_ms: percentile(&times, 90),
            p99_ms: percentile(&times, 99)?,
            max_ms: *times.last()?,
        })
    }
}

/// The kind and length of `GC(7) Pause Young (Allocation Failure) 256M->31M(1024M) 4.211ms`.
/// Generational ZGC names the generation first, as in `GC(7) y: Pause Mark Start 0.010ms`.
fn parse_pause(line: &str) -> Option<(&str, f64)> {
    let (head, pause) = line.split_once(" Pause ")?;
    if !head.ends_with([')', ':']) {
        return None;
    }
    let mut words = pause.split_whitespace();
    let kind = words.next()?;
    // HotSpot writes the decimal mark of the user's locale.
    let millis = words
        .last()?
        .strip_suffix("ms")?
        .replace(',', ".")
        .parse()
        .ok()?;
    Some((kind, millis))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_are_summed_and_concurrent_phases_left_out() {
        let log = "\
[0.003s][info][gc] Using G1
[0.1s][info][gc] GC(0) Pause Young (Concurrent Start) (G1 Evacuation Pause) 25M->3M(64M) 4.211ms
[0.1s][info][gc] GC(1) Concurrent Mark Cycle
[0.2s][info][gc] GC(1) Pause Remark 9M->9M(64M) 0,502ms
[0.2s][info][gc] GC(1) Concurrent Mark Cycle 95.000ms
[0.3s][info][gc] GC(2) Pause Full (System.gc()) 9M->2M(64M) 20.001ms
[0.4s][info][gc] GC(3) Pause Young (Allocation Fail";
        let expected = Pauses {
            count: 3,
            full: 1,
            total_ms: 24.714,
            p50_ms: 4.211,
            p90_ms: Some(20.001),
            p99_ms: 20.001,
            max_ms: 20.001,
        };
        assert_eq!(Pauses::from_log(log), Some(expected));
    }

    #[test]
    fn the_pauses_of_concurrent_collectors_count_and_their_stalls_do_not() {
        let log = "\
[0.1s][info][gc,phases] GC(0) Pause Mark Start 0.004ms
[0.1s][info][gc,phases] GC(0) Concurrent Mark 5.000ms
[0.1s][info][gc       ] Allocation Stall (main) 9.000ms
[0.1s][info][gc,phases] GC(1) Y: Pause Mark Start (Major) 0.010ms
[0.1s][info][gc,phases] GC(1) O: Pause Relocate Start 0.020ms
[0.1s][info][gc] GC(2) Pause Init Mark (unload classes) 0.100ms";
        let pauses = Pauses::from_log(log).unwrap();
        assert_eq!((pauses.count, pauses.total_ms), (4, 0.134));
    }

    #[test]
    fn a_log_without_pauses_gives_none() {
        assert_eq!(Pauses::from_log("[0.003s][info][gc] Using Serial\n"), None);
    }
}
