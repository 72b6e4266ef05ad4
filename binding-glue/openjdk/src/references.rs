//! Soft, weak, final and phantom references, and HotSpot's weak handles.
//!
//! 1. During the strong trace, a worker that scans a reference puts it on a list of its own and
//!    leaves the referent alone. One whose referent has been reached already is an ordinary object.
//!    So is a soft reference that the LRU policy keeps, and whatever it reaches is kept too.
//! 2. `process` ends discovery. It clears the soft and weak references whose referents were not
//!    reached, and then revives the referents of such final references.
//! 3. Once all that those reach is traced, it clears phantom references and handles, and last of
//!    all unloads classes. Each step waits for the one before, and a long one is shared by the workers.
//!    Each share links its own pending references into a chain.
//! 4. A compacting plan then scans everything again, referents included, and calls `forward`.
//! 5. After the collection, `enqueue` joins the chains to the pending list.
//!
//! The remark of a concurrent cycle repeats steps 1 to 3, for the old references that marking has deferred.

use crate::abi::{hotspot, Forwarder, Mutator, Phase};
use crate::binding::OpenJdk;
use crate::object::{Reference, Strength};
use crate::packets::{add_each, run_shares};
use crate::referents::{
    are_few, clear_dead, find_finalizable, is_reached, revive, survivor, Chain,
};
use crate::{pause, workers};
use mmtk::memory_manager;
use mmtk::numa::enter_phase;
use mmtk::scheduler::{GCWorker, WorkBucketStage};
use mmtk::util::{ObjectReference, VMWorkerThread};
use mmtk::vm::slot::Slot;
use mmtk::vm::{ObjectTracer, ObjectTracerContext, ReferenceGlue};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Mutex;

const PHASE: &str = "References";
const UNLOADING_PHASE: &str = "Class Unloading";
/// The next round of `process` comes after the packets of this stage.
const STAGE: WorkBucketStage = WorkBucketStage::VMRefClosure;

/// Changes only while no worker scans, and the scheduler's locks order it with their reads.
static DISCOVERING: AtomicBool = AtomicBool::new(false);

/// What `process` does next.
#[derive(Clone, Copy)]
enum Step {
    SoftAndWeak,
    Final,
    Reviving,
    Phantom,
    Handles,
    Unloading,
    Cleaned,
}

struct Outcome {
    step: Step,
    /// This and the next have an entry for each share that found any.
    pending: Vec<Chain>,
    finalizable: Vec<Vec<Reference>>,
    /// By `Strength`.
    counts: [usize; 4],
}

static OUTCOME: Mutex<Outcome> = Mutex::new(Outcome {
    step: Step::SoftAndWeak,
    pending: Vec::new(),
    finalizable: Vec::new(),
    counts: [0; 4],
});

/// How many references of each strength the last collection discovered.
pub fn counts() -> [usize; 4] {
    OUTCOME.lock().unwrap().counts
}

pub fn start_discovery() {
    OUTCOME.lock().unwrap().counts = [0; 4];
    resume_discovery();
}

/// For the remark of a concurrent cycle.
pub fn resume_discovery() {
    DISCOVERING.store(true, Relaxed);
}

/// The strength and the referent of a reference that could be cleared.
fn if_active(reference: Reference) -> Option<(Strength, ObjectReference)> {
    let (strength, referent) = (reference.strength()?, reference.referent().load()?);
    let is_inactive = strength == Strength::Final && reference.next().load().is_some();
    (!is_inactive).then_some((strength, referent))
}

fn is_kept(reference: Reference, strength: Strength) -> bool {
    strength == Strength::Soft && (hotspot().keeps_soft_referent)(reference.0)
}

/// The referent, if concurrent marking is to leave it to the remark.
pub fn deferred_referent(reference: Reference) -> Option<ObjectReference> {
    let (strength, referent) = if_active(reference)?;
    (!is_kept(reference, strength)).then_some(referent)
}

/// Whether the reference is left to `process`. If not, the caller traces its referent.
pub fn discover(worker: VMWorkerThread, reference: Reference) -> bool {
    if !DISCOVERING.load(Relaxed) {
        return false;
    }
    let Some((strength, referent)) = if_active(reference) else {
        return false;
    };
    let young = pause::young_generations();
    let is_strong = young.is_some_and(|young| !young.is_young(referent.to_raw_address()))
        || is_reached(referent)
        || is_kept(reference, strength);
    if !is_strong {
        // SAFETY: MMTk passes the thread of the worker that is running this scan.
        unsafe { workers::discovered_by(worker) }.add(strength, reference);
    }
    !is_strong
}

/// A request for deduplication is a weak handle, so none is made once those are being processed.
#[cold]
pub fn discover_string(worker: VMWorkerThread, string: ObjectReference) {
    if DISCOVERING.load(Relaxed) {
        // SAFETY: MMTk passes the thread of the worker that is running this scan.
        unsafe { workers::discovered_by(worker) }
            .strings
            .consider(string);
    }
}

fn flush_strings() {
    for worker in workers::all() {
        // SAFETY: discovery is over, and only one worker runs `process`.
        unsafe { workers::discovered_by(worker) }.strings.flush();
    }
}

