//! A mark byte for every 16 bytes of the heap.
//!
//! A byte needs no atomic read-modify-write. Two workers may then both win an object, and both scan
//! it, which does no harm. Collections use two colours in turn, and the sweep erases the older.
//! So no pass has to clear the marks first, and a mark of either colour means that the cell is in use.
//!
//! All accesses are relaxed: a mark publishes no data, and the scheduler orders the phases.

use super::{PAGE_BYTES, SMALLEST_CELL_BYTES};
use crate::memory::{Lifetime, Memory, SideTable};
use crate::util::Address;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const LOG_GRAIN: usize = SMALLEST_CELL_BYTES.ilog2() as usize;
pub(super) const UNMARKED: u8 = 0;

pub(super) struct MarkBytes(SideTable<AtomicU8, LOG_GRAIN>);

/// The colour of the collection that follows so many others.
pub(super) fn colour(collections: usize) -> u8 {
    1 + collections as u8 % 2
}

impl MarkBytes {
    pub fn new(memory: &Memory) -> io::Result<Self> {
        memory.side_table(Lifetime::Region).map(Self)
    }

    #[inline(always)]
    pub fn of(&self, cell: Address) -> &AtomicU8 {
        self.0.at(cell)
    }

    #[inline(always)]
    pub fn is_set(&self, cell: Address) -> bool {
        self.of(cell).load(Relaxed) != UNMARKED
    }

    /// Gives back the memory of a region's marks, which are clear. No other thread may be using them.
    pub fn release(&self, region: Range<Address>) {
        self.0.release(region);
    }

    /// Counts a page's marks of `colour`, and erases the others. No other thread may be using them.
    pub fn keep_only(&self, colour: u8, page: Address) -> usize {
        let marks = self.0.over(page..page + PAGE_BYTES);
        // SAFETY: `AtomicU8` has the layout of `u8` and is interior-mutable, and these are this
        // thread's alone. Plain bytes let the compiler use vectors.
        let marks =
            unsafe { std::slice::from_raw_parts_mut(marks.as_ptr() as *mut u8, marks.len()) };
        let count = |chunk: &mut [u8]| {
            chunk.iter_mut().for_each(|mark| *mark &= colour);
            usize::from(
                chunk
                    .iter()
                    .map(|&mark| u8::from(mark == colour))
                    .sum::<u8>(),
            )
        };
        marks.chunks_exact_mut(128).map(count).sum()
    }
}
