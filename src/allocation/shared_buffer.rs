//! An allocation buffer that any thread can carve from, and refill, without a lock.
//!
//! One word holds its cursor and what is left, so a compare-and-swap changes both. A buffer that is
//! too small for a request can be replaced in two ways:
//!
//! - [`SharedBuffer::replace`]: each thread brings new memory, and those that lose give theirs back.
//! - [`SharedBuffer::refill`], after Kirsch, Payer and Röck: one thread marks the buffer as being
//!   refilled and fetches the memory. The others do not wait for it, but go elsewhere.
//!
//! The invariant: no byte is handed out twice. `tests/loom` includes this file as it is.

use super::sync::AtomicU64;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

const WORD_BYTES: usize = 8;
/// In words: a buffer holds under 2 MiB, at an address of at most 48 bits.
const LEFT_BITS: u32 = 18;
/// Nothing left, at an address that no heap has.
const REFILLING: u64 = u64::MAX << LEFT_BITS;

/// Its ranges are addresses, and whole words. Installing one releases, and carving
/// acquires, what was done to ready the memory.
#[derive(Default)]
pub struct SharedBuffer(AtomicU64);

/// The state in which a buffer could not serve a request.
pub struct Spent(u64);

fn pack(range: Range<usize>) -> u64 {
    ((range.start / WORD_BYTES) << LEFT_BITS | (range.len() / WORD_BYTES)) as u64
}

fn unpack(word: u64) -> Range<usize> {
    let start = (word >> LEFT_BITS) as usize * WORD_BYTES;
    start..start + (word & !REFILLING) as usize * WORD_BYTES
}

/// The first `desired` bytes of `range`, or all of it, and the rest.
pub fn split(range: Range<usize>, desired: usize) -> (Range<usize>, Range<usize>) {
    let cut = range.end.min(range.start + desired);
    (range.start..cut, cut..range.end)
}

impl SharedBuffer {
    /// From `least`, which is not zero, to `desired` bytes.
    pub fn carve(&self, least: usize, desired: usize) -> Result<Range<usize>, Spent> {
        let rest =
            |word| (unpack(word).len() >= least).then(|| pack(split(unpack(word), desired).1));
        let before = self.0.fetch_update(AcqRel, Acquire, rest).map_err(Spent)?;
        Ok(split(unpack(before), desired).0)
    }

    /// Installs `range`, unless the buffer has changed since it was found spent.
    pub fn replace(&self, spent: Spent, range: Range<usize>) -> bool {
        self.0
            .compare_exchange(spent.0, pack(range), Release, Relaxed)
            .is_ok()
    }

    /// Installs what `fetch` brings, less the first `desired` bytes, which are the caller's. None if
    /// it brings nothing, or if another thread is refilling the buffer or has changed it.
    pub fn refill(
        &self,
        Spent(spent): Spent,
        desired: usize,
        fetch: impl FnOnce() -> Option<Range<usize>>,
    ) -> Option<Range<usize>> {
        if spent == REFILLING
            || self
                .0
                .compare_exchange(spent, REFILLING, Acquire, Relaxed)
                .is_err()
        {
            return None;
        }
        let (own, rest) = fetch().map(|piece| split(piece, desired)).unzip();
        // Without a new piece, the old remainder may still serve a smaller request.
        self.0.store(rest.map_or(spent, pack), Release);
        own
    }

    /// Moves the cursor back to `start`, if exactly `left` is left. No other thread may be using the buffer.
    pub fn rewind(&self, left: &Range<usize>, start: usize) -> bool {
        let is_next = unpack(self.0.load(Relaxed)) == *left;
        if is_next {
            self.0.store(pack(start..left.end), Relaxed);
        }
        is_next
    }

    pub fn left(&self) -> usize {
        unpack(self.0.load(Relaxed)).len()
    }

    /// Empties the buffer, which no other thread may be using.
    pub fn clear(&self) {
        self.0.store(0, Relaxed);
    }
}
