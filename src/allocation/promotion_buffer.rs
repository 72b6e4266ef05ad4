//! One worker's buffer for copies, in one space and for one collection.
//!
//! A worker takes turns between several depth-first walks. Each fills *pieces* of the buffer of its own,
//! so that the copies of one walk lie together.

use crate::memory::CARD_BYTES;
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::Address;
use std::mem::{replace, swap};
use std::ops::Range;

const LEAST_BYTES: usize = 4 << 10;
const MOST_BYTES: usize = 256 << 10;
/// A new buffer is this part of what the worker has had so far, which bounds what goes unused.
const GROWTH_DIVISOR: usize = 8;
/// A buffer is given up for a larger object only when less than this part of it is left.
const WASTE_DIVISOR: usize = 8;

const LEAST_PIECE_BYTES: usize = 512;
const MOST_PIECE_BYTES: usize = 64 << 10;
/// A new piece is this part of what the worker has had so far.
const PIECE_DIVISOR: usize = 128;
/// A piece is given up for a larger object only when less than this is left of it.
const PIECE_WASTE_BYTES: usize = 64;

#[derive(Clone, Copy)]
struct Room {
    cursor: Address,
    end: Address,
}

impl Room {
    const NONE: Self = Self {
        cursor: Address::ZERO,
        end: Address::ZERO,
    };

    fn bytes(&self) -> usize {
        self.end - self.cursor
    }

    #[inline(always)]
    fn take(&mut self, bytes: usize) -> Option<Address> {
        let start = self.cursor;
        (start + bytes <= self.end).then(|| {
            self.cursor = start + bytes;
            start
        })
    }
}

pub(crate) struct PromotionBuffer<const PARKED: usize> {
    /// That of the running walk.
    piece: Room,
    parked: [Room; PARKED],
    /// What no walk has yet.
    rest: Room,
    taken_bytes: usize,
}

impl<const PARKED: usize> PromotionBuffer<PARKED> {
    pub const EMPTY: Self = Self {
        piece: Room::NONE,
        parked: [Room::NONE; PARKED],
        rest: Room::NONE,
        taken_bytes: 0,
    };

    #[inline(always)]
    pub fn allocate(&mut self, bytes: usize) -> Option<Address> {
        match self.piece.take(bytes) {
            Some(start) => Some(start),
            None => self.allocate_from_rest(bytes),
        }
    }

    #[cold]
    #[inline(never)]
    fn allocate_from_rest(&mut self, bytes: usize) -> Option<Address> {
        self.rejoin();
        let start = self.rest.take(bytes)?;
        if self.piece.bytes() < PIECE_WASTE_BYTES {
            let size =
                (self.taken_bytes / PIECE_DIVISOR).clamp(LEAST_PIECE_BYTES, MOST_PIECE_BYTES);
            let cursor = self.rest.cursor;
            self.rest.cursor += size
                .next_multiple_of(LEAST_PIECE_BYTES)
                .min(self.rest.bytes());
            self.piece = Room {
                cursor,
                end: self.rest.cursor,
            };
        }
        Some(start)
    }

    /// Gives back what is left of the piece, if it was the last to be cut. So one walk alone leaves no gaps.
    fn rejoin(&mut self) {
        if self.piece.end == self.rest.cursor {
            self.rest.cursor = replace(&mut self.piece, Room::NONE).cursor;
        }
    }

    /// The running walk changes places with a parked one.
    #[inline(always)]
    pub fn switch_walk(&mut self, parked: usize) {
        swap(&mut self.piece, &mut self.parked[parked]);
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
        let keeps_buffer = self.rest.bytes() > size / WASTE_DIVISOR;
        let desired = if keeps_buffer { 0 } else { size };
        let room = space(least, least.max(desired.next_multiple_of(CARD_BYTES)))?;
        self.taken_bytes += room.end - room.start;
        if !keeps_buffer {
            let cursor = room.start + bytes;
            self.piece = Room {
                cursor,
                end: cursor,
            };
            self.rest = Room {
                cursor,
                end: room.end,
            };
        }
        Some(room.start)
    }

    /// Takes back the room that was given last, if the piece goes on from there in the same region.
    pub fn undo(&mut self, start: Address, bytes: usize) {
        if start + bytes == self.piece.cursor && !self.piece.cursor.is_aligned_to(BYTES_IN_PAGE) {
            self.piece.cursor = start;
        }
    }

    /// Ends its use, and returns the whole cards that are left.
    pub fn finish(&mut self) -> Range<Address> {
        for parked in 0..PARKED {
            self.rejoin();
            self.switch_walk(parked);
        }
        self.rejoin();
        self.rest.cursor.align_up(CARD_BYTES)..self.rest.end
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{MIB, WORD_BYTES};

    /// Copies objects of random sizes, with a change of walk after one in `run`. Returns them, and all that it took.
    fn fill(seed: u64, run: usize) -> (Vec<Range<Address>>, usize) {
        let (mut rng, mut buffer) = (fastrand::Rng::with_seed(seed), PromotionBuffer::<7>::EMPTY);
        let (mut top, mut objects) = (Address::ZERO + MIB, Vec::new());
        for _ in 0..100_000 {
            let most_words = if rng.usize(..500) == 0 { 2000 } else { 10 };
            let bytes = rng.usize(1..most_words) * WORD_BYTES;
            let space = |least: usize, desired: usize| {
                if top + least > (top + 1usize).align_up(MIB) {
                    top = top.align_up(MIB);
                }
                let start = top;
                top = (top + desired).min((top + 1usize).align_up(MIB));
                Some(start..top)
            };
            let start = (buffer.allocate(bytes))
                .or_else(|| buffer.refill(bytes, space))
                .unwrap();
            if rng.usize(..100) == 0 {
                buffer.undo(start, bytes);
            } else {
                objects.push(start..start + bytes);
            }
            if rng.usize(..run) == 0 {
                buffer.switch_walk(rng.usize(..7));
            }
        }
        let unused = buffer.finish();
        assert!(objects
            .iter()
            .all(|object| object.end <= unused.start || object.start >= unused.end));
        (
            objects,
            top - (Address::ZERO + MIB) - (unused.end - unused.start),
        )
    }

    #[test]
    fn walks_get_room_that_is_their_own_lies_in_one_region_and_wastes_little() {
        for (seed, run) in (0..12).zip([1, 5, usize::MAX].into_iter().cycle()) {
            let (mut objects, taken) = fill(seed, run);
            objects.sort_by_key(|object| object.start);
            assert!(
                objects.windows(2).all(|pair| pair[0].end <= pair[1].start),
                "seed {seed}"
            );
            assert!(
                objects
                    .iter()
                    .all(|object| object.start >> 20 == (object.end - 1) >> 20),
                "seed {seed}"
            );
            let used: usize = objects.iter().map(|object| object.end - object.start).sum();
            assert!(used > taken / 8 * 7, "seed {seed}: {used} of {taken}");
        }
    }
}
