//! The comparison as CSV: a record for each figure of each row, and one for each failure.

use anyhow::Result;
use serde::Serialize;

use super::summary::Summary;
use crate::compare::execution::Outcome;
use crate::compare::heap::Mebibytes;
use crate::compare::statistics::Estimate;

const COLUMNS: [&str; 20] = [
    "workload",
    "size",
    "heap_mib",
    "heap_multiple",
    "threads",
    "collector",
    "baseline",
    "rounds",
    "outcome",
    "log",
    "topology",
    "metric",
    "unit",
    "value",
    "value_low",
    "value_high",
    "ratio",
    "ratio_low",
    "ratio_high",
    "virtual",
];

/// The first ten of [`COLUMNS`].
#[derive(Serialize)]
struct Subject {
    workload: String,
    size: String,
    heap_mib: Option<Mebibytes>,
    heap_multiple: Option<f64>,
    threads: usize,
    collector: String,
    baseline: String,
    rounds: usize,
    outcome: Outcome,
    log: String,
}

pub fn render(summary: &Summary) -> Result<Vec<u8>> {
    let mut out = csv::WriterBuilder::new()
        .has_headers(false)
        .from_writer(Vec::new());
    out.write_record(COLUMNS)?;
    let is_virtual = summary.virtual_note().is_some();
    for block in summary.blocks() {
        for row in &block.rows {
            let failure = row.failure.as_ref();
            let subject = Subject {
                workload: text(block.workload.as_deref().unwrap_or("geometric mean")),
                size: text(block.size.as_deref().unwrap_or_default()),
                heap_mib: block.heap_mib,
                heap_multiple: block.heap_multiple,
                threads: block.threads,
                collector: text(&row.collector),
                baseline: text(&summary.baseline),
                rounds: row.rounds,
                outcome: failure.map_or(Outcome::Ok, |failure| failure.outcome),
                log: text(failure.map_or("", |failure| &failure.log)),
            };
            let mut record = |topology: &str, metric: &str, unit: &str, value, ratio| {
                out.serialize((
                    &subject,
                    topology,
                    metric,
                    unit,
                    numbers(value),
                    numbers(ratio),
                    is_virtual,
                ))
            };
            if failure.is_some() {
                record("", "", "", None, None)?;
            }
            for (key, figure) in &row.figures {
                record("", key, figure.unit, figure.value, figure.ratio)?;
            }
            let Some(traffic) = &row.locality else {
                continue;
            };
            let topology = traffic.topology();
            let count = |mean: &f64| {
                Some(Estimate {
                    mean: *mean,
                    interval: None,
                })
            };
            for (name, share) in &traffic.shares {
                record(&topology, name, "", count(share), None)?;
            }
            for (from, sent) in traffic.matrix.iter().flatten().enumerate() {
                for (to, sent) in sent.iter().enumerate() {
                    let metric = format!("sent_{from}_to_{to}");
                    record(&topology, &metric, "references", count(sent), None)?;
                }
            }
        }
    }
    Ok(out.into_inner()?)
}

fn numbers(estimate: Option<Estimate>) -> [Option<f64>; 3] {
    let (low, high) = estimate.and_then(|estimate| estimate.interval).unzip();
    [estimate.map(|estimate| estimate.mean), low, high]
}

/// A spreadsheet runs a cell that starts like a formula, even a quoted one, unless an apostrophe
/// comes first.
fn text(name: &str) -> String {
    let is_formula =
        name.trim_start().starts_with(['=', '+', '-', '@']) || name.starts_with(['\t', '\r']);
    format!("{}{name}", if is_formula { "'" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_spreadsheet_would_run_gets_an_apostrophe() {
        for name in ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "\r1"] {
            assert_eq!(text(name), format!("'{name}"));
        }
        for name in ["NAPS:threads=2", "", "a-b"] {
            assert_eq!(text(name), name);
        }
    }
}
