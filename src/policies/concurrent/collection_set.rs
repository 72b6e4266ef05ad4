//! The old regions that mixed collections are to evacuate, and for each the cards that refer into it.
//!
//! Once they are rebuilt, if an old object outside a candidate refers into it, then the card of that
//! reference is dirty or is in the candidate's list. A list may also have cards that no longer matter.
//! Work is counted in bytes copied.

use crate::memory::{Role, CARD_BYTES};
use crate::policies::mature::Mature;
use crate::util::{Address, ObjectReference};
use crate::vm::slot::Slot;
use crate::vm::{Scanning, VMBinding};
use std::mem::take;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// The work of scanning a card.
pub(crate) const CARD_WORK: usize = 256;

/// Regions are sorted into so many grades, by their share of live bytes. The last few are never chosen.
const GRADES: usize = 32;
const CHOSEN_GRADES: usize = 29;
/// What a live byte costs in the rebuild and in an evacuation, if marking it costs 1.
const REBUILD_COST: f64 = 0.5;
const EVACUATION_COST: f64 = 2.0;
/// One collection takes at most this part of the candidates, as a guard against a wrong prediction.
const LEAST_COLLECTIONS: usize = 4;
/// A candidate is dropped if its list would take more than this part of its size, or all lists more than
/// the next part of the heap.
const REGION_LIST_DIVISOR: usize = 4;
const HEAP_LIST_DIVISOR: usize = 32;
const BUFFERED_CARDS: usize = 4096;

#[derive(Default)]
struct Grade {
    regions: Vec<Address>,
    live: usize,
    garbage: usize,
}

/// What a sweep has found.
#[derive(Default)]
pub(super) struct Sparse {
    pub live: usize,
    pub freed: usize,
    grades: [Grade; CHOSEN_GRADES],
}

impl Sparse {
    pub fn add(&mut self, region: Address, live: usize, committed: usize, region_bytes: usize) {
        self.live += live;
        if live == 0 {
            self.freed += committed;
        } else if let Some(grade) = self.grades.get_mut(live * GRADES / region_bytes) {
            grade.regions.push(region);
            grade.live += live;
            grade.garbage += committed.saturating_sub(live);
        }
    }

    /// How many grades to evacuate, so that the whole cycle costs least for each byte that it frees.
    fn best_grades(&self) -> usize {
        let marking = self.live as f64;
        let (mut cost, mut freed) = (marking * (1.0 + REBUILD_COST), self.freed);
        let mut best = (0, self.freed as f64 / marking);
        for (index, grade) in self.grades.iter().enumerate() {
            cost += EVACUATION_COST * grade.live as f64;
            freed += grade.garbage;
            if freed as f64 / cost > best.1 {
                best = (index + 1, freed as f64 / cost);
            }
        }
        best.0
    }
}

/// The numbers of candidates, each with that of a card, that one worker has yet to add to the lists.
#[derive(Default)]
pub(crate) struct CardBuffer(Vec<(u32, u32)>);

impl CardBuffer {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// What one mixed collection evacuates.
#[derive(Default)]
pub(crate) struct Selection {
    /// Each with its cards.
    pub regions: Vec<(Address, Vec<u32>)>,
    pub cards: usize,
}

#[derive(Default)]
struct Order {
    /// The sparsest comes last. Some may have been dropped.
    regions: Vec<Address>,
    most_at_once: usize,
    live: usize,
}

/// Its atomics are relaxed. A candidate is chosen before any task or pause looks for it, and its
/// list's lock orders its end.
pub(crate) struct CollectionSet {
    mature: Arc<Mature>,
    /// This and the next are by region.
    is_candidate: Box<[AtomicBool]>,
    lists: Box<[Mutex<Vec<u32>>]>,
    listed_cards: AtomicUsize,
    order: Mutex<Order>,
}

impl CollectionSet {
    pub(super) fn new(mature: Arc<Mature>) -> Self {
        let regions = 0..mature.memory.regions.count();
        Self {
            is_candidate: regions.clone().map(|_| Default::default()).collect(),
            lists: regions.map(|_| Default::default()).collect(),
            listed_cards: Default::default(),
            order: Default::default(),
            mature,
        }
    }

    fn index(&self, address: Address) -> usize {
        self.mature.memory.regions.index(address)
    }

    /// `address` must lie in the heap.
    #[inline(always)]
    pub fn contains(&self, address: Address) -> bool {
        self.is_candidate[self.index(address)].load(Relaxed)
    }

    pub fn is_empty(&self) -> bool {
        self.order.lock().unwrap().regions.is_empty()
    }

    /// What it would take to evacuate all that are left.
    pub fn work(&self) -> usize {
        self.order.lock().unwrap().live + self.listed_cards.load(Relaxed) * CARD_WORK
    }

    pub(super) fn choose(&self, sparse: Sparse) {
        let grades = &sparse.grades[..sparse.best_grades()];
        let regions = grades.iter().rev().flat_map(|grade| &grade.regions);
        let regions = Vec::from_iter(regions.copied());
        for &region in &regions {
            self.is_candidate[self.index(region)].store(true, Relaxed);
        }
        *self.order.lock().unwrap() = Order {
            most_at_once: regions.len().div_ceil(LEAST_COLLECTIONS),
            live: grades.iter().map(|grade| grade.live).sum(),
            regions,
        };
    }

