//! A collection as HotSpot asks for it, and MMTk's `Collection`.

use crate::abi::{hotspot, Forecast, Mutator, Outcome};
use crate::binding::OpenJdk;
use crate::fatal::refuse;
use crate::heap::{heap, Heap};
use crate::{mutators, pause, references, workers};
use mmtk::util::alloc::AllocationError;
use mmtk::util::{VMMutatorThread, VMThread, VMWorkerThread};
use mmtk::vm::{ActivePlan, Collection, GCThreadContext};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Under BIBOP, the bytes that the last collection found live.
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

pub extern "C" fn forecast() -> Forecast {
    match heap().generations {
        Some(generations) if generations.needs_full_collection() => Forecast::Full,
        Some(_) => Forecast::Young,
        None if heap().mmtk.get_plan().constraints().generational => Forecast::Unknown,
        None => Forecast::Full,
    }
}

/// Runs one collection.
pub extern "C" fn collect(full: bool, may_unload: bool) -> Outcome {
    let heap = heap();
    references::start_discovery();
    let tenuring_age = heap.generations.map_or(0, |heap| heap.tenuring_age());
    let supplied = heap.pages.map(|pages| {
        mutators::empty_pumps();
        pages.usage().used - LIVE_BYTES.load(Relaxed)
    });
    pause::run(full, may_unload);

    Outcome {
        full: !mmtk::numa::is_young_collection(heap.mmtk),
        tenuring_age,
        room: room(heap, supplied.unwrap_or(0)),
        references: references::counts(),
    }
}

/// Under BIBOP, free cells of the wrong size are no use, so what it `supplied` last time says more.
fn room(heap: &Heap, supplied: usize) -> usize {
    match (heap.generations, heap.pages) {
        (Some(generations), _) => heap.max_bytes.saturating_sub(generations.usage().old.used),
        (_, Some(pages)) => {
            let usage = pages.usage();
            LIVE_BYTES.store(usage.used, Relaxed);
            supplied + (usage.max - usage.capacity)
        }
        _ => heap.max_bytes.saturating_sub(heap.reserved_bytes()),
    }
}

impl Collection<OpenJdk> for OpenJdk {
    fn stop_all_mutators<F: FnMut(&'static mut Mutator)>(_worker: VMWorkerThread, visitor: F) {
        pause::await_safepoint();
        Self::mutators().for_each(visitor);
    }

    fn resume_mutators(_worker: VMWorkerThread) {
        pause::end();
    }

    /// Only `harness_begin` blocks inside MMTk.
    fn block_for_gc(_thread: VMMutatorThread) {
        (hotspot().collect_in_full)();
    }

    fn spawn_gc_thread(_parent: VMThread, context: GCThreadContext<OpenJdk>) {
        let GCThreadContext::Worker(worker) = context;
        workers::spawn(worker);
    }

    /// A full heap does not come here, since we allocate without `allow_oom_call`.
    fn out_of_memory(_thread: VMThread, _error: AllocationError) {
        refuse("the system has no memory left to map the Java heap; lower -Xmx");
    }
}
