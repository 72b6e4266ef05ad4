//! Termination, parking and waking. These files know nothing of MMTk, and get their atomics from
//! `sync`, so `tests/loom` includes them as they are.

mod crew;
mod gate;
mod parking;
mod worker_set;

pub(super) use crew::{Crew, Duty, Verdict, FAN_OUT};
pub(super) use worker_set::WorkerSet;

mod sync {
    pub(crate) use crate::topology::thread::Futex;
    pub use crossbeam::utils::CachePadded;
    pub use std::sync::atomic::{fence, AtomicBool, AtomicU64, AtomicUsize};
}
