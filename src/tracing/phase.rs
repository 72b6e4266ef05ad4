//! How the packets that upstream creates find the closure that they are to trace with.

use super::root_set::RootSet;
use super::tracer::Closure;
use crate::util::ObjectReference;
use crate::vm::VMBinding;
use crate::{Plan, MMTK};

/// The trace of one kind of collection, under one plan.
pub(crate) trait TracePhase<VM: VMBinding>: Send + 'static {
    type Plan: Plan<VM = VM>;
    type Closure: Closure<VM>;
    /// Whether the collection may move objects, in the trace or after it.
    const MOVES: bool;

    fn closure(mmtk: &MMTK<VM>) -> &Self::Closure;

    fn roots(mmtk: &MMTK<VM>) -> &RootSet<VM>;

    /// Says that a root has pinned the object's region. Nothing has been traced yet.
    fn pinned(_mmtk: &MMTK<VM>, _object: ObjectReference) {}
}
