//! The memory of a generational heap: where objects lie, on which node, and how much there is.
//!
//! Nothing here knows what an object looks like. [`geometry`] shows the layout.

pub(crate) mod bitmap;
pub(crate) mod budget;
mod buffers;
pub(crate) mod cards;
pub(crate) mod geometry;
mod heap;
pub(crate) mod large;
pub(crate) mod live_map;
pub(crate) mod old;
pub(crate) mod pool;
pub(crate) mod regions;
mod reserve;
mod residency;
pub(crate) mod shortage;
pub(crate) mod side_table;
pub(crate) mod sizing;
pub(crate) mod tenuring;
mod young;

pub(crate) use heap::HeapSettings;
pub use heap::{GenerationalHeap, HeapUsage, SpaceUsage};

/// Objects up to this size are copied and compacted. Larger ones never move.
pub const LARGE_OBJECT_BYTES: usize = 128 << 10;

/// A card covers 512 bytes.
pub const LOG_CARD_BYTES: usize = 9;

pub(crate) const CARD_BYTES: usize = 1 << LOG_CARD_BYTES;

/// Every object starts at a multiple of this, and its size is rounded up to one.
pub(crate) const WORD_BYTES: usize = 8;

/// How the pages of a space are spread over the nodes (NAPS, section 3.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpacePolicy {
    /// Each region lies on one node, and a thread is given regions of its own node.
    Fragmented,
    /// Pages go to the nodes in turn.
    Interleaved,
    /// The kernel puts a page on the node of the thread that first uses it.
    FirstTouch,
}
