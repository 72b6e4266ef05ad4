//! Answers "is it live?" and "where has it gone?" for weak processing, in any phase.

use crate::compaction::Compaction;
use crate::object::Header;
use crate::spaces::live_map::LiveMap;
use crate::spaces::GenerationalHeap;
use crate::util::ObjectReference;
use crate::vm::VMBinding;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Arc;

/// The flags change only between the scheduler's stages, so they are relaxed.
pub(in crate::collector) struct Liveness {
    pub heap: Arc<GenerationalHeap>,
    pub compaction: Compaction,
    live: Arc<LiveMap>,
    collecting: AtomicBool,
    /// Of the current collection, or else the last.
    young: AtomicBool,
}

impl Liveness {
    pub fn new(heap: Arc<GenerationalHeap>, live: Arc<LiveMap>, local_compact: bool) -> Self {
        Self {
            compaction: Compaction::new(heap.clone(), live.clone(), local_compact),
            heap,
            live,
            collecting: false.into(),
            young: true.into(),
        }
    }

    pub fn set_young(&self, young: bool) {
        self.young.store(young, Relaxed);
    }

    pub fn set_collecting(&self, collecting: bool) {
        self.collecting.store(collecting, Relaxed);
    }

    pub fn is_young_collection(&self) -> bool {
        self.young.load(Relaxed)
    }

    pub fn is_live<VM: VMBinding>(&self, object: ObjectReference) -> bool {
        let address = object.to_raw_address();
        if !self.collecting.load(Relaxed) {
            true
        } else if !self.is_young_collection() {
            self.live.is_live(address)
        } else if self.heap.evacuated().contains(address) {
            !Header::<VM>::of(object).is_plain()
        } else {
            !self.heap.large.is_unreached(address)
        }
    }

    pub fn forwarded<VM: VMBinding>(&self, object: ObjectReference) -> Option<ObjectReference> {
        if !self.is_young_collection() {
            self.compaction.forwarding.of(object)
        } else if self.heap.evacuated().contains(object.to_raw_address()) {
            Header::<VM>::of(object).forwardee()
        } else {
            None
        }
    }
}
