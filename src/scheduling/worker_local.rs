//! The node-local scheduler's state that only one worker uses.

use super::queues::Packet;
use super::thief::Thief;
use crate::vm::VMBinding;
use std::time::Instant;

/// Our part of a `GCWorker`.
pub(crate) struct WorkerLocal<VM: VMBinding> {
    /// The packet that the worker made last, and will run next. It is kept from thieves, or a chain
    /// of small packets (a linked list) would hop from core to core at every link.
    pub(super) next: Option<Packet<VM>>,
    pub(super) thief: Thief,
    /// With the terminator.
    pub(super) is_registered: bool,
    pub(super) busy_since: Option<Instant>,
}

impl<VM: VMBinding> WorkerLocal<VM> {
    pub fn new(ordinal: usize) -> Self {
        Self {
            next: None,
            thief: Thief::new(ordinal),
            is_registered: false,
            busy_since: None,
        }
    }
}
