//! Objects that never move, each on whole pages of regions from the top of a pool.
//!
//! A new one is young: it is paid for from eden's budget, and a young collection frees it if it is
//! dead. It ages and is promoted as a small object is, but where it lies. Promoted sooner, a dead
//! array would keep all that it holds alive until the next full collection.

use super::budget::Budget;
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

/// The state of every page but the first of a young object. That one's is `NEW` plus the object's age.
const OLD: u8 = 0;
const NEW: u8 = 1;
/// Added to the state of an object that stays young, from when a trace reaches it until the sweep.
const REACHED: u8 = 0x80;

/// What a young collection does with a live object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    StaysYoung,
    Promoted,
}

pub(crate) struct LargeSpace {
    /// A state only elects the worker that scans the object, and publishes nothing, so it is relaxed.
    states: SideTable<AtomicU8, { LOG_BYTES_IN_PAGE as usize }>,
    /// The bytes that a collection may leave young. It bounds what the next one scans again.
    pub(super) ageing_budget: Budget,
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
    survivor_bytes: usize,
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
            states: SideTable::new(heap)?,
            ageing_budget: Default::default(),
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
        self.states.at(object.start).store(NEW, Relaxed);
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
        self.states.at(object).load(Relaxed) != OLD
    }

    /// Whether it is, and the current young collection has not reached it.
    pub fn is_unreached(&self, object: Address) -> bool {
        (NEW..REACHED).contains(&self.states.at(object).load(Relaxed))
    }

    /// Keeps `object` alive. Returns its fate to the one caller that found it unreached.
    pub fn reach(
        &self,
        object: Address,
        bytes: impl FnOnce() -> usize,
        tenuring_age: usize,
    ) -> Option<Fate> {
        let state = self.states.at(object);
        let found = state.load(Relaxed);
        if !(NEW..REACHED).contains(&found) {
            return None;
        }
        let elect = |next, fate| {
            let exchange = state.compare_exchange(found, next, Relaxed, Relaxed);
            exchange.is_ok().then_some(fate)
        };
        let age = || elect(REACHED + found + 1, Fate::StaysYoung);
        (usize::from(found - NEW) < tenuring_age)
            .then(|| self.ageing_budget.pay(bytes(), age))
            .flatten()
            .or_else(|| elect(OLD, Fate::Promoted))
    }

    /// The pages of each old object.
    pub fn old_objects(&self) -> Vec<Range<Address>> {
        self.pages.lock().unwrap().old.clone()
    }

    /// The pages of each young object.
    pub fn young_objects(&self) -> Vec<Range<Address>> {
        self.pages.lock().unwrap().young.clone()
    }

    /// The pages of all that have survived a collection, young or old, in bytes.
    pub fn survivor_bytes(&self) -> usize {
        self.pages.lock().unwrap().survivor_bytes
    }

    /// After a young collection's trace: frees the objects that it did not reach.
    pub fn sweep_young(&self) {
        let pages = &mut *self.pages.lock().unwrap();
        for object in std::mem::take(&mut pages.young) {
            let state = self.states.at(object.start);
            match state.load(Relaxed) {
                OLD => pages.old.push(object),
                NEW..REACHED => self.free(pages, object),
                reached => {
                    state.store(reached - REACHED, Relaxed);
                    pages.young.push(object);
                }
            }
        }
        self.take_stock(pages);
    }

    /// After a full collection's marking: frees the dead, and makes the rest old.
    pub fn sweep_all(&self, mut is_live: impl FnMut(Address) -> bool) {
        let pages = &mut *self.pages.lock().unwrap();
        let all: Vec<_> = pages.old.drain(..).chain(pages.young.drain(..)).collect();
        for object in all {
            if is_live(object.start) {
                self.states.at(object.start).store(OLD, Relaxed);
                pages.old.push(object);
            } else {
                self.free(pages, object);
            }
        }
        self.take_stock(pages);
    }

    fn take_stock(&self, pages: &mut Pages) {
        let all = pages.old.iter().chain(&pages.young);
        pages.survivor_bytes = all.map(|object| object.end - object.start).sum();
        let floor = pages.young.iter().map(|object| object.start).min();
        self.young_floor
            .store(floor.map_or(usize::MAX, Address::as_usize), Relaxed);
    }

    /// Frees an object's pages, and every region that is then empty.
    fn free(&self, pages: &mut Pages, object: Range<Address>) {
        self.states.at(object.start).store(OLD, Relaxed);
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
