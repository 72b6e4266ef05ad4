//! Makes an MMTk `Plan` of a [`Collector`], which is what each folder of `plans/` provides.
//!
//! Everything that does not depend on how a plan collects is here, once: the reservation, the
//! mutators and their slow path, and the packets that begin and end every collection.

mod heap;
mod monitoring;
mod mutator;
mod plan;
mod request;
mod reservation;
mod roots;
mod schedule;
mod slow_path;

pub use heap::Heap;
pub(crate) use heap::MemoryOf;
pub use monitoring::{describe, statistics};
pub(crate) use mutator::note_node;
pub(crate) use mutator::MutatorState;
pub(crate) use plan::{AnyRegionPlan, Collector, RegionPlan};
pub(crate) use request::Request;
pub(crate) use reservation::{refused_tables, reserve};
pub(crate) use schedule::Phase;
