//! The MMTk binding for OpenJDK 17. Its other half is the C++ in `binding-glue/hotspot`.
//!
//! HotSpot decides when the world stops and reports the roots. Objects are sized and scanned here,
//! without a call into C++.

mod abi;
mod allocation;
mod barrier;
mod exports;
mod generation_flags;
mod heap;
mod heap_walk;
mod mutators;
mod object;
mod object_model;
mod options;
mod pause;
mod pumps;
mod references;
mod referents;
mod roots;
mod scanning;
mod slot;
mod startup;
mod workers;

#[derive(Default)]
struct OpenJdk;

impl mmtk::vm::VMBinding for OpenJdk {
    type VMObjectModel = Self;
    type VMScanning = Self;
    type VMCollection = Self;
    type VMActivePlan = Self;
    type VMReferenceGlue = Self;
    type VMSlot = slot::JavaSlot;
    type VMMemorySlice = slot::SlotRun;

    const MIN_ALIGNMENT: usize = object::ALIGNMENT;
    const MAX_ALIGNMENT: usize = object::ALIGNMENT;
    const USE_ALLOCATION_OFFSET: bool = false;
}
