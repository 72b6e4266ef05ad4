//! Runs the JVM in guests with several nodes, and checks what their kernels say of pages and threads.

mod guest;
mod image;
mod study;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use guest::{boot, Counts, Node, Run};

/// Fewer arrays or pages than this would prove nothing.
const LEAST_COUNT: usize = 1000;

/// Each CPU that the JVM may use, and the kernel node whose memory it should get.
type Homes<'a> = &'a [(usize, usize)];

fn node(cpus: usize, mebibytes: usize) -> Node {
    Node { cpus, mebibytes }
}

#[track_caller]
fn assert_on(counts: &Counts, node: usize) {
    let (there, all) = (
        counts.get(&node).unwrap_or(&0),
        counts.values().sum::<usize>(),
    );
    assert!(
        all >= LEAST_COUNT && there * 100 >= all * 99,
        "{counts:?} is not on node {node}"
    );
}

/// Threads allocate at home, bound chunks lie on their nodes, and each node has workers of its own.
fn assert_placed(run: &Run, homes: Homes) {
    let nodes: BTreeSet<_> = homes.iter().map(|&(_, node)| node).collect();
    for &(cpu, node) in homes {
        assert_on(run.one(&format!("new:{cpu}")), node);
        // With one node to choose from, no policy is set.
        if nodes.len() > 1 {
            assert_on(run.one(&format!("prefer:{node}")), node);
        }
    }
    let home_of = |cpu: &usize| {
        homes
            .iter()
            .find(|home| home.0 == *cpu)
            .expect("an allowed CPU")
            .1
    };
    let served = run.all("worker").map(|cpus| {
        let homes: BTreeSet<_> = cpus.keys().map(home_of).collect();
        assert_eq!(homes.len(), 1, "a worker may run on CPUs {cpus:?}");
        homes.into_iter().next().unwrap()
    });
    assert_eq!(served.collect::<BTreeSet<_>>(), nodes);
}

/// As [`assert_placed`], and a full collection leaves objects on their nodes.
fn assert_kept(run: &Run, homes: Homes) {
    assert_placed(run, homes);
    for &(cpu, node) in homes {
        assert_on(run.one(&format!("compacted:{cpu}")), node);
    }
}

#[track_caller]
fn assert_even(pages: &Counts, nodes: &[usize]) {
    assert!(pages.keys().eq(nodes), "{pages:?}");
    let mean = pages.values().sum::<usize>() / nodes.len();
    let is_even = |count: &usize| count.abs_diff(mean) * 20 <= mean;
    assert!(
        mean >= LEAST_COUNT && pages.values().all(is_even),
        "{pages:?}"
    );
}

fn warnings(run: &Run) -> Vec<&str> {
    run.text
        .lines()
        .filter(|line| line.starts_with("numagc: "))
        .collect()
}

#[test]
fn each_plan_places_memory_on_four_nodes_and_keeps_within_masks() {
    let [naps, numagic, bibop, subset, bound, remote] = boot(
        &[node(1, 768), node(1, 512), node(1, 512), node(1, 512)],
        false,
        [
            "MMTK_PLAN=NAPS $probe 8 0 1 2 3",
            "MMTK_PLAN=NumaGiC $probe 8 0 1 2 3",
            "numactl --physcpubind=1-3 $bibop_probe 8 1 2 3",
            "MMTK_PLAN=NumaGiC taskset -c 2,3 $probe 8 2 3",
            "MMTK_PLAN=NumaGiC numactl --cpunodebind=1,2 --membind=1,2 $probe 8 1 2",
            "MMTK_PLAN=NumaGiC numactl --cpunodebind=0 --membind=1 $probe 8 0",
        ],
    );
    let homes = [(0, 0), (1, 1), (2, 2), (3, 3)];
    assert_placed(&naps, &homes);
    assert_even(naps.one("interleave:"), &[0, 1, 2, 3]);
    assert_kept(&numagic, &homes);
    assert_kept(&bibop, &homes[1..]);
    assert_kept(&subset, &homes[2..]);
    for (cpu, node) in [(1, 1), (2, 2)] {
        assert_on(bound.one(&format!("new:{cpu}")), node);
        assert_on(bound.one(&format!("compacted:{cpu}")), node);
    }
    assert!(bound
        .all("bind:")
        .all(|pages| pages.keys().all(|node| [1, 2].contains(node))));
    for run in [&naps, &numagic, &bibop, &subset, &bound] {
        assert_eq!(warnings(run), [""; 0]);
    }
    assert_kept(&remote, &[(0, 1)]);
    assert!(
        matches!(warnings(&remote)[..], [one] if one.contains("remote")),
        "{}",
        remote.text
    );
}

/// Runs that share a guest of three nodes, since a boot takes longer than a run.
struct ThreeNodes {
    /// Under NAPS, NumaGiC and BIBOP.
    buffers: [Run; 3],
    interleaved: Run,
    preferred: Run,
    huge_naps: Run,
    huge_bibop: Run,
}

const THREE_HOMES: Homes = &[(0, 0), (1, 1), (2, 2)];

