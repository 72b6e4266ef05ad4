//! Where the node-local scheduler would put its workers, in words, for `numagc topology`.

use super::affinity::CpuAffinity;
use super::worker_map::WorkerMap;
use crate::options::Technique;
use crate::topology::{cpu_list, Topology};
use crate::util::options::{AffinityKind, Options};
use itertools::Itertools;
use std::sync::Arc;

pub(crate) fn survey(topology: &Arc<Topology>, options: &Options) -> String {
    let uses = |technique| !options.scheduler_without.contains(technique);
    let worker_map = WorkerMap::new(topology, *options.threads, uses(Technique::WorkerLimit));
    let affinity = uses(Technique::Binding).then(|| CpuAffinity::new(topology, &worker_map));
    let unserved = topology
        .nodes()
        .filter(|&node| worker_map.workers_of(node).is_empty());
    let unserved = unserved.map(|node| node.index()).join(", ");
    if !unserved.is_empty() {
        topology.warn(&format!(
            "node {unserved} has no worker, so it is collected from another"
        ));
    }
    if *options.thread_affinity != AffinityKind::OsDefault {
        topology.warn("thread_affinity is set, so workers go where it says and not as below");
    }
    let mut lines = (0..worker_map.workers()).map(|worker| {
        let node = worker_map.node_of(worker);
        let own_cpus = affinity
            .as_ref()
            .and_then(|affinity| affinity.cpus_of(worker));
        let cpus = cpu_list(own_cpus.unwrap_or_else(|| topology.cpus(node).to_vec()));
        let note = if worker < worker_map.enabled() {
            ""
        } else {
            ", asleep for want of a CPU"
        };
        format!("  {worker}: node {}, CPUs {cpus}{note}\n", node.index())
    });
    format!("Workers\n{}", lines.join(""))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::TopologyChoice::System;
    use crate::topology::fake::Fake;

    #[test]
    fn a_quota_leaves_a_worker_asleep_and_a_node_unserved() {
        let machine = Fake {
            quota: Some(2),
            ..Fake::new(&[0, 1, 2], 4)
        };
        let mut options = Options::default();
        options.threads.set(3);
        let expected = "Workers
  0: node 0, CPUs 0-3
  1: node 1, CPUs 4-7
  2: node 2, CPUs 8-11, asleep for want of a CPU
";
        assert_eq!(
            survey(&Arc::new(machine.topology(System)), &options),
            expected
        );
        assert!(machine.state.lock().unwrap().warnings[0].starts_with("node 2 has no worker"));
    }
}
