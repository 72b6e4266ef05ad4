//! The end of a collection: counts each page's marks, and so sorts the pages without touching one.

use super::limit::Findings;
use super::marks::UNMARKED;
use super::page_table::PageRole;
use super::paged_heap::PagedHeap;
use super::PAGE_BYTES;
use crate::memory::{adjoining, pieces, Role};
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::scheduling::{add_at, packet};
use crate::statistics::recording::Flow;
use crate::topology::NodeId;
use crate::util::Address;
use crate::vm::VMBinding;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// The heap that one packet covers.
const PACKET_BYTES: usize = 8 << 20;

/// A page with less free than this is not worth a refill.
const LEAST_FREE_BYTES: usize = PAGE_BYTES / 32;

/// Bytes in some part of the heap.
#[derive(Clone, Copy, Default)]
struct Count {
    live: usize,
    held: usize,
}

impl PagedHeap {
    /// Adds the packets that take every page back while the heap is being marked. The sweep finds them again.
    pub(crate) fn begin_collection<VM: VMBinding>(&'static self, scheduler: &GCWorkScheduler<VM>) {
        self.collecting.store(true, Relaxed);
        self.times.lock().unwrap()[0] = Instant::now();
        for node in self.memory.topology.nodes() {
            let take_back = move |_: &mut GCWorker<VM>| {
                let kinds = self.kinds.lock().unwrap().clone();
                for source in kinds.iter().map(|kind| &kind.sources[node.index()]) {
                    while source.started.pop().is_some() {}
                    while source.swept.pop().is_some() {}
                }
                self.empty.clear(node);
            };
            let take_back = packet("Emptying Sources", take_back);
            add_at(scheduler, WorkBucketStage::Closure, Some(node), take_back);
        }
    }

    /// Once marking is complete, adds the packets that sort the pages.
    pub(crate) fn schedule_sweep<VM: VMBinding>(
        &'static self,
        scheduler: &GCWorkScheduler<VM>,
        stage: WorkBucketStage,
    ) {
        let regions = &self.memory.regions;
        let cut = regions.with_role(|role| role == Role::SizeClass);
        for (home, batch) in regions.batches(cut, PACKET_BYTES, |&region| regions.around(region)) {
            let sweep = move |_: &mut GCWorker<VM>| {
                batch
                    .into_iter()
                    .for_each(|region| self.sweep_region(region))
            };
            add_at(scheduler, stage, home, packet("Sweeping", sweep));
        }
        self.sweep_large();
    }

    fn add_count(&self, count: Count) {
        self.live_bytes.fetch_add(count.live, Relaxed);
        self.held_bytes.fetch_add(count.held, Relaxed);
    }

    /// Gives a region's pages to their sources or to the empty pages, or frees the whole region.
    fn sweep_region(&self, region: Address) {
        let (node, pages) = (self.node_of(region), self.empty.pages_of(region));
        let had_marks = |page| self.table.at(page).colour.load(Relaxed) != UNMARKED;
        let had_marks = pages.clone().any(had_marks);
        let mut count = Count::default();
        for Count { live, held } in pages.clone().map(|page| self.count_page(page, node)) {
            (count.live, count.held) = (count.live + live, count.held + held);
        }
        self.add_count(count);
        (self.memory.regions).record(Flow::Marked, region, count.live);
        if count.held == 0 {
            if had_marks {
                self.marks.release(self.memory.regions.around(region));
            }
            return self.empty.free_region(region);
        }
        let with_role = |role| {
            let pages = pages
                .clone()
                .filter(move |&page| self.table.at(page).role() == role);
            adjoining(pages.map(|page| page..page + PAGE_BYTES))
        };
        // These have held no object since the last collection, so they are not needed soon.
        for run in with_role(PageRole::Idle) {
            self.memory.uncommit(run.clone());
            self.memory.release_idle(run);
        }
        with_role(PageRole::Empty).for_each(|run| self.memory.uncommit(run));
        for page in pages {
            let entry = self.table.at(page);
            match entry.role() {
                PageRole::Cells => continue,
                PageRole::Empty => entry.set_role(PageRole::Idle),
                _ => entry.set_role(PageRole::Released),
            }
            self.empty.put(node, page);
        }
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
            kind.sources[node.index()].swept.push((page, free));
        }
        Count {
            live,
            held: PAGE_BYTES,
        }
    }

    fn sweep_large(&self) {
        let mut live = 0;
        self.large.sweep_all(|pages| {
            let is_live = self.is_marked(pages.start, self.colour())
                || self.archive_end(pages.start).is_some();
            if is_live {
                live += pages.end - pages.start;
            } else {
                pieces(pages.clone(), PAGE_BYTES)
                    .for_each(|page| self.table.at(page.start).vacate());
            }
            is_live
        });
        self.add_count(Count { live, held: live });
    }

    /// Ends the collection, and sets the next limit.
    pub(crate) fn finish_collection(&self) {
        self.collecting.store(false, Relaxed);
        let (live, held) = (
            self.live_bytes.swap(0, Relaxed),
            self.held_bytes.swap(0, Relaxed),
        );
        let mut limit = self.limit.lock().unwrap();
        let (supplied, wanted) = (self.supplied(), self.failures.wanted());
        let [began, resumed] = &mut *self.times.lock().unwrap();
        limit.record(Findings {
            pause: began.elapsed(),
            interval: *began - std::mem::replace(resumed, Instant::now()),
            live,
            held,
            supplied,
            wanted,
        });
        self.failures.settle(&mut limit.starved);
        self.budget.reset(limit.bytes.saturating_sub(held));
        self.held_back.store(limit.held_back, Relaxed);
        self.recycled
            .iter()
            .for_each(|bytes| bytes.store(0, Relaxed));
        self.collections.fetch_add(1, Relaxed);
        self.memory.resize(limit.bytes);
    }
}
