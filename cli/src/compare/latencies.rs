//! The latencies of requests, which our workloads, DaCapo and the user's own program may report.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

const PREFIX: &str = "numagc-latency ";

/// Microseconds, by kind (`simple`, `metered`) and then by percentile (`99.9`, `max`).
pub type Latencies = BTreeMap<String, BTreeMap<String, f64>>;

/// From a program's output. Of each kind the last counts, since a warm-up may print its own.
pub fn read(output: &str) -> Result<Latencies> {
    let mut latencies = Latencies::new();
    for (_, text) in output.lines().filter_map(|line| line.split_once(PREFIX)) {
        let printed: Latencies = serde_json::from_str(text).with_context(|| {
            format!(r#"`{PREFIX}{text}` is not like {PREFIX}{{"simple":{{"50":900,"99":8000}}}}"#)
        })?;
        for (kind, figures) in printed {
            let figures = figures.into_iter();
            let figures = figures.map(|(rank, micros)| (tidy_percentile(&rank), micros));
            latencies.insert(kind.to_lowercase(), figures.collect());
        }
    }
    Ok(latencies)
}

/// `p99`, `99%` and `99.0` are `99`.
fn tidy_percentile(text: &str) -> String {
    let text = text.trim().to_lowercase();
    let number = text.trim_matches(['p', '%']).parse::<f64>();
    number.map_or(text, |number| number.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_of_each_kind_counts_however_percentiles_are_written() {
        let output = r#"numagc-latency {"simple":{"50":9},"metered":{"99.90":4}}
            ...numagc-latency {"Simple": {"P99": 1, "99.9%": 2, "Max": 3}}"#;
        assert_eq!(
            serde_json::to_string(&read(output).unwrap()).unwrap(),
            r#"{"metered":{"99.9":4.0},"simple":{"99":1.0,"99.9":2.0,"max":3.0}}"#
        );
    }
}
