//! What a mutator's slow path asks of a collector.

use super::mutator::Pumps;
use crate::memory::LARGE_OBJECT_BYTES;
use crate::util::alloc::BumpPointer;
use crate::util::Address;
use std::ops::Range;

/// A buffer is zeroed at once, so it should still be in the cache when it is used.
const BUFFER_BYTES: usize = 32 << 10;

/// An allocation that one of MMTk's mutators could not make from its buffer.
pub(crate) struct Request<'m> {
    pub bytes: usize,
    /// False for `Los`, `NonMoving` and `Immortal` objects.
    pub may_move: bool,
    /// Where the mutator can be left a zeroed buffer for its next objects, if it may have one.
    pub buffer: Option<&'m mut BumpPointer>,
    pub pumps: &'m Pumps,
}

impl Request<'_> {
    /// Serves it from a heap that bumps. `buffer` is asked for a least and a desired size, and
    /// `pages` for an object that is large or must not move. Neither need zero what it gives.
    pub fn serve(
        self,
        buffer: impl FnOnce(usize, usize) -> Option<Range<Address>>,
        pages: impl FnOnce(usize) -> Option<Address>,
    ) -> Option<Address> {
        let bytes = self.bytes;
        let memory = match self.buffer {
            _ if !self.may_move || bytes > LARGE_OBJECT_BYTES => {
                pages(bytes).map(|start| start..start + bytes)?
            }
            Some(own) if bytes <= BUFFER_BYTES / 4 => {
                buffer(bytes, BUFFER_BYTES).inspect(|new| own.reset(new.start + bytes, new.end))?
            }
            _ => buffer(bytes, bytes)?,
        };
        crate::util::memory::zero(memory.start, memory.end - memory.start);
        Some(memory.start)
    }
}
