//! The collector of NAPS and NumaGiC: a copying young generation over a compacting old one.

mod backing;
mod barrier;
mod choices;
mod liveness;
mod phases;
mod plan;
mod reserving;
mod rules;
mod schedule;

pub(crate) use choices::Choices;
pub(super) use liveness::Liveness;
pub(crate) use plan::Collector;
