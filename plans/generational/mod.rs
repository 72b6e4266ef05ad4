//! What NAPS and NumaGiC share: a copying nursery over a compacting mature space.
//!
//! [`phases`] says how they collect. A plan differs from another only by its [`Choices`].

mod barrier;
mod choices;
mod collector;
mod heap;
mod phases;
mod settings;
mod sizing;
mod tenuring;
mod weak;

pub(super) use choices::Choices;
pub use heap::GenerationalHeap;
pub(super) use phases::create;
