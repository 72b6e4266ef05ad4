//! A small multi-threaded VM, for testing and timing collectors without a JVM.
//!
//! A process can hold one MMTk instance, so a test wraps its body in a [`Case`], which runs it in a
//! child process. The body starts the VM from a [`Config`], and then either drives the [`Thread`]
//! that it gets or hands it to a random [`Program`], which checks the heap against a [`Shadow`]
//! graph after every collection:
//!
//! ```text
//! Case::new("two nodes").passes(|| {
//!     let mut thread = Config::new("NAPS").option("numa_topology", "virtual:2").start();
//!     Program::new(7).run(&mut thread);
//! });
//! ```

mod binding;
mod case;
mod config;
mod cycles;
mod object;
mod pins;
mod program;
mod shadow;
mod slot;
mod thread;
mod weak;
mod world;

pub use binding::TestVm;
pub use case::{for_each_seed, Case};
pub use config::{mmtk, our_heap, Config, Flavour, Layout};
pub use cycles::{concurrent_cycles, cycles, Cycles};
pub use object::{Kind, Object, Shape};
pub use pins::{Pin, Pinning};
pub use program::{Marker, Program};
pub use shadow::{Shadow, Tally};
pub use slot::{outside_slot, Slot, OUTSIDE_SLOTS};
pub use thread::{shared_root, Thread, ROOTS};
pub use world::{collections, is_stopping, traced_at, Collections, Scope};

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;
