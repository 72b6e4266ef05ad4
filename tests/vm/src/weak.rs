//! Weak references and finalisers.
//!
//! The plain flavour registers both with MMTk's processors. The extended flavour works as HotSpot
//! does: scanning *discovers* weak objects and skips their referents; when the strong closure is
//! done, discovery ends, dead referents are cleared and dead finalisable objects are revived.

use std::mem::take;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use mmtk::util::{ObjectReference, VMWorkerThread};
use mmtk::vm::{ObjectTracer, ReferenceGlue};
use mmtk::{memory_manager, Mutator};

use crate::config::{generational_heap, is_extended, marks_concurrently, overlaps_roots};
use crate::{mmtk, Object, Scope, TestVm};

struct Tables {
    discovered: Vec<Object>,
    /// Discovered objects whose referents live on.
    survivors: Vec<Object>,
    finalisable: Vec<Object>,
    finalised: Vec<Object>,
}

static TABLES: Mutex<Tables> = Mutex::new(Tables {
    discovered: Vec::new(),
    survivors: Vec::new(),
    finalisable: Vec::new(),
    finalised: Vec::new(),
});
/// Changes only between phases of a collection, which the scheduler orders.
static DISCOVERING: AtomicBool = AtomicBool::new(false);
/// Whether only references to young objects are discovered, as a pause goal needs. It changes with that.
static ONLY_YOUNG: AtomicBool = AtomicBool::new(false);

fn tables() -> MutexGuard<'static, Tables> {
    TABLES.lock().unwrap()
}

pub(crate) fn register_weak(holder: Object) {
    if !is_extended() {
        memory_manager::add_weak_candidate(mmtk(), holder.0);
    }
}

pub(crate) fn register_finaliser(object: Object) {
    if is_extended() {
        tables().finalisable.push(object);
    } else {
        memory_manager::add_finalizer(mmtk(), object.0);
    }
}

pub(crate) fn next_finalised() -> Option<Object> {
    if is_extended() {
        tables().finalised.pop()
    } else {
        memory_manager::get_finalized_object(mmtk()).map(Object)
    }
}

pub(crate) fn start_discovery(scope: Scope) {
    ONLY_YOUNG.store(scope == Scope::Young && marks_concurrently(), Relaxed);
    DISCOVERING.store(true, Relaxed);
}

/// Whether a scan of `holder` is to skip its referent.
pub(crate) fn discover(holder: Object) -> bool {
    if !is_extended() {
        return true;
    }
    let is_young = |referent: Object| {
        generational_heap().is_some_and(|heap| heap.is_young(referent.address()))
    };
    let discovering = DISCOVERING.load(Relaxed)
        && (!ONLY_YOUNG.load(Relaxed) || holder.field(0).get().is_some_and(is_young));
    if discovering {
        tables().discovered.push(holder);
    }
    discovering
}

fn trace_all(objects: &mut [Object], tracer: &mut impl ObjectTracer) {
    for object in objects {
        object.0 = tracer.trace_object(object.0);
    }
}

fn survives(object: ObjectReference) -> bool {
    match generational_heap() {
        Some(_) => object.is_reachable(),
        // Upstream's young collections unmark the immortal objects, and do not trace them.
        None => object.is_live(),
    }
}

pub(crate) fn process(tracer: &mut impl ObjectTracer) {
    DISCOVERING.store(false, Relaxed);
    let tables = &mut *tables();
    let mut discovered = take(&mut tables.discovered);
    let scans = discovered.len();
    discovered.sort();
    discovered.dedup();
    let may_repeat = overlaps_roots() && !mmtk::numa::is_young_collection(mmtk());
    assert!(
        scans == discovered.len() || generational_heap().is_none() || may_repeat,
        "scan_object was called twice for one object"
    );
    for holder in discovered {
        match holder.field(0).get() {
            Some(Object(referent)) if survives(referent) => {
                let moved = referent.get_forwarded_object().unwrap_or(referent);
                holder.field(0).set(Some(Object(moved)));
                tables.survivors.push(holder);
            }
            _ => holder.field(0).set(None),
        }
    }
    let (live, dead): (Vec<_>, Vec<_>) = take(&mut tables.finalisable)
        .into_iter()
        .partition(|object| survives(object.0));
    tables.finalisable = live;
    tables.finalised.extend(dead);
    trace_all(&mut tables.finalisable, tracer);
    trace_all(&mut tables.finalised, tracer);
}

pub(crate) fn forward(tracer: &mut impl ObjectTracer) {
    let mut tables = tables();
    trace_all(&mut tables.survivors, tracer);
    trace_all(&mut tables.finalisable, tracer);
    trace_all(&mut tables.finalised, tracer);
}

/// A promoted holder may have a referent that is still young, and no scan has seen that edge.
pub(crate) fn remember_survivors(mutator: &mut Mutator<TestVm>) {
    for holder in take(&mut tables().survivors) {
        let slot = holder.field(0);
        let referent = slot.get().map(|object| object.0);
        memory_manager::object_reference_write_post(mutator, holder.0, slot, referent);
    }
}

impl ReferenceGlue<TestVm> for TestVm {
    type FinalizableType = ObjectReference;

    fn clear_referent(holder: ObjectReference) {
        Object(holder).field(0).set(None);
    }

    fn get_referent(holder: ObjectReference) -> Option<ObjectReference> {
        Object(holder).field(0).get().map(|referent| referent.0)
    }

    fn set_referent(holder: ObjectReference, referent: ObjectReference) {
        Object(holder).field(0).set(Some(Object(referent)));
    }

    fn enqueue_references(holders: &[ObjectReference], _: VMWorkerThread) {
        for &holder in holders {
            assert!(Object(holder).has_tag(), "{holder} is enqueued but stale");
            assert_eq!(Self::get_referent(holder), None);
        }
    }
}
