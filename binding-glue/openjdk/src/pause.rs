//! The hand-over between HotSpot's VM thread, which alone can stop the world, and MMTk's workers.
//!
//! The VM thread enters `collect` at a safepoint, requests a collection and waits for its end. An
//! allocation that failed may have requested one already. That collection's worker waits in
//! `stop_all_mutators` until the VM thread arrives, so none runs outside a safepoint.

use crate::abi::{hotspot, Forecast, Mutator, Outcome};
use crate::heap::{heap, Heap};
use crate::startup::refuse;
use crate::{mutators, references, workers, OpenJdk};
use mmtk::numa::GenerationalHeap;
use mmtk::util::alloc::AllocationError;
use mmtk::util::{VMMutatorThread, VMThread, VMWorkerThread};
use mmtk::vm::{ActivePlan, Collection, GCThreadContext};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};

/// Whether the VM thread is in `collect`. It changes only under `HAND_OVER`, which orders it.
static COLLECTING: AtomicBool = AtomicBool::new(false);
static HAND_OVER: Mutex<()> = Mutex::new(());
static HANDED_OVER: Condvar = Condvar::new();

/// Changes with `COLLECTING`.
static MAY_UNLOAD: AtomicBool = AtomicBool::new(false);

/// Whether the collection under way is young. It is set before the scheduler opens the stages that
/// read it, and saves them a dynamic call for every reference.
static YOUNG: AtomicBool = AtomicBool::new(false);

/// Under BIBOP, the bytes that the last collection found live.
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

pub fn is_collecting() -> bool {
    COLLECTING.load(Relaxed)
}

/// The generations, if the collection under way leaves their old objects alone.
#[inline]
pub fn young_generations() -> Option<&'static GenerationalHeap> {
    heap().generations.filter(|_| YOUNG.load(Relaxed))
}

/// Whether the collection under way unloads classes and compiled code.
pub fn is_unloading() -> bool {
    MAY_UNLOAD.load(Relaxed) && !mmtk::numa::is_young_collection(heap().mmtk)
}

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
    // Holding the lock keeps an earlier request from going ahead, and ending, before this one.
    let guard = HAND_OVER.lock().unwrap();
    MAY_UNLOAD.store(may_unload, Relaxed);
    COLLECTING.store(true, Relaxed);
    let requested = mmtk::numa::request_collection(heap.mmtk, full);
    assert!(requested, "the plan does not collect");
    HANDED_OVER.notify_all();
    drop(HANDED_OVER.wait_while(guard, |()| is_collecting()).unwrap());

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
        drop(
            HANDED_OVER
                .wait_while(HAND_OVER.lock().unwrap(), |()| !is_collecting())
                .unwrap(),
        );
        YOUNG.store(mmtk::numa::is_young_collection(heap().mmtk), Relaxed);
        Self::mutators().for_each(visitor);
    }

    fn resume_mutators(_worker: VMWorkerThread) {
        let guard = HAND_OVER.lock().unwrap();
        COLLECTING.store(false, Relaxed);
        drop(guard);
        HANDED_OVER.notify_all();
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
