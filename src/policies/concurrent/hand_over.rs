//! What one worker of a young collection gathers for the cycle that is under way.

use super::collection_set::CardBuffer;
use super::state::Concurrent;
use super::task::{Part, Work, TASK_ITEMS};
use crate::topology::NodeId;
use crate::tracing::tracer::EachSlot;
use crate::util::{Address, ObjectReference};
use crate::vm::slot::Slot;
use crate::vm::{Scanning, VMBinding};
use std::mem::take;
use std::ops::Range;

/// What the cycle needs of young collections.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// The old objects that the markers could miss.
    GreyObjects,
    /// The cards that refer into the candidates.
    Cards,
}

pub(crate) struct HandOver {
    cycle: &'static Concurrent,
    need: Need,
    node: NodeId,
    grey: Vec<ObjectReference>,
    parts: Vec<Part>,
    cards: CardBuffer,
}

impl HandOver {
    pub fn new(cycle: &'static Concurrent, need: Need, node: NodeId) -> Self {
        Self {
            cycle,
            need,
            node,
            grey: Vec::new(),
            parts: Vec::new(),
            cards: CardBuffer::default(),
        }
    }

    /// For a slot whose target this collection does not move.
    #[inline(never)]
    pub fn note_reference<VM: VMBinding>(
        &mut self,
        holder: Option<ObjectReference>,
        slot: VM::VMSlot,
        target: ObjectReference,
    ) {
        let (mature, candidates) = (&*self.cycle.mature, &self.cycle.collection_set);
        let old_holder = || holder.filter(|holder| mature.is_old(holder.to_raw_address()));
        match self.need {
            Need::GreyObjects => {
                // A marker scans the holder. But the binding may report its slots outside the heap only once.
                let is_in_heap = slot
                    .address()
                    .is_some_and(|at| mature.memory.span.contains(at));
                if !is_in_heap || old_holder().is_none() {
                    self.shade(target);
                }
            }
            Need::Cards if candidates.contains(target.to_raw_address()) => {
                if let Some(holder) = old_holder() {
                    candidates.note::<VM>(&mut self.cards, holder, slot, target);
                }
            }
            Need::Cards => {}
        }
    }

    /// For a root that is an object.
    pub fn note_root(&mut self, object: ObjectReference) {
        if self.need == Need::GreyObjects {
            self.shade(object);
        }
    }

    /// For an object that has survived, at its new address.
    #[inline(never)]
    pub fn note_survivor<VM: VMBinding>(&mut self, object: ObjectReference, is_young: bool) {
        match self.need {
            Need::GreyObjects if is_young => {
                let mut shade = EachSlot(|slot: VM::VMSlot| {
                    slot.load()
                        .into_iter()
                        .for_each(|target| self.shade(target))
                });
                VM::VMScanning::scan_metadata(object, &mut shade);
            }
            Need::GreyObjects => self.add_grey(object),
            Need::Cards => {}
        }
    }

    /// For cards that were dirty, of a large object or else of one region.
    pub fn note_cards(&mut self, object: Option<ObjectReference>, runs: &[Range<Address>]) {
        if self.need == Need::GreyObjects {
            let parts = runs.iter().cloned().map(|range| Part { object, range });
            self.parts.extend(parts);
            if self.parts.len() >= TASK_ITEMS {
                self.flush();
            }
        }
    }

    #[inline]
    fn shade(&mut self, object: ObjectReference) {
        let (mature, start) = (&self.cycle.mature, object.to_raw_address());
        // A retained region has dead objects too, and each live one is added when it is reached.
        let has_cards = mature.memory.regions.role(start).has_cards();
        if has_cards && mature.is_old(start) && !mature.live.is_live(start) {
            self.add_grey(object);
        }
    }

    #[inline]
    fn add_grey(&mut self, object: ObjectReference) {
        self.grey.push(object);
        if self.grey.len() == TASK_ITEMS {
            self.flush();
            self.grey.reserve_exact(TASK_ITEMS);
        }
    }

    pub fn has_cards(&self) -> bool {
        !self.cards.is_empty()
    }

    /// Gives the cycle all that it has gathered.
    pub fn flush(&mut self) {
        if !self.grey.is_empty() {
            self.cycle.add(self.node, Work::Grey(take(&mut self.grey)));
        }
        if let Some(first) = self.parts.first() {
            (self.cycle).add_near(first.range.start, Work::Parts(take(&mut self.parts)));
        }
        self.cycle.collection_set.remember(&mut self.cards);
    }
}
