//! The closure that marks the whole heap, for any kind of mark. An edge is an object, which is tested
//! only when it leaves the prefetch queue: by then both its mark and its header are in the cache.

use super::prefetch::{prefetch, prefetch_object};
use super::tracer::{Closure, Tracer};
use super::workers::{Locality, Workers};
use crate::memory::Memory;
use crate::scheduler::GCWorkScheduler;
use crate::util::ObjectReference;
use crate::vm::slot::Slot;
use crate::vm::VMBinding;
use std::sync::Arc;

/// Where a policy keeps its marks.
pub(crate) trait Marks: Send + Sync + 'static {
    /// What a worker keeps for one collection, such as the colour to mark with.
    type Local: Send + Sync;

    fn local(&self) -> Self::Local;

    /// Where the object's mark lies.
    fn location(&self, object: ObjectReference) -> *const u8;

    /// Marks an object. A caller that finds it unmarked is told a size that it does not exceed, and
    /// must scan it. Two workers may both find so. One that is `alone` needs no atomic.
    fn mark<VM: VMBinding>(
        &self,
        object: ObjectReference,
        local: &mut Self::Local,
        alone: bool,
    ) -> Option<usize>;

    /// Lets other workers see the marks that `local` has held back.
    fn publish(&self, _local: &mut Self::Local, _alone: bool) {}
}

pub(crate) struct Marking<M: Marks> {
    marks: Arc<M>,
    workers: Workers<ObjectReference, M::Local>,
}

impl<M: Marks> Marking<M> {
    pub fn new<VM: VMBinding>(
        marks: Arc<M>,
        memory: Arc<Memory>,
        scheduler: &GCWorkScheduler<VM>,
        locality: Locality,
    ) -> Self {
        let workers = Workers::new(scheduler, memory, locality, |_| marks.local());
        Self { marks, workers }
    }

    /// Readies the workers.
    pub fn begin(&self) {
        self.workers.for_each(|local| *local = self.marks.local());
    }
}

impl<VM: VMBinding, M: Marks> Closure<VM> for Marking<M> {
    type Edge = ObjectReference;
    type Local = M::Local;
    const WHOLE_HEAP: bool = true;

    fn workers(&self) -> &Workers<ObjectReference, M::Local> {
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
        prefetch(self.marks.location(object));
        prefetch_object(object);
    }

    #[inline(always)]
    fn follow(
        tracer: &mut Tracer<VM, Self>,
        _edge: ObjectReference,
        object: ObjectReference,
    ) -> Option<ObjectReference> {
        let marks = &tracer.closure.marks;
        let most_bytes = marks.mark::<VM>(object, &mut tracer.local, tracer.alone)?;
        tracer.origin = object.to_raw_address();
        tracer.scan(object, most_bytes);
        Some(object)
    }

    fn keep(tracer: &mut Tracer<VM, Self>, object: ObjectReference) -> (ObjectReference, bool) {
        let marked = (tracer.closure.marks).mark::<VM>(object, &mut tracer.local, tracer.alone);
        Self::settle(tracer);
        (object, marked.is_some())
    }

    #[inline(always)]
    fn settle(tracer: &mut Tracer<VM, Self>) {
        (tracer.closure.marks).publish(&mut tracer.local, tracer.alone);
    }
}
