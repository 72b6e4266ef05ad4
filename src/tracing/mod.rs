//! Tracing: one loop, the roots that feed it, and the weak references that follow it.
//!
//! A policy supplies a [`tracer::Closure`], which says what to do with each reference. The loop is
//! compiled once for each closure.

mod channels;
mod counting;
mod draining;
mod forks;
pub(crate) mod marking;
pub(crate) mod phase;
pub(crate) mod prefetch;
pub(crate) mod root_set;
pub(crate) mod roots;
mod router;
mod routing;
pub(crate) mod splitting;
pub(crate) mod tracer;
pub(crate) mod verify;
pub(crate) mod walks;
pub(crate) mod weak;
pub(crate) mod workers;

/// What `channels` is built from, and what its loom tests replace.
mod sync {
    pub use crossbeam::queue::ArrayQueue;
    pub use crossbeam::utils::CachePadded;
    pub use std::sync::atomic::AtomicU64;
    pub use std::sync::OnceLock;
}
