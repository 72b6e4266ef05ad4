//! The trace of a full collection. An edge is an object, which is tested only when it leaves the
//! prefetch queue: by then both its mark and its header are in the cache.

use super::prefetch::{prefetch, prefetch_object};
use super::tracer::{Closure, Tracer};
use super::workers::{Locality, Workers};
use crate::object::bytes_of;
use crate::scheduler::GCWorkScheduler;
use crate::spaces::live_map::LiveMap;
use crate::spaces::regions::Regions;
use crate::util::ObjectReference;
use crate::vm::slot::Slot;
use crate::vm::VMBinding;
use std::sync::Arc;

pub(crate) struct Marking {
    live: Arc<LiveMap>,
    workers: Workers<ObjectReference, ()>,
}

impl Marking {
    pub fn new<VM: VMBinding>(
        live: Arc<LiveMap>,
        regions: Arc<Regions>,
        scheduler: &GCWorkScheduler<VM>,
        locality: Locality,
    ) -> Self {
        let workers = Workers::new(scheduler, regions, locality, |_| ());
        Self { live, workers }
    }

    /// The object's size, if this call marked it.
    #[inline(always)]
    fn mark<VM: VMBinding>(&self, object: ObjectReference, alone: bool) -> Option<usize> {
        let start = object.to_raw_address();
        if self.live.is_live(start) {
            return None;
        }
        let bytes = bytes_of::<VM>(object);
        self.live.mark(start, bytes, alone).then_some(bytes)
    }
}

impl<VM: VMBinding> Closure<VM> for Marking {
    type Edge = ObjectReference;
    type Local = ();
    const WHOLE_HEAP: bool = true;

    fn workers(&self) -> &Workers<ObjectReference, ()> {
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
        let start = object.to_raw_address();
        prefetch(self.live.marks.words().pointer(start));
        prefetch_object(object);
    }

    #[inline(always)]
    fn follow(
        tracer: &mut Tracer<VM, Self>,
        object: ObjectReference,
    ) -> Option<[ObjectReference; 2]> {
        let bytes = tracer.closure.mark::<VM>(object, tracer.alone)?;
        tracer.origin = object.to_raw_address();
        tracer.scan(object, bytes);
        Some([object; 2])
    }

    fn keep(tracer: &mut Tracer<VM, Self>, object: ObjectReference) -> (ObjectReference, bool) {
        (
            object,
            tracer.closure.mark::<VM>(object, tracer.alone).is_some(),
        )
    }
}
