//! The slow paths of the object barrier.

use crate::abi::Mutator;
use crate::slot::{JavaSlot, SlotRun};
use mmtk::memory_manager;
use mmtk::util::{Address, ObjectReference};

/// The barrier remembers the whole object, so it needs neither the real slot nor the target.
pub extern "C" fn object_written(mutator: &mut Mutator, object: ObjectReference) {
    let any_slot = JavaSlot::in_heap(object.to_raw_address());
    memory_manager::object_reference_write_post(mutator, object, any_slot, None);
}

/// The barrier looks only at the destination of a copy, so that stands for the source too.
pub extern "C" fn slots_written(mutator: &'static mut Mutator, first: Address, count: usize) {
    let run = SlotRun::new(first, count);
    memory_manager::memory_region_copy_post(mutator, run.clone(), run);
}
