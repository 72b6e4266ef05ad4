//! The card table: which parts of the old generation may refer to young objects.
//!
//! Between collections, if an old object refers to a young one, then
//! - in a reference array, the card of that slot is dirty;
//! - in any other object, one of the cards that the object touches is dirty, wherever the slot lies.
//!
//! Both barriers keep this. The card barrier dirties a card at each store. The object barrier
//! dirties all of an object's cards at the first store, and clears the object's log bit; cleaning
//! a card sets the log bits on it again. Cards of young objects may hold anything.

use super::heap_memory::Memory;
use super::reservation::Lifetime;
use super::side_table::SideTable;
use super::{CARD_BYTES, LOG_CARD_BYTES};
use crate::util::metadata::side_metadata::SideMetadataSpec;
use crate::util::Address;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const DIRTY: u8 = 0;
const CLEAN: u8 = 0xff;

pub(crate) struct Cards {
    table: SideTable<AtomicU8, LOG_CARD_BYTES>,
    /// The object barrier's log bits, if that barrier is in use.
    log_bits: Option<SideMetadataSpec>,
}

impl Cards {
    pub fn new(memory: &Memory, log_bits: Option<SideMetadataSpec>) -> io::Result<Self> {
        let table = memory.side_table(Lifetime::Region)?;
        Ok(Self { table, log_bits })
    }

    /// The biased table, if the binding is to mark it itself.
    pub fn base_for_binding(&self) -> Option<Address> {
        self.log_bits.is_none().then(|| self.table.biased_base())
    }

    /// `address` lies in a region that is in use.
    #[inline(always)]
    pub fn dirty(&self, address: Address) {
        self.table.at(address).store(DIRTY, Relaxed);
    }

    pub fn dirty_range(&self, range: Range<Address>) {
        for card in self.table.over(range) {
            card.store(DIRTY, Relaxed);
        }
    }

    pub fn any_dirty(&self, range: Range<Address>) -> bool {
        let cards = self.table.over(range);
        cards.iter().any(|card| card.load(Relaxed) != CLEAN)
    }

    /// Cleans whole cards, which no other thread may be using.
    pub fn clean(&self, cards: Range<Address>) {
        if let Some(log_bits) = &self.log_bits {
            log_bits.bset_metadata(cards.start, cards.end - cards.start);
        }
        self.table.fill(cards, CLEAN);
    }

    /// Lets young objects in these cards be written without a call to the object barrier.
    pub fn clear_log_bits(&self, cards: Range<Address>) {
        if let Some(log_bits) = &self.log_bits {
            log_bits.bzero_metadata(cards.start, cards.end - cards.start);
        }
    }

    /// Cleans a range of whole cards, which no other thread may be using, and replaces `runs` by
    /// the stretches that were dirty.
    pub fn take_dirty(&self, cards: Range<Address>, runs: &mut Vec<Range<Address>>) {
        /// Cards that are tested at once; the compiler makes vector code of it.
        const STRIDE: usize = 64;
        runs.clear();
        let entries = self.table.over(cards.clone());
        // SAFETY: `AtomicU8` has the layout of `u8`, and nothing writes these cards meanwhile.
        let bytes = unsafe { std::slice::from_raw_parts(entries.as_ptr().cast(), entries.len()) };
        for (index, stride) in <[u8]>::chunks(bytes, STRIDE).enumerate() {
            if stride.iter().fold(CLEAN, |all, card| all & card) == CLEAN {
                continue;
            }
            for (offset, _) in stride.iter().enumerate().filter(|(_, &card)| card != CLEAN) {
                let start = cards.start + (index * STRIDE + offset) * CARD_BYTES;
                match runs.last_mut() {
                    Some(run) if run.end == start => run.end = start + CARD_BYTES,
                    _ => runs.push(start..start + CARD_BYTES),
                }
            }
        }
        for run in runs {
            self.clean(run.clone());
        }
    }
}
