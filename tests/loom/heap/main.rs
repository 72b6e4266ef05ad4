//! The channels between nodes, the forwarding of objects, and the refill of shared allocation buffers.

#[path = "../../../src/tracing/channels.rs"]
mod channels;
#[path = "../../../src/object/forwarding.rs"]
mod forwarding;
#[path = "../../../src/allocation/shared_buffer.rs"]
mod shared;

mod copying;
mod delivery;
mod refill;
mod sync;
