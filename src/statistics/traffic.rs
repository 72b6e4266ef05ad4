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
    /// References, not batches, by the node that they went to.
    pub sent: Vec<Tally>,
    pub received: Tally,
    pub scans: Share,
    pub references: Share,
    pub copies: Share,
    /// By node, the bytes of the objects that were copied there or marked there.
    pub bytes: Vec<Tally>,
}

pub(crate) struct Traffic {
    node_of: Vec<NodeId>,
    workers: Vec<CachePadded<TrafficTallies>>,
    nodes: usize,
    uses_messages: AtomicBool,
}

impl Traffic {
    /// For workers on these nodes.
    pub fn new(node_of: Vec<NodeId>, nodes: usize) -> Self {
        let by_node = || (0..nodes).map(|_| Tally::default()).collect();
        let tallies = |_| {
            CachePadded::new(TrafficTallies {
                sent: by_node(),
                bytes: by_node(),
                ..Default::default()
            })
        };
        Self {
            workers: node_of.iter().map(tallies).collect(),
            node_of,
            nodes,
            uses_messages: false.into(),
        }
    }

    /// The node of each worker.
    pub(super) fn nodes_of_workers(&self) -> &[NodeId] {
        &self.node_of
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
        let mut matrix = vec![vec![0; self.nodes]; self.nodes];
        for (worker, from) in self.workers.iter().zip(&self.node_of) {
            for (total, sent) in matrix[from.index()].iter_mut().zip(&worker.sent) {
                *total += sent.get();
            }
        }
        json!({
            "sent": counted.then(|| matrix.iter().flatten().sum::<u64>()),
            "matrix": counted.then_some(&matrix),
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
        let [here, there] = [0, 1].map(NodeId::new);
        let traffic = Traffic::new(vec![here, there], 2);
        assert_eq!(traffic.messages()["sent"], Value::Null);
        traffic.expect_messages();
        traffic.worker(1).sent[0].add(7);
        assert_eq!(traffic.messages()["matrix"], json!([[0, 0], [7, 0]]));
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
