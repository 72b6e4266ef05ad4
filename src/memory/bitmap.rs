//! One bit for each word of the heap. A bitmap word covers exactly one card.

use super::side_table::SideTable;
use super::{CARD_BYTES, LOG_CARD_BYTES, WORD_BYTES};
use crate::util::Address;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// All accesses are relaxed: a bit publishes no data, and the scheduler orders the phases.
pub(crate) struct Bitmap(pub SideTable<AtomicU64, LOG_CARD_BYTES>);

/// The place of `address` in its bitmap word.
#[inline(always)]
pub(crate) fn bit_index(address: Address) -> usize {
    (address & (CARD_BYTES - 1)) / WORD_BYTES
}

impl Bitmap {
    #[inline(always)]
    pub fn words(&self) -> &SideTable<AtomicU64, LOG_CARD_BYTES> {
        &self.0
    }

    #[inline(always)]
    pub fn get(&self, address: Address) -> bool {
        self.0.at(address).load(Relaxed) >> bit_index(address) & 1 != 0
    }

    /// Sets a bit on a card that only this thread writes to.
    #[inline(always)]
    pub fn set(&self, address: Address) {
        let word = self.0.at(address);
        word.store(word.load(Relaxed) | 1 << bit_index(address), Relaxed);
    }

    /// Sets a bit that other threads may be setting too. Returns whether this call changed it.
    pub fn test_and_set(&self, address: Address) -> bool {
        let bit = 1 << bit_index(address);
        self.0.at(address).fetch_or(bit, Relaxed) & bit == 0
    }

    /// Clears the bits of whole cards.
    pub fn clear(&self, cards: Range<Address>) {
        self.0.fill(cards, 0);
    }

    /// The first address in `range` whose bit is `value`, or else the range's end.
    #[inline(always)]
    pub fn find(&self, value: bool, range: Range<Address>) -> Address {
        let flip = if value { 0 } else { u64::MAX };
        let mut next = range.start;
        while next < range.end {
            let ahead = (self.0.at(next).load(Relaxed) ^ flip) >> bit_index(next);
            if ahead != 0 {
                return range
                    .end
                    .min(next + ahead.trailing_zeros() as usize * WORD_BYTES);
            }
            next = next.align_down(CARD_BYTES) + CARD_BYTES;
        }
        range.end
    }

    /// The last address with its bit set in a range of whole cards.
    #[inline]
    pub fn last_set(&self, cards: Range<Address>) -> Option<Address> {
        let start = cards.start;
        let words = self.0.over(cards);
        let card = words.iter().rposition(|word| word.load(Relaxed) != 0)?;
        let bit = words[card].load(Relaxed).ilog2() as usize;
        Some(start + card * CARD_BYTES + bit * WORD_BYTES)
    }
}
