//! The page table: what each page of the heap is for.
//!
//! Its fields are relaxed. A page changes hands only through a queue, a lock or a collection, and a
//! thread learns of another's object only through the program's own synchronisation.

use super::kind::Kind;
use super::marks::UNMARKED;
use super::LOG_PAGE_BYTES;
use crate::memory::{Entry, SideTable};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU8, Ordering::Relaxed};

pub(super) type PageTable = SideTable<Page, LOG_PAGE_BYTES>;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum PageRole {
    /// It has no kind, like the next two.
    Empty,
    /// It was empty at the last collection too.
    Idle,
    /// Its memory has gone back to the system.
    Released,
    /// Its `extent` is the bytes that have been swept. Beyond them, only marked cells are in use.
    Cells,
    /// A large object starts here. Its `extent` is the object's size, in system pages.
    Head,
    /// A large object goes on here. Its `extent` is the number of pages back to the head.
    Tail,
    /// It has no kind. Its `extent` is the bytes from here to the end of the archive.
    Archive,
}

/// [`PagedHeap::page_table_base`](super::PagedHeap::page_table_base) promises its size and first field.
#[repr(C, align(16))]
pub(super) struct Page {
    kind: AtomicPtr<Kind>,
    extent: AtomicU32,
    role: AtomicU8,
    /// The colour of its newest mark, so that the sweep need not read the marks of a page with none.
    pub colour: AtomicU8,
}

const _: () = assert!(size_of::<Page>() == 16);

// SAFETY: its fields are atomics, and all zeroes is an empty page.
unsafe impl Entry for Page {}

impl Page {
    #[inline(always)]
    pub fn kind(&self) -> Option<&'static Kind> {
        // SAFETY: `assign` stores only references that last for ever.
        unsafe { self.kind.load(Relaxed).as_ref() }
    }

    #[inline(always)]
    pub fn role(&self) -> PageRole {
        // SAFETY: the byte is zero, or a role that `set_role` stored.
        unsafe { std::mem::transmute::<u8, PageRole>(self.role.load(Relaxed)) }
    }

    pub fn set_role(&self, role: PageRole) {
        self.role.store(role as u8, Relaxed);
    }

    #[inline(always)]
    pub fn extent(&self) -> usize {
        self.extent.load(Relaxed) as usize
    }

    #[inline]
    pub fn set_extent(&self, extent: usize) {
        self.extent.store(extent as u32, Relaxed);
    }

    pub fn assign(&self, kind: &'static Kind, role: PageRole, extent: usize) {
        self.set_role(role);
        self.set_extent(extent);
        self.kind
            .store(std::ptr::from_ref(kind).cast_mut(), Relaxed);
    }

    /// The page's marks must be clear.
    pub fn vacate(&self) {
        self.kind.store(std::ptr::null_mut(), Relaxed);
        self.set_role(PageRole::Empty);
        self.colour.store(UNMARKED, Relaxed);
    }
}
