//! NAPS, the NUMA-aware parallel scavenger (Gidra, Thomas, Sopena and Shapiro).
//!
//! The young generation is fragmented, so that threads allocate and workers copy on their own
//! nodes. The old generation is interleaved, so that no node's memory is a bottleneck. The paper
//! found this pair the fastest (section 4.3).

use crate::collector::{Choices, Collector};
use crate::plan::{CreateGeneralPlanArgs, Plan};
use crate::spaces::SpacePolicy;
use crate::vm::VMBinding;

pub(crate) fn create<VM: VMBinding>(args: CreateGeneralPlanArgs<VM>) -> Box<dyn Plan<VM = VM>> {
    let choices = Choices {
        young: SpacePolicy::Fragmented,
        old: SpacePolicy::Interleaved,
    };
    Box::new(Collector::new(args, choices))
}
