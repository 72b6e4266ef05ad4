//! The CPUs, nodes and memory that a study may use, and the shares of them that its runs get.

use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use anyhow::{anyhow, ensure, Context, Result};
use mmtk::numa::TopologyChoice;
use serde::{Deserialize, Serialize};

use super::experiments::Sweep;
use crate::compare::binding::Binding;
use crate::compare::heap::Mebibytes;
use crate::compare::kernel::{field, parse_list};
use crate::compare::node_loads;

/// A sweep of CPUs gives these fractions of them. Its first point costs more than all the others.
const CPU_DIVISORS: [usize; 5] = [32, 8, 4, 2, 1];

/// None of them names the machine or its owner.
const DESCRIBING_FILES: [&str; 9] = [
    "/etc/os-release",
    "/proc/sys/kernel/osrelease",
    "/proc/sys/kernel/numa_balancing",
    "/proc/sys/kernel/perf_event_paranoid",
    "/proc/sys/vm/zone_reclaim_mode",
    "/sys/devices/system/cpu/smt/control",
    "/sys/kernel/mm/transparent_hugepage/enabled",
    "/sys/kernel/mm/transparent_hugepage/defrag",
    "/proc/meminfo",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// The first thread of every core comes before the second of any.
    pub cpus: Vec<usize>,
    /// The kernel's node whose memory it uses.
    pub memory: Option<usize>,
}

pub struct Host {
    pub topology: TopologyChoice,
    /// The heap's real nodes, also under a virtual topology, with the CPUs that a quota can keep busy.
    pub nodes: Vec<Node>,
    /// What is free now, within any cgroup's limit.
    pub memory: Mebibytes,
    /// Of the smallest node, where the kernel says.
    pub node_memory: Option<Mebibytes>,
    /// Whether a run can be kept to the memory of some nodes.
    pub binds_memory: bool,
    /// Whether a quota has left some of the allowed CPUs out.
    pub has_quota: bool,
    /// Whether the kernel gives transparent huge pages to those that ask.
    pub huge_pages: bool,
    /// How many each node has set aside.
    pub reserved_huge_pages: Vec<u64>,
    /// Whether remote loads can be counted, or else why not.
    pub counts_in_hardware: Result<(), String>,
    pub survey: Survey,
}

/// What `numagc topology` says: the collectors' own view of the machine.
#[derive(Default)]
pub struct Survey {
    pub text: String,
    pub warnings: Vec<String>,
}

/// The part of the machine that a run gets.
#[derive(Debug, PartialEq)]
pub struct Share {
    /// Its place in a sweep: a count of nodes or of CPUs.
    pub number: usize,
    pub binding: Binding,
    /// How many of `threads` can run at once.
    pub cpus: usize,
    /// Of the program, and of the collector.
    pub threads: usize,
    pub virtual_nodes: Option<usize>,
}

impl Survey {
    /// In a process of its own, since the library prints its warnings and does not return them.
    pub fn of(topology: TopologyChoice) -> Result<Self> {
        let real = match topology {
            TopologyChoice::Virtual(_) => TopologyChoice::System,
            real => real,
        };
        let mut command = Command::new(env::current_exe()?);
        command.arg("topology");
        for (name, _) in env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"MMTK_") {
                command.env_remove(name);
            }
        }
        let output = command.env("MMTK_NUMA_TOPOLOGY", spell(real)).output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "cannot find the nodes: {errors}");
        let warnings = errors.lines();
        let warnings = warnings.filter_map(|line| line.strip_prefix("numagc: warning: "));
        Ok(Self {
            text: String::from_utf8_lossy(&output.stdout).into(),
            warnings: warnings.map(String::from).collect(),
        })
    }

    pub fn nodes(&self) -> Result<Vec<Node>> {
        let lines = self.text.lines();
        let lines = lines.skip_while(|line| !line.starts_with("Nodes of the heap"));
        let node = |line: &str| {
            let (_, rest) = line.split_once(": CPUs ")?;
            let (cpus, memory) = rest.split_once(", memory of kernel node ").unzip();
            Some(Node {
                cpus: parse_list(cpus.unwrap_or(rest))?,
                memory: memory.and_then(|memory| memory.parse().ok()),
            })
        };
        let nodes = Vec::from_iter(lines.skip(1).map_while(node));
        ensure!(!nodes.is_empty(), "there is no node in:\n{}", self.text);
        Ok(nodes)
    }
}

