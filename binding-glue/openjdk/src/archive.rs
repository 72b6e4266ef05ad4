//! The objects of a class-data archive, which HotSpot reads into one piece of the heap at start-up.

use crate::abi::Mutator;
use crate::allocation::allocate_built_in;
use crate::heap::heap;
use crate::object;
use crate::slot::JavaSlot;
use mmtk::util::options::PlanSelector;
use mmtk::util::{Address, ObjectReference};
use mmtk::vm::slot::Slot;
use mmtk::{memory_manager, AllocationSemantics};
use std::ops::Range;
use std::sync::{Mutex, OnceLock};

/// Under MMTk's own plans. No other space of theirs takes many objects in one piece.
const SEMANTICS: AllocationSemantics = AllocationSemantics::Immortal;

static IMMORTAL: OnceLock<Range<Address>> = OnceLock::new();

/// The objects whose slots the heap wants as roots.
static ROOTS: Mutex<Vec<ObjectReference>> = Mutex::new(Vec::new());

pub extern "C" fn allocate(mutator: &mut Mutator, bytes: usize) -> Address {
    // The JVM needs room to start too, and does without an archive that it cannot load.
    if bytes > heap().max_bytes / 2 {
        return Address::ZERO;
    }
    match heap().ours {
        Some(heap) => heap.allocate_archive(bytes).unwrap_or(Address::ZERO),
        None => {
            let start = allocate_built_in(mutator, bytes, SEMANTICS, true);
            if !start.is_zero() {
                IMMORTAL.get_or_init(|| start..start + bytes);
            }
            start
        }
    }
}

/// MMTk's own plans mark such an object only in a full collection.
#[inline]
pub fn is_immortal(object: ObjectReference) -> bool {
    (IMMORTAL.get()).is_some_and(|archive| archive.contains(&object.to_raw_address()))
}

pub extern "C" fn add_object(mutator: &mut Mutator, object: ObjectReference, bytes: usize) {
    let (heap, start) = (heap(), object.to_raw_address());
    let is_root = match heap.ours {
        Some(heap) => heap.add_archived_object(start..start + bytes),
        None => {
            memory_manager::post_alloc(mutator, object, bytes, SEMANTICS);
            // That plan does not update the slots of immortal objects.
            *heap.mmtk.get_options().plan == PlanSelector::Compressor
        }
    };
    if is_root {
        ROOTS.lock().unwrap().push(object);
    }
}

pub fn root_slots() -> Vec<JavaSlot> {
    let mut slots = Vec::new();
    for &object in &*ROOTS.lock().unwrap() {
        object::scan_strongly(object, &mut |slot| slots.push(slot));
    }
    slots.retain(|slot: &JavaSlot| slot.load().is_some());
    slots
}