/// Each step returns whether it left work to packets.
impl Outcome {
    /// Takes the workers' references of one strength, and has `note` record what `process` makes of each share.
    fn process_discovered<R: 'static>(
        &mut self,
        strength: Strength,
        process: fn(Vec<Reference>) -> R,
        note: fn(&mut Self, R),
    ) -> bool {
        let shares = Vec::from_iter(workers::all().flat_map(|worker| {
            // SAFETY: discovery is over, and only one worker runs `process`.
            std::mem::take(
                &mut unsafe { workers::discovered_by(worker) }.references[strength as usize],
            )
        }));
        let count = shares.iter().map(Vec::len).sum();
        self.counts[strength as usize] += count;
        if are_few(count) {
            shares
                .into_iter()
                .for_each(|share| note(self, process(share)));
            return false;
        }
        add_each(STAGE, PHASE, shares, move |_, share| {
            let result = process(share);
            note(&mut OUTCOME.lock().unwrap(), result)
        })
    }

    fn clear_dead(&mut self, strength: Strength) -> bool {
        let note = |outcome: &mut Self, chain| outcome.pending.extend(chain);
        self.process_discovered(strength, |share| clear_dead(&share), note)
    }

    fn find_finalizable(&mut self) -> bool {
        self.process_discovered(Strength::Final, find_finalizable, |outcome, found| {
            outcome
                .finalizable
                .extend((!found.is_empty()).then_some(found))
        })
    }

    fn revive(&mut self, context: &impl ObjectTracerContext<OpenJdk>) -> bool {
        let context = context.clone();
        add_each(
            STAGE,
            PHASE,
            self.finalizable.drain(..),
            move |worker, share| {
                let chain = context.with_tracer(worker, |tracer| revive(share, tracer));
                OUTCOME.lock().unwrap().pending.extend(chain);
            },
        )
    }
}

fn update_weak_handles(worker: &mut GCWorker<OpenJdk>) -> bool {
    (hotspot().enter_phase)(Phase::WeakHandles);
    let shares = (hotspot().weak_handle_shares)();
    run_shares(worker, STAGE, "Weak Handles", shares, |_, share| {
        let young = pause::young_generations();
        let mut forward = |object: ObjectReference| match young {
            Some(young) if !young.is_young(object.to_raw_address()) => Some(object),
            _ => survivor(object),
        };
        (hotspot().update_weak_handles)(share, Forwarder::new(&mut forward));
    })
}

fn unload(worker: &mut GCWorker<OpenJdk>) -> bool {
    let _phase = enter_phase(UNLOADING_PHASE);
    (hotspot().enter_phase)(Phase::Unloading);
    // A function takes no room, so this leaks nothing.
    let shares = (hotspot().unload_classes)(Forwarder::new(Box::leak(Box::new(survivor))));
    run_shares(worker, STAGE, UNLOADING_PHASE, shares, |_, share| {
        (hotspot().clean_after_unloading)(share)
    })
}

/// One round. Returns whether another must follow once the trace has caught up.
pub fn process(
    worker: &mut GCWorker<OpenJdk>,
    context: &impl ObjectTracerContext<OpenJdk>,
) -> bool {
    let _phase = enter_phase(PHASE);
    let mut outcome = OUTCOME.lock().unwrap();
    loop {
        let waits;
        (waits, outcome.step) = match outcome.step {
            Step::SoftAndWeak => {
                DISCOVERING.store(false, Relaxed);
                (hotspot().enter_phase)(Phase::References);
                flush_strings();
                let soft = outcome.clear_dead(Strength::Soft);
                (outcome.clear_dead(Strength::Weak) || soft, Step::Final)
            }
            Step::Final => (outcome.find_finalizable(), Step::Reviving),
            Step::Reviving => (outcome.revive(context), Step::Phantom),
            Step::Phantom => (outcome.clear_dead(Strength::Phantom), Step::Handles),
            Step::Handles => (update_weak_handles(worker), Step::Unloading),
            Step::Unloading => (pause::is_unloading() && unload(worker), Step::Cleaned),
            Step::Cleaned => break,
        };
        if waits {
            return true;
        }
    }
    outcome.step = Step::SoftAndWeak;
    if pause::is_unloading() {
        (hotspot().end_unloading)();
    }
    (hotspot().enter_phase)(Phase::Reclaiming);
    false
}

/// Updates the ends of the chains. Their links are fields, which the plan updates.
pub fn forward(tracer: &mut impl ObjectTracer) {
    let _phase = enter_phase(PHASE);
    for Chain { head, tail } in &mut OUTCOME.lock().unwrap().pending {
        (head.0, tail.0) = (tracer.trace_object(head.0), tracer.trace_object(tail.0));
    }
}

/// Puts this collection's references in front of the pending list, and returns the new head.
pub extern "C" fn enqueue(
    mutator: &mut Mutator,
    mut first: Option<ObjectReference>,
) -> Option<ObjectReference> {
    let _phase = enter_phase("Pending List");
    for Chain { head, tail } in OUTCOME.lock().unwrap().pending.drain(..) {
        tail.discovered().set(first);
        memory_manager::object_reference_write_post(mutator, tail.0, tail.discovered(), first);
        first = Some(head.0);
    }
    first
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
        let chain = Chain::of(references.iter().copied().map(Reference));
        OUTCOME.lock().unwrap().pending.extend(chain);
    }
}
