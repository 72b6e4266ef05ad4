//! NAPS, the NUMA-aware parallel scavenger (Gidra, Thomas, Sopena and Shapiro).
//!
//! The young generation is fragmented, so that threads allocate and workers copy on their own
//! nodes. The old generation is interleaved, so that no node's memory is a bottleneck. The paper
//! found this pair the fastest (section 4.3).

use super::generational::{self, Choices};
use crate::options::{OldChoice, TraceChoice, YoungChoice};
use crate::plan::{CreateGeneralPlanArgs, Plan};
use crate::vm::VMBinding;

pub(super) const IS_GENERATIONAL: bool = true;

pub(super) fn create<VM: VMBinding>(args: CreateGeneralPlanArgs<VM>) -> Box<dyn Plan<VM = VM>> {
    let choices = Choices {
        young: YoungChoice::Fragmented,
        old: OldChoice::Interleaved,
        trace: TraceChoice::Steal,
        local_roots: false,
        local_copy: true,
        local_compact: false,
    };
    generational::create(args, choices)
}
