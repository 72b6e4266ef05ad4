//! All that we ask of a machine about its processors and memory.

use super::thread::Thread;
use crate::util::Address;
use std::io;
use std::ops::Range;

/// A logical processor, by the kernel's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cpu(pub usize);

/// A NUMA node, by the kernel's number. These can be sparse, and need not start at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KernelNode(pub usize);

/// Where the kernel is to put pages when they are first touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Policy<'a> {
    /// On this node, or on the nearest with room.
    Prefer(KernelNode),
    /// The same, but never outside the listed nodes.
    PreferWithin(KernelNode, &'a [KernelNode]),
    Interleave(&'a [KernelNode]),
    /// As the process's own policy says.
    Inherit,
}

/// The memory policy that the user started the process with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ProcessPolicy {
    /// A page goes to the node of the thread that first touches it.
    Local,
    /// The same, but never outside these nodes.
    Bind(Vec<KernelNode>),
    /// Pages are interleaved, or go to preferred nodes, whichever thread touches them.
    Directed,
}

/// The kernel and libnuma, or a test's imitation of them.
pub(crate) trait Machine: Send + Sync {
    /// The calling thread's affinity mask. Never empty.
    fn allowed_cpus(&self) -> Vec<Cpu>;
    /// The affinity mask of the process's first thread, which is what `taskset -p` sets.
    fn process_cpus(&self) -> Vec<Cpu>;
    /// How many threads can run at once, given that mask and the cgroup's quota.
    fn parallelism(&self) -> usize;
    fn current_cpu(&self) -> Cpu;
    /// The lowest CPU that shares its last-level cache with `cpu`.
    fn cache_of(&self, cpu: Cpu) -> Option<Cpu>;
    fn bind(&self, thread: Thread, cpus: &[Cpu]) -> io::Result<()>;
    /// Every node that the kernel has, allowed or not.
    fn online_nodes(&self) -> Vec<KernelNode>;
    /// Whether the kernel moves pages that have no policy towards the threads that use them.
    fn balances_pages(&self) -> bool;

    /// The error is `Unsupported` on a machine without NUMA or libnuma, where no method below may be
    /// called.
    fn process_policy(&self) -> io::Result<ProcessPolicy>;
    /// The nodes whose memory the cpuset allows.
    fn allowed_nodes(&self) -> Vec<KernelNode>;
    fn memory_bytes(&self, node: KernelNode) -> u64;
    fn has_memory(&self, node: KernelNode) -> bool {
        self.memory_bytes(node) > 0
    }
    fn node_of(&self, cpu: Cpu) -> Option<KernelNode>;
    /// Where a page that has been written to lies, if the kernel says.
    fn node_of_page(&self, page: Address) -> Option<KernelNode>;
    fn distance(&self, from: KernelNode, to: KernelNode) -> u32;
    fn set_policy(&self, range: Range<Address>, policy: Policy) -> io::Result<()>;

    fn warn(&self, message: &str) {
        crate::startup::warn(message);
    }
}
