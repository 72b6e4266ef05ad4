//! Soft, weak, final and phantom references, and HotSpot's weak handles.
//!
//! 1. During the strong trace, a worker that scans a reference puts it on a list of its own and
//!    leaves the referent alone. A soft reference that the LRU policy keeps is an ordinary object,
//!    so whatever it reaches is kept too.
//! 2. The first round of `process` ends discovery. It clears the soft and weak references whose
//!    referents were not reached, and revives the referents of such final references.
//! 3. Once all that those reach is traced, the next round clears phantom references and handles.
//!    Many handles are shared among the workers. Last of all, classes are unloaded.
//! 4. A compacting plan then scans everything again, referents included, and calls `forward`.
//! 5. After the collection, `enqueue` links the pending list and runs the write barrier.

use crate::abi::{hotspot, Forwarder, Mutator, Phase};
use crate::heap::heap;
use crate::object::{Reference, Strength};
use crate::slot::JavaSlot;
use crate::{pause, workers, OpenJdk};
use mmtk::scheduler::{GCWork, GCWorker, WorkBucketStage};
use mmtk::util::{ObjectReference, VMWorkerThread};
use mmtk::vm::slot::Slot;
use mmtk::vm::{ObjectTracer, ReferenceGlue};
use mmtk::{memory_manager, MMTK};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Mutex;

/// Changes only while no worker scans, and the scheduler's locks order it with their reads.
static DISCOVERING: AtomicBool = AtomicBool::new(false);

/// The references that one worker has discovered, by `Strength`.
#[derive(Default)]
pub struct Discovered([Vec<Reference>; 4]);

struct Outcome {
    /// To go on the pending list.
    pending: Vec<Reference>,
    /// May be old, with a referent that is still young.
    kept: Vec<Reference>,
    /// By `Strength`.
    counts: [usize; 4],
    /// Whether the last round left the weak handles to packets.
    shared_handles: bool,
}

static OUTCOME: Mutex<Outcome> = Mutex::new(Outcome {
    pending: Vec::new(),
    kept: Vec::new(),
    counts: [0; 4],
    shared_handles: false,
});

/// How many references of each strength the last collection discovered.
pub fn counts() -> [usize; 4] {
    OUTCOME.lock().unwrap().counts
}

pub fn start_discovery() {
    DISCOVERING.store(true, Relaxed);
}

/// Whether the reference is left to `process`. If not, the caller traces its referent.
pub fn discover(worker: VMWorkerThread, reference: Reference) -> bool {
    if !DISCOVERING.load(Relaxed) {
        return false;
    }
    let (Some(strength), Some(referent)) = (reference.strength(), reference.referent().load())
    else {
        return false;
    };
    let young = heap().collected_young();
    let is_strong = young.is_some_and(|young| !young.is_young(referent.to_raw_address()))
        || strength == Strength::Final && reference.next().load().is_some()
        || strength == Strength::Soft && (hotspot().keeps_soft_referent)(reference.0);
    if !is_strong {
        // SAFETY: MMTk passes the thread of the worker that is running this scan.
        unsafe { workers::discovered_by(worker) }.0[strength as usize].push(reference);
    }
    !is_strong
}

/// Where the object is now, if the trace has reached it.
fn survivor(object: ObjectReference) -> Option<ObjectReference> {
    object
        .is_reachable()
        .then(|| object.get_forwarded_object().unwrap_or(object))
}

impl Outcome {
    fn for_each_discovered(
        &mut self,
        strength: Strength,
        mut action: impl FnMut(&mut Self, Reference),
    ) {
        self.counts[strength as usize] = 0;
        for worker in workers::all() {
            // SAFETY: discovery is over, and only one worker runs `process`.
            let discovered = &mut unsafe { workers::discovered_by(worker) }.0[strength as usize];
            self.counts[strength as usize] += discovered.len();
            discovered
                .drain(..)
                .for_each(|reference| action(self, reference));
        }
    }

    /// Updates the referent and returns `None`, unless there is one and it was not reached. The
    /// object barrier can have an old reference scanned, and so discovered, more than once.
    fn dead_referent(&mut self, reference: Reference) -> Option<ObjectReference> {
        let referent = reference.referent().load()?;
        let Some(survivor) = survivor(referent) else {
            return Some(referent);
        };
        self.keep(reference, survivor);
        None
    }

    fn keep(&mut self, reference: Reference, referent: ObjectReference) {
        reference.referent().store(referent);
        if heap().generations.is_some() {
            self.kept.push(reference);
        }
    }

