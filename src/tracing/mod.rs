//! Tracing: one loop, and the two closures that run on it.

mod card_scan;
pub(crate) mod marking;
pub(crate) mod scavenge;
pub(crate) mod tracer;
pub(crate) mod verify;
