//! Soft, weak, final and phantom references, and HotSpot's weak handles.
//!
//! 1. During the strong trace, a worker that scans a reference puts it on a list of its own and
//!    leaves the referent alone. One whose referent has been reached already is an ordinary object.
//!    So is a soft reference that the LRU policy keeps, and whatever it reaches is kept too.
//! 2. `process` ends discovery. It clears the soft and weak references whose referents were not
//!    reached, and then revives the referents of such final references.
//! 3. Once all that those reach is traced, it clears phantom references and handles, and last of
//!    all unloads classes. Each step waits for the one before, and a long one is shared by the workers.
//! 4. A compacting plan then scans everything again, referents included, and calls `forward`.
//! 5. After the collection, `enqueue` links the pending list and runs the write barrier.

use crate::abi::{hotspot, Forwarder, Mutator, Phase};
use crate::binding::OpenJdk;
use crate::heap::heap;
use crate::object::{Reference, Strength};
use crate::referents::{survivor, Processed};
use crate::slot::JavaSlot;
use crate::{pause, workers};
use mmtk::numa::enter_phase;
use mmtk::scheduler::{GCWork, GCWorker, WorkBucketStage};
use mmtk::util::{ObjectReference, VMWorkerThread};
use mmtk::vm::slot::Slot;
use mmtk::vm::{ObjectTracer, ReferenceGlue};
use mmtk::{memory_manager, MMTK};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Mutex;

const PHASE: &str = "References";
const HANDLES_PHASE: &str = "Weak Handles";

/// Fewer references are not worth waking a worker for.
const REFERENCES_IN_A_SHARE: usize = 4096;

/// Changes only while no worker scans, and the scheduler's locks order it with their reads.
static DISCOVERING: AtomicBool = AtomicBool::new(false);

/// What `process` does next.
#[derive(Clone, Copy)]
enum Step {
    SoftAndWeak,
    Final,
    Phantom,
    Handles,
    Unloading,
}

struct Outcome {
    step: Step,
    /// One for each share.
    processed: Vec<Processed>,
    /// By `Strength`.
    counts: [usize; 4],
}

static OUTCOME: Mutex<Outcome> = Mutex::new(Outcome {
    step: Step::SoftAndWeak,
    processed: Vec::new(),
    counts: [0; 4],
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
    let young = pause::young_generations();
    let is_strong = young.is_some_and(|young| !young.is_young(referent.to_raw_address()))
        || referent.is_reachable()
        || strength == Strength::Final && reference.next().load().is_some()
        || strength == Strength::Soft && (hotspot().keeps_soft_referent)(reference.0);
    if !is_strong {
        // SAFETY: MMTk passes the thread of the worker that is running this scan.
        unsafe { workers::discovered_by(worker) }.0[strength as usize].push(reference);
    }
    !is_strong
}

/// Leaves packets to all workers. The next round of `process` comes after them.
fn share(packets: impl Iterator<Item = impl GCWork<OpenJdk>>) {
    let packets = packets.map(|packet| Box::new(packet) as _).collect();
    memory_manager::add_work_packets(heap().mmtk, WorkBucketStage::VMRefClosure, packets);
}

/// Each step returns whether it left work to packets.
impl Outcome {
    /// Takes the workers' lists, and counts them.
    fn take_discovered(&mut self, strength: Strength) -> Vec<Vec<Reference>> {
        let lists = Vec::from_iter(workers::all().map(|worker| {
            // SAFETY: discovery is over, and only one worker runs `process`.
            std::mem::take(&mut unsafe { workers::discovered_by(worker) }.0[strength as usize])
        }));
        self.counts[strength as usize] = lists.iter().map(Vec::len).sum();
        lists
    }

    fn clear_dead(&mut self, strength: Strength) -> bool {
        let lists = self.take_discovered(strength);
        let shared = self.counts[strength as usize] > REFERENCES_IN_A_SHARE;
        let shares = lists
            .into_iter()
            .flat_map(|list| Vec::from_iter(list.chunks(REFERENCES_IN_A_SHARE).map(Vec::from)));
        if shared {
            share(shares.map(Clearing));
        } else {
            self.processed.extend(shares.map(Processed::clear_dead));
        }
        shared
    }

    fn revive_finalizable(&mut self, tracer: &mut impl ObjectTracer) -> bool {
        let references = self.take_discovered(Strength::Final).concat();
        let processed = Processed::revive_dead(references, tracer);
        let revived = !processed.pending.is_empty();
        self.processed.push(processed);
        revived
    }
}

/// One share of the soft, weak or phantom references.
struct Clearing(Vec<Reference>);

impl GCWork<OpenJdk> for Clearing {
    fn do_work(&mut self, _worker: &mut GCWorker<OpenJdk>, _mmtk: &'static MMTK<OpenJdk>) {
        let processed = Processed::clear_dead(std::mem::take(&mut self.0));
        OUTCOME.lock().unwrap().processed.push(processed);
    }

    fn get_type_name(&self) -> &'static str {
        PHASE
    }
}

