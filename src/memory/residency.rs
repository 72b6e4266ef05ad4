//! Which of the heap's pages are committed, and which are resident.
//!
//! A page is *committed* while a space may keep data in it. It is *resident* from just before its
//! first use until it is given back to the system. A page that is resident but not committed is
//! *idle*: it serves the next commit without a page fault, or is released to make room for another.
//!
//! The invariant: neither the committed nor the resident pages add up to more than the budget. The
//! first limit can refuse an allocation. The second cannot, because idle pages can always be released.
//!
//! Each page has a bit for either state. The bits of a *block*, which is one huge page, change only
//! under that block's lock, so they are mostly relaxed. Where the kernel's pages are larger than ours, one
//! of them counts in whole as soon as a part of it is committed.

use super::budget::Budget;
use super::huge_pages::HugePages;
use super::reservation::{Lifetime, Reservation};
use super::side_table::SideTable;
use super::span::{adjoining, Span};
use crate::statistics::recording::count_shared_write;
use crate::topology::{memory, NodeId};
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::Address;
use crossbeam::utils::CachePadded;
use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard};

/// The heap that one word of bits covers.
const LOG_WORD_COVER: usize = 18;
const WORD_COVER: usize = 1 << LOG_WORD_COVER;
const COMMITTED: usize = 0;
const RESIDENT: usize = 1;
/// Blocks share this many locks.
const LOCKS: usize = 256;

/// One word of bits of each kind, where it starts, and which of its pages a range touches.
type Word<'a> = (&'a [AtomicU64; 2], Address, u64);

pub(super) struct Residency {
    pub committed: Budget,
    pub block_bytes: usize,
    resident_bytes: CachePadded<AtomicUsize>,
    span: Span,
    bits: SideTable<[AtomicU64; 2], LOG_WORD_COVER>,
    /// Each counts the threads that are faulting in idle pages of its blocks, which stay meanwhile.
    locks: Box<[CachePadded<Mutex<usize>>]>,
    /// How many of our pages make one of the kernel's.
    page_group: u32,
    huge_pages: Option<HugePages>,
}

fn bytes_of(bits: u64) -> usize {
    bits.count_ones() as usize * BYTES_IN_PAGE
}

/// The runs of pages that `bits` stand for, in the word that starts at `base`.
fn runs_of(base: Address, mut bits: u64) -> impl Iterator<Item = Range<Address>> {
    std::iter::from_fn(move || {
        let first = (bits != 0).then(|| bits.trailing_zeros())?;
        let end = first + (bits >> first).trailing_ones();
        bits &= u64::MAX.unbounded_shl(end);
        Some(base + first as usize * BYTES_IN_PAGE..base + end as usize * BYTES_IN_PAGE)
    })
}

impl Residency {
    pub fn new(
        reservation: &Reservation,
        page_bytes: usize,
        block_bytes: usize,
        huge_pages: Option<HugePages>,
        nodes: usize,
    ) -> io::Result<Self> {
        Ok(Self {
            committed: Budget::with_credit(nodes),
            block_bytes,
            resident_bytes: Default::default(),
            span: reservation.span,
            bits: reservation.side_table(Lifetime::Owner)?,
            locks: (0..LOCKS).map(|_| Default::default()).collect(),
            page_group: (page_bytes / BYTES_IN_PAGE) as u32,
            huge_pages,
        })
    }

