//! The types that stand for the runtime, and for its pointers, in MMTk.

use mmtk::util::{Address, ObjectReference};
use mmtk::vm::slot::{Slot, UnimplementedMemorySlice};
use mmtk::vm::VMBinding;

#[derive(Default)]
pub struct Runtime;

impl VMBinding for Runtime {
    type VMObjectModel = Self;
    type VMScanning = Self;
    type VMCollection = Self;
    type VMActivePlan = Self;
    type VMReferenceGlue = Self;
    type VMSlot = Found;
    type VMMemorySlice = UnimplementedMemorySlice<Found>;

    const MIN_ALIGNMENT: usize = 8;
    const MAX_ALIGNMENT: usize = 8;
}

/// An object that a word points into. It stands for the word, which never has to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Found(pub ObjectReference);

impl Found {
    #[inline(always)]
    pub fn at(cell: Address) -> Self {
        // SAFETY: cells are aligned, and none is at address zero.
        Self(unsafe { ObjectReference::from_raw_address_unchecked(cell) })
    }
}

impl Slot for Found {
    #[inline(always)]
    fn load(&self) -> Option<ObjectReference> {
        Some(self.0)
    }

    fn store(&self, _: ObjectReference) {
        unreachable!("nothing moves")
    }
}