static THREE_NODES: LazyLock<ThreeNodes> = LazyLock::new(|| {
    let [naps, numagic, bibop, interleaved, preferred, huge_naps, huge_bibop] = boot(
        &[node(1, 768), node(1, 768), node(1, 768)],
        false,
        [
            // A buffer that fitted in a TLAB would be a small object, which any worker may copy.
            "MMTK_PLAN=NAPS $java -Xms128m -Xmx128m -XX:TLABSize=64k -XX:-ResizeTLAB Buffers 32 0 1 2",
            "MMTK_PLAN=NumaGiC $java -Xms128m -Xmx128m -XX:TLABSize=64k -XX:-ResizeTLAB Buffers 32 0 1 2",
            "MMTK_PLAN=BIBOP $java -Xms128m -Xmx128m Buffers 32 0 1 2",
            // Left to themselves, NumaGiC would interleave nothing, and NAPS its old generation.
            "MMTK_PLAN=NumaGiC numactl --interleave=all $probe 16 1",
            "MMTK_PLAN=NAPS numactl --preferred=2 $probe 8 0 1",
            // The setting lasts, so the runs that need it come last.
            "echo always >/sys/kernel/mm/transparent_hugepage/enabled
             MMTK_PLAN=NAPS $probe 8 0 1 2",
            "$bibop_probe 8 0 1 2",
        ],
    );
    ThreeNodes {
        buffers: [naps, numagic, bibop],
        interleaved,
        preferred,
        huge_naps,
        huge_bibop,
    }
});

#[test]
fn large_buffers_fill_three_quarters_of_the_heap_and_lie_on_their_threads_nodes() {
    let [naps, numagic, bibop] = &THREE_NODES.buffers;
    // NAPS does not promise that a full collection leaves an object on its node.
    let both = &["new", "compacted"][..];
    for (run, stages) in [(naps, &both[..1]), (numagic, both), (bibop, both)] {
        for stage in stages {
            for &(cpu, node) in THREE_HOMES {
                let name = format!("{stage}:{cpu}");
                let pages = run.one(&name);
                assert!(pages.keys().eq([&node]), "{name} strays: {}", run.text);
                assert_on(pages, node);
            }
        }
    }
}

#[test]
fn an_interleaving_process_spreads_each_threads_objects_evenly() {
    let run = &THREE_NODES.interleaved;
    assert_even(run.one("new:1"), &[0, 1, 2]);
    assert_eq!(run.all("prefer:").count(), 0, "{}", run.text);
    assert_eq!(warnings(run), [""; 0]);
}

#[test]
fn a_process_that_prefers_a_node_has_its_objects_there() {
    let run = &THREE_NODES.preferred;
    for name in ["new:0", "new:1", "compacted:0", "compacted:1"] {
        assert_on(run.one(name), 2);
    }
    assert_eq!(run.all("interleave:").count(), 0, "{}", run.text);
    assert_eq!(warnings(run), [""; 0]);
}

#[test]
fn huge_pages_survive_binding() {
    let (naps, bibop) = (&THREE_NODES.huge_naps, &THREE_NODES.huge_bibop);
    assert_placed(naps, THREE_HOMES);
    assert_kept(bibop, THREE_HOMES);
    for run in [naps, bibop] {
        let kibibytes = run.one("page-sizes");
        assert!(kibibytes[&2048] > kibibytes[&4], "{}", run.text);
    }
}

#[test]
fn cpus_without_memory_join_the_nearest_node() {
    let nodes = [node(1, 0), node(1, 768), node(1, 768), node(1, 0)];
    let [run] = boot(&nodes, true, ["MMTK_PLAN=NAPS $probe 8 0 1 2 3"]);
    assert_placed(&run, &[(0, 1), (1, 1), (2, 2), (3, 2)]);
    assert_even(run.one("interleave:"), &[1, 2]);
}

/// The kernel numbers the nodes that have CPUs first, so QEMU's node 2 is its node 0.
#[test]
fn memory_without_cpus_gets_workers_from_a_node_without_memory() {
    let nodes = [node(0, 768), node(0, 512), node(3, 0), node(0, 512)];
    let [run] = boot(&nodes, false, ["MMTK_PLAN=NumaGiC $probe 8 0 1 2"]);
    assert_kept(&run, &[(0, 1), (1, 2), (2, 3)]);
}

#[test]
fn a_full_node_spills_to_the_nearest() {
    let nodes = [node(1, 1024), node(1, 640), node(1, 128)];
    // Eden holds all of the arrays, so they are counted where they were allocated.
    let command = "MMTK_PLAN=NumaGiC $java -Xms600m -Xmx600m -Xmn360m Placement 150 2";
    let [run] = boot(&nodes, true, [command]);
    let arrays = run.one("new:2");
    assert!(arrays.keys().eq(&[1, 2]), "{arrays:?}");
    assert!(
        arrays.values().all(|&count| count >= LEAST_COUNT),
        "{arrays:?}"
    );
}

#[test]
fn a_containers_limits_set_the_heap_and_the_workers() {
    let group = "/sys/fs/cgroup/jvm";
    let command = format!(
        "mount -t cgroup2 none /sys/fs/cgroup
         echo +memory +cpu >/sys/fs/cgroup/cgroup.subtree_control
         mkdir {group}
         echo 400M >{group}/memory.max
         echo 200000 100000 >{group}/cpu.max
         echo $$ >{group}/cgroup.procs
         $java -XX:MaxRAMPercentage=60 -Xlog:gc+init Placement 100 0"
    );
    let [run] = boot(&[node(4, 1536)], false, [command.as_str()]);
    assert!(run.text.contains("Heap Max Capacity: 240M"), "{}", run.text);
    assert_eq!(run.all("worker").count(), 2, "{}", run.text);
}