/// One share of HotSpot's weak handles.
struct WeakHandles(usize);

impl WeakHandles {
    /// Returns whether it left them to packets.
    fn update_all() -> bool {
        let shares = (hotspot().weak_handle_shares)();
        if shares > 1 {
            share((0..shares).map(Self));
        } else {
            Self(0).update();
        }
        shares > 1
    }

    fn update(&self) {
        let _phase = enter_phase(HANDLES_PHASE);
        let young = pause::young_generations();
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

    fn get_type_name(&self) -> &'static str {
        HANDLES_PHASE
    }
}

/// One round. Returns whether another must follow once the trace has caught up.
pub fn process(tracer: &mut impl ObjectTracer) -> bool {
    let _phase = enter_phase(PHASE);
    let mut outcome = OUTCOME.lock().unwrap();
    loop {
        let waits;
        (waits, outcome.step) = match outcome.step {
            Step::SoftAndWeak => {
                DISCOVERING.store(false, Relaxed);
                (hotspot().enter_phase)(Phase::References);
                let soft = outcome.clear_dead(Strength::Soft);
                (outcome.clear_dead(Strength::Weak) || soft, Step::Final)
            }
            Step::Final => (outcome.revive_finalizable(tracer), Step::Phantom),
            Step::Phantom => (outcome.clear_dead(Strength::Phantom), Step::Handles),
            Step::Handles => {
                (hotspot().enter_phase)(Phase::WeakHandles);
                (WeakHandles::update_all(), Step::Unloading)
            }
            Step::Unloading => break,
        };
        if waits {
            return true;
        }
    }
    outcome.step = Step::SoftAndWeak;
    if pause::is_unloading() {
        let _phase = enter_phase("Class Unloading");
        (hotspot().enter_phase)(Phase::Unloading);
        (hotspot().unload)(Forwarder::new(&mut survivor));
    }
    (hotspot().enter_phase)(Phase::Reclaiming);
    false
}

/// Updates the pending references. Only a young collection has others listed.
pub fn forward(tracer: &mut impl ObjectTracer) {
    let _phase = enter_phase(PHASE);
    for processed in &mut OUTCOME.lock().unwrap().processed {
        for reference in &mut processed.pending {
            reference.0 = tracer.trace_object(reference.0);
        }
    }
}

/// Puts this collection's references in front of the pending list, and returns the new head.
pub extern "C" fn enqueue(
    mutator: &mut Mutator,
    mut head: Option<ObjectReference>,
) -> Option<ObjectReference> {
    let _phase = enter_phase("Pending List");
    let mut written = |reference: Reference, slot: JavaSlot| {
        memory_manager::object_reference_write_post(mutator, reference.0, slot, slot.load());
    };
    for processed in OUTCOME.lock().unwrap().processed.drain(..) {
        for reference in processed.old_to_young {
            written(reference, reference.referent());
        }
        for reference in processed.pending {
            reference.discovered().set(head);
            written(reference, reference.discovered());
            head = Some(reference.0);
        }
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
        OUTCOME.lock().unwrap().processed.push(Processed {
            pending: references.iter().copied().map(Reference).collect(),
            old_to_young: Vec::new(),
        });
    }
}
