//! NumaGiC, the mostly distributed collector (Gidra, Thomas, Sopena, Shapiro and Nguyen).
//!
//! Both generations are fragmented, and objects stay on the node of the thread that made them
//! (section 3.2). A worker collects its own node and sends other references to theirs, until it
//! runs dry; then it steals (section 4).

use super::generational::{self, Choices};
use crate::options::{OldChoice, TraceChoice, YoungChoice};
use crate::plan::{CreateGeneralPlanArgs, Plan};
use crate::vm::VMBinding;

pub(super) const IS_GENERATIONAL: bool = true;

pub(super) fn create<VM: VMBinding>(args: CreateGeneralPlanArgs<VM>) -> Box<dyn Plan<VM = VM>> {
    let choices = Choices {
        young: YoungChoice::Fragmented,
        old: OldChoice::Fragmented,
        trace: TraceChoice::Adaptive,
        local_roots: true,
        local_copy: true,
        local_compact: true,
    };
    generational::create(args, choices)
}
