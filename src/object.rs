//! What our collectors assume of an object, and the forwarding protocol in its header.
//!
//! A header is plain, then claimed, then forwarded. The worker whose compare-and-swap claims it
//! makes the one copy; any other waits for the forwarding address. If the object is to stay where it
//! is, that worker makes the header plain again, and each of the others claims it in turn to find that
//! out. The states are upstream's.

use crate::memory::WORD_BYTES;
use crate::util::metadata::MetadataSpec;
use crate::util::{Address, ObjectReference};
use crate::vm::{ObjectModel, VMBinding};
use crossbeam::utils::Backoff;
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
    } else {
        piece(0, bytes);
    }
}

/// The header word of an object in the young generation, during a young collection.
pub(crate) struct Header<VM>(&'static AtomicUsize, PhantomData<VM>);

/// The result of [`Header::claim`].
pub(crate) enum Claim {
    /// The caller must copy or unclaim the object, whose header was this.
    Won(usize),
    Forwarded(ObjectReference),
}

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
    const FORWARDED: usize = match Self::STATE_SHIFT {
        Some(shift) => 0b11 << shift,
        None => 0,
    };
    const CLAIMED: usize = Self::FORWARDED & Self::FORWARDED << 1;

    #[inline(always)]
    pub fn of(object: ObjectReference) -> Self {
        let address = VM::VMObjectModel::ref_to_header(object);
        // SAFETY: the binding says that this is the aligned header word, and the heap is never
        // unmapped.
        Self(unsafe { address.as_ref() }, PhantomData)
    }

    #[inline(always)]
    fn decode(word: usize) -> Option<ObjectReference> {
        (word & Self::FORWARDED == Self::FORWARDED)
            .then(|| object_at(Address::ZERO.add(word & !Self::FORWARDED)))
    }

    #[inline(always)]
    fn load(&self) -> usize {
        // Pairs with the release in `forward`: the copy is complete.
        self.0.load(Ordering::Acquire)
    }

    pub fn is_plain(&self) -> bool {
        self.load() & Self::FORWARDED == 0
    }

    /// The object's copy, if it has one yet.
    #[inline(always)]
    pub fn forwardee(&self) -> Option<ObjectReference> {
        Self::decode(self.load())
    }

    /// Takes on the copying, or learns its result. A worker that is `alone` needs no atomic.
    #[inline(always)]
    pub fn claim(&self, alone: bool) -> Claim {
        let word = self.load();
        if let Some(copy) = Self::decode(word) {
            return Claim::Forwarded(copy);
        }
        if alone || self.try_claim(word) {
            Claim::Won(word)
        } else {
            self.await_claim()
        }
    }

    #[inline(always)]
    fn try_claim(&self, word: usize) -> bool {
        let claimed = word | Self::CLAIMED;
        // Pairs with the release in `unclaim`: this worker sees why the last one left the object.
        let (success, failure) = (Ordering::Acquire, Ordering::Relaxed);
        word != claimed && (self.0.compare_exchange(word, claimed, success, failure)).is_ok()
    }

    #[cold]
    fn await_claim(&self) -> Claim {
        let backoff = Backoff::new();
        loop {
            let word = self.load();
            match Self::decode(word) {
                Some(copy) => return Claim::Forwarded(copy),
                None if self.try_claim(word) => return Claim::Won(word),
                None => backoff.snooze(),
            }
        }
    }

    /// Ends a claim without a copy, by putting back the header that it replaced.
    pub fn unclaim(&self, word: usize) {
        self.0.store(word, Ordering::Release);
    }

    /// Puts back, in a copy, the header that the claim replaced.
    #[inline(always)]
    pub fn restore(&self, word: usize) {
        self.0.store(word, Ordering::Relaxed);
    }

    #[inline(always)]
    pub fn forward(&self, copy: ObjectReference) {
        let word = copy.to_raw_address().as_usize() | Self::FORWARDED;
        self.0.store(word, Ordering::Release);
    }
}
