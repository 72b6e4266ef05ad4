//! The nodes of the heap: which one a thread or a page is on, and how pages are put on one.

use super::discovery::{self, Discovery, Node};
use super::linux::Linux;
use super::machine::{Cpu, KernelNode, Machine, Policy};
use super::thread::Thread;
use crate::options::TopologyChoice;
use crate::util::Address;
use itertools::Itertools;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// A node's place in its [`Topology`]. These count from 0 without gaps, unlike the kernel's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(u8);

impl NodeId {
    pub const fn new(index: usize) -> Self {
        debug_assert!(index <= u8::MAX as usize);
        Self(index as u8)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where the pages of a range are to lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    /// On this node, or on the nearest once it is full.
    Node(NodeId),
    Interleaved,
    /// As the process's own policy says, which is on the node of the thread that first uses a page.
    FirstTouch,
}

thread_local! {
    /// On a virtual topology, this modulo the number of nodes is the thread's node.
    static TURN: Cell<Option<usize>> = const { Cell::new(None) };
    /// The node of another thread, for which this one is allocating.
    static STANDS_IN: Cell<Option<NodeId>> = const { Cell::new(None) };
}

/// The nodes that this process can use: from 1 to 64, each with CPUs and memory.
pub(crate) struct Topology {
    pub(super) machine: Box<dyn Machine>,
    pub(super) nodes: Vec<Node>,
    is_virtual: bool,
    node_of_cpu: Vec<NodeId>,
    first_process_cpus: Vec<Cpu>,
    /// The distinct kernel nodes behind `nodes`.
    pub(super) memories: Vec<KernelNode>,
    bound: Option<Vec<KernelNode>>,
    follows_process_policy: bool,
    denied: bool,
    warned: AtomicBool,
    turns: AtomicUsize,
}

impl Topology {
    pub fn new(choice: TopologyChoice) -> Self {
        Self::of(Box::new(Linux), choice)
    }

    pub(super) fn of(machine: Box<dyn Machine>, choice: TopologyChoice) -> Self {
        let Discovery {
            nodes,
            bound,
            follows_process_policy,
            denied,
        } = match choice {
            TopologyChoice::System => discovery::discover(&*machine, false),
            TopologyChoice::L3 => discovery::discover(&*machine, true),
            TopologyChoice::Virtual(count) => discovery::imagine(&*machine, count),
        };
        let mut node_of_cpu = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            for &Cpu(cpu) in &node.cpus {
                node_of_cpu.resize(node_of_cpu.len().max(cpu + 1), NodeId(0));
                node_of_cpu[cpu] = NodeId::new(index);
            }
        }
        Self {
            first_process_cpus: machine.process_cpus(),
            machine,
            is_virtual: matches!(choice, TopologyChoice::Virtual(_)),
            node_of_cpu,
            memories: nodes
                .iter()
                .filter_map(|node| node.memory)
                .dedup()
                .collect(),
            nodes,
            bound,
            follows_process_policy,
            denied,
            warned: AtomicBool::new(false),
            turns: AtomicUsize::new(0),
        }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + Clone + use<> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    pub fn is_virtual(&self) -> bool {
        self.is_virtual
    }

    /// The calling thread's node. The thread may have moved by the time that the caller acts on it.
    pub fn current_node(&self) -> NodeId {
        if self.nodes.len() == 1 {
            NodeId(0)
        } else if let Some(node) = STANDS_IN.get() {
            node
        } else if self.is_virtual {
            let turn = TURN
                .get()
                .unwrap_or_else(|| self.turns.fetch_add(1, Relaxed));
            TURN.set(Some(turn));
            NodeId::new(turn % self.nodes.len())
        } else {
            // The mask can widen after start-up.
            let node = self.node_of_cpu.get(self.current_cpu().0);
            node.copied().unwrap_or(NodeId(0))
        }
    }

    /// Runs `action` with `node` as the calling thread's node.
    pub fn on_node(&self, node: NodeId, action: impl FnOnce()) {
        let outer = STANDS_IN.replace(Some(node));
        action();
        STANDS_IN.set(outer);
    }

    /// On a virtual topology, puts the calling thread on `node` without using up a turn.
    pub fn adopt(&self, node: NodeId) {
        TURN.set(Some(node.index()));
    }

