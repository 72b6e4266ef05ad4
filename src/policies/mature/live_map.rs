//! What a full collection or a concurrent cycle found live: a mark for every word of every live small object.
//!
//! The live bytes before any address of a region are then a table entry plus a count of bits. Marks
//! do not show where one object ends and the next begins, so the marker also notes the start of
//! each object that reaches a 4 KiB boundary. Compaction cuts a region only at those starts.

use crate::memory::{bit_index, Bitmap, Lifetime, Memory, Role, Roles, SideTable};
use crate::memory::{CARD_BYTES, LARGE_OBJECT_BYTES, LOG_CARD_BYTES, WORD_BYTES};
use crate::object::bytes_of;
use crate::tracing::marking::Marks;
use crate::util::{Address, ObjectReference};
use crate::vm::{Scanning, VMBinding};
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const LOG_CUT_BYTES: usize = 12;
const CUT_BYTES: usize = 1 << LOG_CUT_BYTES;

pub(crate) struct LiveMap {
    pub marks: Bitmap,
    roles: Roles,
    /// For each card, the live bytes before it in its region.
    before: SideTable<AtomicU32, LOG_CARD_BYTES>,
    /// For each boundary whose preceding word is live, how far back that word's object starts.
    overhang: SideTable<AtomicU32, LOG_CUT_BYTES>,
}

impl LiveMap {
    pub(super) fn new(memory: &Memory) -> io::Result<Self> {
        Ok(Self {
            marks: Bitmap(memory.side_table(Lifetime::Owner)?),
            roles: memory.regions.roles(),
            before: memory.side_table(Lifetime::Owner)?,
            overhang: memory.side_table(Lifetime::Owner)?,
        })
    }

    /// Says that these whole regions are about to be marked and counted.
    pub fn will_mark(&self, regions: Range<Address>) {
        self.marks.words().populate(regions.clone());
        self.before.populate(regions);
    }

    #[inline(always)]
    pub fn is_live(&self, object: Address) -> bool {
        self.marks.get(object)
    }

    /// Marks an object, and returns its size to the one caller that found it unmarked.
    #[inline(always)]
    pub fn mark_at_once<VM: VMBinding>(
        &self,
        object: ObjectReference,
        alone: bool,
    ) -> Option<usize> {
        let start = object.to_raw_address();
        if self.is_live(start) {
            return None;
        }
        let bytes = bytes_of::<VM>(object);
        self.set(start, bytes, alone).then_some(bytes)
    }

    /// Marks an object. Returns true to the one caller that found it unmarked.
    #[inline(always)]
    pub(super) fn set(&self, start: Address, bytes: usize, alone: bool) -> bool {
        let (first, words) = (bit_index(start), bytes / WORD_BYTES);
        let leaves_card = first + words >= 64;
        let bits = if leaves_card {
            u64::MAX
        } else {
            (1 << words) - 1
        } << first;
        let won = self.add_marks(start, bits, alone) >> first & 1 == 0;
        if won
            && leaves_card
            && (bytes <= LARGE_OBJECT_BYTES || self.roles.of(start) != Role::Large)
        {
            self.mark_rest(start, start + bytes);
        }
        won
    }

    /// Sets `bits` on the card of `address`, and returns those that were set before.
    #[inline(always)]
    fn add_marks(&self, address: Address, bits: u64, alone: bool) -> u64 {
        let word = self.marks.words().at(address);
        if alone {
            let before = word.load(Relaxed);
            word.store(before | bits, Relaxed);
            before
        } else {
            word.fetch_or(bits, Relaxed)
        }
    }

    #[inline]
    fn mark_rest(&self, start: Address, end: Address) {
        let mut card = start.align_down(CARD_BYTES) + CARD_BYTES;
        while card <= end {
            if card.is_aligned_to(CUT_BYTES) {
                self.overhang.at(card).store((card - start) as u32, Relaxed);
            }
            let word = self.marks.words().at(card);
            if card + CARD_BYTES <= end {
                word.store(u64::MAX, Relaxed);
            } else {
                word.fetch_or((1 << bit_index(end)) - 1, Relaxed);
            }
            card += CARD_BYTES;
        }
    }

