//! The hand-over between HotSpot's VM thread, which alone can stop the world, and MMTk's workers.
//!
//! The VM thread enters `collect` at a safepoint, requests a collection and waits for its end. An
//! allocation that failed may have requested one already. That collection's worker waits in
//! `stop_all_mutators` until the VM thread arrives, so none runs outside a safepoint.

use crate::abi::{hotspot, Mutator};
use crate::heap::heap;
use crate::startup::refuse;
use crate::{mutators, references, workers, OpenJdk};
use mmtk::util::alloc::AllocationError;
use mmtk::util::{VMMutatorThread, VMThread, VMWorkerThread};
use mmtk::vm::{ActivePlan, Collection, GCThreadContext};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};

/// Whether the VM thread is in `collect`. It changes only under `HAND_OVER`, which orders it.
static COLLECTING: AtomicBool = AtomicBool::new(false);
static HAND_OVER: Mutex<()> = Mutex::new(());
static HANDED_OVER: Condvar = Condvar::new();

/// Under a built-in plan: the full collections in a row that left the heap all but full.
static FRUITLESS: AtomicUsize = AtomicUsize::new(0);
const FRUITLESS_LIMIT: usize = 5;
const LEAST_FREE_PERCENT: usize = 2;

pub fn is_collecting() -> bool {
    COLLECTING.load(Relaxed)
}

/// Runs one collection, and returns whether it was full.
pub extern "C" fn collect(full: bool) -> bool {
    let heap = heap();
    references::start_discovery();
    if heap.pages.is_some() {
        mutators::empty_pumps();
    }
    // Holding the lock keeps an earlier request from going ahead, and ending, before this one.
    let guard = HAND_OVER.lock().unwrap();
    COLLECTING.store(true, Relaxed);
    let requested = mmtk::numa::request_collection(heap.mmtk, full);
    assert!(requested, "the plan does not collect");
    HANDED_OVER.notify_all();
    drop(HANDED_OVER.wait_while(guard, |()| is_collecting()).unwrap());

    let was_full = !mmtk::numa::is_young_collection(heap.mmtk);
    if was_full && heap.generations.is_none() && heap.pages.is_none() {
        let all_but_full =
            heap.reserved_bytes() > heap.max_bytes / 100 * (100 - LEAST_FREE_PERCENT);
        FRUITLESS.store(
            if all_but_full {
                FRUITLESS.load(Relaxed) + 1
            } else {
                0
            },
            Relaxed,
        );
    }
    was_full
}

/// True once, when collecting has stopped making progress.
pub extern "C" fn overhead_limit_exceeded() -> bool {
    match (heap().generations, heap().pages) {
        (Some(generations), _) => generations.overhead_limit_exceeded(),
        (_, Some(pages)) => pages.overhead_limit_exceeded(),
        _ => FRUITLESS
            .fetch_update(Relaxed, Relaxed, |count| {
                (count >= FRUITLESS_LIMIT).then_some(0)
            })
            .is_ok(),
    }
}

impl Collection<OpenJdk> for OpenJdk {
    fn stop_all_mutators<F: FnMut(&'static mut Mutator)>(_worker: VMWorkerThread, visitor: F) {
        drop(
            HANDED_OVER
                .wait_while(HAND_OVER.lock().unwrap(), |()| !is_collecting())
                .unwrap(),
        );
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
