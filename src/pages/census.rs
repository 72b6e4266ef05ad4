//! The end of a collection: counts each page's marks, and so sorts the pages without touching one.

use super::limit::Findings;
use super::marks::UNMARKED;
use super::table::Role;
use super::{PagedHeap, PAGE_BYTES};
use crate::spaces::regions::pieces;
use crate::topology::{memory, NodeId};
use crate::util::Address;
use std::ops::AddAssign;
use std::sync::atomic::Ordering::Relaxed;

/// A page with less free than this is not worth a refill.
const LEAST_FREE_BYTES: usize = PAGE_BYTES / 32;

/// Bytes in some part of the heap.
#[derive(Clone, Copy, Default)]
pub(crate) struct Count {
    live: usize,
    held: usize,
}

impl AddAssign for Count {
    fn add_assign(&mut self, other: Self) {
        self.live += other.live;
        self.held += other.held;
    }
}

impl PagedHeap {
    /// Takes every page back. Each region that this returns must be counted.
    pub(crate) fn begin_census(&self) -> Vec<Address> {
        for source in self
            .kinds
            .lock()
            .unwrap()
            .iter()
            .flat_map(|kind| &kind.sources)
        {
            while source.pop().is_some() {}
        }
        self.supply.take_all()
    }

    /// Gives a region's pages to their sources or to the supply, or the whole region to the pool.
    pub(crate) fn count_region(&self, region: Address) -> Count {
        let node = self.regions.home(region).expect("the heap is fragmented");
        let had_marks = |page| self.table.at(page).colour.load(Relaxed) != UNMARKED;
        let had_marks = self.supply.pages_of(region).any(had_marks);
        let mut count = Count::default();
        for page in self.supply.pages_of(region) {
            count += self.count_page(page, node);
        }
        if count.held == 0 {
            if had_marks {
                self.marks.discard(self.regions.around(region));
            }
            self.supply.pool.free(region);
            return count;
        }
        self.supply.keep(region);
        for page in self.supply.pages_of(region) {
            let entry = self.table.at(page);
            match entry.role() {
                Role::Cells => continue,
                Role::Empty => entry.set_role(Role::Idle),
                Role::Idle => {
                    // SAFETY: the page lies in the heap, and has held no object since the last collection.
                    unsafe { memory::release(page..page + PAGE_BYTES) };
                    entry.set_role(Role::Released);
                }
                _ => {}
            }
            self.supply.put(node, page);
        }
        count
    }

    fn count_page(&self, page: Address, node: NodeId) -> Count {
        let entry = self.table.at(page);
        let Some(kind) = entry.kind() else {
            return Count::default();
        };
        let live = match entry.colour.load(Relaxed) {
            UNMARKED => 0,
            _ => self.marks.keep_only(self.colour(), page) * kind.cell_bytes(),
        };
        let free = kind.usable_bytes - live;
        if live == 0 {
            entry.vacate();
            return Count::default();
        }
        entry.set_extent(if free == 0 { kind.usable_bytes } else { 0 });
        if free >= LEAST_FREE_BYTES {
            kind.sources[node.index()].push((page, free));
        }
        Count {
            live,
            held: PAGE_BYTES,
        }
    }

    /// Frees the dead large objects.
    pub(crate) fn count_large(&self) -> Count {
        let mut live = 0;
        self.large.sweep_all(|start| {
            let bytes = self.cell_at(start).expect("a large object").bytes;
            let is_live = self.is_marked(start, self.colour());
            if is_live {
                live += bytes;
            } else {
                self.marks.of(start).store(UNMARKED, Relaxed);
                pieces(start..start + bytes, PAGE_BYTES)
                    .for_each(|page| self.table.at(page.start).vacate());
            }
            is_live
        });
        Count { live, held: live }
    }

    /// Ends the collection, and sets the next limit.
    pub(crate) fn finish_census(&self, Count { live, held }: Count) {
        let mut limit = self.limit.lock().unwrap();
        let (supplied, wanted) = (self.supplied(), self.shortage.wanted());
        limit.record(Findings {
            live,
            held,
            supplied,
            wanted,
        });
        self.shortage.settle(&mut limit.starved);
        self.budget.reset(limit.bytes.saturating_sub(held));
        self.held_back.store(limit.held_back, Relaxed);
        self.recycled.store(0, Relaxed);
        self.collections.fetch_add(1, Relaxed);
        self.trim();
    }
}
