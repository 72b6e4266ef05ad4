//! The marks of a cycle, for the trace that follows weak processing in the remark.

use crate::policies::mature::Mature;
use crate::tracing::marking::Marks;
use crate::util::ObjectReference;
use crate::vm::VMBinding;
use std::sync::Arc;

/// It passes over young objects, since the young collection has scanned all that are live.
pub(crate) struct OldMarks(pub Arc<Mature>);

impl Marks for OldMarks {
    type Local = ();

    fn local(&self) {}

    #[inline(always)]
    fn location(&self, object: ObjectReference) -> *const u8 {
        self.0.live.location(object)
    }

    #[inline(always)]
    fn mark<VM: VMBinding>(
        &self,
        object: ObjectReference,
        _: &mut (),
        alone: bool,
    ) -> Option<usize> {
        let is_old = self.0.is_old(object.to_raw_address());
        is_old.then(|| self.0.live.mark_at_once::<VM>(object, alone))?
    }
}
