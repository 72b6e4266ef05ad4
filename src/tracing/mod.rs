//! Tracing: one loop, and the closures that run on it.

mod card_scan;
pub(crate) mod cell_marking;
mod channels;
mod counting;
mod draining;
pub(crate) mod marking;
mod prefetch;
pub(crate) mod routing;
pub(crate) mod scavenge;
pub(crate) mod tracer;
pub(crate) mod verify;
pub(crate) mod workers;

/// What `channels` is built from, and what its loom tests replace.
mod sync {
    pub use crossbeam::queue::ArrayQueue;
    pub use crossbeam::utils::CachePadded;
    pub use std::sync::atomic::AtomicU64;
    pub use std::sync::OnceLock;
}
