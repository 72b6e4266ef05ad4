//! The trace of a paged heap. As in a compacting one, an edge is an object, which is tested only
//! when it leaves the prefetch queue. Its size is not needed: only a large one may have to be split.

use super::prefetch::{prefetch, prefetch_object};
use super::tracer::{Closure, Tracer};
use super::workers::{Locality, Workers};
use crate::pages::{PagedHeap, PAGE_BYTES};
use crate::scheduler::GCWorkScheduler;
use crate::util::ObjectReference;
use crate::vm::slot::Slot;
use crate::vm::VMBinding;
use std::sync::Arc;

pub(crate) struct CellMarking {
    heap: Arc<PagedHeap>,
    /// Each keeps the colour to mark with.
    workers: Workers<ObjectReference, u8>,
}

impl CellMarking {
    pub fn new<VM: VMBinding>(
        heap: Arc<PagedHeap>,
        scheduler: &GCWorkScheduler<VM>,
        locality: Locality,
    ) -> Self {
        let workers = Workers::new(scheduler, heap.regions.clone(), locality, |_| 0);
        Self { heap, workers }
    }

    /// Readies the workers.
    pub fn begin(&self) {
        self.workers.for_each(|colour| *colour = self.heap.colour());
    }
}

impl<VM: VMBinding> Closure<VM> for CellMarking {
    type Edge = ObjectReference;
    type Local = u8;
    const WHOLE_HEAP: bool = true;

    fn workers(&self) -> &Workers<ObjectReference, u8> {
        &self.workers
    }

    #[inline(always)]
    fn visit(tracer: &mut Tracer<VM, Self>, _holder: Option<ObjectReference>, slot: VM::VMSlot) {
        if let Some(target) = slot.load() {
            tracer.push_towards(target, target);
        }
    }

    #[inline(always)]
    fn target(object: ObjectReference) -> Option<ObjectReference> {
        Some(object)
    }

    #[inline(always)]
    fn prefetch(&self, object: ObjectReference) {
        prefetch(self.heap.mark_of(object.to_raw_address()));
        prefetch_object(object);
    }

    #[inline(always)]
    fn follow(
        tracer: &mut Tracer<VM, Self>,
        object: ObjectReference,
    ) -> Option<[ObjectReference; 2]> {
        let start = object.to_raw_address();
        if !tracer.closure.heap.mark(start, tracer.local) {
            return None;
        }
        tracer.origin = start;
        if start.is_aligned_to(PAGE_BYTES) {
            tracer.scan_any(object);
        } else {
            tracer.scan_whole(object);
        }
        Some([object; 2])
    }

    fn keep(tracer: &mut Tracer<VM, Self>, object: ObjectReference) -> (ObjectReference, bool) {
        (
            object,
            tracer
                .closure
                .heap
                .mark(object.to_raw_address(), tracer.local),
        )
    }
}
