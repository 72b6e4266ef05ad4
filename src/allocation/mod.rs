//! Handing out memory in buffers: to threads, and to the workers that copy.
//!
//! A [`RegionAllocator`] cuts a space's regions into buffers. Threads reach it through a
//! [`Hierarchy`] of shared buffers, and workers through a [`PromotionBuffer`] each.

mod failures;
mod hierarchy;
mod promotion_buffer;
mod region_allocator;
mod shared_buffer;
mod sizing_goals;
mod usage;

pub(crate) use failures::{AllocationFailures, STARVED_BEFORE_EMERGENCY, STARVED_DIVISOR};
pub(crate) use hierarchy::{Hierarchy, Place};
pub(crate) use promotion_buffer::PromotionBuffer;
pub(crate) use region_allocator::RegionAllocator;
pub use sizing_goals::SizingGoals;
pub use usage::{HeapUsage, SpaceUsage};

/// What `shared_buffer` is built from, and what its loom tests replace.
mod sync {
    pub use std::sync::atomic::AtomicU64;
}
