//! An archive is objects of mixed sizes that lie side by side. It takes the place of one large object,
//! and is never freed. Its objects are marked and scanned as cells are, so what only the dead ones
//! refer to is freed. Their marks are never erased, which is harmless: an object that one collection
//! did not reach is reached by no later one.

use super::page_table::PageRole;
use super::paged_heap::PagedHeap;
use super::{PAGE_BYTES, SMALLEST_CELL_BYTES};
use crate::memory::pieces;
use crate::util::Address;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

impl PagedHeap {
    pub(crate) fn allocate_archive(&self, bytes: usize) -> Option<Address> {
        let start = self.allocate_large(self.size_classes().0[0], bytes)?;
        for page in pieces(start..start + bytes, PAGE_BYTES) {
            let entry = self.table.at(page.start);
            entry.vacate();
            entry.set_role(PageRole::Archive);
            entry.set_extent(start + bytes - page.start);
        }
        Some(start)
    }

    /// Whether the object shares its mark with the one before, which then is too small for a slot.
    pub(crate) fn add_archived_object(&self, object: Range<Address>) -> bool {
        let mark = object.start.as_usize() / SMALLEST_CELL_BYTES;
        self.last_archived_mark.swap(mark, Relaxed) == mark
    }

    /// The end of the archive, if `address` is in a page of one.
    pub(super) fn archive_end(&self, address: Address) -> Option<Address> {
        let page = self.table.at(address);
        (page.role() == PageRole::Archive).then(|| address.align_down(PAGE_BYTES) + page.extent())
    }
}
