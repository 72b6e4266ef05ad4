//! What NAPS and NumaGiC share: a copying nursery over a compacting mature space.
//!
//! [`phases`] says how they collect. A plan differs from another only by its [`Choices`].
//! With a pause goal, [`cycle`] collects the old generation between and in their young collections.

mod barrier;
mod bypass;
mod choices;
mod collector;
mod concurrent_cycles;
mod cycle;
mod cycle_phases;
mod cycle_workers;
mod heap;
mod pacing;
mod phases;
mod prediction;
mod settings;
mod sizing;
mod tenuring;
mod trigger;
mod weak;

pub(super) use choices::Choices;
pub use concurrent_cycles::ConcurrentCycles;
pub(crate) use cycle_phases::concurrent_cycles;
pub use heap::GenerationalHeap;
pub(super) use phases::create;
