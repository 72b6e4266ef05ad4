//! What MMTk's statistics file says of the traffic between nodes, averaged over the rounds.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::compare::results::Results;
use crate::compare::statistics::arithmetic_mean;

pub const SHARES: [&str; 5] = ["gc_access", "spatial", "copy", "imbalance", "idle"];

#[derive(Serialize)]
pub struct Traffic {
    pub nodes: usize,
    #[serde(rename = "virtual")]
    pub is_virtual: bool,
    /// Those of [`SHARES`] that were counted.
    pub shares: BTreeMap<&'static str, f64>,
    /// References sent in a run: a row for each sending node, and a column for each receiving one.
    pub matrix: Option<Vec<Vec<f64>>>,
}

impl Traffic {
    /// `None` if a run failed, or if nothing was counted of nodes.
    pub fn of(results: &Results, case: usize, collector: usize) -> Option<Self> {
        if results.failure_of(case, collector).is_some() {
            return None;
        }
        let runs = results.runs_of(case, collector);
        let files: Vec<&Value> = runs
            .map(|run| run.execution.mmtk_stats.as_ref())
            .collect::<Option<_>>()?;
        let first = files.first()?;
        let nodes = first["nodes"].as_u64()? as usize;

        let mean_share = |name| {
            Some((
                name,
                arithmetic_mean(files.iter().map(|file| share(file, name)))?,
            ))
        };
        let sent = |from: usize, to: usize| {
            arithmetic_mean(
                files
                    .iter()
                    .map(|file| file["messages"]["matrix"][from][to].as_f64()),
            )
        };
        let row = |from| (0..nodes).map(|to| sent(from, to)).collect();
        let traffic = Self {
            nodes,
            is_virtual: first["virtual"].as_bool()?,
            shares: SHARES.into_iter().filter_map(mean_share).collect(),
            matrix: (0..nodes).map(row).collect(),
        };
        let is_counted = traffic.shares.keys().any(|name| *name != "idle");
        (is_counted || traffic.matrix.is_some()).then_some(traffic)
    }

    /// Such as `4 virtual nodes`.
    pub fn topology(&self) -> String {
        let kind = if self.is_virtual { "virtual" } else { "real" };
        let plural = if self.nodes == 1 { "" } else { "s" };
        format!("{} {kind} node{plural}", self.nodes)
    }
}

/// A worker that is looking for work counts as idle, as in the paper.
pub fn share(statistics: &Value, column: &str) -> Option<f64> {
    if column != "idle" {
        return statistics["locality"][column].as_f64();
    }
    let workers = statistics["worker_ms"].as_array()?;
    let sum = |part: &str| -> Option<f64> { workers.iter().map(|own| own[part].as_f64()).sum() };
    let busy = sum("busy")?;
    let on_the_wall = statistics["pause_ms"]["total"].as_f64()? * workers.len() as f64;
    // In lock step the workers' times add up to less, since they leave out the waits for a CPU.
    let accounted = sum("stealing").zip(sum("idle"));
    let paused = accounted.map_or(on_the_wall, |(stealing, idle)| {
        on_the_wall.min(busy + stealing + idle)
    });
    (paused > 0.0).then(|| 1.0 - busy / paused)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn idle_is_the_share_of_the_pauses_outside_packets() {
        let statistics = json!({
            "pause_ms": { "total": 10.0 },
            "worker_ms": [{ "busy": 10.0 }, { "busy": 5.0 }],
            "locality": { "gc_access": 0.5, "copy": null },
        });
        let figures = ["idle", "gc_access", "copy"].map(|column| share(&statistics, column));
        assert_eq!(figures, [Some(0.25), Some(0.5), None]);
    }

    #[test]
    fn idle_leaves_out_the_waits_of_workers_in_lock_step() {
        let statistics = json!({
            "pause_ms": { "total": 40.0 },
            "worker_ms": [
                { "busy": 10.0, "stealing": 0.0, "idle": 0.0 },
                { "busy": 5.0, "stealing": 0.0, "idle": 5.0 },
            ],
        });
        assert_eq!(share(&statistics, "idle"), Some(0.25));
    }
}