pub fn parse_topology(text: &str) -> Result<TopologyChoice> {
    let text = String::from_iter(text.split_whitespace());
    text.parse().map_err(|valid| anyhow!("expected {valid}"))
}

/// As `MMTK_NUMA_TOPOLOGY` takes it.
pub fn spell(topology: TopologyChoice) -> String {
    match topology {
        TopologyChoice::Virtual(nodes) => format!("virtual:{nodes}"),
        real => format!("{real:?}").to_lowercase(),
    }
}

impl Host {
    pub fn this(topology: TopologyChoice) -> Result<Self> {
        let survey = Survey::of(topology)?;
        let mut nodes = survey.nodes()?;
        for node in &mut nodes {
            node.cpus
                .sort_by_cached_key(|cpu| (place_in_core(*cpu), *cpu));
        }
        let mut cpus = in_rotation(&nodes);
        let parallelism = thread::available_parallelism()?.get();
        let has_quota = cpus.len() > parallelism;
        cpus.truncate(parallelism);
        for node in &mut nodes {
            node.cpus.retain(|cpu| cpus.contains(cpu));
        }
        nodes.retain(|node| !node.cpus.is_empty());

        let available = mebibytes("/proc/meminfo", "MemAvailable")
            .context("cannot read MemAvailable from /proc/meminfo")?;
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let limit = cgroup_limit(&groups, Path::new("/sys/fs/cgroup"));
        let memories = Vec::from_iter(nodes.iter().filter_map(|node| node.memory));
        let file = |node: &usize| format!("/sys/devices/system/node/node{node}/meminfo");
        let size = |node: &usize| mebibytes(&file(node), &format!("Node {node} MemTotal"));
        let reserved = |node: &usize| {
            field(&file(node), &format!("Node {node} HugePages_Total"))?
                .parse()
                .ok()
        };
        let first_node = Binding {
            cpus: Vec::new(),
            memory_nodes: Vec::from_iter(memories.first().copied()),
        };
        let setting = fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled");
        Ok(Self {
            topology,
            memory: limit.map_or(available, |limit| limit.min(available)),
            node_memory: memories.iter().filter_map(size).min(),
            binds_memory: first_node.check().is_ok(),
            has_quota,
            huge_pages: setting.is_ok_and(|setting| !setting.contains("[never]"))
                && field("/proc/self/status", "THP_enabled").is_none_or(|flag| flag != "0"),
            reserved_huge_pages: memories.iter().filter_map(reserved).collect(),
            counts_in_hardware: node_loads::check().map_err(|why| format!("{why:#}")),
            nodes,
            survey,
        })
    }

    pub fn virtual_nodes(&self) -> Option<usize> {
        match self.topology {
            TopologyChoice::Virtual(nodes) => Some(nodes),
            _ => None,
        }
    }

    /// The machine in the kernel's and the collectors' own words, for whoever receives the study.
    pub fn description(&self) -> String {
        let mut text = self.survey.text.clone();
        let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        text += &format!(
            "\n/proc/cpuinfo, first CPU\n{}\n",
            processors.split("\n\n").next().unwrap_or_default()
        );
        for file in DESCRIBING_FILES {
            if let Ok(content) = fs::read_to_string(file) {
                text += &format!("\n{file}\n{content}");
            }
        }
        text
    }

    /// As the collectors see them.
    pub fn node_count(&self) -> usize {
        self.virtual_nodes().unwrap_or(self.nodes.len())
    }

    /// One from each node in turn.
    pub fn cpus(&self) -> Vec<usize> {
        in_rotation(&self.nodes)
    }

