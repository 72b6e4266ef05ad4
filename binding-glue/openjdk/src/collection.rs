//! A collection as HotSpot asks for it, and MMTk's `Collection`.

use crate::abi::{hotspot, Forecast, Mutator, Outcome};
use crate::binding::OpenJdk;
use crate::fatal::refuse;
use crate::heap::heap;
use crate::{cycles, packets, pause, references, workers};
use mmtk::numa::CycleEvent;
use mmtk::scheduler::WorkBucketStage;
use mmtk::util::alloc::AllocationError;
use mmtk::util::{VMMutatorThread, VMThread, VMWorkerThread};
use mmtk::vm::{ActivePlan, Collection, GCThreadContext};

pub extern "C" fn forecast() -> Forecast {
    match heap().ours {
        Some(heap) if heap.needs_full_collection() => Forecast::Full,
        Some(_) => Forecast::Young,
        None if heap().mmtk.get_plan().constraints().generational => Forecast::Unknown,
        None => Forecast::Full,
    }
}

/// Runs one collection.
pub extern "C" fn collect(full: bool, may_unload: bool) -> Outcome {
    let heap = heap();
    references::start_discovery();
    let tenuring_age = heap.ours.map_or(0, |heap| heap.tenuring_age());
    workers::start_needed();
    mmtk::numa::await_workers(heap.mmtk, || pause::run(full, may_unload));

    let unreserved = || heap.max_bytes.saturating_sub(heap.reserved_bytes());
    Outcome {
        full: !mmtk::numa::is_young_collection(heap.mmtk),
        tenuring_age,
        room: heap.ours.map_or_else(unreserved, |heap| heap.room()),
        references: references::counts(),
    }
}

impl Collection<OpenJdk> for OpenJdk {
    fn stop_all_mutators<F: FnMut(&'static mut Mutator)>(_worker: VMWorkerThread, visitor: F) {
        pause::await_safepoint();
        if !mmtk::numa::is_young_collection(heap().mmtk) {
            (hotspot().begin_full_trace)();
        }
        Self::mutators().for_each(visitor);
    }

    /// Under our plans all roots are final by now.
    fn post_forwarding(_worker: VMWorkerThread) {
        let shares = (hotspot().code_shares)();
        if heap().ours.is_some() && shares > 1 {
            let mend = |_: &mut _, _| _ = (hotspot().mend_code)();
            packets::add_each(WorkBucketStage::Release, "Updating Code", 0..shares, mend);
        }
    }

    fn resume_mutators(_worker: VMWorkerThread) {
        pause::end();
    }

    fn on_cycle_event(event: CycleEvent) {
        cycles::on_event(event);
    }

    /// Only `harness_begin` blocks inside MMTk.
    fn block_for_gc(_thread: VMMutatorThread) {
        (hotspot().collect_in_full)();
    }

    fn spawn_gc_thread(_parent: VMThread, context: GCThreadContext<OpenJdk>) {
        let GCThreadContext::Worker(worker) = context;
        workers::add(worker);
    }

    /// A full heap does not come here, since we allocate without `allow_oom_call`.
    fn out_of_memory(_thread: VMThread, _error: AllocationError) {
        refuse("the system has no memory left to map the Java heap; lower -Xmx");
    }
}
