//! Which worker belongs to which node, and how many of them take shared packets.

use crate::topology::{NodeId, Topology};

pub(super) struct Roster {
    node_of: Vec<NodeId>,
    /// For each node, its workers on duty.
    teams: Vec<Vec<usize>>,
    /// For each node, all nodes by distance, itself first.
    nearest: Vec<Vec<NodeId>>,
    on_duty: usize,
}

impl Roster {
    /// With `limited`, no more workers are on duty than can run at once. More would only take turns
    /// on the cores, each holding up the others with the packet in its hand.
    pub fn new(topology: &Topology, workers: usize, limited: bool) -> Self {
        // Round the nodes, a CPU at a time, so that small nodes fill up and drop out.
        let size = |node| topology.cpus(node).len();
        let rounds = 0..topology.nodes().map(size).max().unwrap_or(0);
        let order =
            rounds.flat_map(|round| topology.nodes().filter(move |&node| round < size(node)));
        let node_of: Vec<_> = order.cycle().take(workers).collect();

        let on_duty = match (limited, topology.is_virtual()) {
            (false, _) => workers,
            (true, false) => workers.min(topology.parallelism()),
            // A virtual topology is there to exercise every node.
            (true, true) => workers.min(topology.parallelism().max(topology.node_count())),
        };
        let team = |node| {
            (0..on_duty)
                .filter(|&worker| node_of[worker] == node)
                .collect()
        };
        Self {
            teams: topology.nodes().map(team).collect(),
            nearest: topology
                .nodes()
                .map(|node| topology.nearest_first(node))
                .collect(),
            node_of,
            on_duty,
        }
    }

    pub fn workers(&self) -> usize {
        self.node_of.len()
    }

    /// The workers below this take shared packets. The rest run only what is designated to them.
    pub fn on_duty(&self) -> usize {
        self.on_duty
    }

    pub fn node_of(&self, worker: usize) -> NodeId {
        self.node_of[worker]
    }

    pub fn team(&self, node: NodeId) -> &[usize] {
        &self.teams[node.index()]
    }

    pub fn nearest_nodes(&self, node: NodeId) -> &[NodeId] {
        &self.nearest[node.index()]
    }

    pub fn nearest_workers(&self, node: NodeId) -> impl Iterator<Item = usize> + '_ {
        self.nearest_nodes(node)
            .iter()
            .flat_map(|&node| self.team(node))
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
        let roster = Roster::new(&machine.topology(System), 8, true);
        assert_eq!(roster.node_of, [0, 1, 2, 0, 2, 0, 0, 1].map(NodeId::new));
        assert_eq!(roster.teams, [vec![0, 3, 5], vec![1], vec![2, 4]]);
    }

    #[test]
    fn a_quota_limits_the_workers_on_duty_and_the_nearest_serve_the_other_nodes() {
        let machine = Fake {
            quota: Some(2),
            in_line: true,
            ..Fake::new(&[0, 1, 2, 3], 16)
        };
        let topology = machine.topology(System);
        let roster = Roster::new(&topology, 64, true);
        assert_eq!(roster.on_duty(), 2);
        assert!(roster.nearest_workers(NodeId::new(3)).eq([1, 0]));
        assert_eq!(Roster::new(&topology, 64, false).on_duty(), 64);
    }

    #[test]
    fn every_virtual_node_has_a_worker_on_duty_if_there_are_enough() {
        let roster = Roster::new(&Fake::new(&[0], 2).topology(Virtual(4)), 8, true);
        assert_eq!(roster.teams, [[0], [1], [2], [3]]);
    }
}
