//! The hand-over between HotSpot's VM thread, which alone can stop the world, and MMTk's workers.
//!
//! The VM thread enters `run` at a safepoint, requests a collection and waits for its end. An
//! allocation that failed may have requested one already. That collection's worker waits in
//! `await_safepoint` until the VM thread arrives, so none runs outside a safepoint.

use crate::heap::heap;
use mmtk::numa::GenerationalHeap;
use mmtk::util::ObjectReference;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};

/// Whether the VM thread is in `run`. It changes only under `HAND_OVER`, which orders it.
static COLLECTING: AtomicBool = AtomicBool::new(false);
static HAND_OVER: Mutex<()> = Mutex::new(());
static HANDED_OVER: Condvar = Condvar::new();

/// Changes with `COLLECTING`.
static MAY_UNLOAD: AtomicBool = AtomicBool::new(false);

/// Whether the collection under way is young, and has not come to a remark. It is set before the scheduler opens the stages that
/// read it, and saves them a dynamic call for every reference.
static YOUNG: AtomicBool = AtomicBool::new(false);

/// Whether a concurrent cycle is marking. It changes as `YOUNG` does.
static MARKING: AtomicBool = AtomicBool::new(false);

pub fn is_marking() -> bool {
    MARKING.load(Relaxed)
}

pub fn set_marking(is_marking: bool) {
    MARKING.store(is_marking, Relaxed);
}

/// For the rest of this pause, references and classes are treated as in a full collection.
pub fn begin_remark() {
    set_marking(false);
    YOUNG.store(false, Relaxed);
}

/// Whether a trace of the whole heap, in a pause or not, is followed by the unloading of classes.
pub fn may_unload() -> bool {
    MAY_UNLOAD.load(Relaxed)
}

pub fn is_collecting() -> bool {
    COLLECTING.load(Relaxed)
}

#[inline]
pub fn is_young() -> bool {
    YOUNG.load(Relaxed)
}

/// The generations, if the collection under way leaves their old objects alone.
#[inline]
pub fn young_generations() -> Option<&'static GenerationalHeap> {
    heap().generations.filter(|_| is_young())
}

/// Whether the collection under way unloads classes, and the compiled code that refers to them.
pub fn is_unloading() -> bool {
    may_unload() && !is_young()
}

/// Whether the object may be young once the collection under way, if any, is over.
pub extern "C" fn may_be_young(object: ObjectReference) -> bool {
    match heap().generations {
        Some(generations) => generations.is_young(object.to_raw_address()),
        // The other plans promote every survivor, or have no young objects. Code that is listed as
        // holding one is slow to unload, because HotSpot searches the list.
        None => heap().has_nursery && !is_collecting(),
    }
}

/// Whether a young or a mixed collection may move the object.
pub extern "C" fn may_move(object: ObjectReference) -> bool {
    match heap().generations {
        Some(generations) => generations.may_move(object.to_raw_address()),
        None => may_be_young(object),
    }
}

/// On the VM thread: requests a collection, and returns when it has ended.
pub fn run(full: bool, may_unload: bool) {
    // Holding the lock keeps an earlier request from going ahead, and ending, before this one.
    let guard = HAND_OVER.lock().unwrap();
    MAY_UNLOAD.store(may_unload, Relaxed);
    COLLECTING.store(true, Relaxed);
    let requested = mmtk::numa::request_collection(heap().mmtk, full);
    assert!(requested, "the plan does not collect");
    HANDED_OVER.notify_all();
    drop(HANDED_OVER.wait_while(guard, |()| is_collecting()).unwrap());
}

/// On a worker: returns once the VM thread is in `run`.
pub fn await_safepoint() {
    drop(
        HANDED_OVER
            .wait_while(HAND_OVER.lock().unwrap(), |()| !is_collecting())
            .unwrap(),
    );
    YOUNG.store(mmtk::numa::is_young_collection(heap().mmtk), Relaxed);
}

/// On a worker: lets the VM thread return from `run`.
pub fn end() {
    let guard = HAND_OVER.lock().unwrap();
    COLLECTING.store(false, Relaxed);
    drop(guard);
    HANDED_OVER.notify_all();
}
