//! A machine of any shape, for tests.

use super::machine::{Cpu, KernelNode, Machine, Policy, ProcessPolicy};
use super::nodes::Topology;
use super::thread::Thread;
use crate::options::TopologyChoice;
use crate::util::Address;
use itertools::Itertools;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex};

#[derive(Clone, Default)]
pub(crate) struct Fake {
    /// The node of each CPU.
    pub layout: Vec<usize>,
    pub with_memory: Vec<usize>,
    pub allowed_cpus: Vec<usize>,
    pub cpuset_nodes: Vec<usize>,
    pub bound: Option<Vec<usize>>,
    /// The process has an interleaving or preferring policy.
    pub directed: bool,
    pub quota: Option<usize>,
    pub cpus_per_cache: usize,
    /// Nodes lie on a line. Otherwise all are equally far apart.
    pub in_line: bool,
    pub balances_pages: bool,
    pub get_policy_errno: Option<i32>,
    pub set_policy_errno: Option<i32>,
    pub state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub(crate) struct State {
    pub current_cpu: usize,
    /// What the process's mask has been changed to.
    pub process_cpus: Option<Vec<usize>>,
    /// The node that every page is on, and how often that has been asked.
    pub page_node: Option<usize>,
    pub page_queries: usize,
    pub policies: Vec<String>,
    pub warnings: Vec<String>,
    pub bindings: Vec<(Thread, Vec<Cpu>)>,
}

impl Fake {
    /// Each of `nodes` has memory and `cpus` consecutive CPUs, and everything is allowed.
    pub fn new(nodes: &[usize], cpus: usize) -> Self {
        Self {
            layout: nodes.iter().flat_map(|&node| vec![node; cpus]).collect(),
            with_memory: nodes.to_vec(),
            allowed_cpus: (0..nodes.len() * cpus).collect(),
            cpuset_nodes: nodes.to_vec(),
            cpus_per_cache: cpus,
            ..Self::default()
        }
    }

    pub fn topology(&self, choice: TopologyChoice) -> Topology {
        Topology::of(Box::new(self.clone()), choice)
    }

    fn assert_numa(&self) {
        assert_ne!(self.get_policy_errno, Some(libc::ENOSYS));
    }
}

fn outcome(errno: Option<i32>) -> io::Result<()> {
    errno.map_or(Ok(()), |errno| Err(io::Error::from_raw_os_error(errno)))
}

fn kernel_nodes(nodes: &[usize]) -> Vec<KernelNode> {
    nodes.iter().copied().map(KernelNode).collect()
}

impl Machine for Fake {
    fn allowed_cpus(&self) -> Vec<Cpu> {
        self.allowed_cpus.iter().copied().map(Cpu).collect()
    }

    fn process_cpus(&self) -> Vec<Cpu> {
        let changed = self.state.lock().unwrap().process_cpus.clone();
        changed.map_or_else(
            || self.allowed_cpus(),
            |cpus| cpus.into_iter().map(Cpu).collect(),
        )
    }

    fn parallelism(&self) -> usize {
        self.quota.unwrap_or(self.allowed_cpus.len())
    }

    fn current_cpu(&self) -> Cpu {
        Cpu(self.state.lock().unwrap().current_cpu)
    }

    fn cache_of(&self, Cpu(cpu): Cpu) -> Option<Cpu> {
        Some(Cpu(cpu - cpu % self.cpus_per_cache))
    }

    fn bind(&self, thread: Thread, cpus: &[Cpu]) -> io::Result<()> {
        self.state
            .lock()
            .unwrap()
            .bindings
            .push((thread, cpus.to_vec()));
        Ok(())
    }

    fn process_policy(&self) -> io::Result<ProcessPolicy> {
        outcome(self.get_policy_errno)?;
        Ok(match &self.bound {
            Some(nodes) => ProcessPolicy::Bind(kernel_nodes(nodes)),
            None if self.directed => ProcessPolicy::Directed,
            None => ProcessPolicy::Local,
        })
    }

    fn allowed_nodes(&self) -> Vec<KernelNode> {
        self.assert_numa();
        kernel_nodes(&self.cpuset_nodes)
    }

    fn memory_bytes(&self, node: KernelNode) -> u64 {
        self.assert_numa();
        u64::from(self.with_memory.contains(&node.0)) << 30
    }

    fn online_nodes(&self) -> Vec<KernelNode> {
        let nodes = self.layout.iter().chain(&self.with_memory);
        nodes.copied().sorted().dedup().map(KernelNode).collect()
    }

    fn balances_pages(&self) -> bool {
        self.balances_pages
    }

    fn node_of(&self, cpu: Cpu) -> Option<KernelNode> {
        self.assert_numa();
        Some(KernelNode(self.layout[cpu.0]))
    }

    fn node_of_page(&self, _: Address) -> Option<KernelNode> {
        self.assert_numa();
        let mut state = self.state.lock().unwrap();
        state.page_queries += 1;
        state.page_node.map(KernelNode)
    }

    fn distance(&self, from: KernelNode, to: KernelNode) -> u32 {
        self.assert_numa();
        let hops = from.0.abs_diff(to.0) as u32;
        10 + 10 * if self.in_line { hops } else { hops.min(1) }
    }

    fn set_policy(&self, _: Range<Address>, policy: Policy) -> io::Result<()> {
        self.assert_numa();
        outcome(self.set_policy_errno)?;
        let policy = format!("{policy:?}").replace("KernelNode", "");
        self.state
            .lock()
            .unwrap()
            .policies
            .push(policy.replace(['(', ')', ' '], ""));
        Ok(())
    }

    fn warn(&self, message: &str) {
        self.state.lock().unwrap().warnings.push(message.to_owned());
    }
}