    /// In ascending order. The last is the whole machine, which is all that there is without a sweep.
    pub fn shares(&self, sweep: Option<Sweep>) -> Vec<Share> {
        let (cpus, nodes) = (self.cpus().len(), self.node_count());
        let mut numbers = match sweep {
            None => vec![cpus],
            Some(Sweep::Cpus) => CPU_DIVISORS.map(|divisor| (cpus / divisor).max(1)).into(),
            Some(Sweep::Nodes) => {
                let doubling = (0..).map(|power| 1 << power);
                Vec::from_iter(doubling.take_while(|count| *count < nodes).chain([nodes]))
            }
        };
        numbers.dedup();
        let share = |number: usize| match (sweep, self.virtual_nodes()) {
            (Some(Sweep::Nodes), None) => self.first_nodes(number),
            (Some(Sweep::Nodes), Some(_)) => {
                let cpus = self.cpus()[..(cpus * number).div_ceil(nodes)].into();
                self.share(number, cpus, Some(number))
            }
            (_, imagined) => {
                let imagined = imagined.map(|nodes| (nodes * number).div_ceil(cpus));
                self.share(number, self.cpus()[..number].into(), imagined)
            }
        };
        numbers.into_iter().map(share).collect()
    }

    fn first_nodes(&self, count: usize) -> Share {
        let nodes = &self.nodes[..count];
        let mut share = self.share(count, in_rotation(nodes), None);
        if self.binds_memory && memories(nodes) != memories(&self.nodes) {
            share.binding.memory_nodes = memories(nodes);
        }
        share
    }

    fn share(&self, number: usize, mut cpus: Vec<usize>, virtual_nodes: Option<usize>) -> Share {
        let count = cpus.len();
        cpus.sort();
        if count == self.cpus().len() && !self.has_quota {
            cpus.clear();
        }
        Share {
            number,
            binding: Binding {
                cpus,
                memory_nodes: Vec::new(),
            },
            cpus: count,
            // Each virtual node needs a worker, and a thread that allocates there.
            threads: count.max(virtual_nodes.unwrap_or(0)),
            virtual_nodes,
        }
    }

    /// Half of the memory that the share may use. The rest is for the collectors' tables, and for
    /// the plans that take more than their heap.
    pub fn largest_heap(&self, share: &Share) -> Mebibytes {
        let nodes = match share.binding.memory_nodes.len() {
            0 => memories(&self.nodes).len(),
            bound => bound,
        };
        let on_nodes = self.node_memory.map(|size| size.0 * nodes as u64);
        Mebibytes(on_nodes.unwrap_or(u64::MAX).min(self.memory.0) / 2)
    }
}

fn memories(nodes: &[Node]) -> Vec<usize> {
    let mut memories = Vec::from_iter(nodes.iter().filter_map(|node| node.memory));
    memories.sort();
    memories.dedup();
    memories
}

fn in_rotation(nodes: &[Node]) -> Vec<usize> {
    let most = nodes.iter().map(|node| node.cpus.len()).max().unwrap_or(0);
    let turn = |turn| nodes.iter().filter_map(move |node| node.cpus.get(turn));
    (0..most).flat_map(turn).copied().collect()
}

/// 0 for a core's first hardware thread.
fn place_in_core(cpu: usize) -> Option<usize> {
    let file = format!("/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list");
    let siblings = parse_list(fs::read_to_string(file).ok()?.trim())?;
    siblings.iter().position(|sibling| *sibling == cpu)
}

fn mebibytes(file: &str, name: &str) -> Option<Mebibytes> {
    let kibibytes: u64 = field(file, name)?.strip_suffix(" kB")?.parse().ok()?;
    Some(Mebibytes(kibibytes / 1024))
}

/// The least limit on the process's cgroup and its ancestors, of version 1 or 2. A container sees its
/// own group at `root`, which is among those ancestors.
fn cgroup_limit(groups: &str, root: &Path) -> Option<Mebibytes> {
    let of_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, files) = match controllers {
            "" => (root.into(), &["memory.max", "memory.high"][..]),
            "memory" => (root.join("memory"), &["memory.limit_in_bytes"][..]),
            _ => return None,
        };
        let folders = Path::new(group).ancestors().map(|group| mount.join(group));
        let files = folders.flat_map(|folder| files.iter().map(move |file| folder.join(file)));
        let bytes = |file| fs::read_to_string(file).ok()?.trim().parse::<u64>().ok();
        files.filter_map(bytes).min()
    };
    let bytes = groups.lines().filter_map(of_line).min()?;
    Some(Mebibytes(bytes >> 20))
}

