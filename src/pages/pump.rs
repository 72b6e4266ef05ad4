//! A pump: one thread's allocator for one kind.

use super::{Kind, PagedHeap};
use crate::util::Address;

/// It bumps through one run of zeroed cells at a time. At each collection its owner must either
/// [`Pump::reset`] it, or report [`Pump::held`] as roots.
#[repr(C)]
pub struct Pump {
    /// Generated code may do what `allocate` does, with these first three words.
    cursor: Address,
    end: Address,
    cell_bytes: usize,
    kind: &'static Kind,
    /// The page that it is sweeping, and how many collections had ended when it took it.
    page: Option<(Address, usize)>,
}

impl Pump {
    pub fn new(kind: &'static Kind) -> Self {
        Self {
            cursor: Address::ZERO,
            end: Address::ZERO,
            cell_bytes: kind.cell_bytes(),
            kind,
            page: None,
        }
    }

    pub fn cell_bytes(&self) -> usize {
        self.cell_bytes
    }

    /// A zeroed cell, unless the pump needs a refill.
    #[inline(always)]
    pub fn allocate(&mut self) -> Option<Address> {
        let cell = self.cursor;
        (cell < self.end).then(|| {
            self.cursor = cell + self.cell_bytes;
            cell
        })
    }

    /// Moves on to another run, and allocates from it. It fails as [`PagedHeap::sweep_page`] does.
    #[inline]
    pub fn refill(&mut self, heap: &PagedHeap) -> Option<Address> {
        let own = self.page.filter(|&(_, taken)| taken == heap.collections());
        let run = own
            .and_then(|(page, _)| heap.next_run(self.kind, page))
            .or_else(|| {
                self.page = heap
                    .take_page(self.kind)
                    .map(|page| (page, heap.collections()));
                heap.next_run(self.kind, self.page?.0)
            })?;
        crate::util::memory::zero(run.start, run.end - run.start);
        (self.cursor, self.end) = (run.start, run.end);
        self.allocate()
    }

    /// The cells that it can give without a refill.
    pub fn held(&self) -> impl Iterator<Item = Address> {
        let (start, end) = (self.cursor, self.end);
        (0..end - start)
            .step_by(self.cell_bytes)
            .map(move |offset| start + offset)
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.kind);
    }
}
