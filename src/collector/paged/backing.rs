//! A paged heap behind upstream's spaces, and under `MMTK_VERIFY`.

use crate::collector::space::{Backing, Usage};
use crate::pages::{PagedHeap, SizeClasses};
use crate::spaces::geometry::Span;
use crate::spaces::large::LargeSpace;
use crate::tracing::verify::{Fault, Rules};
use crate::util::alloc::{Allocator, BumpAllocator};
use crate::util::{Address, ObjectReference};
use crate::vm::VMBinding;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Arc;

pub(in crate::collector) struct Cells {
    pub heap: Arc<PagedHeap>,
    /// It changes only between the scheduler's stages, so it is relaxed.
    pub collecting: AtomicBool,
}

impl<VM: VMBinding> Backing<VM> for Cells {
    const MOVES: bool = false;

    fn span(&self) -> Span {
        self.heap.span
    }

    fn large(&self) -> &LargeSpace {
        &self.heap.large
    }

    fn max_bytes(&self) -> usize {
        self.heap.max_bytes
    }

    fn used_bytes(&self) -> usize {
        self.heap.usage().used
    }

    fn overhead_limit_exceeded(&self) -> bool {
        self.heap.overhead_limit_exceeded()
    }

    fn overcommit(&self, bytes: usize) {
        self.heap.overcommit(bytes);
    }

    /// One bump pointer cannot serve every size, so the allocator stays empty and each object comes here.
    fn allocate(
        &self,
        allocator: &mut BumpAllocator<VM>,
        _: Usage,
        bytes: usize,
        _: bool,
    ) -> Option<Address> {
        match SizeClasses::class_of(bytes) {
            Some(class) => allocator.get_context().pumps.allocate(&self.heap, class),
            None => (self
                .heap
                .allocate_large(self.heap.size_classes().0[0], bytes))
            .inspect(|&start| crate::util::memory::zero(start, bytes)),
        }
    }

    fn is_live(&self, object: ObjectReference) -> bool {
        !self.collecting.load(Relaxed)
            || self
                .heap
                .is_marked(object.to_raw_address(), self.heap.colour())
    }

    fn forwarded(&self, _: ObjectReference) -> Option<ObjectReference> {
        None
    }
}

impl<VM: VMBinding> Rules<VM> for Cells {
    fn span(&self) -> Span {
        self.heap.span
    }

    /// After a collection the heap finds only what was marked.
    fn bound(&self, object: ObjectReference) -> Result<Address, Fault> {
        let cell = self
            .heap
            .find(object.to_raw_address())
            .ok_or("which is in free memory")?;
        if cell.start != object.to_raw_address() {
            return Err("which is not the start of a cell");
        }
        Ok(cell.start + cell.bytes)
    }
}
