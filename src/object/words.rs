//! An object as a run of whole words.

use crate::memory::WORD_BYTES;
use crate::util::{Address, ObjectReference};
use crate::vm::{ObjectModel, VMBinding};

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

/// Copies an object of `bytes` but for its header word, which other workers may be changing.
///
/// # Safety
/// There must be room at `to`, apart from the object, and nothing else may write to either meanwhile.
#[inline(always)]
pub(crate) unsafe fn copy_body<VM: VMBinding>(object: ObjectReference, to: Address, bytes: usize) {
    let from = object.to_raw_address();
    let before = VM::VMObjectModel::ref_to_header(object) - from;
    let after = before + WORD_BYTES;
    // SAFETY: the header lies in the object, so both parts do.
    unsafe {
        copy_words(from, to, before);
        copy_words(from + after, to + after, bytes - after);
    }
}

/// # Safety
/// Both ranges must be valid and apart, and nothing else may write to either.
#[inline(always)]
unsafe fn copy_words(from: Address, to: Address, bytes: usize) {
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
    } else if bytes == WORD_BYTES {
        piece(0, WORD_BYTES);
    } else if (32..=64).contains(&bytes) {
        piece(0, 32);
        piece(bytes - 32, 32);
    } else if bytes != 0 {
        piece(0, bytes);
    }
}