#[cfg(test)]
impl Host {
    /// Even nodes, whose CPUs are numbered node by node.
    pub fn imagined(nodes: usize, cpus_each: usize, gibibytes: u64) -> Self {
        let node = |node| Node {
            cpus: (node * cpus_each..(node + 1) * cpus_each).collect(),
            memory: Some(node),
        };
        Self {
            topology: TopologyChoice::System,
            nodes: (0..nodes).map(node).collect(),
            memory: Mebibytes(gibibytes << 10),
            node_memory: Some(Mebibytes((gibibytes << 10) / nodes as u64)),
            binds_memory: true,
            has_quota: false,
            huge_pages: true,
            reserved_huge_pages: Vec::new(),
            counts_in_hardware: Ok(()),
            survey: Survey::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_of_nodes_takes_whole_ones_and_leaves_the_whole_machine_unbound() {
        let host = Host::imagined(6, 2, 60);
        let shares = host.shares(Some(Sweep::Nodes));
        let threads = Vec::from_iter(shares.iter().map(|share| (share.number, share.threads)));
        assert_eq!(threads, [(1, 2), (2, 4), (4, 8), (6, 12)]);
        assert_eq!(shares[1].binding.cpus, [0, 1, 2, 3]);
        assert_eq!(shares[1].binding.memory_nodes, [0, 1]);
        assert_eq!(host.largest_heap(&shares[0]), Mebibytes(5 << 10));
        assert_eq!(shares[3].binding, host.shares(None)[0].binding);
        assert!(shares[3].binding.cpus.is_empty() && shares[3].binding.memory_nodes.is_empty());
    }

    #[test]
    fn a_sweep_of_cpus_takes_them_from_all_nodes() {
        let shares = Host::imagined(8, 32, 1024).shares(Some(Sweep::Cpus));
        let counts = Vec::from_iter(shares.iter().map(|share| share.threads));
        assert_eq!(counts, [8, 32, 64, 128, 256]);
        assert_eq!(shares[0].binding.cpus, [0, 32, 64, 96, 128, 160, 192, 224]);
    }

    #[test]
    fn virtual_nodes_share_the_cpus_and_each_has_a_thread() {
        let host = Host {
            topology: TopologyChoice::Virtual(4),
            ..Host::imagined(1, 2, 8)
        };
        let shares = host.shares(Some(Sweep::Nodes));
        let shapes = shares
            .iter()
            .map(|one| (one.virtual_nodes.unwrap(), one.cpus, one.threads));
        assert_eq!(Vec::from_iter(shapes), [(1, 1, 1), (2, 1, 2), (4, 2, 4)]);
    }

    #[test]
    fn the_nodes_are_those_that_the_collectors_describe() {
        let mut options = mmtk::MMTKBuilder::new_no_env_vars().options;
        options.numa_topology.set(TopologyChoice::Virtual(3));
        let survey = Survey {
            text: mmtk::numa::describe_topology(&options),
            warnings: Vec::new(),
        };
        assert_eq!(survey.nodes().unwrap().len(), 3, "{}", survey.text);
    }

    #[test]
    fn the_tightest_cgroup_of_either_version_limits_memory() {
        let root = tempfile::tempdir().unwrap();
        for (file, content) in [
            ("a/b/memory.max", "max\n"),
            ("a/memory.max", "4294967296\n"),
            ("memory/memory.limit_in_bytes", "1073741824\n"),
        ] {
            let file = root.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, content).unwrap();
        }
        let limit = |groups| cgroup_limit(groups, root.path());
        assert_eq!(limit("0::/a/b"), Some(Mebibytes(4096)));
        assert_eq!(limit("4:memory:/docker/1f\n0::/"), Some(Mebibytes(1024)));
        assert_eq!(limit("3:cpu:/a\n0::/"), None);
    }
}
