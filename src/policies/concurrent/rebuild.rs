//! Finds the cards that refer into the candidates, by scanning every old object once.
//!
//! It may miss a store that a mutator makes meanwhile. That store's card is dirty, so the next young
//! collection finds it.

use super::collection_set::CardBuffer;
use super::state::Concurrent;
use crate::memory::Role;
use crate::object::object_at;
use crate::tracing::tracer::EachSlot;
use crate::util::{Address, ObjectReference, VMWorkerThread};
use crate::vm::slot::Slot;
use crate::vm::{Scanning, VMBinding};
use std::ops::Range;

/// Scans whole cards of one region.
pub(super) fn scan<VM: VMBinding>(
    cycle: &Concurrent,
    tls: VMWorkerThread,
    range: Range<Address>,
    cards: &mut CardBuffer,
) {
    let (mature, candidates) = (&*cycle.mature, &cycle.collection_set);
    let mut scan = |holder: ObjectReference, elements: Option<Range<Address>>| {
        let mut visitor = EachSlot(|slot: VM::VMSlot| {
            if let Some(target) = slot.load() {
                candidates.note::<VM>(cards, holder, slot, target);
            }
        });
        match elements {
            Some(elements) => VM::VMScanning::scan_array_part(tls, holder, elements, &mut visitor),
            None => VM::VMScanning::scan_object_strongly(tls, holder, &mut visitor),
        }
    };
    match mature.memory.regions.role(range.start) {
        Role::Old => mature.for_each_on_cards::<VM>(&[range], scan),
        Role::Large => {
            for pages in mature
                .large
                .old_objects_touching(std::slice::from_ref(&range))
            {
                let object = object_at(pages.start);
                if VM::VMScanning::is_reference_array(object) {
                    scan(object, Some(range.clone()));
                } else if pages.start >= range.start {
                    scan(object, None);
                }
            }
        }
        _ => {}
    }
}
