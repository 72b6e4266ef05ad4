//! Shapes of machine that break NUMA-aware programs.

use super::fake::Fake;
use super::linux::Linux;
use super::machine::{Cpu, Machine};
use super::nodes::{NodeId, Placement, Topology};
use crate::options::TopologyChoice;
use crate::util::Address;
use itertools::Itertools;
use TopologyChoice::{System, Virtual, L3};

fn cpus(topology: &Topology) -> Vec<Vec<usize>> {
    let of = |node| topology.cpus(node).iter().map(|cpu| cpu.0).collect();
    topology.nodes().map(of).collect()
}

/// What the kernel is told when a range goes to each node in turn, and is then interleaved.
fn policies(machine: &Fake, topology: &Topology) -> Vec<String> {
    for placement in topology
        .nodes()
        .map(Placement::Node)
        .chain([Placement::Interleaved])
    {
        topology.place(Address::ZERO..Address::ZERO + 4096usize, placement);
    }
    std::mem::take(&mut machine.state.lock().unwrap().policies)
}

fn warnings(machine: &Fake) -> Vec<String> {
    machine.state.lock().unwrap().warnings.clone()
}

fn node_on(machine: &Fake, topology: &Topology, cpu: usize) -> usize {
    machine.state.lock().unwrap().current_cpu = cpu;
    topology.current_node().index()
}

/// The answer for a page that was meant for the heap's node `intended`, and lies on kernel node `found`.
fn node_of_page(
    machine: &Fake,
    topology: &Topology,
    intended: usize,
    found: Option<usize>,
) -> usize {
    machine.state.lock().unwrap().page_node = found;
    topology
        .node_of_page(Address::ZERO, NodeId::new(intended))
        .index()
}

#[test]
fn a_policy_that_directs_the_pages_of_the_process_is_not_overridden() {
    let plain = || Fake::new(&[0, 1], 2);
    let machine = Fake {
        directed: true,
        ..plain()
    };
    let topology = machine.topology(System);
    assert!(topology.follows_process_policy());
    assert_eq!(cpus(&topology), [[0, 1], [2, 3]]);
    assert!(policies(&machine, &topology).is_empty() && warnings(&machine).is_empty());
    assert_eq!(node_of_page(&machine, &topology, 0, Some(1)), 1);

    for bound in [None, Some(vec![0, 1])] {
        let machine = Fake { bound, ..plain() };
        assert!(!machine.topology(System).follows_process_policy());
    }
}

#[test]
fn a_page_belongs_to_the_node_nearest_to_where_the_kernel_put_it() {
    let nodes = vec![2, 4, 6, 7, 8];
    let machine = Fake {
        with_memory: nodes.clone(),
        cpuset_nodes: nodes,
        in_line: true,
        ..Fake::new(&[2, 6, 8], 1)
    };
    let topology = machine.topology(System);
    assert!(topology.has_several_memories());
    for (found, by_intended) in [
        (Some(2), [0, 0, 0]),
        (Some(8), [2, 2, 2]),
        // These two have no CPUs, and each lies midway between two nodes of the heap.
        (Some(4), [0, 1, 0]),
        (Some(7), [1, 1, 2]),
        (None, [0, 1, 2]),
    ] {
        let answers = [0, 1, 2].map(|intended| node_of_page(&machine, &topology, intended, found));
        assert_eq!(answers, by_intended, "on {found:?}");
    }
}

#[test]
fn a_page_stays_with_its_cache_while_it_is_in_the_memory_of_that_cache() {
    let machine = Fake {
        cpus_per_cache: 2,
        ..Fake::new(&[0, 1], 4)
    };
    let topology = machine.topology(L3);
    let answers = [0, 1, 2, 3].map(|intended| node_of_page(&machine, &topology, intended, Some(1)));
    assert_eq!(answers, [2, 2, 2, 3]);
}

#[test]
fn the_kernel_is_not_asked_for_a_page_when_its_answer_cannot_matter() {
    let failing = |errno| Fake {
        get_policy_errno: Some(errno),
        ..Fake::new(&[0, 1], 2)
    };
    let two_caches = Fake {
        cpus_per_cache: 1,
        ..Fake::new(&[0], 2)
    };
    for (machine, choice) in [
        (Fake::new(&[0], 2), System),
        (two_caches, L3),
        (Fake::new(&[0, 1], 2), Virtual(2)),
        (failing(libc::EPERM), System),
        (failing(libc::ENOSYS), System),
    ] {
        let topology = machine.topology(choice);
        let last = topology.node_count() - 1;
        assert!(!topology.has_several_memories());
        assert_eq!(node_of_page(&machine, &topology, last, Some(0)), last);
        assert_eq!(machine.state.lock().unwrap().page_queries, 0);
    }
}

