//! From an address to its object, and to the object's mark.

use super::kind::Kind;
use super::marks;
use super::page_table::PageRole;
use super::paged_heap::PagedHeap;
use super::PAGE_BYTES;
use crate::memory::{Role, Span};
use crate::policies::space::Policy;
use crate::tracing::marking::Marks;
use crate::tracing::verify::{Fault, Rules};
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::{Address, ObjectReference};
use crate::vm::VMBinding;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// The memory of one object.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Cell {
    pub start: Address,
    pub bytes: usize,
    pub kind: &'static Kind,
}

impl PagedHeap {
    /// The object that holds `address`, which may be any number at all. The cells that a thread has
    /// been given count as objects, and so do dead ones until the next collection.
    #[inline(always)]
    pub fn find(&self, address: Address) -> Option<Cell> {
        if !self.span.contains(address) {
            return None;
        }
        let (page, base) = (self.table.at(address), address.align_down(PAGE_BYTES));
        let kind = page.kind()?;
        if page.role() != PageRole::Cells {
            return self.find_large(address);
        }
        // This returns `address` itself, so that the caller need not wait for the arithmetic.
        let offset = address - base;
        if kind.cell_offset(offset) != offset || offset >= page.extent() {
            return self.find_with_care(kind, address);
        }
        Some(Cell {
            start: address,
            bytes: kind.cell_bytes(),
            kind,
        })
    }

    /// For an interior pointer, or a page that is not swept that far.
    #[inline(never)]
    fn find_with_care(&self, kind: &'static Kind, address: Address) -> Option<Cell> {
        let base = address.align_down(PAGE_BYTES);
        let offset = kind.cell_offset(address - base);
        let (start, bytes) = (base + offset, kind.cell_bytes());
        let is_swept = offset < self.table.at(base).extent();
        let in_use = is_swept || offset < kind.usable_bytes && self.marks.is_set(start);
        in_use.then_some(Cell { start, bytes, kind })
    }

    #[inline(never)]
    fn find_large(&self, address: Address) -> Option<Cell> {
        let page = self.table.at(address);
        let back = if page.role() == PageRole::Tail {
            page.extent()
        } else {
            0
        };
        let start = address.align_down(PAGE_BYTES).sub(back * PAGE_BYTES);
        self.cell_at(start)
            .filter(|cell| address - start < cell.bytes)
    }

    /// As [`Self::find`], but quicker, for the start of an object that is known to exist.
    #[inline(always)]
    pub fn cell_at(&self, start: Address) -> Option<Cell> {
        let page = self.span.contains(start).then(|| self.table.at(start))?;
        let kind = page.kind()?;
        let bytes = match page.role() {
            PageRole::Head => page.extent() * BYTES_IN_PAGE,
            _ => kind.cell_bytes(),
        };
        Some(Cell { start, bytes, kind })
    }

    /// The colour of the collection under way, or else of the next.
    pub(super) fn colour(&self) -> u8 {
        marks::colour(self.collections())
    }

    #[inline(always)]
    fn is_large(&self, object: Address) -> bool {
        object.is_aligned_to(PAGE_BYTES) && self.table.at(object).role() == PageRole::Head
    }

    /// A large object's mark is the colour of its first page, so it costs no page of mark bytes.
    #[inline(always)]
    fn mark_of(&self, object: Address) -> &AtomicU8 {
        if self.is_large(object) {
            &self.table.at(object).colour
        } else {
            self.marks.of(object)
        }
    }

    #[inline(always)]
    pub(super) fn is_marked(&self, object: Address, colour: u8) -> bool {
        self.mark_of(object).load(Relaxed) == colour
    }
}

impl Marks for PagedHeap {
    type Local = u8;

    fn local(&self) -> u8 {
        self.colour()
    }

    #[inline(always)]
    fn location(&self, object: ObjectReference) -> *const u8 {
        self.marks.of(object.to_raw_address()).as_ptr()
    }

    /// Two workers may both find an object unmarked. Its size is not looked up: only one that starts
    /// a page can be large.
    #[inline(always)]
    fn mark<VM: VMBinding>(
        &self,
        object: ObjectReference,
        &mut colour: &mut u8,
        _: bool,
    ) -> Option<usize> {
        let start = object.to_raw_address();
        let mark = self.mark_of(start);
        if mark.load(Relaxed) == colour {
            return None;
        }
        mark.store(colour, Relaxed);
        // A store for every object would have the workers take the line from each other.
        let page_colour = &self.table.at(start).colour;
        if page_colour.load(Relaxed) != colour {
            page_colour.store(colour, Relaxed);
        }
        Some(if start.is_aligned_to(PAGE_BYTES) {
            usize::MAX
        } else {
            super::LARGEST_CELL_BYTES
        })
    }
}

/// It marks the large objects too, so it answers for them.
impl<VM: VMBinding> Policy<VM> for PagedHeap {
    const NAME: &'static str = "segregated";
    const MOVES: bool = false;

    fn holds(role: Role) -> bool {
        role == Role::SizeClass
    }

    fn is_live(&self, object: ObjectReference) -> Option<bool> {
        let is_marked = || self.is_marked(object.to_raw_address(), self.colour());
        self.collecting.load(Relaxed).then(is_marked)
    }
}

impl<VM: VMBinding> Rules<VM> for PagedHeap {
    fn span(&self) -> Span {
        self.span
    }

    /// After a collection the heap finds only what was marked.
    fn bound(&self, object: ObjectReference) -> Result<Address, Fault> {
        let start = object.to_raw_address();
        if let Some(end) = self.archive_end(start).filter(|&end| start < end) {
            return Ok(end);
        }
        let cell = self.find(start).ok_or("which is in free memory")?;
        if cell.start != start {
            return Err("which is not the start of a cell");
        }
        Ok(cell.start + cell.bytes)
    }
}
