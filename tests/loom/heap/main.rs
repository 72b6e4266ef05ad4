//! The channels between nodes, the forwarding of objects, the refill of shared allocation buffers, and
//! the hand-overs of concurrent work.

#[path = "../../../src/tracing/channels.rs"]
mod channels;
#[path = "../../../src/object/forwarding.rs"]
mod forwarding;
#[path = "../../../src/allocation/shared_buffer.rs"]
mod shared;
#[path = "../../../src/scheduling/suspension.rs"]
mod suspension;
#[path = "../../../src/scheduling/task_queues.rs"]
mod task_queues;

mod concurrent_work;
mod copying;
mod delivery;
mod refill;
mod sync;
