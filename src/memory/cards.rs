//! The card table: which parts of the old generation may refer to young objects.
//!
//! Between collections, if an old object refers to a young one, then
//! - in a reference array, the card of that slot is dirty;
//! - in any other object, one of the cards that the object touches is dirty, wherever the slot lies.
//!
//! Both barriers keep this. The card barrier dirties a card at each store. The object barrier
//! dirties all of an object's cards at the first store, and clears the object's log bit; cleaning
//! a card sets the log bits on it again. Cards of young objects may hold anything.

use super::card_summary::CardSummary;
use super::heap_memory::Memory;
use super::reservation::Lifetime;
use super::side_table::SideTable;
use super::span::{adjoining, Span};
use super::{CARD_BYTES, LOG_CARD_BYTES};
use crate::topology::memory::page_bytes;
use crate::util::metadata::side_metadata::SideMetadataSpec;
use crate::util::Address;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::Mutex;

const DIRTY: u8 = 0;
const CLEAN: u8 = 0xff;
/// The cards of fewer regions are read in less time than it takes to ask which need be.
const LEAST_SUMMARISED_REGIONS: usize = 128;

pub(crate) struct Cards {
    table: SideTable<AtomicU8, LOG_CARD_BYTES>,
    /// The object barrier's log bits, if that barrier is in use.
    log_bits: Option<SideMetadataSpec>,
    summary: Mutex<CardSummary>,
}

impl Cards {
    pub fn new(memory: &Memory, log_bits: Option<SideMetadataSpec>) -> io::Result<Self> {
        let table = memory.side_table(Lifetime::Region)?;
        let summary = Mutex::new(CardSummary::Unstarted);
        Ok(Self {
            table,
            log_bits,
            summary,
        })
    }

    /// Has every young collection read every card.
    pub fn do_without_summary(&self) {
        *self.summary.lock().unwrap() = CardSummary::Unavailable;
    }

    /// Runs of whole regions, in order, outside which no old object has a dirty card. The caller must
    /// take all of those dirty cards before it asks again.
    pub fn possibly_dirty(&self, memory: &Memory) -> Vec<Range<Address>> {
        let regions = memory.regions.used();
        let (used, Span { start, .. }) = (memory.regions.addresses(regions.clone()), memory.span);
        let table = self.table.storage.mapped();
        let pages =
            table.start..(table.start + (used.end - start) / CARD_BYTES).align_up(page_bytes());
        let covered = |card: Address| used.end.min(start + (card - table.start) * CARD_BYTES);
        let ask = || self.summary.lock().unwrap().written(table.clone(), pages);
        match (regions.len() >= LEAST_SUMMARISED_REGIONS)
            .then(ask)
            .flatten()
        {
            Some(runs) => adjoining(
                runs.into_iter()
                    .map(|run| covered(run.start)..covered(run.end)),
            )
            .collect(),
            None => vec![used],
        }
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

    /// Cleans a range of whole cards, which no other thread may be using, and adds to `runs`
    /// the stretches that were dirty.
    pub fn take_dirty(&self, cards: Range<Address>, runs: &mut Vec<Range<Address>>) {
        /// Cards that are tested at once; the compiler makes vector code of it.
        const STRIDE: usize = 64;
        let earlier = runs.len();
        let entries = self.table.over(cards.clone());
        // SAFETY: `AtomicU8` has the layout of `u8`, and nothing writes these cards meanwhile.
        let bytes = unsafe { std::slice::from_raw_parts(entries.as_ptr().cast(), entries.len()) };
        for (index, stride) in <[u8]>::chunks(bytes, STRIDE).enumerate() {
            if stride.iter().fold(CLEAN, |all, card| all & card) == CLEAN {
                continue;
            }
            for (offset, _) in stride.iter().enumerate().filter(|(_, &card)| card != CLEAN) {
                let start = cards.start + (index * STRIDE + offset) * CARD_BYTES;
                match runs[earlier..].last_mut() {
                    Some(run) if run.end == start => run.end = start + CARD_BYTES,
                    _ => runs.push(start..start + CARD_BYTES),
                }
            }
        }
        for run in &runs[earlier..] {
            self.clean(run.clone());
        }
    }
}
