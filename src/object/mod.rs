//! What our collectors assume of an object, and how workers agree on who copies it.

mod claimer;
mod forwarding;
mod header;
mod words;

/// What `forwarding` is built from, and what its loom tests replace.
mod sync {
    pub use crossbeam::utils::Backoff;
    pub use std::sync::atomic::{AtomicBool, AtomicUsize};

    /// Stands between two `SeqCst` accesses, which need nothing more. Loom knows only such fences.
    #[inline(always)]
    pub fn order_as_sequential() {}
}

pub(crate) use claimer::{Claimer, Leases};
pub(crate) use forwarding::Claim;
pub(crate) use header::Header;
pub(crate) use words::{bytes_of, copy_body, object_at};
