//! Hints that bring objects into the cache before the trace needs them.

use crate::util::{Address, ObjectReference};
use std::ops::Range;

pub(crate) const CACHE_LINE_BYTES: usize = 64;
/// How much of a run is prefetched with its first object.
const RUN_BYTES: usize = 576;

#[inline(always)]
pub(crate) fn prefetch<T>(_pointer: *const T) {
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch is a hint, and faults on no address.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _pointer, options(nostack, readonly, preserves_flags));
    }
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint, and faults on no address.
    unsafe {
        use std::arch::x86_64::{_mm_prefetch, _MM_HINT_T0};
        _mm_prefetch::<_MM_HINT_T0>(_pointer.cast());
    }
}

/// Also takes the line from the caches of other cores, so it is for memory that only this thread will use.
#[inline(always)]
pub(crate) fn prefetch_to_write(_address: Address) {
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch is a hint, and faults on no address.
    unsafe {
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) _address.as_usize(), options(nostack, readonly, preserves_flags));
    }
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as above. A processor that lacks the instruction ignores it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) _address.as_usize(), options(nostack, readonly, preserves_flags));
    }
}

/// The cache lines at these `offsets` from `start`.
#[inline(always)]
pub(crate) fn prefetch_lines(start: Address, offsets: Range<usize>) {
    for offset in offsets.step_by(CACHE_LINE_BYTES) {
        prefetch((start + offset).to_ptr::<u8>());
    }
}

/// Two cache lines: the rest of the object, or its first neighbours.
#[inline(always)]
pub(crate) fn prefetch_object(object: ObjectReference) {
    let start = object.to_raw_address();
    prefetch(start.to_ptr::<u8>());
    prefetch((start + CACHE_LINE_BYTES).to_ptr::<u8>());
}

/// What follows the lines of [`prefetch_object`].
#[inline(always)]
pub(super) fn prefetch_run(first: ObjectReference) {
    prefetch_lines(first.to_raw_address(), 2 * CACHE_LINE_BYTES..RUN_BYTES);
}
