//! What a binding can use beyond upstream's API. It needs none of it.

pub use crate::options::{
    BarrierChoice, BufferDepth, OldChoice, SchedulerChoice, Techniques, TopologyChoice,
    TraceChoice, YoungChoice,
};
pub use crate::pages::{
    Cell, Kind, PagedHeap, Pump, SizeClasses, LARGEST_CELL_BYTES, LOG_PAGE_BYTES,
    SMALLEST_CELL_BYTES,
};
pub use crate::spaces::geometry::address_space_for;
pub use crate::spaces::{
    GenerationalHeap, HeapUsage, SpaceUsage, LARGE_OBJECT_BYTES, LOG_CARD_BYTES,
};

use crate::collector::{Collector, PagedCollector};
use crate::util::options::Options;
use crate::vm::VMBinding;
use crate::MMTK;

/// Starts a collection under any plan, unless one is requested already, and does not wait for it.
/// Returns false if no collection will come: the plan cannot collect, or collection is disabled.
///
/// A collection that was requested earlier may be young although `full` is set.
pub fn request_collection<VM: VMBinding>(mmtk: &MMTK<VM>, full: bool) -> bool {
    let plan = mmtk.get_plan();
    if let Some(generational) = plan.generational().filter(|_| full) {
        generational.force_full_heap_collection();
    }
    plan.constraints().collects_garbage && mmtk.gc_trigger.request()
}

/// Whether the current collection, or else the last one, is of the young generation only.
/// Under our plans it may move the survivors of earlier ones, so `is_current_gc_nursery` denies it.
pub fn is_young_collection<VM: VMBinding>(mmtk: &MMTK<VM>) -> bool {
    let generational = mmtk.get_plan().generational();
    generational.is_some_and(|plan| !plan.last_collection_full_heap())
}

/// The heap, if the plan is one of our generational ones.
pub fn generational_heap<VM: VMBinding>(mmtk: &MMTK<VM>) -> Option<&GenerationalHeap> {
    mmtk.get_plan().downcast_ref().map(Collector::<VM>::heap)
}

/// The heap, if the plan is BIBOP.
pub fn paged_heap<VM: VMBinding>(mmtk: &MMTK<VM>) -> Option<&PagedHeap> {
    mmtk.get_plan()
        .downcast_ref()
        .map(PagedCollector::<VM>::heap)
}

/// For people to read: this machine's nodes, and where the workers would go under these options.
/// Whatever defeats placement is printed to stderr as a warning.
pub fn describe_topology(options: &Options) -> String {
    let topology = std::sync::Arc::new(crate::topology::Topology::new(*options.numa_topology));
    topology.survey() + &crate::scheduling::survey(&topology, options)
}
