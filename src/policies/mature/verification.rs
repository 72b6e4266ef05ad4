//! What `MMTK_VERIFY` asks of a heap of old, young and large regions: no header is left forwarded,
//! concurrent marking has missed nothing, and before a collection the cards, if the plan scans any,
//! show every reference from an old object to a young one or to one that is to be evacuated.

use super::old_space::Mature;
use crate::memory::{Role, Span};
use crate::object::{bytes_of, Header};
use crate::tracing::verify::{Fault, Rules};
use crate::util::{Address, ObjectReference};
use crate::vm::slot::Slot;
use crate::vm::{Scanning, VMBinding};
use std::collections::HashMap;

pub(crate) struct RegionRules<'h> {
    mature: &'h Mature,
    /// The end of each large object's pages, by its start.
    large: HashMap<Address, Address>,
    scans_cards: bool,
    /// Whether slots outside the heap may have been remembered in another way than by cards.
    trusts_outside_slots: bool,
}

impl<'h> RegionRules<'h> {
    pub fn new(mature: &'h Mature) -> Self {
        let large = [mature.large.old_objects(), mature.large.young_objects()];
        let pages = large.into_iter().flatten().map(|object| object.pages);
        Self {
            mature,
            large: pages.map(|pages| (pages.start, pages.end)).collect(),
            scans_cards: false,
            trusts_outside_slots: false,
        }
    }

    /// Adds what a scan of the cards relies on: the barrier's marks, and the starts of old objects.
    pub fn with_cards(self, trusts_outside_slots: bool) -> Self {
        Self {
            scans_cards: true,
            trusts_outside_slots,
            ..self
        }
    }

    fn is_young(&self, object: ObjectReference) -> bool {
        let start = object.to_raw_address();
        self.mature.memory.regions.role(start).is_collected_young()
            || self.mature.large.is_young(start)
    }
}

impl<VM: VMBinding> Rules<VM> for RegionRules<'_> {
    fn span(&self) -> Span {
        self.mature.memory.span
    }

    fn bound(&self, object: ObjectReference) -> Result<Address, Fault> {
        let (memory, start) = (&self.mature.memory, object.to_raw_address());
        let (role, top) = (memory.regions.role(start), memory.regions.filled(start).end);
        let end = match role {
            Role::Large => self.large.get(&start).copied(),
            _ => (start < top).then_some(top),
        };
        let end = end.ok_or("which is in free memory")?;
        if self.scans_cards && role == Role::Old && !self.mature.starts.get(start) {
            return Err("which is not the start of an old object");
        }
        if self.mature.is_dead(start) {
            return Err("which concurrent marking did not reach");
        }
        if memory.committed_in(start..start + 1usize) == 0 {
            return Err("whose page is not committed");
        }
        if !Header::<VM>::of(object).is_plain() {
            return Err("whose header is left forwarded");
        }
        Ok(end)
    }

    fn check_edge(
        &self,
        holder: ObjectReference,
        slot: VM::VMSlot,
        target: ObjectReference,
    ) -> Result<(), Fault> {
        let is_outside = |address| !self.mature.memory.span.contains(address);
        let is_trusted = self.trusts_outside_slots && slot.address().is_none_or(is_outside);
        if !self.scans_cards || self.is_young(holder) || !self.is_young(target) || is_trusted {
            return Ok(());
        }
        let start = holder.to_raw_address();
        let cards = match slot.address() {
            Some(address) if VM::VMScanning::is_reference_array(holder) => {
                address..address + 1usize
            }
            _ => start..start + bytes_of::<VM>(holder),
        };
        if self.mature.cards.any_dirty(cards) {
            Ok(())
        } else if self.mature.memory.regions.role(target.to_raw_address()) == Role::Evacuated {
            Err("which is to be evacuated, but no remembered card leads to it")
        } else {
            Err("which is young, but no write barrier remembered the store")
        }
    }
}
