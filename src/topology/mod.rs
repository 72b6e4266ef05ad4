//! The machine's nodes, and the one layer that talks to the operating system.

mod cgroup;
mod discovery;
#[cfg(test)]
pub(crate) mod fake;
pub(crate) mod limits;
mod linux;
mod machine;
pub(crate) mod memory;
mod nodes;
mod survey;
#[cfg(test)]
mod tests;
pub(crate) mod thread;
pub(crate) mod write_tracking;

pub(crate) use machine::Cpu;
pub(crate) use nodes::{NodeId, Placement, Topology};
pub(crate) use survey::cpu_list;
