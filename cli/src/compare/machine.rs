//! The machine that the results come from.

use std::{fmt, thread};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::heap::Mebibytes;
use super::kernel::{field, parse_list, read};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    pub cpu: Option<String>,
    /// Those that the affinity mask and the cgroup's quota let us use.
    pub cpus: usize,
    /// The online NUMA nodes, as the kernel lists them: `0-3`.
    pub nodes: Option<String>,
    pub memory_mib: Mebibytes,
    pub kernel: Option<String>,
    pub transparent_huge_pages: Option<String>,
    /// What sets the first CPU's frequency, where the kernel does.
    pub governor: Option<String>,
}

impl Machine {
    pub fn this() -> Result<Self> {
        let memory_kib =
            memory_kib("MemTotal").context("cannot read MemTotal from /proc/meminfo")?;
        Ok(Self {
            cpu: field("/proc/cpuinfo", "model name"),
            cpus: thread::available_parallelism()?.get(),
            nodes: read("/sys/devices/system/node/online"),
            memory_mib: Mebibytes(memory_kib / 1024),
            kernel: read("/proc/sys/kernel/osrelease"),
            transparent_huge_pages: read("/sys/kernel/mm/transparent_hugepage/enabled"),
            governor: read("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"),
        })
    }

    pub fn node_count(&self) -> Option<usize> {
        Some(parse_list(self.nodes.as_ref()?)?.len())
    }

    /// The size of memory is left out, since it shifts a little from one boot to the next.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.cpu, self.cpus, &self.nodes) == (&other.cpu, other.cpus, &other.nodes)
            && self.kernel == other.kernel
            && self.transparent_huge_pages == other.transparent_huge_pages
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let cpu = self.cpu.as_deref().unwrap_or("unknown CPU");
        write!(out, "{cpu}, {} CPUs, ", self.cpus)?;
        match self.node_count() {
            Some(1) => out.write_str("1 NUMA node"),
            Some(count) => write!(out, "{count} NUMA nodes"),
            None => out.write_str("NUMA nodes unknown"),
        }
    }
}

/// A size in `/proc/meminfo`.
pub fn memory_kib(name: &str) -> Option<u64> {
    field("/proc/meminfo", name)?
        .strip_suffix(" kB")?
        .parse()
        .ok()
}