#[test]
fn cpus_without_memory_join_the_nearest_node() {
    let machine = Fake {
        with_memory: vec![1, 2],
        in_line: true,
        ..Fake::new(&[0, 1, 2, 3], 12)
    };
    let topology = machine.topology(System);
    assert_eq!(
        cpus(&topology),
        [(0..24).collect_vec(), (24..48).collect_vec()]
    );
    assert_eq!(
        policies(&machine, &topology),
        ["Prefer1", "Prefer2", "Interleave[1,2]"]
    );
    assert!(warnings(&machine).is_empty());
}

#[test]
fn cpus_without_memory_spread_evenly_on_a_tie() {
    let machine = Fake {
        with_memory: vec![1, 2],
        ..Fake::new(&[0, 1, 2, 3], 12)
    };
    let cpus = cpus(&machine.topology(System));
    assert_eq!((cpus[0].len(), cpus[1].len()), (24, 24));
    assert!((12..24).all(|cpu| cpus[0].contains(&cpu) && cpus[1].contains(&(cpu + 12))));
}

#[test]
fn every_node_has_a_cpu_when_the_memory_has_none() {
    let nodes = vec![0, 1, 3];
    let machine = Fake {
        with_memory: nodes.clone(),
        cpuset_nodes: nodes,
        ..Fake::new(&[2], 4)
    };
    assert_eq!(
        cpus(&machine.topology(System)),
        [vec![0, 3], vec![1], vec![2]]
    );

    let machine = Fake {
        in_line: true,
        ..machine
    };
    let topology = machine.topology(System);
    assert_eq!(cpus(&topology), [[0, 2], [1, 3]]);
    assert_eq!(
        policies(&machine, &topology),
        ["Prefer1", "Prefer3", "Interleave[1,3]"]
    );
    assert!(warnings(&machine).is_empty());
}

#[test]
fn sparse_nodes_are_dense_inside_and_keep_their_numbers_outside() {
    let machine = Fake::new(&[0, 8, 252, 253, 254, 255], 2);
    let topology = machine.topology(System);
    assert_eq!(node_on(&machine, &topology, 11), 5);
    assert_eq!(
        policies(&machine, &topology)[5..],
        ["Prefer255", "Interleave[0,8,252,253,254,255]"]
    );

    let machine = Fake::new(&[2, 3], 2);
    let topology = machine.topology(System);
    assert_eq!(
        policies(&machine, &topology),
        ["Prefer2", "Prefer3", "Interleave[2,3]"]
    );
}

#[test]
fn a_thread_is_on_the_node_that_the_kernel_gives_for_its_present_cpu() {
    let machine = Fake {
        layout: (0..88).map(|cpu| cpu % 44 / 11).collect(),
        ..Fake::new(&[0, 1, 2, 3], 22)
    };
    let topology = machine.topology(System);
    for (cpu, node) in [
        (10, 0),
        (11, 1),
        (44, 0),
        (54, 0),
        (55, 1),
        (87, 3),
        (500, 0),
    ] {
        assert_eq!(node_on(&machine, &topology, cpu), node, "CPU {cpu}");
    }
}

#[test]
fn only_allowed_cpus_and_their_nodes_are_used() {
    let machine = Fake {
        allowed_cpus: vec![4, 5, 6, 7],
        ..Fake::new(&[0, 1, 2, 3], 4)
    };
    let topology = machine.topology(System);
    assert_eq!(cpus(&topology), [[4, 5, 6, 7]]);
    assert!(policies(&machine, &topology).is_empty() && warnings(&machine).is_empty());
}

#[test]
fn a_full_node_spills_only_to_nodes_that_the_user_allows() {
    let machine = Fake {
        allowed_cpus: vec![1, 2],
        bound: Some(vec![1, 2]),
        ..Fake::new(&[0, 1, 2, 3], 1)
    };
    let expected = [
        "PreferWithin1,[1,2]",
        "PreferWithin2,[1,2]",
        "Interleave[1,2]",
    ];
    assert_eq!(policies(&machine, &machine.topology(System)), expected);
}

