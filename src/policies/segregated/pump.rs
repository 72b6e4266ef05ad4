//! A pump: one thread's allocator for one kind.
//!
//! A pump takes cells in *portions*, which grow with what it has lately used, up to a page. The rest
//! of the page serves other threads meanwhile. So thousands of threads that allocate little hold
//! little, and a busy one seldom refills.

use super::kind::Kind;
use super::paged_heap::PagedHeap;
use super::PAGE_BYTES;
use crate::util::Address;
use std::ops::Range;

const LEAST_PORTION_BYTES: usize = 128;
/// A portion is this part of what the pump has lately taken, and each collection leaves it that part.
const DECAY: usize = 4;
/// Enough for whole pages after two collections.
const MOST_REMEMBERED_BYTES: usize = DECAY.pow(3) * PAGE_BYTES;

/// It bumps through one run of free cells at a time. At each collection its owner must either
/// [`Pump::reset`] it, or report [`Pump::held`] as roots.
///
/// It is used in one of two ways for all its life. [`Pump::allocate`] and [`Pump::refill`] give zeroed
/// cells. [`Pump::allocate_chained`] is for generated code that zeroes objects itself.
#[repr(C)]
pub struct Pump {
    /// Generated code may do what `allocate` does, with these first three words.
    cursor: Address,
    end: Address,
    cell_bytes: usize,
    kind: &'static Kind,
    /// The page whose next run is this pump's too.
    page: Option<Address>,
    /// How many collections had ended at the last refill.
    collections: usize,
    taken_bytes: usize,
}

impl Pump {
    pub fn new(kind: &'static Kind) -> Self {
        Self {
            cursor: Address::ZERO,
            end: Address::ZERO,
            cell_bytes: kind.cell_bytes(),
            kind,
            page: None,
            collections: 0,
            taken_bytes: 0,
        }
    }

    pub fn cell_bytes(&self) -> usize {
        self.cell_bytes
    }

    /// A zeroed cell, unless the pump needs a refill.
    #[inline(always)]
    pub fn allocate(&mut self) -> Option<Address> {
        // SAFETY: it is a field of `self`. Reading it exactly once lets a collector that stops threads
        // anywhere tell from their registers whether they are in the middle of this.
        let cell = unsafe { (&raw const self.cursor).read_volatile() };
        (cell < self.end).then(|| {
            self.cursor = cell + self.cell_bytes;
            cell
        })
    }

    /// Moves on to another run, and allocates from it. It fails as [`PagedHeap::sweep_page`] does.
    #[inline]
    pub fn refill(&mut self, heap: &PagedHeap) -> Option<Address> {
        let portion = self.next_portion(heap);
        let own = self
            .page
            .and_then(|page| heap.next_run(self.kind, page, PAGE_BYTES));
        let run = own.or_else(|| {
            self.page = None;
            let page = heap.take_page(self.kind)?;
            let run = heap.next_run(self.kind, page, portion);
            if portion < PAGE_BYTES {
                heap.share_page(self.kind, page);
            } else {
                self.page = Some(page);
            }
            run
        })?;
        self.taken_bytes += run.end - run.start;
        crate::util::memory::zero(run.start, run.end - run.start);
        (self.cursor, self.end) = (run.start, run.end);
        self.allocate()
    }

    /// A cell that is not zeroed. It refills when it must, and fails as [`PagedHeap::sweep_page`] does.
    ///
    /// A call from generated code costs as much as dozens of objects, so one refill takes several
    /// runs, and chains them. The pump's first two words are then the next cell and the last cell of
    /// a run, or both zero. Below the last cell, generated code bumps the first word. When it takes
    /// the last cell, it loads both words from there.
    pub fn allocate_chained(&mut self, heap: &PagedHeap) -> Option<Address> {
        if self.cursor.is_zero() {
            self.chain_runs(heap)?;
        }
        let cell = self.cursor;
        if cell < self.end {
            self.cursor += self.cell_bytes;
        } else {
            // SAFETY: a run's last cell holds a link until it is allocated.
            [self.cursor, self.end] = unsafe { cell.load() };
        }
        Some(cell)
    }

    fn chain_runs(&mut self, heap: &PagedHeap) -> Option<()> {
        let mut left = self.next_portion(heap);
        let page = heap.take_page(self.kind)?;
        let mut first = [Address::ZERO; 2];
        let mut link = Address::from_mut_ptr(&raw mut first);
        while left >= self.cell_bytes {
            let Some(Range { start, end }) = heap.next_run(self.kind, page, left) else {
                break;
            };
            left -= end - start;
            self.taken_bytes += end - start;
            // SAFETY: the link is `first`, or a free cell of this thread's, which is as large.
            unsafe { link.store([start, end - self.cell_bytes]) };
            link = end - self.cell_bytes;
        }
        // SAFETY: as above.
        unsafe { link.store([Address::ZERO; 2]) };
        heap.share_page(self.kind, page);
        [self.cursor, self.end] = first;
        Some(())
    }

    /// The most bytes to take now, which is at least one cell.
    #[inline]
    fn next_portion(&mut self, heap: &PagedHeap) -> usize {
        let collections = heap.collections();
        if collections != self.collections {
            let missed = (collections - self.collections).min(8) as u32;
            self.taken_bytes = self.taken_bytes.min(MOST_REMEMBERED_BYTES) / DECAY.pow(missed);
            (self.collections, self.page) = (collections, None);
        }
        let least = LEAST_PORTION_BYTES.max(self.cell_bytes);
        (self.taken_bytes / DECAY).clamp(least, PAGE_BYTES)
    }

    /// The zeroed cells that it can give without a refill.
    pub fn held(&self) -> impl Iterator<Item = Address> {
        let (start, end) = (self.cursor, self.end);
        (0..end - start)
            .step_by(self.cell_bytes)
            .map(move |offset| start + offset)
    }

    /// Gives up the cells that it holds.
    pub fn reset(&mut self) {
        (self.cursor, self.end, self.page) = (Address::ZERO, Address::ZERO, None);
    }
}
