//! Where an object's header keeps the state of forwarding.

use super::forwarding::HeaderWord;
use super::words::object_at;
use crate::util::metadata::MetadataSpec;
use crate::util::{Address, ObjectReference};
use crate::vm::{ObjectModel, VMBinding};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The header word of an object in the young generation, during a young collection. The methods
/// are those of [`HeaderWord`].
pub(crate) struct Header<VM>(&'static AtomicUsize, PhantomData<VM>);

impl<VM: VMBinding> Header<VM> {
    const STATE_SHIFT: Option<isize> = match (
        VM::VMObjectModel::LOCAL_FORWARDING_POINTER_SPEC.as_spec(),
        VM::VMObjectModel::LOCAL_FORWARDING_BITS_SPEC.as_spec(),
    ) {
        (MetadataSpec::InHeader(pointer), MetadataSpec::InHeader(state))
            if pointer.bit_offset == 0 && matches!(state.bit_offset, 0 | 56..=62) =>
        {
            Some(state.bit_offset)
        }
        _ => None,
    };
    pub const CAN_FORWARD: bool = Self::STATE_SHIFT.is_some();
    const STATE_BITS: usize = match Self::STATE_SHIFT {
        Some(shift) => 0b11 << shift,
        None => 0,
    };

    #[inline(always)]
    pub fn of(object: ObjectReference) -> Self {
        let address = VM::VMObjectModel::ref_to_header(object);
        // SAFETY: the binding says that this is the aligned header word, and the heap is never
        // unmapped.
        Self(unsafe { address.as_ref() }, PhantomData)
    }

    #[inline(always)]
    pub(super) fn word(&self) -> HeaderWord<'static> {
        HeaderWord {
            word: self.0,
            state_bits: Self::STATE_BITS,
        }
    }

    pub fn is_plain(&self) -> bool {
        self.word().is_plain(self.word().load())
    }

    #[inline(always)]
    pub fn forwardee(&self) -> Option<ObjectReference> {
        (self.word().decode(self.word().load())).map(|copy| object_at(Address::ZERO + copy))
    }

    /// Puts back, in a copy, the header that the claim replaced.
    #[inline(always)]
    pub fn restore(&self, word: usize) {
        self.0.store(word, Ordering::Relaxed);
    }

    #[inline(always)]
    pub fn forward(&self, copy: ObjectReference) {
        self.word().forward(copy.to_raw_address().as_usize())
    }
}
