//! From an address to its object, and to the object's mark.

use super::marks;
use super::table::Role;
use super::{Kind, PagedHeap, PAGE_BYTES};
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::Address;
use std::sync::atomic::Ordering::Relaxed;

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
        if page.role() != Role::Cells {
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
        let back = if page.role() == Role::Tail {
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
            Role::Head => page.extent() * BYTES_IN_PAGE,
            _ => kind.cell_bytes(),
        };
        Some(Cell { start, bytes, kind })
    }

    /// The colour of the collection under way, or else of the next.
    pub(crate) fn colour(&self) -> u8 {
        marks::colour(self.collections())
    }

    #[inline(always)]
    pub(crate) fn mark_of(&self, object: Address) -> *const u8 {
        self.marks.of(object).as_ptr()
    }

    #[inline(always)]
    pub(crate) fn is_marked(&self, object: Address, colour: u8) -> bool {
        self.marks.of(object).load(Relaxed) == colour
    }

    /// Returns true to at least one of the callers that mark an object.
    #[inline(always)]
    pub(crate) fn mark(&self, object: Address, colour: u8) -> bool {
        if self.is_marked(object, colour) {
            return false;
        }
        self.marks.of(object).store(colour, Relaxed);
        // A store for every object would have the workers take the line from each other.
        let page_colour = &self.table.at(object).colour;
        if page_colour.load(Relaxed) != colour {
            page_colour.store(colour, Relaxed);
        }
        true
    }
}
