//! Which parts of the card table a young collection need not read.
//!
//! The barrier is one store to a card, and keeps no summary. So the kernel keeps one: now and then a
//! young collection write-protects the table's pages just before it cleans their cards. The invariant:
//! a page that is still protected has no dirty card of an old object, since every other change of a
//! card or of a region's role to old writes to that page. Where the kernel cannot do this, every card is read.

use crate::topology::write_tracking::WriteTracker;
use crate::util::Address;
use std::ops::Range;

/// A page that was written to long ago is read again at most this many times.
const MOST_COLLECTIONS_UNPROTECTED: usize = 16;
/// Reading this many pages more costs about what it does to protect the table.
const SPARE_PAGES: usize = 32;

pub(super) enum CardSummary {
    Unstarted,
    Tracking(Tracking),
    Unavailable,
}

pub(super) struct Tracking {
    tracker: WriteTracker,
    /// Since the pages were last protected: the collections, and the bytes that the first found written.
    collections: usize,
    usual_bytes: usize,
    is_stale: bool,
}

impl CardSummary {
    /// The runs of `pages` that the young collection under way must read, in order, unless that is all
    /// of them. `table` is the whole mapping.
    pub fn written(
        &mut self,
        table: Range<Address>,
        pages: Range<Address>,
    ) -> Option<Vec<Range<Address>>> {
        if let Self::Unstarted = self {
            *self = WriteTracker::new(table).map_or(Self::Unavailable, |tracker| {
                Self::Tracking(Tracking {
                    tracker,
                    collections: 0,
                    usual_bytes: 0,
                    is_stale: true,
                })
            });
        }
        let Self::Tracking(tracking) = self else {
            return None;
        };
        let written = tracking.written(pages);
        if written.is_none() {
            // The program may have closed the files, whose numbers would then be others' to close.
            std::mem::forget(std::mem::replace(self, Self::Unavailable));
        }
        written
    }
}

impl Tracking {
    /// Protecting costs a fault for each page in use, so it waits until the written pages have doubled.
    fn written(&mut self, pages: Range<Address>) -> Option<Vec<Range<Address>>> {
        let runs = self.tracker.written(pages, self.is_stale).ok()?;
        let bytes = runs.iter().map(|run| run.end - run.start).sum();
        self.collections = if self.is_stale {
            0
        } else {
            self.collections + 1
        };
        if self.collections <= 1 {
            self.usual_bytes = bytes;
        }
        let spare_bytes = SPARE_PAGES * crate::topology::memory::page_bytes();
        self.is_stale = self.collections >= MOST_COLLECTIONS_UNPROTECTED
            || bytes > 2 * self.usual_bytes + spare_bytes;
        Some(runs)
    }
}
