//! The memory under every space: one reservation of addresses, cut into regions, and one budget of pages.
//!
//! | Unit | Size | Is the unit of |
//! |---|---|---|
//! | Chunk | whole huge pages, and more in a large heap | binding to a node |
//! | Region | 1 MiB | a role, live bytes and pins |
//! | Page | 4 KiB, or the kernel's if that is larger | the budget |
//!
//! A space gets memory in two steps. It *takes* regions, which are only addresses, from a node's
//! pool. It then *commits* the pages that it is about to use. Either step can fail. Nothing here
//! knows what an object looks like.

mod bitmap;
mod budget;
mod card_summary;
mod cards;
#[cfg(test)]
pub(crate) mod fixture;
mod free_runs;
mod heap_memory;
mod huge_pages;
#[cfg(test)]
mod model_tests;
mod pools;
mod region_table;
mod reservation;
mod residency;
mod side_table;
mod span;

pub(crate) use bitmap::{bit_index, Bitmap};
pub(crate) use budget::Budget;
pub(crate) use cards::Cards;
pub(crate) use free_runs::FreeRuns;
pub(crate) use heap_memory::{Demand, Memory, MemorySettings, SpacePolicy};
pub(crate) use region_table::{RegionTable, Role, Roles};
pub use reservation::address_space_for;
pub(crate) use reservation::Lifetime;
pub(crate) use side_table::{Entry, SideTable};
pub(crate) use span::{adjoining, pieces, Span};

/// Objects up to this size lie in regions of small objects. A larger one is a run of pages, unless a
/// thread has put it in its buffer.
pub const LARGE_OBJECT_BYTES: usize = 128 << 10;

/// A card covers 512 bytes.
pub const LOG_CARD_BYTES: usize = 9;

pub(crate) const CARD_BYTES: usize = 1 << LOG_CARD_BYTES;

/// Every object starts at a multiple of this, and its size is rounded up to one.
pub(crate) const WORD_BYTES: usize = 8;

pub(crate) const MIB: usize = 1 << 20;
