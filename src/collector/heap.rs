//! What a binding can ask of the heap, under any of our plans.

use crate::allocation::{HeapUsage, SizingGoals};
use crate::memory::Memory;
use crate::util::Address;
use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

/// The memory behind a heap. Only this crate can make one, so only it can implement [`Heap`].
pub struct MemoryOf<'h>(pub(crate) &'h Arc<Memory>);

/// The heap of one of our plans. [`crate::numa::heap`] gives it.
pub trait Heap: Any + Send + Sync {
    #[doc(hidden)]
    fn memory(&self) -> MemoryOf<'_>;

    fn usage(&self) -> HeapUsage;

    /// The bytes that the program can expect to allocate before the next full collection.
    fn room(&self) -> usize;

    /// True, once, after several full collections in a row have freed under 2% of the heap.
    /// The caller reports that memory is exhausted, instead of collecting for ever.
    ///
    /// Ask only after waiting for a collection: the program may have dropped data since an earlier one.
    fn overhead_limit_exceeded(&self) -> bool;

    /// The addresses that objects can have.
    fn reserved(&self) -> Range<Address> {
        self.memory().0.span.range()
    }

    /// At least as many bytes as the heap has in memory, and at most its greatest size.
    fn resident_bytes(&self) -> usize {
        self.memory().0.resident_bytes()
    }

    /// The addresses of its side tables, and how many of their bytes are in memory. It asks the kernel
    /// about every page, so it is slow.
    fn table_bytes(&self) -> (usize, usize) {
        self.memory().0.table_bytes()
    }

    /// Gives some pages that hold no object back to the system, unless only `kept_bytes` are resident. Returns
    /// whether there may be more. No collection may be under way.
    fn release_unused(&self, kept_bytes: usize) -> bool {
        self.memory().0.release_unused(kept_bytes)
    }

    /// They apply from the next collection on, or at once if nothing has been allocated. No collection may be
    /// under way, and no thread allocating.
    fn set_sizing_goals(&self, _goals: &SizingGoals) {}

    /// The number of the node on which the calling thread allocates.
    fn current_node(&self) -> usize {
        self.memory().0.topology.current_node().index()
    }

    /// Runs `allocate` as if on a node that [`Self::current_node`] gave. It serves a thread that
    /// allocates for another, as HotSpot's VM thread does after a collection.
    fn on_node(&self, node: usize, allocate: &mut dyn FnMut()) {
        let topology = &self.memory().0.topology;
        let node = topology.nodes().nth(node).expect("there is such a node");
        topology.on_node(node, allocate);
    }

    /// Keeps the object that starts at `object` from moving, until it has been unpinned as often. It
    /// does not keep the object alive. No collection may be under way.
    fn pin(&self, object: Address) {
        self.memory().0.regions.pin(object);
    }

    fn unpin(&self, object: Address) {
        self.memory().0.regions.unpin(object);
    }

    /// Lets a full collection move the large objects that the binding allocates from the heap itself
    /// from now on, when no run of free addresses is long enough for another. Objects that were
    /// allocated through MMTk never move if they are `Los`, `NonMoving` or `Immortal`.
    fn allow_moving_large_objects(&self) {}

    /// Room for an *archive*: objects that the binding has laid out beforehand, side by side. None of
    /// them may cross a multiple of 256 KiB from its start, or refer to a young object.
    /// Call it before any other allocation. The room is not zeroed.
    fn allocate_archive(&self, _bytes: usize) -> Option<Address> {
        None
    }

    /// Makes one object of the archive known to the heap, before any collection. If it returns true,
    /// the heap cannot tell whether it has scanned that object, so the binding must report its slots as
    /// roots from then on. Such an object never moves.
    fn add_archived_object(&self, _object: Range<Address>) -> bool {
        false
    }

    /// The card table, under the card barrier. The card of address `a` is the byte at
    /// `base + (a >> LOG_CARD_BYTES)`, with wrapping. After it stores a reference, the barrier writes
    /// 0 to the card of the slot or, unless the object is an array, to the card of the object's start.
    /// A slot outside the heap has no card, so for one the barrier must do the latter.
    fn card_table_base(&self) -> Option<Address> {
        None
    }

    /// Whether a young collection may move or free the object at `address`.
    fn is_young(&self, _address: Address) -> bool {
        false
    }

    /// Whether the coming collection must be full, because a young one cannot be relied on for room.
    fn needs_full_collection(&self) -> bool {
        true
    }

    /// The age at which the coming young collection promotes an object, or zero if there are no ages.
    fn tenuring_age(&self) -> usize {
        0
    }
}
