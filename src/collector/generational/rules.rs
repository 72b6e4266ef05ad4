//! What `MMTK_VERIFY` asks of a generational heap: no header is left forwarded, and before a
//! collection the cards show every reference from an old object to a young one.

use crate::object::{bytes_of, Header};
use crate::spaces::geometry::Span;
use crate::spaces::GenerationalHeap;
use crate::tracing::verify::{Fault, Rules};
use crate::util::{Address, ObjectReference};
use crate::vm::slot::Slot;
use crate::vm::{Scanning, VMBinding};
use std::collections::HashMap;

pub(super) struct Inventory<'h> {
    heap: &'h GenerationalHeap,
    /// For each region, where its small objects end.
    tops: Vec<Address>,
    /// The end of each large object's pages, by its start.
    large: HashMap<Address, Address>,
}

impl<'h> Inventory<'h> {
    pub fn of(heap: &'h GenerationalHeap) -> Self {
        let mut tops = vec![Address::ZERO; heap.regions.count()];
        let young = heap
            .young_regions()
            .into_iter()
            .map(|region| heap.regions.around(region));
        for part in young.chain(heap.old.filled_parts()) {
            tops[heap.regions.index(part.start)] = part.end;
        }
        let large = heap
            .large
            .old_objects()
            .into_iter()
            .chain(heap.large.young_objects());
        let large = large.map(|pages| (pages.start, pages.end)).collect();
        Self { heap, tops, large }
    }
}

impl<VM: VMBinding> Rules<VM> for Inventory<'_> {
    fn span(&self) -> Span {
        self.heap.span
    }

    fn bound(&self, object: ObjectReference) -> Result<Address, Fault> {
        let (heap, start) = (self.heap, object.to_raw_address());
        let top = self.tops[heap.regions.index(start)];
        let end = if start >= top {
            *self.large.get(&start).ok_or("which is in free memory")?
        } else if heap.old.span.contains(start) && !heap.old.starts.get(start) {
            return Err("which is not the start of an old object");
        } else {
            top
        };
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
        let (heap, start) = (self.heap, holder.to_raw_address());
        if heap.is_young(start) || !heap.is_young(target.to_raw_address()) {
            return Ok(());
        }
        let cards = match slot.address() {
            Some(address) if VM::VMScanning::is_reference_array(holder) => {
                address..address + 1usize
            }
            _ => start..start + bytes_of::<VM>(holder),
        };
        if heap.old.cards.any_dirty(cards) {
            Ok(())
        } else {
            Err("which is young, but no write barrier remembered the store")
        }
    }
}
