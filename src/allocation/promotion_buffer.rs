//! One worker's buffer for copies, in one space and for one collection.

use crate::memory::CARD_BYTES;
use crate::util::Address;
use std::ops::Range;

const LEAST_BYTES: usize = 4 << 10;
const MOST_BYTES: usize = 256 << 10;
/// A new buffer is this part of what the worker has had so far, which bounds what goes unused.
const GROWTH_DIVISOR: usize = 8;
/// A buffer is given up for a larger object only when less than this part of it is left.
const WASTE_DIVISOR: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct PromotionBuffer {
    cursor: Address,
    end: Address,
    taken_bytes: usize,
}

impl PromotionBuffer {
    pub const EMPTY: Self = Self {
        cursor: Address::ZERO,
        end: Address::ZERO,
        taken_bytes: 0,
    };

    #[inline(always)]
    pub fn allocate(&mut self, bytes: usize) -> Option<Address> {
        let start = self.cursor;
        (start + bytes <= self.end).then(|| {
            self.cursor = start + bytes;
            start
        })
    }

    /// Room for an object that `allocate` refused. `space` is asked for a least and a desired size.
    /// Both are whole cards, so no two workers write to one card or to its word of a bitmap.
    pub fn refill(
        &mut self,
        bytes: usize,
        space: impl FnOnce(usize, usize) -> Option<Range<Address>>,
    ) -> Option<Address> {
        let least = bytes.next_multiple_of(CARD_BYTES);
        let size = (self.taken_bytes / GROWTH_DIVISOR).clamp(LEAST_BYTES, MOST_BYTES);
        let keeps_buffer = self.end - self.cursor > size / WASTE_DIVISOR;
        let desired = if keeps_buffer { 0 } else { size };
        let piece = space(least, least.max(desired.next_multiple_of(CARD_BYTES)))?;
        self.taken_bytes += piece.end - piece.start;
        if !keeps_buffer {
            (self.cursor, self.end) = (piece.start + bytes, piece.end);
        }
        Some(piece.start)
    }

    /// Takes back the room that was given last, unless that was a piece of its own.
    pub fn undo(&mut self, start: Address, bytes: usize) {
        if start + bytes == self.cursor {
            self.cursor = start;
        }
    }

    /// The whole cards that are left.
    pub fn unused(&self) -> Range<Address> {
        self.cursor.align_up(CARD_BYTES)..self.end
    }
}
