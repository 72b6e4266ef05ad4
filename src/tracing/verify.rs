//! `MMTK_VERIFY`: the slow and obvious twin of the trace, on one thread.
//!
//! It walks all that the roots reach. Every reference must point at the start of an object in a
//! part of the heap that is in use; no header may be left forwarded; and, before a collection, the
//! cards must show every reference from an old object to a young one.

use super::tracer::EachSlot;
use crate::object::{bytes_of, Header};
use crate::spaces::bitmap::Bitmap;
use crate::spaces::GenerationalHeap;
use crate::util::{Address, ObjectReference, VMWorkerThread};
use crate::vm::slot::Slot;
use crate::vm::{ObjectModel, Scanning, VMBinding};
use std::collections::HashMap;
use std::marker::PhantomData;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    Before,
    /// The binding has yet to run its barrier on what it stored during the collection.
    After,
}

/// Ends the process, with a message, unless the heap is sound.
pub(crate) fn verify<VM: VMBinding>(
    heap: &GenerationalHeap,
    tls: VMWorkerThread,
    roots: impl Iterator<Item = ObjectReference>,
    moment: Moment,
) {
    if let Err(fault) = Verifier::<VM>::new(heap, moment).walk(tls, roots) {
        let when = if moment == Moment::Before {
            "before"
        } else {
            "after"
        };
        eprintln!("numagc: MMTK_VERIFY found a corrupt heap {when} a collection: {fault}");
        std::process::abort();
    }
}

struct Verifier<'h, VM> {
    heap: &'h GenerationalHeap,
    moment: Moment,
    /// For each region, where its small objects end.
    tops: Vec<Address>,
    /// The end of each large object's pages, by its start.
    large: HashMap<Address, Address>,
    seen: Bitmap,
    pending: Vec<ObjectReference>,
    vm: PhantomData<VM>,
}

impl<'h, VM: VMBinding> Verifier<'h, VM> {
    fn new(heap: &'h GenerationalHeap, moment: Moment) -> Self {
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
        Self {
            heap,
            moment,
            tops,
            large: large.map(|pages| (pages.start, pages.end)).collect(),
            seen: Bitmap::new(heap.reserved()).expect("address space for MMTK_VERIFY's bitmap"),
            pending: Vec::new(),
            vm: PhantomData,
        }
    }

    fn walk(
        mut self,
        tls: VMWorkerThread,
        roots: impl Iterator<Item = ObjectReference>,
    ) -> Result<(), String> {
        for root in roots {
            self.reach(root)
                .map_err(|fault| format!("a root refers to {root}, {fault}"))?;
        }
        let mut slots = Vec::new();
        while let Some(holder) = self.pending.pop() {
            VM::VMScanning::scan_object_strongly(
                tls,
                holder,
                &mut EachSlot(|slot| slots.push(slot)),
            );
            for slot in slots.drain(..) {
                let Some(target) = slot.load() else { continue };
                self.reach(target)
                    .and_then(|()| self.check_remembered(holder, slot, target))
                    .map_err(|fault| format!("{slot:?} of {holder} refers to {target}, {fault}"))?;
            }
        }
        Ok(())
    }

    fn reach(&mut self, object: ObjectReference) -> Result<(), &'static str> {
        let (heap, start) = (self.heap, object.to_raw_address());
        if !heap.span.contains(start) {
            return Err("which is outside the heap");
        }
        if self.seen.get(start) {
            return Ok(());
        }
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
        if !VM::VMObjectModel::is_object_sane(object) || bytes_of::<VM>(object) > end - start {
            return Err("which is not a valid object");
        }
        self.seen.set(start);
        self.pending.push(object);
        Ok(())
    }

    fn check_remembered(
        &self,
        holder: ObjectReference,
        slot: VM::VMSlot,
        target: ObjectReference,
    ) -> Result<(), &'static str> {
        let (heap, start) = (self.heap, holder.to_raw_address());
        if self.moment == Moment::After
            || heap.is_young(start)
            || !heap.is_young(target.to_raw_address())
        {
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
