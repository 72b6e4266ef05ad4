//! Groups the allowed CPUs into nodes.
//!
//! Every node that comes out has a CPU and memory, both allowed, so every part of the heap has a
//! processor near it. A CPU whose own node has no allowed memory joins the nearest that has. Memory
//! that no CPU joins serves only as the kernel's overflow.

use super::machine::{Cpu, KernelNode, Machine, ProcessPolicy};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::io::ErrorKind;

/// Beyond this, nodes are merged into their nearest.
const MAX_NODES: usize = 64;

pub(super) struct Node {
    pub cpus: Vec<Cpu>,
    /// Whose memory it uses. None on a machine without NUMA, and on a virtual topology.
    pub memory: Option<KernelNode>,
}

#[derive(Default)]
pub(super) struct Discovery {
    pub nodes: Vec<Node>,
    /// The nodes that the user has confined the process's memory to.
    pub bound: Option<Vec<KernelNode>>,
    /// The user has said where the process's pages go.
    pub follows_process_policy: bool,
    /// The kernel does not let us set memory policies.
    pub denied: bool,
}

pub(super) fn imagine(machine: &dyn Machine, count: usize) -> Discovery {
    let cpus = machine.allowed_cpus();
    let node = |_| Node {
        cpus: cpus.clone(),
        memory: None,
    };
    Discovery {
        nodes: (0..count).map(node).collect(),
        follows_process_policy: matches!(machine.process_policy(), Ok(ProcessPolicy::Directed)),
        ..Discovery::default()
    }
}

/// With `by_cache`, CPUs that share memory but not their last-level cache are separate nodes.
pub(super) fn discover(machine: &dyn Machine, by_cache: bool) -> Discovery {
    let policy = machine.process_policy();
    let follows_process_policy = matches!(policy, Ok(ProcessPolicy::Directed));
    let (has_numa, bound, denial) = match policy {
        Ok(ProcessPolicy::Bind(bound)) => (true, Some(bound), None),
        Ok(ProcessPolicy::Local | ProcessPolicy::Directed) => (true, None, None),
        Err(cause) if cause.kind() == ErrorKind::Unsupported => (false, None, None),
        Err(cause) => (true, None, Some(cause)),
    };
    let mut usable = if has_numa {
        machine.allowed_nodes()
    } else {
        Vec::new()
    };
    usable.retain(|node| {
        machine.has_memory(*node) && bound.as_ref().is_none_or(|bound| bound.contains(node))
    });

    let mut groups = BTreeMap::<_, Vec<Cpu>>::new();
    for (cpu, memory) in assign_memory(machine, &usable) {
        let cache = by_cache.then(|| machine.cache_of(cpu));
        groups.entry((memory, cache)).or_default().push(cpu);
    }
    let mut nodes: Vec<Node> = Vec::new();
    for ((memory, _), cpus) in groups {
        if nodes.len() < MAX_NODES {
            nodes.push(Node { cpus, memory });
        } else {
            let cost = |node: &&mut Node| (distance(machine, memory, node.memory), node.cpus.len());
            let nearest = nodes.iter_mut().min_by_key(cost);
            nearest.expect("there are nodes").cpus.extend(cpus);
        }
    }

    let placement_matters = !nodes.iter().map(|node| node.memory).all_equal();
    if let Some(cause) = denial.as_ref().filter(|_| placement_matters) {
        machine.warn(&refusal("get_mempolicy", cause));
    }
    Discovery {
        nodes,
        bound: bound.map(|_| usable),
        follows_process_policy,
        denied: denial.is_some(),
    }
}

/// Pairs each allowed CPU with the one of `usable` whose memory it is to use.
fn assign_memory(machine: &dyn Machine, usable: &[KernelNode]) -> Vec<(Cpu, Option<KernelNode>)> {
    let cpus = machine.allowed_cpus().into_iter();
    if usable.is_empty() {
        return cpus.map(|cpu| (cpu, None)).collect();
    }
    let (mut assigned, strays): (Vec<_>, Vec<_>) = cpus
        .map(|cpu| (cpu, machine.node_of(cpu)))
        .partition(|(_, own)| own.is_some_and(|own| usable.contains(&own)));

    let owners = strays.iter().filter_map(|(_, own)| *own).sorted().dedup();
    let barred = owners
        .filter(|own| machine.has_memory(*own))
        .map(|own| own.0)
        .join(", ");
    if !barred.is_empty() {
        let allowed = usable.iter().map(|node| node.0).join(", ");
        machine.warn(&format!(
            "the process may run on node {barred} but has memory only on node {allowed}, \
             so the heap is remote from there"
        ));
    }

    for (cpu, own) in strays {
        let nearest = usable.iter().map(|node| Some(*node)).min_by_key(|node| {
            let load = assigned.iter().filter(|(_, memory)| memory == node).count();
            (distance(machine, own, *node), load)
        });
        assigned.push((cpu, nearest.flatten()));
    }
    assigned.sort();
    assigned
}

pub(super) fn distance(
    machine: &dyn Machine,
    from: Option<KernelNode>,
    to: Option<KernelNode>,
) -> u32 {
    from.zip(to)
        .map_or(0, |(from, to)| machine.distance(from, to))
}

/// The warning for a memory policy call that failed.
pub(super) fn refusal(call: &str, cause: &std::io::Error) -> String {
    let hint = match cause.kind() {
        ErrorKind::PermissionDenied => " (a container needs CAP_SYS_NICE for it)",
        ErrorKind::OutOfMemory => " (see vm.max_map_count)",
        _ => "",
    };
    format!("{call} failed: {cause}{hint}; pages go to the node that first touches them")
}
