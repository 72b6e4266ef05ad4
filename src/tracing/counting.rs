//! `MMTK_COUNT_LOCALITY`: on which nodes the trace's objects and references lie.
//!
//! An object counts where it was found, which is where it was read. So references are counted as they
//! were before the collection.

use super::tracer::{Closure, EachSlot, Tracer};
use crate::object::bytes_of;
use crate::util::ObjectReference;
use crate::vm::slot::Slot;
use crate::vm::{Scanning, VMBinding};

impl<VM: VMBinding, C: Closure<VM>> Tracer<'_, VM, C> {
    /// Counts an object that has just been marked, or copied from `was` to `is`.
    #[inline(never)]
    pub(super) fn count_survivor(&self, was: ObjectReference, is: ObjectReference) {
        let (regions, tallies) = (&self.closure.workers().memory.regions, self.tallies());
        let node_of = |object: ObjectReference| regions.node_of(object.to_raw_address());
        tallies.scans.count(self.node, node_of(was));
        tallies.bytes[node_of(is).index()].add(bytes_of::<VM>(is) as u64);
        if was != is {
            tallies.copies.count(self.node, node_of(is));
        }
        let mut count_reference = EachSlot(|slot: VM::VMSlot| {
            if let Some(target) = slot.load() {
                tallies.references.count(node_of(was), node_of(target));
            }
        });
        VM::VMScanning::scan_object_strongly(self.tls, is, &mut count_reference);
    }

    /// Counts an old object that is scanned for its dirty cards.
    #[inline(always)]
    pub(super) fn count_remembered(&self, object: ObjectReference) {
        let workers = self.closure.workers();
        if workers.counted {
            let node = workers.memory.regions.node_of(object.to_raw_address());
            self.tallies().scans.count(self.node, node);
        }
    }
}
