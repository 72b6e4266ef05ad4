//! What a running instance says of itself, under any plan.

use crate::memory::{Memory, Role};
use crate::statistics::Statistics;
use crate::topology::cpu_list;
use crate::vm::VMBinding;
use crate::MMTK;
use serde::Serialize;
use serde_json::json;

/// The bytes of one node's pages.
#[derive(Clone, Default, Serialize)]
struct NodeMemory {
    resident: usize,
    /// This and the next two are those that a space has in use.
    young: usize,
    old: usize,
    large: usize,
}

/// It stops nothing, so the figures may be those of slightly different moments.
fn memory_by_node(memory: &Memory) -> Vec<NodeMemory> {
    let regions = &memory.regions;
    let mut nodes = vec![NodeMemory::default(); memory.topology.node_count()];
    for region in regions.used().map(|index| regions.start(index)) {
        let holders = match regions.sole_node(region) {
            Some(node) => std::slice::from_mut(&mut nodes[node.index()]),
            None => &mut nodes[..],
        };
        let pages = regions.around(region);
        let [resident, used] = [
            memory.resident_in(pages.clone()),
            memory.committed_in(pages),
        ]
        .map(|bytes| bytes / holders.len());
        for node in holders {
            node.resident += resident;
            *match regions.role(region) {
                Role::Free => continue,
                Role::Large => &mut node.large,
                Role::Old | Role::Evacuated | Role::SizeClass => &mut node.old,
                Role::Eden | Role::Survivor | Role::ToSurvivor | Role::Retained => &mut node.young,
            } += used;
        }
    }
    nodes
}

/// The statistics so far, as a JSON object. It has the fields of the statistics file that are being
/// counted, and `memory` by node.
pub fn statistics<VM: VMBinding>(mmtk: &MMTK<VM>) -> String {
    let numa = &mmtk.scheduler.numa;
    let mut report =
        (numa.statistics()).map_or_else(|| numa.activity.report(), Statistics::report_so_far);
    let plan = mmtk.get_plan().as_region_plan();
    report["memory"] = json!(plan.map(|plan| memory_by_node(plan.heap().memory().0)));
    format!("{report:#}")
}

/// For people to read: lines that give the plan, its policies, the nodes and their workers.
pub fn describe<VM: VMBinding>(mmtk: &MMTK<VM>) -> String {
    let (numa, options) = (&mmtk.scheduler.numa, &mmtk.options);
    let topology = numa.topology();
    let mut lines = vec![format!("Plan: {:?}", *options.plan)];
    let policies = mmtk.get_plan().as_region_plan().map(|plan| plan.policies());
    lines.extend(policies.map(|policies| format!("Policies: {policies}")));
    lines.push(format!(
        "Scheduler: {}",
        <&str>::from(options.chosen_scheduler())
    ));
    let kind = if topology.is_virtual() {
        " (virtual)"
    } else {
        ""
    };
    lines.push(format!("NUMA Nodes: {}{kind}", topology.node_count()));
    for node in topology.nodes() {
        let workers = 0..mmtk.scheduler.num_workers();
        let workers = workers
            .filter(|&worker| numa.node_of_worker(worker) == node)
            .count();
        let cpus = cpu_list(topology.cpus(node).iter().copied());
        lines.push(format!(
            "Node {}: CPUs {cpus}, workers {workers}",
            node.index()
        ));
    }
    lines.join("\n")
}
