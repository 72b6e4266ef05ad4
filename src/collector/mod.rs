//! A generational collector as an MMTk plan: joins our spaces and traces to upstream's interfaces.

mod barrier;
mod liveness;
mod mutator;
mod plan;
mod reservation;
mod roots;
mod schedule;
mod space;
mod weak;

pub(crate) use mutator::create_mutator;
pub(crate) use plan::{Choices, Collector};
pub(crate) use space::HeapSpace;
