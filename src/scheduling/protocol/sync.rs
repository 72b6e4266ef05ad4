//! The primitives that the protocol is built on. `tests/loom` has its own version of this file.

pub(crate) use crate::statistics::recording::count_shared_write;
pub(crate) use crate::topology::thread::Futex;
pub use crossbeam::utils::CachePadded;
pub use std::sync::atomic::{fence, AtomicBool, AtomicU64, AtomicUsize};
