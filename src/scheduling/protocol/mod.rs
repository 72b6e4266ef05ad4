//! Termination, parking and waking. These files know nothing of MMTk, and get their atomics from
//! `sync`, so `tests/loom` includes them as they are.

mod parking;
mod sync;
mod terminator;
mod worker_pool;
mod worker_set;

pub(super) use worker_pool::{Decision, WorkSource, WorkerPool, FAN_OUT};
pub(super) use worker_set::WorkerSet;