    fn clear_dead(&mut self, strength: Strength) {
        self.for_each_discovered(strength, |outcome, reference| {
            if outcome.dead_referent(reference).is_some() {
                reference.referent().set(None);
                outcome.pending.push(reference);
            }
        });
    }

    /// Returns whether any object was revived. All are judged before the first is, since one
    /// finalizable object may reach another.
    fn revive_finalizable(&mut self, tracer: &mut impl ObjectTracer) -> bool {
        let mut finalizable = Vec::new();
        self.for_each_discovered(Strength::Final, |outcome, reference| {
            if reference.next().load().is_none() {
                if let Some(referent) = outcome.dead_referent(reference) {
                    reference.next().store(reference.0);
                    finalizable.push((reference, referent));
                }
            }
        });
        for &(reference, referent) in &finalizable {
            self.keep(reference, tracer.trace_object(referent));
            self.pending.push(reference);
        }
        !finalizable.is_empty()
    }
}

/// One share of HotSpot's weak handles.
struct WeakHandles(usize);

impl WeakHandles {
    fn update(&self) {
        let young = heap().collected_young();
        let mut forward = |object: ObjectReference| match young {
            Some(young) if !young.is_young(object.to_raw_address()) => Some(object),
            _ => survivor(object),
        };
        (hotspot().update_weak_handles)(self.0, Forwarder::new(&mut forward));
    }
}

impl GCWork<OpenJdk> for WeakHandles {
    fn do_work(&mut self, _worker: &mut GCWorker<OpenJdk>, _mmtk: &'static MMTK<OpenJdk>) {
        self.update()
    }
}

/// One round. Returns whether another must follow once the trace has caught up.
pub fn process(tracer: &mut impl ObjectTracer) -> bool {
    let mut outcome = OUTCOME.lock().unwrap();
    if DISCOVERING.swap(false, Relaxed) {
        (hotspot().enter_phase)(Phase::References);
        outcome.clear_dead(Strength::Soft);
        outcome.clear_dead(Strength::Weak);
        if outcome.revive_finalizable(tracer) {
            return true;
        }
    }
    if !std::mem::take(&mut outcome.shared_handles) {
        outcome.clear_dead(Strength::Phantom);
        (hotspot().enter_phase)(Phase::WeakHandles);
        let shares = (hotspot().weak_handle_shares)();
        if shares > 1 {
            let packets = (0..shares).map(|share| Box::new(WeakHandles(share)) as _);
            let stage = WorkBucketStage::VMRefClosure;
            memory_manager::add_work_packets(heap().mmtk, stage, packets.collect());
            outcome.shared_handles = true;
            return true;
        }
        WeakHandles(0).update();
    }
    if pause::is_unloading() {
        (hotspot().enter_phase)(Phase::Unloading);
        (hotspot().unload)(Forwarder::new(&mut survivor));
    }
    (hotspot().enter_phase)(Phase::Reclaiming);
    false
}

/// Updates the lists of references.
pub fn forward(tracer: &mut impl ObjectTracer) {
    let Outcome { pending, kept, .. } = &mut *OUTCOME.lock().unwrap();
    for reference in pending.iter_mut().chain(kept) {
        reference.0 = tracer.trace_object(reference.0);
    }
}

/// Puts this collection's references in front of the pending list, and returns the new head.
pub extern "C" fn enqueue(
    mutator: &mut Mutator,
    mut head: Option<ObjectReference>,
) -> Option<ObjectReference> {
    let mut written = |reference: Reference, slot: JavaSlot| {
        memory_manager::object_reference_write_post(mutator, reference.0, slot, slot.load());
    };
    let mut outcome = OUTCOME.lock().unwrap();
    for reference in outcome.kept.drain(..) {
        if reference
            .referent()
            .load()
            .is_some_and(|object| crate::heap::may_be_young(object))
        {
            written(reference, reference.referent());
        }
    }
    for reference in outcome.pending.drain(..) {
        reference.discovered().set(head);
        written(reference, reference.discovered());
        head = Some(reference.0);
    }
    head
}

/// MMTk's own reference processors are given no candidates.
impl ReferenceGlue<OpenJdk> for OpenJdk {
    type FinalizableType = ObjectReference;

    fn clear_referent(reference: ObjectReference) {
        Reference(reference).referent().set(None);
    }

    fn get_referent(reference: ObjectReference) -> Option<ObjectReference> {
        Reference(reference).referent().load()
    }

    fn set_referent(reference: ObjectReference, referent: ObjectReference) {
        Reference(reference).referent().store(referent);
    }

    fn enqueue_references(references: &[ObjectReference], _worker: VMWorkerThread) {
        OUTCOME
            .lock()
            .unwrap()
            .pending
            .extend(references.iter().copied().map(Reference));
    }
}
