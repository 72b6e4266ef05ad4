//! What we add to upstream's VM traits. A hook expands each macro inside its trait.
//!
//! Every item has a default, so an unchanged binding works, and one that gives them is faster.

use std::time::Duration;

/// What a binding is told of a concurrent cycle. It comes on a worker's thread, except that a request
/// for a cycle may send `WantsPause` on its caller's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CycleEvent {
    /// In a young collection, at its end.
    Began,
    /// In a young collection, before its roots are scanned. This and every young collection up to
    /// the remark must be given all strong roots, also those that refer to old objects.
    MarkingBegins,
    /// In a young collection, after its weak processing: marking is complete. The objects whose
    /// referents were left out are now given to `scan_object`, and `process_weak_refs` is called
    /// again. Until the pause ends, an old object is live only if it is marked.
    Remark,
    /// In a young collection, before its roots are scanned: it also evacuates old regions. From the
    /// first such collection on, roots matter if `GenerationalHeap::may_move` says so.
    Mixed {
        /// Whether it is the first of the cycle.
        is_first: bool,
    },
    /// The cycle cannot go on without a young collection. The binding may start one, or wait until
    /// the program's allocation does.
    WantsPause,
    /// A concurrent phase is over.
    PhaseEnded {
        /// For people to read. It may change between releases.
        name: &'static str,
        /// From its start, pauses included.
        time: Duration,
        /// What the workers spent on it outside pauses.
        cpu_time: Duration,
    },
    /// In a young collection: the heap is filling too fast, so pauses now do the cycle's work too.
    Outrun,
    /// The cycle has freed all that it will, or a full collection has taken its place.
    Ended {
        /// Whether it was a full collection.
        is_abandoned: bool,
    },
}

macro_rules! slot_items {
    () => {
        /// Where the slot lies. Without it, a young collection must remember every old object
        /// whose referents might stay young, not only those whose referents do.
        #[inline(always)]
        fn address(&self) -> Option<$crate::util::Address> {
            None
        }
    };
}

macro_rules! object_model_items {
    () => {
        /// Whether the binding's barrier follows `GenerationalHeap::card_table_base`.
        const CAN_MARK_CARDS: bool = false;

        /// How many collections the object has survived, if its header says so now. The forwarding
        /// bits may be set. An object without an age is promoted when it survives a second time.
        #[inline(always)]
        fn age(_object: $crate::util::ObjectReference) -> Option<u8> {
            None
        }

        /// Records an age of at most 15 in a new copy, if its header has room for one.
        #[inline(always)]
        fn set_age(_copy: $crate::util::ObjectReference, _age: u8) {}
    };
}

macro_rules! scanning_items {
    () => {
        /// Whether the trace may start while roots are still being scanned. The binding then has no
        /// pinning roots, and its scans of roots can bear that objects move meanwhile.
        fn roots_may_overlap_trace() -> bool {
            false
        }

        /// Whether two workers may both give one object to `scan_object` in a full collection of a
        /// generational plan, even at the same time. Marking then needs fewer atomic instructions.
        #[inline(always)]
        fn may_scan_twice() -> bool {
            false
        }

        /// Whether `scan_array_part` can scan the object. Its slots must then have addresses.
        #[inline(always)]
        fn is_reference_array(_object: $crate::util::ObjectReference) -> bool {
            false
        }

        /// Visits the elements whose addresses lie in `part`, which may reach beyond the array.
        fn scan_array_part<SV: SlotVisitor<VM::VMSlot>>(
            _tls: $crate::util::VMWorkerThread,
            _object: $crate::util::ObjectReference,
            _part: std::ops::Range<$crate::util::Address>,
            _slot_visitor: &mut SV,
        ) {
            unreachable!("a binding that gives is_reference_array must give scan_array_part")
        }

        /// Visits the slots outside the heap that live as long as the object does, such as those of
        /// its class. Only a trace of the whole heap calls it, and it only reads them: the binding
        /// updates them in `forward_weak_refs`.
        #[inline(always)]
        fn scan_metadata<SV: SlotVisitor<VM::VMSlot>>(
            _object: $crate::util::ObjectReference,
            _slot_visitor: &mut SV,
        ) {
        }

        /// Visits every reference once, weak referents too, and discovers nothing. This scan
        /// serves dirty cards, compaction and verification. The default suits a binding that
        /// leaves referents to MMTk's reference processors.
        #[inline(always)]
        fn scan_object_strongly<SV: SlotVisitor<VM::VMSlot>>(
            tls: $crate::util::VMWorkerThread,
            object: $crate::util::ObjectReference,
            slot_visitor: &mut SV,
        ) {
            Self::scan_object(tls, object, slot_visitor)
        }

        /// Whether a plan may have a pause goal. The binding then vouches that
        /// - old objects can be sized and scanned while the mutators run, unless it has called
        ///   `ConcurrentCycles::suspend`;
        /// - its barrier runs for a store of any object, young or old;
        /// - in a young collection, `scan_object` discovers only references to young objects;
        /// - it does what each `CycleEvent` asks.
        fn can_mark_concurrently() -> bool {
            false
        }

        /// The scan of concurrent marking. It discovers nothing, but may leave out one weak referent,
        /// which it returns.
        #[inline(always)]
        fn scan_object_concurrently<SV: SlotVisitor<VM::VMSlot>>(
            tls: $crate::util::VMWorkerThread,
            object: $crate::util::ObjectReference,
            slot_visitor: &mut SV,
        ) -> Option<$crate::util::ObjectReference> {
            Self::scan_object_strongly(tls, object, slot_visitor);
            None
        }
    };
}

macro_rules! collection_items {
    () => {
        /// Called only if the plan has a pause goal.
        fn on_cycle_event(_event: $crate::vm_extensions::CycleEvent) {}
    };
}

pub(crate) use {collection_items, object_model_items, scanning_items, slot_items};
