//! Processes discovered references: each follows its referent, or becomes pending.
//!
//! Marking and the object barrier can have a reference scanned, and so discovered, more than once. It
//! must still become pending only once, even if two workers process it at the same time.

use crate::deduplication::Candidates;
use crate::object::{Reference, Strength};
use crate::slot::JavaSlot;
use crate::{archive, pause};
use mmtk::util::ObjectReference;
use mmtk::vm::slot::Slot;
use mmtk::vm::ObjectTracer;

/// How many references lie between one whose referent is fetched and one that is processed.
const LOOK_AHEAD: usize = 12;

#[inline]
pub fn is_reached(object: ObjectReference) -> bool {
    object.is_reachable() || pause::is_young() && archive::is_immortal(object)
}

/// Where the object is now, if the trace has reached it.
pub fn survivor(object: ObjectReference) -> Option<ObjectReference> {
    is_reached(object).then(|| object.get_forwarded_object().unwrap_or(object))
}

/// The references that one packet processes.
const SHARE_REFERENCES: usize = 2048;

/// What one worker has discovered.
#[derive(Default)]
pub struct Discovered {
    /// By `Strength`, and then in shares.
    pub references: [Vec<Vec<Reference>>; 4],
    pub strings: Candidates,
}

impl Discovered {
    #[inline]
    pub fn add(&mut self, strength: Strength, reference: Reference) {
        let shares = &mut self.references[strength as usize];
        match shares.last_mut() {
            Some(share) if share.len() < SHARE_REFERENCES => share.push(reference),
            _ => shares.push(vec![reference]),
        }
    }
}

/// Whether these are few enough for one worker.
pub fn are_few(references: usize) -> bool {
    references <= SHARE_REFERENCES
}

/// A part of the pending list, linked from its head to its tail.
#[derive(Clone, Copy)]
pub struct Chain {
    pub head: Reference,
    pub tail: Reference,
}

impl Chain {
    pub fn of(references: impl IntoIterator<Item = Reference>) -> Option<Self> {
        references.into_iter().fold(None, |chain, head| {
            if let Some(Self { head: next, .. }) = chain {
                store(head, head.discovered(), next.0);
            }
            let tail = chain.map_or(head, |chain| chain.tail);
            Some(Self { head, tail })
        })
    }
}

/// A full collection leaves nothing young, and nor does any under MMTk's plans, so only one of our young
/// collections needs the barrier.
fn store(reference: Reference, field: JavaSlot, target: ObjectReference) {
    field.store(target);
    if let Some(heap) = pause::young_generations() {
        if heap.is_young(target.to_raw_address()) && !heap.is_young(reference.0.to_raw_address()) {
            heap.remember(reference.0);
        }
    }
}

/// Updates the referent and returns `None`, unless there is one and it was not reached.
fn dead_referent(reference: Reference) -> Option<ObjectReference> {
    let referent = reference.referent().load()?;
    let Some(survivor) = survivor(referent) else {
        return Some(referent);
    };
    store(reference, reference.referent(), survivor);
    None
}

/// For soft, weak and phantom references.
pub fn clear_dead(references: &[Reference]) -> Option<Chain> {
    let cleared = references
        .iter()
        .enumerate()
        .filter(|&(index, &reference)| {
            if let Some(later) = references.get(index + 2 * LOOK_AHEAD) {
                later.referent().prefetch();
            }
            if let Some(sooner) = references.get(index + LOOK_AHEAD) {
                sooner.referent().prefetch_target();
            }
            dead_referent(reference).is_some() && !reference.referent().replace(None)
        });
    Chain::of(cleared.map(|(_, &reference)| reference))
}

/// The final references whose referents were not reached, which it makes inactive. All must be found
/// before the first referent is revived, since one finalizable object may reach another.
pub fn find_finalizable(mut references: Vec<Reference>) -> Vec<Reference> {
    references.retain(|&reference| {
        dead_referent(reference).is_some() && reference.next().replace(Some(reference.0))
    });
    references
}

pub fn revive(finalizable: Vec<Reference>, tracer: &mut impl ObjectTracer) -> Option<Chain> {
    Chain::of(finalizable.into_iter().inspect(|&reference| {
        let referent = reference.referent().load().expect("it is not cleared");
        store(
            reference,
            reference.referent(),
            tracer.trace_object(referent),
        );
    }))
}
