//! The topology in words, for `numagc topology`.

use super::machine::Cpu;
use super::memory::Mapping;
use super::nodes::{NodeId, Placement, Topology};
use itertools::Itertools;
use std::io::ErrorKind;

/// CPUs as the kernel lists them: `0-3,8`.
pub(crate) fn cpu_list(cpus: impl IntoIterator<Item = Cpu>) -> String {
    let singles = cpus.into_iter().sorted().map(|Cpu(cpu)| (cpu, cpu));
    let runs = singles.coalesce(|low, high| match high.0 - low.1 {
        1 => Ok((low.0, high.1)),
        _ => Err((low, high)),
    });
    let mut runs = runs.map(|run| match run {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    });
    Some(runs.join(","))
        .filter(|list| !list.is_empty())
        .unwrap_or("none".into())
}

impl Topology {
    /// The kernel's nodes, and then the heap's. It also warns of what a collector passes over in silence.
    pub fn survey(&self) -> String {
        let mut lines = self.survey_kernel();
        // Only an attempt shows whether a policy may be set.
        if let Ok(scratch) = Mapping::new(1) {
            self.place(scratch.range(), Placement::Node(NodeId::new(0)));
        }
        let kind = if self.is_virtual() {
            " (virtual: no memory is bound)"
        } else if self.follows_process_policy() {
            " (no memory is bound: pages follow the process's memory policy)"
        } else {
            ""
        };
        lines.push(format!("Nodes of the heap{kind}"));
        for (index, node) in self.nodes.iter().enumerate() {
            let memory = node
                .memory
                .map(|memory| format!(", memory of kernel node {}", memory.0));
            let cpus = cpu_list(node.cpus.iter().copied());
            lines.push(format!(
                "  {index}: CPUs {cpus}{}",
                memory.unwrap_or_default()
            ));
        }
        lines.join("\n") + "\n"
    }

    fn survey_kernel(&self) -> Vec<String> {
        let machine = &*self.machine;
        let online = machine.online_nodes();
        if machine
            .process_policy()
            .is_err_and(|cause| cause.kind() == ErrorKind::Unsupported)
        {
            if online.len() > 1 {
                self.warn("the kernel has several nodes, but without libnuma (libnuma1) they count as one");
            }
            return vec![
                "Nodes of the kernel: unknown, for want of NUMA support or of libnuma".into(),
            ];
        }
        if online.len() > 1 && machine.balances_pages() && !self.follows_process_policy() {
            self.warn(
                "kernel.numa_balancing is on, so the kernel moves the pages of first-touch spaces",
            );
        }
        let mut lines = vec!["Nodes of the kernel".to_owned()];
        for &node in &online {
            let cpus = machine.allowed_cpus().into_iter();
            let cpus = cpu_list(cpus.filter(|&cpu| machine.node_of(cpu) == Some(node)));
            let distances = online
                .iter()
                .map(|&other| machine.distance(node, other))
                .join(" ");
            let mebibytes = machine.memory_bytes(node) >> 20;
            lines.push(format!(
                "  {}: allowed CPUs {cpus}, memory {mebibytes} MiB, distances {distances}",
                node.0
            ));
        }
        let is_unused = |node: &&_| machine.has_memory(**node) && !self.memories.contains(node);
        let unused = online
            .iter()
            .filter(is_unused)
            .map(|node| node.0)
            .join(", ");
        if !unused.is_empty() && !self.is_virtual() && !self.follows_process_policy() {
            self.warn(&format!("the heap is not placed on kernel node {unused}: no allowed CPU may use it as its own"));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::TopologyChoice::System;
    use crate::topology::fake::Fake;

    fn survey(machine: Fake) -> (String, String) {
        let text = machine.topology(System).survey();
        (text, machine.state.lock().unwrap().warnings.join("\n"))
    }

    #[test]
    fn cpus_are_listed_in_runs() {
        assert_eq!(cpu_list([8, 0, 1, 2, 10, 11].map(Cpu)), "0-2,8,10-11");
        assert_eq!(cpu_list([]), "none");
    }

    #[test]
    fn kernel_nodes_keep_their_numbers_and_a_sound_machine_gets_no_warning() {
        let expected = "Nodes of the kernel
  8: allowed CPUs 0-1, memory 1024 MiB, distances 10 20
  252: allowed CPUs 2-3, memory 1024 MiB, distances 20 10
Nodes of the heap
  0: CPUs 0-1, memory of kernel node 8
  1: CPUs 2-3, memory of kernel node 252
";
        assert_eq!(
            survey(Fake::new(&[8, 252], 2)),
            (expected.into(), String::new())
        );
    }

    #[test]
    fn a_policy_of_the_process_is_reported_and_may_use_any_node() {
        let (text, warnings) = survey(Fake {
            directed: true,
            allowed_cpus: vec![0],
            balances_pages: true,
            ..Fake::new(&[0, 1], 2)
        });
        assert!(
            text.contains("follow the process's memory policy"),
            "{text}"
        );
        assert_eq!(warnings, "");
    }

    #[test]
    fn what_defeats_placement_gets_a_warning() {
        let sound = || Fake::new(&[0, 1], 2);
        for (machine, cause) in [
            (
                Fake {
                    get_policy_errno: Some(libc::ENOSYS),
                    ..sound()
                },
                "libnuma",
            ),
            (
                Fake {
                    get_policy_errno: Some(libc::EPERM),
                    ..sound()
                },
                "CAP_SYS_NICE",
            ),
            (
                Fake {
                    set_policy_errno: Some(libc::EPERM),
                    ..sound()
                },
                "mbind failed",
            ),
            (
                Fake {
                    balances_pages: true,
                    ..sound()
                },
                "numa_balancing",
            ),
            (
                Fake {
                    allowed_cpus: vec![0],
                    ..sound()
                },
                "kernel node 1",
            ),
        ] {
            let warnings = survey(machine).1;
            assert!(warnings.contains(cause), "{cause}: {warnings}");
        }
    }
}
