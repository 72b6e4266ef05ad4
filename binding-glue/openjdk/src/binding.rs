//! The type that stands for OpenJDK in MMTk. Each of its traits is implemented beside its subject.

use crate::slot::{JavaSlot, SlotRun};

/// Of every object, in bytes.
pub const ALIGNMENT: usize = 8;

#[derive(Default)]
pub struct OpenJdk;

impl mmtk::vm::VMBinding for OpenJdk {
    type VMObjectModel = Self;
    type VMScanning = Self;
    type VMCollection = Self;
    type VMActivePlan = Self;
    type VMReferenceGlue = Self;
    type VMSlot = JavaSlot;
    type VMMemorySlice = SlotRun;

    const MIN_ALIGNMENT: usize = ALIGNMENT;
    const MAX_ALIGNMENT: usize = ALIGNMENT;
    const USE_ALLOCATION_OFFSET: bool = false;
}
