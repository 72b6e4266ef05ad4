//! What upstream's scheduler gains: a topology, statistics, and the node-local scheduler.
//!
//! Upstream keeps its buckets, and its rules for opening them and for ending a collection. The
//! node-local scheduler replaces how workers find packets, park, wake and agree that a stage is over.
//! Read `protocol` first, then `worker_loop`. Plans call what is in `packets`.

mod affinity;
mod closure_packet;
mod dispatcher;
mod lock_step;
mod node_local;
mod offers;
mod packets;
mod protocol;
mod queues;
mod search;
mod stamp;
mod state;
mod survey;
mod suspension;
mod task_queues;
mod thief;
mod thread_guard;
mod worker_local;
mod worker_loop;
mod worker_map;

/// What `suspension` and `task_queues` are built from, and what their loom tests replace.
mod sync {
    pub use crossbeam::utils::CachePadded;
    pub use std::sync::atomic::{AtomicBool, AtomicUsize};
    pub use std::sync::{Condvar, Mutex, MutexGuard};
}

pub(crate) use closure_packet::packet;
pub(crate) use dispatcher::Dispatcher;
pub(crate) use packets::{
    add_at, add_bound, has_local_work, keep, keep_in_step, poll, share, wants_work,
};
pub(crate) use stamp::{for_bucket, stamped};
pub(crate) use state::Numa;
pub(crate) use survey::survey;
pub(crate) use suspension::Suspension;
pub(crate) use task_queues::TaskQueues;
pub(crate) use thread_guard::{current_worker_thread, ThreadGuard};
pub(crate) use worker_local::WorkerLocal;
