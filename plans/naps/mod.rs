//! NAPS, the NUMA-aware parallel scavenger (Gidra, Thomas, Sopena and Shapiro).
//!
//! The young generation is fragmented, so that threads allocate and workers copy on their own
//! nodes. The old generation is interleaved, so that no node's memory is a bottleneck. The paper
//! found this pair the fastest (section 4.3).

use crate::collector::{Choices, Collector};
use crate::options::{OldChoice, TraceChoice, YoungChoice};
use crate::plan::{CreateGeneralPlanArgs, Plan};
use crate::vm::VMBinding;

pub(crate) fn create<VM: VMBinding>(args: CreateGeneralPlanArgs<VM>) -> Box<dyn Plan<VM = VM>> {
    let choices = Choices {
        young: YoungChoice::Fragmented,
        old: OldChoice::Interleaved,
        trace: TraceChoice::Steal,
        local_roots: false,
        local_copy: true,
        local_compact: false,
    };
    Box::new(Collector::new(args, choices))
}
