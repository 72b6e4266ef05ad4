//! A generational heap behind upstream's spaces.

use super::Liveness;
use crate::collector::space::{Backing, Usage};
use crate::spaces::geometry::Span;
use crate::spaces::large::LargeSpace;
use crate::spaces::LARGE_OBJECT_BYTES;
use crate::util::alloc::BumpAllocator;
use crate::util::{Address, ObjectReference};
use crate::vm::VMBinding;

/// A buffer is zeroed at once, so it should still be in the cache when it is used.
const BUFFER_BYTES: usize = 32 << 10;

impl<VM: VMBinding> Backing<VM> for Liveness {
    const MOVES: bool = true;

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
        let usage = self.heap.usage();
        usage.eden.used + usage.survivor.used + usage.old.used
    }

    fn overhead_limit_exceeded(&self) -> bool {
        self.heap.overhead_limit_exceeded()
    }

    fn overcommit(&self, bytes: usize) {
        self.heap.overcommit(bytes.max(BUFFER_BYTES));
    }

    fn allocate(
        &self,
        allocator: &mut BumpAllocator<VM>,
        usage: Usage,
        bytes: usize,
        exact: bool,
    ) -> Option<Address> {
        let memory = if usage != Usage::Ordinary || bytes > LARGE_OBJECT_BYTES {
            let start = self.heap.allocate_large(bytes)?;
            start..start + bytes
        } else if exact || bytes > BUFFER_BYTES / 4 {
            self.heap.allocate_buffer(bytes, bytes)?
        } else {
            let buffer = self.heap.allocate_buffer(bytes, BUFFER_BYTES)?;
            allocator
                .bump_pointer
                .reset(buffer.start + bytes, buffer.end);
            buffer
        };
        crate::util::memory::zero(memory.start, memory.end - memory.start);
        Some(memory.start)
    }

    fn is_live(&self, object: ObjectReference) -> bool {
        Liveness::is_live::<VM>(self, object)
    }

    fn forwarded(&self, object: ObjectReference) -> Option<ObjectReference> {
        Liveness::forwarded::<VM>(self, object)
    }
}
