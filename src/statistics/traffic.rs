//! What crosses between nodes in a trace: messages, and with `MMTK_COUNT_LOCALITY`, accesses.

use super::workers::Tally;
use crate::topology::NodeId;
use crossbeam::utils::CachePadded;
use serde_json::{json, Value};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// How many of some event stayed on one node.
#[derive(Default)]
pub(crate) struct Share {
    local: Tally,
    all: Tally,
}

impl Share {
    pub fn count(&self, from: NodeId, to: NodeId) {
        self.local.add((from == to).into());
        self.all.add(1);
    }
}

/// One worker's counts.
#[derive(Default)]
pub(crate) struct TrafficTallies {
    /// References, not batches.
    pub sent: Tally,
    pub received: Tally,
    pub scans: Share,
    pub references: Share,
    pub copies: Share,
    /// By node, the bytes of the objects that were copied there or marked there.
    pub bytes: Vec<Tally>,
}

pub(crate) struct Traffic {
    workers: Vec<CachePadded<TrafficTallies>>,
    nodes: usize,
    uses_messages: AtomicBool,
}

impl Traffic {
    pub fn new(workers: usize, nodes: usize) -> Self {
        let tallies = |_| {
            CachePadded::new(TrafficTallies {
                bytes: (0..nodes).map(|_| Tally::default()).collect(),
                ..Default::default()
            })
        };
        Self {
            workers: (0..workers).map(tallies).collect(),
            nodes,
            uses_messages: false.into(),
        }
    }

    pub fn worker(&self, ordinal: usize) -> &TrafficTallies {
        &self.workers[ordinal]
    }

    /// Says that the plan sends messages, so that none is a count of 0, and not null.
    pub fn expect_messages(&self) {
        self.uses_messages.store(true, Relaxed);
    }

    fn sum(&self, tally: impl Fn(&TrafficTallies) -> &Tally) -> u64 {
        self.workers.iter().map(|worker| tally(worker).get()).sum()
    }

    pub(super) fn messages(&self) -> Value {
        let counted = self.uses_messages.load(Relaxed);
        json!({
            "sent": counted.then(|| self.sum(|worker| &worker.sent)),
            "received": counted.then(|| self.sum(|worker| &worker.received)),
        })
    }

    pub(super) fn locality(&self) -> Value {
        let share = |share: fn(&TrafficTallies) -> &Share| {
            let all = self.sum(|worker| &share(worker).all);
            (all > 0).then(|| self.sum(|worker| &share(worker).local) as f64 / all as f64)
        };
        let bytes = (0..self.nodes).map(|node| self.sum(|worker| &worker.bytes[node]) as f64);
        let mean = bytes.clone().sum::<f64>() / self.nodes as f64;
        let variance = bytes.map(|bytes| (bytes - mean).powi(2)).sum::<f64>() / self.nodes as f64;
        json!({
            "gc_access": share(|worker| &worker.scans),
            "spatial": share(|worker| &worker.references),
            "copy": share(|worker| &worker.copies),
            "imbalance": (mean > 0.0).then(|| variance.sqrt() / mean),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_sum_over_the_workers_and_are_null_when_uncounted() {
        let traffic = Traffic::new(2, 2);
        assert_eq!(traffic.messages()["sent"], Value::Null);
        let [here, there] = [0, 1].map(NodeId::new);
        traffic.worker(0).scans.count(here, here);
        traffic.worker(1).scans.count(there, there);
        traffic.worker(1).scans.count(there, there);
        traffic.worker(1).scans.count(there, here);
        traffic.worker(0).bytes[0].add(300);
        traffic.worker(1).bytes[1].add(100);
        let expected =
            json!({ "gc_access": 0.75, "spatial": null, "copy": null, "imbalance": 0.5 });
        assert_eq!(traffic.locality(), expected);
    }
}
