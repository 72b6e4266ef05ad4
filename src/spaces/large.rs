//! Objects that never move, each on whole pages of regions from the top of a pool.
//!
//! A new one is young: it is paid for from eden's budget, and a young collection frees it if it is
//! dead. One that survives a collection is old, where it lies.

use super::pool::RegionPool;
use super::regions::Regions;
use super::side_table::SideTable;
use crate::topology::NodeId;
use crate::util::constants::LOG_BYTES_IN_PAGE;
use crate::util::Address;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const YOUNG: u8 = 1;

pub(crate) struct LargeSpace {
    /// `YOUNG` on the first page of a young object. It only elects the worker that promotes the
    /// object, and publishes nothing, so it is relaxed.
    ages: SideTable<AtomicU8, { LOG_BYTES_IN_PAGE as usize }>,
    /// No young large object lies below this address.
    young_floor: AtomicUsize,
    pool: Arc<RegionPool>,
    regions: Arc<Regions>,
    pages: Mutex<Pages>,
}

#[derive(Default)]
struct Pages {
    young: Vec<Range<Address>>,
    old: Vec<Range<Address>>,
    old_bytes: usize,
    immortal: Vec<Address>,
    /// The end of each free stretch, by its start. No two are adjacent.
    gaps: BTreeMap<Address, Address>,
    /// The same, as length and start.
    gaps_by_length: BTreeSet<(usize, Address)>,
}

impl Pages {
    fn insert(&mut self, gap: Range<Address>) {
        if !gap.is_empty() {
            self.gaps.insert(gap.start, gap.end);
            self.gaps_by_length.insert((gap.end - gap.start, gap.start));
        }
    }

    /// Returns the end of the gap that started there.
    fn remove(&mut self, start: Address) -> Option<Address> {
        let end = self.gaps.remove(&start)?;
        self.gaps_by_length.remove(&(end - start, start));
        Some(end)
    }

    /// Frees `pages`, and returns the gap that they are now part of.
    fn add_gap(&mut self, pages: Range<Address>) -> Range<Address> {
        let end = self.remove(pages.end).unwrap_or(pages.end);
        let start = match self.gaps.range(..pages.start).next_back() {
            Some((&start, &end)) if end == pages.start => start,
            _ => pages.start,
        };
        self.remove(start);
        self.insert(start..end);
        start..end
    }

    /// Takes `part` out of `gap`.
    fn cut(&mut self, gap: Range<Address>, part: Range<Address>) {
        self.remove(gap.start);
        self.insert(gap.start..part.start);
        self.insert(part.end..gap.end);
    }
}

impl LargeSpace {
    pub fn new(
        heap: Range<Address>,
        pool: Arc<RegionPool>,
        regions: Arc<Regions>,
    ) -> io::Result<Self> {
        Ok(Self {
            ages: SideTable::new(heap)?,
            young_floor: usize::MAX.into(),
            pool,
            regions,
            pages: Default::default(),
        })
    }

    /// `bytes` of whole pages, not zeroed. `may_grow` is asked before that many regions are taken.
    pub fn allocate(
        &self,
        node: NodeId,
        bytes: usize,
        may_grow: impl FnOnce(usize) -> bool,
    ) -> Option<Address> {
        let mut pages = self.pages.lock().unwrap();
        let long_enough = pages.gaps_by_length.range((bytes, Address::ZERO)..);
        let mut gaps = long_enough.map(|&(length, start)| start..start + length);
        let gap = match gaps.find(|gap| self.pool.suits(gap.end - 1, node)) {
            Some(gap) => gap,
            None => {
                let count = bytes.div_ceil(self.regions.bytes());
                let run = may_grow(count).then(|| self.pool.take_run(count, node))??;
                pages.add_gap(run)
            }
        };
        // From the top, so that what is left adjoins the next run to be taken.
        let object = gap.end - bytes..gap.end;
        pages.cut(gap, object.clone());
        pages.young.push(object.clone());
        self.ages.at(object.start).store(YOUNG, Relaxed);
        self.young_floor.fetch_min(object.start.as_usize(), Relaxed);
        Some(object.start)
    }

    /// Makes an object a root for ever.
    pub fn make_immortal(&self, object: Address) {
        self.pages.lock().unwrap().immortal.push(object);
    }

    pub fn immortal(&self) -> Vec<Address> {
        self.pages.lock().unwrap().immortal.clone()
    }

    /// A first, cheap test for `is_young`.
    pub fn young_floor(&self) -> Address {
        Address::ZERO.add(self.young_floor.load(Relaxed))
    }

    /// Whether `object`, which may be anywhere in the heap, is a young large object.
    #[inline(always)]
    pub fn is_young(&self, object: Address) -> bool {
        self.ages.at(object).load(Relaxed) == YOUNG
    }

    /// Makes `object` old. Returns true to the one caller that found it young.
    pub fn promote(&self, object: Address) -> bool {
        self.is_young(object) && self.ages.at(object).swap(0, Relaxed) == YOUNG
    }

    /// The pages of each old object.
    pub fn old_objects(&self) -> Vec<Range<Address>> {
        self.pages.lock().unwrap().old.clone()
    }

    /// The pages of each young object.
    pub fn young_objects(&self) -> Vec<Range<Address>> {
        self.pages.lock().unwrap().young.clone()
    }

    pub fn old_bytes(&self) -> usize {
        self.pages.lock().unwrap().old_bytes
    }

    /// After a young collection's trace: frees the objects that it did not promote.
    pub fn sweep_young(&self) {
        let mut pages = self.pages.lock().unwrap();
        let young = std::mem::take(&mut pages.young);
        self.sweep(&mut pages, young, |object| !self.is_young(object));
    }

    /// After a full collection's marking: frees the dead, and makes the rest old.
    pub fn sweep_all(&self, is_live: impl FnMut(Address) -> bool) {
        let mut guard = self.pages.lock().unwrap();
        let pages = &mut *guard;
        let all = pages.old.drain(..).chain(pages.young.drain(..)).collect();
        pages.old_bytes = 0;
        self.sweep(pages, all, is_live);
    }

    fn sweep(
        &self,
        pages: &mut Pages,
        objects: Vec<Range<Address>>,
        mut is_live: impl FnMut(Address) -> bool,
    ) {
        for object in objects {
            let live = is_live(object.start);
            self.ages.at(object.start).store(0, Relaxed);
            if live {
                pages.old_bytes += object.end - object.start;
                pages.old.push(object);
            } else {
                self.free(pages, object);
            }
        }
        self.young_floor.store(usize::MAX, Relaxed);
    }

    /// Frees an object's pages, and every region that is then empty.
    fn free(&self, pages: &mut Pages, object: Range<Address>) {
        let gap = pages.add_gap(object);
        let whole =
            self.regions.index(gap.start + self.regions.bytes() - 1)..self.regions.index(gap.end);
        if !whole.is_empty() {
            let start = |index| self.regions.start(index);
            pages.cut(gap, start(whole.start)..start(whole.end));
            whole.for_each(|index| self.pool.free(start(index)));
        }
    }
}
