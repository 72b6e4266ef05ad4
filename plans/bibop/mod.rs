//! BIBOP, the parallel mark-sweep collector over a big bag of pages (Saiu).
//!
//! The paper's machines have one node. Here a page is allocated and swept on its own node, and any
//! worker marks any object.

use crate::collector::PagedCollector;
use crate::options::TraceChoice;
use crate::plan::{CreateGeneralPlanArgs, Plan};
use crate::vm::VMBinding;

pub(crate) fn create<VM: VMBinding>(args: CreateGeneralPlanArgs<VM>) -> Box<dyn Plan<VM = VM>> {
    let local_roots = false;
    Box::new(PagedCollector::new(args, TraceChoice::Steal, local_roots))
}
