//! What our collectors assume of an object, and where its header keeps the state of forwarding.

mod forwarding;

/// What `forwarding` is built from, and what its loom tests replace.
mod sync {
    pub use crossbeam::utils::Backoff;
    pub use std::sync::atomic::AtomicUsize;
}

pub(crate) use forwarding::Claim;

use crate::memory::WORD_BYTES;
use crate::util::metadata::MetadataSpec;
use crate::util::{Address, ObjectReference};
use crate::vm::{ObjectModel, VMBinding};
use forwarding::HeaderWord;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The object at an address that the heap recorded as an object's start.
#[inline(always)]
pub(crate) fn object_at(start: Address) -> ObjectReference {
    // SAFETY: heap addresses are not zero, and objects start on word boundaries.
    unsafe { ObjectReference::from_raw_address_unchecked(start) }
}

/// The bytes that an object takes.
#[inline(always)]
pub(crate) fn bytes_of<VM: VMBinding>(object: ObjectReference) -> usize {
    (VM::VMObjectModel::get_current_size(object) + WORD_BYTES - 1) & !(WORD_BYTES - 1)
}

/// Copies whole words between ranges that do not overlap.
///
/// # Safety
/// Both ranges must be valid, and nothing else may write to either.
#[inline(always)]
pub(crate) unsafe fn copy_words(from: Address, to: Address, bytes: usize) {
    // Most objects are small, and two overlapping moves of fixed size beat a call to `memcpy`.
    let piece = |offset: usize, size: usize| {
        // SAFETY: each call below stays within `bytes`, for which the caller vouches.
        unsafe {
            std::ptr::copy_nonoverlapping::<u8>(
                (from + offset).to_ptr(),
                (to + offset).to_mut_ptr(),
                size,
            )
        }
    };
    if (16..=32).contains(&bytes) {
        piece(0, 16);
        piece(bytes - 16, 16);
    } else if (32..=64).contains(&bytes) {
        piece(0, 32);
        piece(bytes - 32, 32);
    } else if bytes == WORD_BYTES {
        piece(0, WORD_BYTES);
    } else {
        piece(0, bytes);
    }
}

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
    fn word(&self) -> HeaderWord<'static> {
        HeaderWord {
            word: self.0,
            state_bits: Self::STATE_BITS,
        }
    }

    pub fn is_plain(&self) -> bool {
        self.word().is_plain()
    }

    #[inline(always)]
    pub fn forwardee(&self) -> Option<ObjectReference> {
        (self.word().forwardee()).map(|copy| object_at(Address::ZERO + copy))
    }

    #[inline(always)]
    pub fn claim(&self, alone: bool) -> Claim<ObjectReference> {
        match self.word().claim(alone) {
            Claim::Won(header) => Claim::Won(header),
            Claim::Forwarded(copy) => Claim::Forwarded(object_at(Address::ZERO + copy)),
        }
    }

    pub fn unclaim(&self, word: usize) {
        self.word().unclaim(word)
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
