//! What we add to upstream's VM traits. A hook expands each macro inside its trait.
//!
//! Every item has a default, so an unchanged binding works, and one that gives them is faster.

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
    };
}

pub(crate) use {object_model_items, scanning_items, slot_items};
