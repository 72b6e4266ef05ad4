//! What a binding can use beyond upstream's API. It needs none of it.

pub use crate::allocation::{HeapUsage, SizingGoals, SpaceUsage};
pub use crate::collector::{describe, statistics, Heap};
pub use crate::memory::{address_space_for, LARGE_OBJECT_BYTES, LOG_CARD_BYTES};
pub use crate::options::{
    BarrierChoice, BufferDepth, OldChoice, SchedulerChoice, Techniques, TopologyChoice,
    TraceChoice, YoungChoice, MOST_WORKERS,
};
pub use crate::plans::generational::{ConcurrentCycles, GenerationalHeap};
pub use crate::policies::segregated::{
    Cell, Kind, PagedHeap, Pump, SizeClasses, LARGEST_CELL_BYTES, LOG_PAGE_BYTES,
    SMALLEST_CELL_BYTES,
};
pub use crate::statistics::recording::{enter_phase, PhaseGuard, PhaseTimes, ThreadTime};
pub use crate::vm_extensions::CycleEvent;

use crate::util::options::{Options, PlanSelector};
use crate::vm::{ActivePlan, VMBinding};
use crate::{Mutator, MMTK};
use std::any::Any;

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

/// For a binding whose own thread works in a pause: says that the world has stopped. That thread's
/// time then counts in the record of the pause, until it calls [`end_pause`].
///
/// The pause is recorded if a file is to have it, or if `wants_phases` is set.
pub fn begin_pause<VM: VMBinding>(mmtk: &MMTK<VM>, cause: &str, wants_phases: bool) {
    let recorder = &mmtk.scheduler.numa.recorder;
    recorder.binding_begins(cause, wants_phases);
}

/// Between those two calls, on the same thread: runs `collect`, which starts one collection and waits
/// for its end.
pub fn await_workers<VM: VMBinding>(mmtk: &MMTK<VM>, collect: impl FnOnce()) {
    mmtk.scheduler.numa.recorder.binding_waits(collect);
}

/// Ends the pause of [`begin_pause`]. Returns its phases, if it was recorded, in the order in which
/// they began.
pub fn end_pause<VM: VMBinding>(mmtk: &MMTK<VM>) -> Vec<PhaseTimes> {
    mmtk.scheduler.numa.recorder.binding_ends()
}

/// Whether the current collection, or else the last one, is of the young generation only.
/// Under our plans it may move the survivors of earlier ones, so `is_current_gc_nursery` denies it.
pub fn is_young_collection<VM: VMBinding>(mmtk: &MMTK<VM>) -> bool {
    let generational = mmtk.get_plan().generational();
    generational.is_some_and(|plan| !plan.last_collection_full_heap())
}

/// The heap, if the plan is one of ours.
pub fn heap<VM: VMBinding>(mmtk: &MMTK<VM>) -> Option<&dyn Heap> {
    Some(mmtk.get_plan().as_region_plan()?.heap())
}

/// The same, with the allocation buffers that it has if the plan is one of our generational ones.
pub fn generational_heap<VM: VMBinding>(mmtk: &MMTK<VM>) -> Option<&GenerationalHeap> {
    (heap(mmtk)? as &dyn Any).downcast_ref()
}

/// The same, with the pages that it has if the plan is BIBOP.
pub fn paged_heap<VM: VMBinding>(mmtk: &MMTK<VM>) -> Option<&PagedHeap> {
    (heap(mmtk)? as &dyn Any).downcast_ref()
}

/// The concurrent cycles, if the plan has a pause goal.
pub fn concurrent_cycles<VM: VMBinding>(mmtk: &'static MMTK<VM>) -> Option<ConcurrentCycles<VM>> {
    crate::plans::generational::concurrent_cycles(mmtk)
}

/// For one of our plans, whether it has a young generation. None for MMTk's own.
pub fn is_generational(plan: PlanSelector) -> Option<bool> {
    crate::plans::is_generational(plan)
}

/// How many of `wanted` workers the limits on the process's threads and addresses leave room for,
/// beside a heap of `max_heap_bytes` that has yet to be made and a program. It is at least 1.
pub fn affordable_workers(wanted: usize, max_heap_bytes: usize) -> usize {
    let addresses = *address_space_for(max_heap_bytes).end();
    crate::topology::limits::affordable_workers(wanted.min(MOST_WORKERS), addresses)
}

/// How many workers, from ordinal 0 on, must be running for a collection that starts now. A binding may
/// leave the others unstarted until this rises. Under MMTk's own plans or scheduler it is all of them.
pub fn needed_workers<VM: VMBinding>(mmtk: &MMTK<VM>) -> usize {
    /// Less than this for each worker would take no longer to trace than to share out.
    const BYTES_PER_WORKER: usize = 2 << 20;
    const MUTATORS_PER_WORKER: usize = 16;
    let Some(heap) = heap(mmtk) else {
        return mmtk.scheduler.num_workers();
    };
    let for_heap = heap.memory().0.committed_bytes() / BYTES_PER_WORKER;
    let for_stacks = VM::VMActivePlan::number_of_mutators() / MUTATORS_PER_WORKER;
    mmtk.scheduler.numa.workers_for(for_heap + for_stacks)
}

/// For a binding that takes buffers from the heap itself: says that the mutator's thread is the calling
/// one, so that a worker of its present node can scan its stack.
pub fn note_node<VM: VMBinding>(mmtk: &MMTK<VM>, mutator: &mut Mutator<VM>) {
    if let Some(heap) = heap(mmtk) {
        crate::collector::note_node(mutator, heap.memory().0.topology.current_node());
    }
}

/// For people to read: this machine's nodes, and where the workers would go under these options.
/// Whatever defeats placement is printed to stderr as a warning.
pub fn describe_topology(options: &Options) -> String {
    let topology = std::sync::Arc::new(crate::topology::Topology::new(*options.numa_topology));
    topology.survey() + &crate::scheduling::survey(&topology, options)
}

/// Under one of MMTk's own plans, takes all addresses of a layout whose spaces share them, such as one for
/// compressed references. MMTk maps those only as it comes to need them, and ends the process if anything
/// else has been mapped there meanwhile. Call it once, just after MMTk has been created.
pub fn reserve_layout() -> std::io::Result<()> {
    use crate::util::os::{HugePageSupport, MmapAnnotation};
    let layout = crate::util::heap::vm_layout::vm_layout();
    if layout.force_use_contiguous_spaces {
        return Ok(());
    }
    let pages = (layout.heap_end - layout.heap_start) / crate::util::constants::BYTES_IN_PAGE;
    let name = MmapAnnotation::Misc { name: "heap" };
    (crate::mmtk::MMAPPER)
        .quarantine_address_range(layout.heap_start, pages, HugePageSupport::No, &name)
        .map_err(|failure| failure.error)
}