    /// Whether the user started the process with a policy that says where its pages go, as
    /// `numactl --interleave` and `--preferred` do. [`Self::place`] then leaves them to that policy.
    pub fn follows_process_policy(&self) -> bool {
        self.follows_process_policy
    }

    /// Whether [`Self::node_of_page`] can answer anything but the intended node.
    pub fn has_several_memories(&self) -> bool {
        self.memories.len() > 1 && !self.denied
    }

    /// The node whose memory holds `page`, or else is nearest to the memory that does. Ties go round
    /// from `intended`. The caller has written to the page: until then, the kernel answers for its
    /// shared page of zeros.
    pub fn node_of_page(&self, page: Address, intended: NodeId) -> NodeId {
        if !self.has_several_memories() {
            return intended;
        }
        let memory = |node: NodeId| self.nodes[node.index()].memory;
        let found = self.machine.node_of_page(page);
        if found.is_none() || found == memory(intended) {
            return intended;
        }
        // Firmware may give no distances, so the page's own node does not rely on being nearest.
        let remoteness = |&node: &NodeId| {
            let distance = discovery::distance(&*self.machine, memory(node), found);
            (memory(node) != found, distance)
        };
        let round = self.nodes().cycle().skip(intended.index());
        let nearest = round.take(self.nodes.len()).min_by_key(remoteness);
        nearest.expect("there are nodes")
    }

    /// Decides where the untouched pages of `range`, which is mapped and whole pages, will lie.
    pub fn place(&self, range: Range<Address>, placement: Placement) {
        if !self.has_several_memories() || self.follows_process_policy {
            return;
        }
        let policy = match placement {
            Placement::Node(node) => {
                let memory = self.nodes[node.index()]
                    .memory
                    .expect("the machine has NUMA");
                // A range's policy overrides the process's, so it has to repeat the user's limit.
                match &self.bound {
                    Some(bound) => Policy::PreferWithin(memory, bound),
                    None => Policy::Prefer(memory),
                }
            }
            Placement::Interleaved => Policy::Interleave(&self.memories),
            Placement::FirstTouch => Policy::Inherit,
        };
        if let Err(cause) = self.machine.set_policy(range, policy) {
            if !self.warned.swap(true, Relaxed) {
                self.machine.warn(&discovery::refusal("mbind", &cause));
            }
        }
    }

    /// Every node, `from` first and then by distance. Ties go round from `from`, so that the thieves
    /// of different nodes start on different victims.
    pub fn nearest_first(&self, from: NodeId) -> Vec<NodeId> {
        let memory = |node: NodeId| self.nodes[node.index()].memory;
        let mut nodes = self.nodes().collect_vec();
        nodes.rotate_left(from.index());
        nodes[1..].sort_by_key(|&to| discovery::distance(&*self.machine, memory(from), memory(to)));
        nodes
    }

    /// The allowed CPUs of a node. Virtual nodes all have every allowed CPU.
    pub fn cpus(&self, node: NodeId) -> &[Cpu] {
        &self.nodes[node.index()].cpus
    }

    /// How many threads can run at once, given the affinity mask and the cgroup's quota.
    pub fn parallelism(&self) -> usize {
        self.machine.parallelism()
    }

    pub fn current_cpu(&self) -> Cpu {
        self.machine.current_cpu()
    }

    /// The lowest CPU that shares its last-level cache with `cpu`, as far as the kernel says.
    pub fn cache_of(&self, cpu: Cpu) -> Cpu {
        self.machine.cache_of(cpu).unwrap_or(cpu)
    }

    pub fn warn(&self, message: &str) {
        self.machine.warn(message);
    }

    /// False if the process's mask has changed since start-up, and now lacks one of `cpus`.
    pub fn may_bind_to(&self, cpus: &[Cpu]) -> bool {
        let allowed = self.machine.process_cpus();
        allowed == self.first_process_cpus || cpus.iter().all(|cpu| allowed.contains(cpu))
    }

    /// Confines a thread to `cpus`. If the process has lost them, it stays where it is: only speed
    /// depends on this.
    pub fn bind(&self, thread: Thread, cpus: &[Cpu]) {
        if !self.may_bind_to(cpus) {
            return;
        }
        if let Err(cause) = self.machine.bind(thread, cpus) {
            debug!("Cannot bind {thread:?} to {cpus:?}: {cause}");
        }
    }
}