    /// Notes a reference from an old object, if it leads into a candidate.
    #[inline(always)]
    pub(super) fn note<VM: VMBinding>(
        &self,
        buffer: &mut CardBuffer,
        holder: ObjectReference,
        slot: VM::VMSlot,
        target: ObjectReference,
    ) {
        let target = target.to_raw_address();
        if self.contains(target) && self.index(holder.to_raw_address()) != self.index(target) {
            let element = slot
                .address()
                .filter(|_| VM::VMScanning::is_reference_array(holder));
            self.note_card(buffer, element.unwrap_or(holder.to_raw_address()), target);
        }
    }

    fn note_card(&self, buffer: &mut CardBuffer, source: Address, target: Address) {
        let card = (source - self.mature.memory.span.start) / CARD_BYTES;
        let entry = (self.index(target) as u32, card as u32);
        if buffer.0.last() != Some(&entry) {
            buffer.0.push(entry);
            if buffer.0.len() == BUFFERED_CARDS {
                self.remember(buffer);
            }
        }
    }

    /// Empties a buffer into the lists.
    pub(super) fn remember(&self, buffer: &mut CardBuffer) {
        if buffer.is_empty() {
            return;
        }
        let memory = &self.mature.memory;
        let most_in_one = memory.regions.bytes() / REGION_LIST_DIVISOR / size_of::<u32>();
        let most_in_all = memory.max_bytes / HEAP_LIST_DIVISOR / size_of::<u32>();
        buffer.0.sort_unstable();
        buffer.0.dedup();
        let mut listed = self.listed_cards.fetch_add(buffer.0.len(), Relaxed) + buffer.0.len();
        for entries in buffer.0.chunk_by(|low, high| low.0 == high.0) {
            let index = entries[0].0 as usize;
            let mut list = self.lists[index].lock().unwrap();
            list.extend(entries.iter().map(|entry| entry.1));
            let is_too_long = list.len() > most_in_one || listed > most_in_all;
            if is_too_long || !self.is_candidate[index].load(Relaxed) {
                listed = listed.saturating_sub(self.end(index, &mut list).len());
            }
        }
        buffer.0.clear();
    }

    fn end(&self, index: usize, list: &mut Vec<u32>) -> Vec<u32> {
        self.is_candidate[index].store(false, Relaxed);
        self.listed_cards.fetch_sub(list.len(), Relaxed);
        take(list)
    }

    /// Before a young collection: gives the sparsest candidates the role that has it evacuate them.
    /// They take no more than `most_work`, unless there is only one.
    pub fn select(&self, most_work: usize) -> Selection {
        let (memory, mut order) = (&self.mature.memory, self.order.lock().unwrap());
        // The survivors need room too.
        let room = memory.free_bytes() / 2;
        let (mut selection, mut bytes) = (Selection::default(), 0);
        while let Some(&region) = order.regions.last() {
            let (index, live) = (self.index(region), memory.regions.live_bytes(region));
            let mut list = self.lists[index].lock().unwrap();
            let can_move = self.contains(region) && !memory.regions.is_pinned(region);
            let work = bytes + live + (selection.cards + list.len()) * CARD_WORK;
            let is_enough = work > most_work && !selection.regions.is_empty()
                || selection.regions.len() == order.most_at_once;
            if can_move && (is_enough || bytes + live > room) {
                break;
            }
            order.regions.pop();
            order.live -= live;
            let cards = self.end(index, &mut list);
            if can_move {
                memory.regions.set_role(region, Role::Evacuated);
                (bytes, selection.cards) = (bytes + live, selection.cards + cards.len());
                selection.regions.push((region, cards));
            }
        }
        selection
    }

    /// Readies a selected region, before the dirty cards are looked for.
    pub fn prepare(&self, region: Address, cards: &[u32]) {
        self.mature.forget_objects(region);
        for &card in cards {
            let start = self.mature.memory.span.start + card as usize * CARD_BYTES;
            self.mature.cards.dirty(start);
        }
    }

    /// Drops all candidates, while no worker is adding cards.
    pub fn clear(&self) {
        for region in take(&mut *self.order.lock().unwrap()).regions {
            let index = self.index(region);
            self.end(index, &mut self.lists[index].lock().unwrap());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::MIB;

    /// How many regions are chosen, of so many with each percentage of live bytes.
    fn chosen(regions: &[(usize, usize)]) -> usize {
        let mut sparse = Sparse::default();
        for &(count, percent) in regions {
            (0..count).for_each(|_| sparse.add(Address::ZERO, MIB * percent / 100, MIB, MIB));
        }
        let grades = &sparse.grades[..sparse.best_grades()];
        grades.iter().map(|grade| grade.regions.len()).sum()
    }

    #[test]
    fn regions_are_evacuated_only_while_that_is_the_cheapest_way_to_free_memory() {
        assert_eq!(chosen(&[(100, 100), (50, 10), (20, 80)]), 50);
        assert_eq!(chosen(&[(100, 100), (20, 80)]), 20);
        assert_eq!(chosen(&[(100, 100), (100, 0), (5, 30)]), 0);
        assert_eq!(chosen(&[(100, 95)]), 0);
        assert_eq!(chosen(&[(100, 0)]), 0);
    }
}
