//! MMTk 0.33.0 with NUMA-aware collectors added.
//!
//! This package is a drop-in for the `mmtk` crate: all of upstream's API is here, unchanged. What
//! we add for bindings is in [`numa`], and in methods with defaults on the traits of [`vm`].

#![cfg_attr(feature = "nightly", feature(core_intrinsics))]

include!(concat!(env!("OUT_DIR"), "/upstream/lib.rs"));

pub mod numa;

mod allocation;
mod collector;
mod layout;
mod memory;
mod object;
mod options;
#[path = "../plans/mod.rs"]
mod plans;
mod policies;
mod scheduling;
mod startup;
mod statistics;
mod topology;
mod tracing;
mod vm_extensions;
