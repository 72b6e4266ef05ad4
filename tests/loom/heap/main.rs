//! The channels between nodes, and the refill of shared allocation buffers.

#[path = "../../../src/tracing/channels.rs"]
mod channels;
#[path = "../../../src/allocation/shared_buffer.rs"]
mod shared;

mod delivery;
mod refill;
mod sync;
