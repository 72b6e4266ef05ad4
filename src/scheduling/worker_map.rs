//! Which worker belongs to which node, and how many of them take shared packets.

use crate::topology::{NodeId, Topology};

pub(super) struct WorkerMap {
    node_of: Vec<NodeId>,
    /// For each node, its enabled workers.
    by_node: Vec<Vec<usize>>,
    /// For each node, all nodes by distance, itself first.
    nearest: Vec<Vec<NodeId>>,
    enabled: usize,
}

impl WorkerMap {
    /// With `limited`, no more workers are enabled than can run at once. More would only share the
    /// cores, each holding up the others with the packet that it is running.
    pub fn new(topology: &Topology, workers: usize, limited: bool) -> Self {
        // Round the nodes, a CPU at a time, so that small nodes fill up and drop out.
        let size = |node| topology.cpus(node).len();
        let rounds = 0..topology.nodes().map(size).max().unwrap_or(0);
        let order =
            rounds.flat_map(|round| topology.nodes().filter(move |&node| round < size(node)));
        let node_of: Vec<_> = order.cycle().take(workers).collect();

        let enabled = match (limited, topology.is_virtual()) {
            (false, _) => workers,
            (true, false) => workers.min(topology.parallelism()),
            // A virtual topology is there to exercise every node.
            (true, true) => workers.min(topology.parallelism().max(topology.node_count())),
        };
        let workers_of = |node| {
            (0..enabled)
                .filter(|&worker| node_of[worker] == node)
                .collect()
        };
        Self {
            by_node: topology.nodes().map(workers_of).collect(),
            nearest: topology
                .nodes()
                .map(|node| topology.nearest_first(node))
                .collect(),
            node_of,
            enabled,
        }
    }

    pub fn workers(&self) -> usize {
        self.node_of.len()
    }

    /// The workers below this are *enabled*: they take shared packets. The rest run only what is
    /// designated to them.
    pub fn enabled(&self) -> usize {
        self.enabled
    }

    pub fn node_of(&self, worker: usize) -> NodeId {
        self.node_of[worker]
    }

    pub fn workers_of(&self, node: NodeId) -> &[usize] {
        &self.by_node[node.index()]
    }

    pub fn nearest_nodes(&self, node: NodeId) -> &[NodeId] {
        &self.nearest[node.index()]
    }

    pub fn nearest_workers(&self, node: NodeId) -> impl Iterator<Item = usize> + '_ {
        self.nearest_nodes(node)
            .iter()
            .flat_map(|&node| self.workers_of(node))
            .copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::TopologyChoice::{System, Virtual};
    use crate::topology::fake::Fake;

    #[test]
    fn workers_spread_over_uneven_nodes_without_overfilling_one() {
        let machine = Fake {
            layout: vec![0, 0, 0, 1, 2, 2],
            ..Fake::new(&[0, 1, 2], 2)
        };
        let worker_map = WorkerMap::new(&machine.topology(System), 8, true);
        assert_eq!(
            worker_map.node_of,
            [0, 1, 2, 0, 2, 0, 0, 1].map(NodeId::new)
        );
        assert_eq!(worker_map.by_node, [vec![0, 3, 5], vec![1], vec![2, 4]]);
    }

    #[test]
    fn a_quota_limits_the_enabled_workers_and_the_nearest_serve_the_other_nodes() {
        let machine = Fake {
            quota: Some(2),
            in_line: true,
            ..Fake::new(&[0, 1, 2, 3], 16)
        };
        let topology = machine.topology(System);
        let worker_map = WorkerMap::new(&topology, 64, true);
        assert_eq!(worker_map.enabled(), 2);
        assert!(worker_map.nearest_workers(NodeId::new(3)).eq([1, 0]));
        assert_eq!(WorkerMap::new(&topology, 64, false).enabled(), 64);
    }

    #[test]
    fn every_virtual_node_has_an_enabled_worker_if_there_are_enough() {
        let worker_map = WorkerMap::new(&Fake::new(&[0], 2).topology(Virtual(4)), 8, true);
        assert_eq!(worker_map.by_node, [[0], [1], [2], [3]]);
    }
}
