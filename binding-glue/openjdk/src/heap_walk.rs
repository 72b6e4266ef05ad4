//! Lists objects for heap dumps, histograms and JVMTI. No heap here can be walked by address, so
//! this traces from the roots, with marks of its own and through every kind of reference.

use crate::abi::{hotspot, SlotSink};
use crate::binding::{OpenJdk, ALIGNMENT};
use crate::object;
use crate::slot::JavaSlot;
use mmtk::util::ObjectReference;
use mmtk::vm::slot::Slot;
use mmtk::vm::ActivePlan;
use std::collections::HashMap;
use std::ffi::c_void;

const WORDS_PER_BITMAP: usize = 64;

#[derive(Default)]
struct Walk {
    /// A bit for each object that has been reached, in small bitmaps by address.
    reached: HashMap<usize, [u64; WORDS_PER_BITMAP]>,
    unscanned: Vec<ObjectReference>,
}

impl Walk {
    fn reach(&mut self, slot: JavaSlot) {
        let Some(object) = slot.load() else { return };
        let bit = object.to_raw_address().as_usize() / ALIGNMENT;
        let (word, mask) = (bit / 64, 1 << (bit % 64));
        let bitmap = self
            .reached
            .entry(word / WORDS_PER_BITMAP)
            .or_insert([0; WORDS_PER_BITMAP]);
        let word = &mut bitmap[word % WORDS_PER_BITMAP];
        if *word & mask == 0 {
            *word |= mask;
            self.unscanned.push(object);
        }
    }
}

/// Runs on the VM thread, at a safepoint.
pub extern "C" fn walk(visit: extern "C" fn(*mut c_void, ObjectReference), context: *mut c_void) {
    let mut walk = Walk::default();
    let mut reach_all = |slots: &[JavaSlot]| slots.iter().for_each(|&slot| walk.reach(slot));
    for mutator in OpenJdk::mutators() {
        (hotspot().scan_thread)(mutator.mutator_tls.0, SlotSink::new(&mut reach_all));
    }
    (hotspot().scan_all_roots)(SlotSink::new(&mut reach_all));
    while let Some(object) = walk.unscanned.pop() {
        visit(context, object);
        object::scan_strongly(object, &mut |slot| walk.reach(slot));
    }
}