    /// After marking, prepares a region for `live_before`, and returns its live bytes.
    pub fn count(&self, region: Range<Address>) -> usize {
        let words = self.marks.words().over(region.clone());
        let mut live = 0;
        for (word, before) in words.iter().zip(self.before.over(region)) {
            let marks = word.load(Relaxed);
            before.store(live, Relaxed);
            live += marks.count_ones() * WORD_BYTES as u32;
        }
        live as usize
    }

    /// The live bytes between the start of its region and `address`.
    #[inline(always)]
    pub fn live_before(&self, address: Address) -> usize {
        let below = self.marks.words().at(address).load(Relaxed) & ((1 << bit_index(address)) - 1);
        self.before.at(address).load(Relaxed) as usize + below.count_ones() as usize * WORD_BYTES
    }

    /// A late address in `region` that splits no object and has at most `room` live bytes before it.
    pub fn cut(&self, region: Range<Address>, room: usize) -> Address {
        let cut_near = |index: usize| {
            let boundary = region.start + index * CUT_BYTES;
            if index > 0 && self.is_live(boundary - WORD_BYTES) {
                boundary - self.overhang.at(boundary).load(Relaxed) as usize
            } else {
                boundary
            }
        };
        let (mut fits, mut too_far) = (0, (region.end - region.start) / CUT_BYTES);
        while too_far - fits > 1 {
            let middle = fits.midpoint(too_far);
            if self.live_before(cut_near(middle)) <= room {
                fits = middle;
            } else {
                too_far = middle;
            }
        }
        cut_near(fits)
    }

    /// Unmarks a large object, whose pages no other thread may be marking.
    pub fn unmark_large(&self, pages: Range<Address>) {
        let is_marked_whole = pages.end - pages.start <= LARGE_OBJECT_BYTES;
        let first_card = pages.start..pages.start + CARD_BYTES;
        self.marks
            .clear(if is_marked_whole { pages } else { first_card });
    }

    /// Unmarks a part of the heap as [`SideTable::clear`] does.
    pub(super) fn clear(&self, part: Range<Address>) {
        self.marks.words().clear(part.clone());
        self.before.clear(part.clone());
        self.overhang.clear(part);
    }
}

/// Marks on one card that a worker has yet to write. One atomic instruction then serves a run of neighbours,
/// at the price that another worker may meanwhile find them unmarked too.
pub(crate) struct HeldMarks {
    card: Address,
    bits: u64,
}

impl Marks for LiveMap {
    type Local = HeldMarks;

    fn local(&self) -> HeldMarks {
        HeldMarks {
            card: Address::ZERO,
            bits: 0,
        }
    }

    #[inline(always)]
    fn location(&self, object: ObjectReference) -> *const u8 {
        self.marks.words().pointer(object.to_raw_address()).cast()
    }

    #[inline(always)]
    fn mark<VM: VMBinding>(
        &self,
        object: ObjectReference,
        held: &mut HeldMarks,
        alone: bool,
    ) -> Option<usize> {
        if !alone && !VM::VMScanning::may_scan_twice() {
            return self.mark_at_once::<VM>(object, alone);
        }
        let start = object.to_raw_address();
        let (card, first) = (start.align_down(CARD_BYTES), bit_index(start));
        let own = if card == held.card { held.bits } else { 0 };
        if (self.marks.words().at(start).load(Relaxed) | own) >> first & 1 != 0 {
            return None;
        }
        let bytes = bytes_of::<VM>(object);
        if first + bytes / WORD_BYTES >= 64 {
            return self.set(start, bytes, alone).then_some(bytes);
        }
        if card != held.card {
            self.publish(held, alone);
            held.card = card;
        }
        held.bits |= ((1 << (bytes / WORD_BYTES)) - 1) << first;
        Some(bytes)
    }

    #[inline(always)]
    fn publish(&self, held: &mut HeldMarks, alone: bool) {
        let bits = std::mem::take(&mut held.bits);
        if bits != 0 {
            self.add_marks(held.card, bits, alone);
        }
    }
}