    fn lock(&self, address: Address) -> MutexGuard<'_, usize> {
        let block = address >> self.block_bytes.ilog2() as usize;
        count_shared_write();
        self.locks[block % LOCKS].lock().unwrap()
    }

    /// The parts of `range` that lie in one block each.
    pub fn blocks(&self, range: Range<Address>) -> impl Iterator<Item = Range<Address>> {
        self.span.split(range, self.block_bytes)
    }

    pub fn block_around(&self, address: Address) -> Range<Address> {
        self.span.unit_around(address, self.block_bytes)
    }

    fn words(&self, range: Range<Address>) -> impl Iterator<Item = Word<'_>> {
        self.span.split(range, WORD_COVER).map(|part| {
            let base = part.start.align_down(WORD_COVER);
            let page = |address: Address| (address - base) / BYTES_IN_PAGE;
            let mask = u64::MAX << page(part.start) & u64::MAX >> (63 - page(part.end - 1));
            (self.bits.at(base), base, mask)
        })
    }

    /// Widens `bits` to whole pages of the kernel's.
    fn kernel_pages(&self, mut bits: u64) -> u64 {
        if self.page_group == 1 {
            return bits;
        }
        let group = (1 << self.page_group) - 1;
        for step in 0..self.page_group.ilog2() {
            bits |= bits >> (1 << step);
        }
        (bits & (u64::MAX / group)) * group
    }

    pub fn has_huge_pages(&self) -> bool {
        self.huge_pages.is_some()
    }

    pub fn resident_bytes(&self) -> usize {
        self.resident_bytes.load(Relaxed)
    }

    pub fn committed_in(&self, range: Range<Address>) -> usize {
        let count = |(word, _, mask): Word| self.kernel_pages(word[COMMITTED].load(Relaxed) & mask);
        self.words(range).map(count).map(bytes_of).sum()
    }

    pub fn committed_runs(
        &self,
        range: Range<Address>,
    ) -> impl Iterator<Item = Range<Address>> + '_ {
        let runs = |(word, base, mask): Word| runs_of(base, word[COMMITTED].load(Relaxed) & mask);
        adjoining(self.words(range).flat_map(runs))
    }

    pub fn resident_in(&self, range: Range<Address>) -> usize {
        let count = |(word, _, mask): Word| bytes_of(word[RESIDENT].load(Relaxed) & mask);
        self.words(range).map(count).sum()
    }

    /// The bytes that making `range` resident would add.
    pub fn missing_in(&self, range: Range<Address>) -> usize {
        let count = |(word, _, mask): Word| self.kernel_pages(mask) & !word[RESIDENT].load(Relaxed);
        self.words(range).map(count).map(bytes_of).sum()
    }

    /// Commits the pages that `part` of one block touches, if the budget has room. None of them is
    /// released from then on. Returns the bytes that this cost the caller, which is on `node`.
    pub fn commit(&self, part: Range<Address>, node: NodeId) -> Option<usize> {
        // Pairs with the store below, so the caller also sees which of the pages were released before it.
        let is_committed = |(word, _, mask): Word| word[COMMITTED].load(Acquire) & mask == mask;
        if self.words(part.clone()).all(is_committed) {
            return Some(0);
        }
        let _block = self.lock(part.start);
        let added = self.words(part.clone()).map(|(word, _, mask)| {
            bytes_of(self.kernel_pages(mask) & !self.kernel_pages(word[COMMITTED].load(Relaxed)))
        });
        let added = added.sum();
        if added > 0 {
            self.committed.spend_on(node, added, added)?;
        }
        for (word, _, mask) in self.words(part) {
            word[COMMITTED].store(word[COMMITTED].load(Relaxed) | mask, Release);
        }
        Some(added)
    }

    /// Uncommits the pages that lie wholly in `range`, and tells `gained` the bytes of each block.
    pub fn uncommit(&self, range: Range<Address>, gained: impl Fn(Address, usize)) {
        let pages = range.start.align_up(BYTES_IN_PAGE)..range.end.align_down(BYTES_IN_PAGE);
        let mut freed = 0;
        for part in self.blocks(pages) {
            let (_block, earlier) = (self.lock(part.start), freed);
            for (word, _, mask) in self.words(part.clone()) {
                let before = word[COMMITTED].load(Relaxed);
                word[COMMITTED].store(before & !mask, Relaxed);
                freed += bytes_of(self.kernel_pages(before) ^ self.kernel_pages(before & !mask));
            }
            gained(part.start, freed - earlier);
        }
        self.committed.refund(freed);
    }

    /// Counts `extent` of one block as resident, unless that would pass `limit`. If that adds any
    /// page, `fault` then runs without the lock, while none of the block's pages is released.
    pub fn make_resident(
        &self,
        extent: Range<Address>,
        limit: usize,
        fault: impl FnOnce(),
    ) -> bool {
        let mut faulting = self.lock(extent.start);
        let added = self.missing_in(extent.clone());
        if added == 0 {
            return true;
        }
        count_shared_write();
        let add = |bytes: usize| (bytes + added <= limit).then_some(bytes + added);
        if (self.resident_bytes.fetch_update(Relaxed, Relaxed, add)).is_err() {
            return false;
        }
        self.minding_huge_pages(extent.start, || {
            for (word, _, mask) in self.words(extent.clone()) {
                word[RESIDENT].fetch_or(self.kernel_pages(mask), Relaxed);
            }
        });
        *faulting += 1;
        drop(faulting);
        fault();
        *self.lock(extent.start) -= 1;
        true
    }

    fn idle(&self, (word, _, mask): Word) -> u64 {
        let kept = self.kernel_pages(word[COMMITTED].load(Relaxed) | !mask);
        word[RESIDENT].load(Relaxed) & !kept
    }

    /// Gives the idle pages in `part` of one block back to the system, and returns their bytes.
    /// If there are any, `released` runs before a page of the block can be committed again.
    pub fn release_idle(&self, part: Range<Address>, released: impl FnOnce()) -> usize {
        if self.words(part.clone()).all(|word| self.idle(word) == 0) {
            return 0;
        }
        let faulting = self.lock(part.start);
        if *faulting > 0 {
            return 0;
        }
        let mut runs = Vec::new();
        self.minding_huge_pages(part.start, || {
            for word in self.words(part.clone()) {
                let idle = self.idle(word);
                word.0[RESIDENT].fetch_and(!idle, Relaxed);
                runs.extend(runs_of(word.1, idle));
            }
        });
        let mut bytes = 0;
        for run in adjoining(runs) {
            bytes += run.end - run.start;
            // SAFETY: the pages lie in the heap, and the lock keeps them uncommitted.
            unsafe { memory::release(run) };
        }
        released();
        self.resident_bytes.fetch_sub(bytes, Relaxed);
        bytes
    }

    /// Runs `change` on the resident bits of the locked block at `address`.
    fn minding_huge_pages(&self, address: Address, change: impl FnOnce()) {
        let Some(huge_pages) = &self.huge_pages else {
            return change();
        };
        let block = self.block_around(address);
        let is_split = || (1..block.end - block.start).contains(&self.resident_in(block.clone()));
        let was_split = is_split();
        change();
        if is_split() != was_split {
            huge_pages.set_split(address, !was_split);
        }
    }
}
