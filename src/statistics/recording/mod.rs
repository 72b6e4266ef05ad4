//! What happens inside a pause: each worker's phases, the bytes that it moves, and the pause's work
//! and span.
//!
//! The *work* is the CPU time of all parts of a pause. The *span* is that of the longest chain of
//! parts that must follow each other. Each thread counts the length of the chain that leads to what
//! it is doing. A packet starts from the chain of the code that made it, or from the longest chain
//! of the stages before, whichever is longer. So neither figure depends on the number of workers.

mod cpu_clock;
mod record;
mod recorder;
mod slices;
mod track;

pub(crate) use record::{Flow, Kind, Record};
pub use record::{PhaseTimes, ThreadTime};
pub(crate) use recorder::{Detail, Recorder};
pub(crate) use slices::Slice;
pub(crate) use track::{chain, count, count_shared_write, set_chain, Chain};
pub use track::{enter_phase, PhaseGuard};
