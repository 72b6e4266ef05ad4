//! The segregated policy: a non-moving heap, as a big bag of pages (Saiu, section 4).
//!
//! A page is cut into equal cells, all of one [`Kind`]. Objects have no header, and a page holds
//! nothing but cells: its kind is in [`page_table`], and its marks in [`marks`]. A page is *empty*, or
//! in its kind's *source* with some cells free, or held by one thread, or *spent*. A collection takes
//! every page back, and [`sweep`] sorts them again. The free cells of a page are found only when a
//! thread comes to allocate from it.

mod archive;
mod empty_pages;
mod kind;
mod limit;
mod lookup;
mod marks;
mod page_table;
mod paged_heap;
mod pump;
mod sweep;

pub use kind::{Kind, SizeClasses};
pub use lookup::Cell;
pub use paged_heap::PagedHeap;
pub use pump::Pump;

/// A page is this large, and aligned to its size.
pub const LOG_PAGE_BYTES: usize = 14;

/// A larger object gets whole pages to itself.
pub const LARGEST_CELL_BYTES: usize = PAGE_BYTES / 2;

/// There is one mark for every so many bytes.
pub const SMALLEST_CELL_BYTES: usize = 16;

pub(crate) const PAGE_BYTES: usize = 1 << LOG_PAGE_BYTES;