#[test]
fn masks_that_disagree_give_one_warning_that_memory_is_remote() {
    let on_node_0 = || Fake {
        allowed_cpus: vec![0, 1],
        ..Fake::new(&[0, 5], 2)
    };
    for machine in [
        Fake {
            bound: Some(vec![5]),
            ..on_node_0()
        },
        Fake {
            cpuset_nodes: vec![5],
            ..on_node_0()
        },
    ] {
        assert_eq!(cpus(&machine.topology(System)), [[0, 1]]);
        let [warning] = &warnings(&machine)[..] else {
            panic!("not one warning")
        };
        assert!(
            warning.contains("only on node 5") && warning.contains("remote"),
            "{warning}"
        );
    }
}

#[test]
fn denied_policy_calls_give_one_warning_and_leave_first_touch() {
    for get_policy_errno in [Some(libc::EPERM), None] {
        let set_policy_errno = Some(libc::EPERM);
        let machine = Fake {
            get_policy_errno,
            set_policy_errno,
            ..Fake::new(&[0, 1], 2)
        };
        let topology = machine.topology(System);
        assert_eq!(topology.node_count(), 2);
        assert!(policies(&machine, &topology).is_empty());
        let [warning] = &warnings(&machine)[..] else {
            panic!("not one warning")
        };
        assert!(
            warning.contains("not permitted") && warning.contains("first"),
            "{warning}"
        );
    }
}

#[test]
fn a_machine_without_numa_or_with_one_node_is_silent() {
    for (errno, nodes) in [(libc::ENOSYS, &[0, 1][..]), (libc::EPERM, &[0])] {
        let machine = Fake {
            get_policy_errno: Some(errno),
            ..Fake::new(nodes, 4 / nodes.len())
        };
        let topology = machine.topology(System);
        assert_eq!(cpus(&topology), [[0, 1, 2, 3]]);
        assert!(policies(&machine, &topology).is_empty() && warnings(&machine).is_empty());
    }
}

#[test]
fn nodes_beyond_64_are_merged_and_lose_no_cpu() {
    for count in [64, 70] {
        let topology = Fake::new(&(0..count).collect_vec(), 2).topology(System);
        assert_eq!(topology.node_count(), 64);
        assert!(cpus(&topology)
            .concat()
            .into_iter()
            .sorted()
            .eq(0..2 * count));
    }
}

#[test]
fn each_cache_is_a_node_that_is_nearest_to_those_with_the_same_memory() {
    let machine = Fake {
        cpus_per_cache: 2,
        ..Fake::new(&[0, 1], 4)
    };
    let topology = machine.topology(L3);
    assert_eq!(cpus(&topology), [[0, 1], [2, 3], [4, 5], [6, 7]]);
    let expected = [
        "Prefer0",
        "Prefer0",
        "Prefer1",
        "Prefer1",
        "Interleave[0,1]",
    ];
    assert_eq!(policies(&machine, &topology), expected);
    assert_eq!(
        topology.nearest_first(NodeId::new(1)),
        [1, 0, 2, 3].map(NodeId::new)
    );
}

#[test]
fn virtual_nodes_go_to_threads_in_turn_and_bind_no_memory() {
    let machine = Fake::new(&[0, 1], 2);
    let topology = machine.topology(Virtual(3));
    let node_of_new_thread = |adopted: Option<usize>| {
        let ask = || {
            adopted.inspect(|&node| topology.adopt(NodeId::new(node)));
            assert_eq!(topology.current_node(), topology.current_node());
            topology.current_node().index()
        };
        std::thread::scope(|scope| scope.spawn(ask).join().unwrap())
    };
    assert_eq!(
        [None, Some(2), None, None, None].map(node_of_new_thread),
        [0, 2, 1, 2, 0]
    );
    assert!(policies(&machine, &topology).is_empty());
}

#[test]
fn this_machine_has_each_allowed_cpu_on_exactly_one_node() {
    for choice in [System, L3] {
        let topology = Topology::new(choice);
        let found = cpus(&topology).concat().into_iter().sorted().map(Cpu);
        assert!(found.eq(Linux.allowed_cpus()));
    }
}
