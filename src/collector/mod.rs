//! A generational collector as an MMTk plan: joins our spaces and traces to upstream's interfaces.

mod barrier;
mod choices;
mod liveness;
mod mutator;
mod plan;
mod reservation;
mod roots;
mod schedule;
mod space;
mod weak;

pub(crate) use choices::Choices;
pub(crate) use mutator::create_mutator;
pub(crate) use plan::Collector;
pub(crate) use space::HeapSpace;
