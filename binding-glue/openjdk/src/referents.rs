//! Processes discovered references: each follows its referent, or becomes pending.
//!
//! The object barrier can have an old reference scanned, and so discovered, more than once. It
//! must still become pending only once, even if two workers process it at the same time.

use crate::object::Reference;
use crate::pause;
use mmtk::util::ObjectReference;
use mmtk::vm::slot::Slot;
use mmtk::vm::ObjectTracer;

/// How many references lie between one whose referent is fetched and one that is processed.
const LOOK_AHEAD: usize = 12;

/// Where the object is now, if the trace has reached it.
pub fn survivor(object: ObjectReference) -> Option<ObjectReference> {
    object
        .is_reachable()
        .then(|| object.get_forwarded_object().unwrap_or(object))
}

/// The references that one worker has discovered, by `Strength`.
#[derive(Default)]
pub struct Discovered(pub [Vec<Reference>; 4]);

/// The references that need more done to them once the collection is over.
#[derive(Default)]
pub struct Processed {
    /// To go on the pending list.
    pub pending: Vec<Reference>,
    /// Old, with a referent that is still young, so the write barrier must see them.
    pub old_to_young: Vec<Reference>,
}

impl Processed {
    /// For soft, weak and phantom references.
    pub fn clear_dead(references: Vec<Reference>) -> Self {
        let mut processed = Self::default();
        for (index, &reference) in references.iter().enumerate() {
            if let Some(later) = references.get(index + 2 * LOOK_AHEAD) {
                later.referent().prefetch();
            }
            if let Some(sooner) = references.get(index + LOOK_AHEAD) {
                sooner.referent().prefetch_target();
            }
            if processed.dead_referent(reference).is_some() && reference.referent().take() {
                processed.pending.push(reference);
            }
        }
        processed
    }

    /// For all final references at once. All are checked before the first referent is revived, since
    /// one finalizable object may reach another.
    pub fn revive_dead(references: Vec<Reference>, tracer: &mut impl ObjectTracer) -> Self {
        let mut processed = Self::default();
        let mut finalizable = Vec::new();
        for reference in references {
            if reference.next().load().is_none() {
                if let Some(referent) = processed.dead_referent(reference) {
                    reference.next().store(reference.0);
                    finalizable.push((reference, referent));
                }
            }
        }
        for (reference, referent) in finalizable {
            processed.keep(reference, tracer.trace_object(referent));
            processed.pending.push(reference);
        }
        processed
    }

    /// Updates the referent and returns `None`, unless there is one and it was not reached.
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
        // A full collection leaves nothing young, and nor does any under MMTk's plans.
        if pause::young_generations().is_some_and(|heap| {
            heap.is_young(referent.to_raw_address()) && !heap.is_young(reference.0.to_raw_address())
        }) {
            self.old_to_young.push(reference);
        }
    }
}
