//! The collector of BIBOP: marks in place, and leaves the sweep to the threads that allocate.

mod backing;
mod plan;
mod pumps;
mod schedule;

pub(super) use backing::Cells;
pub(crate) use plan::PagedCollector;
pub(crate) use pumps::Pumps;
