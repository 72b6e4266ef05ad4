//! Large objects: each is a run of pages, in regions that it shares with its neighbours.
//!
//! Each node has an *arena*: its objects, and the gaps between them. Only an object's own pages are
//! committed, so a gap costs the budget nothing. A region that becomes one gap goes back to its pool.
//!
//! Under a generational plan a new object is young, and a young collection frees it if it is dead. It
//! ages and is promoted as a small object is, but where it lies. Promoted sooner, a dead array would
//! keep all that it holds alive until the next full collection.

use super::space::Policy;
use crate::memory::{adjoining, Budget, FreeRuns, Lifetime, Memory, Role, SideTable, SpacePolicy};
use crate::statistics::recording::Flow;
use crate::topology::NodeId;
use crate::util::constants::LOG_BYTES_IN_PAGE;
use crate::util::Address;
use crate::vm::VMBinding;
use crossbeam::utils::CachePadded;
use itertools::Itertools;
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{fence, AtomicU8};
use std::sync::{Arc, Mutex, MutexGuard};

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

#[derive(Clone)]
pub(crate) struct LargeObject {
    pub pages: Range<Address>,
    /// Whether a full collection may move it, to make a long run of free addresses.
    pub is_movable: bool,
}

#[derive(Default)]
struct Arena {
    /// Addresses. None covers a whole region.
    gaps: FreeRuns,
    young: Vec<LargeObject>,
    /// By their ends.
    old: BTreeMap<Address, LargeObject>,
}

fn by_end(object: LargeObject) -> (Address, LargeObject) {
    (object.pages.end, object)
}

pub(crate) struct LargeObjects {
    /// The bytes that a young collection may leave young. It bounds what the next one scans again.
    pub ageing_budget: Budget,
    /// A state only elects the worker that scans the object, and publishes nothing, so it is relaxed.
    states: SideTable<AtomicU8, { LOG_BYTES_IN_PAGE as usize }>,
    arenas: Box<[CachePadded<Mutex<Arena>>]>,
    alignment: usize,
    policy: SpacePolicy,
    memory: Arc<Memory>,
}

fn numbers(range: Range<Address>) -> Range<usize> {
    range.start.as_usize()..range.end.as_usize()
}

impl LargeObjects {
    /// Every object starts at a multiple of `alignment`, which is whole pages.
    pub fn new(memory: Arc<Memory>, policy: SpacePolicy, alignment: usize) -> io::Result<Self> {
        let arenas = match policy {
            SpacePolicy::Fragmented => memory.topology.node_count(),
            _ => 1,
        };
        Ok(Self {
            ageing_budget: Budget::with_credit(memory.topology.node_count()),
            states: memory.side_table(Lifetime::Region)?,
            arenas: (0..arenas).map(|_| Default::default()).collect(),
            alignment,
            policy,
            memory,
        })
    }

    fn arenas(&self) -> impl Iterator<Item = MutexGuard<'_, Arena>> {
        self.arenas.iter().map(|arena| arena.lock().unwrap())
    }

    /// `bytes` of whole pages, not zeroed. They are on `node`, unless only other nodes have addresses.
    pub fn allocate(&self, node: NodeId, bytes: usize, is_movable: bool) -> Option<Address> {
        if bytes > self.memory.free_bytes() {
            return None;
        }
        let extent = bytes.next_multiple_of(self.alignment);
        let in_gap = |mut arena: MutexGuard<Arena>| {
            let start = Address::ZERO + arena.gaps.take_best_fit(extent)?.start;
            Some(self.place(&mut arena, start..start + bytes, is_movable))
        };
        let own = || {
            self.arenas[node.index() % self.arenas.len()]
                .lock()
                .unwrap()
        };
        let in_new_regions = || {
            let (regions, memory) = (extent.div_ceil(self.memory.regions.bytes()), &self.memory);
            let first = memory.take_regions(regions, Role::Large, self.policy, node)?;
            let mut arena = own();
            let run = first..first + regions * memory.regions.bytes();
            let gap = arena.gaps.insert(numbers(run));
            arena.gaps.remove(gap.start..gap.start + extent);
            self.free_whole_regions(&mut arena, gap.start + extent..gap.end);
            let start = Address::ZERO + gap.start;
            Some(self.place(&mut arena, start..start + bytes, is_movable))
        };
        let found = in_gap(own()).or_else(in_new_regions);
        let start = found.or_else(|| self.arenas().find_map(in_gap))??;
        self.memory.fault_in(start..start + bytes);
        Some(start)
    }

    /// Makes an object of pages that were cut from the arena's gaps, unless the budget refuses them.
    fn place(&self, arena: &mut Arena, pages: Range<Address>, is_movable: bool) -> Option<Address> {
        let start = pages.start;
        if !self.memory.reserve(pages.clone()) {
            self.free(arena, [pages]);
            return None;
        }
        self.states.at(start).store(NEW, Relaxed);
        // Pairs with the fence in `is_old`, by way of whichever slot the program stores the object to.
        fence(Release);
        arena.young.push(LargeObject { pages, is_movable });
        Some(start)
    }

    /// Frees the pages of objects, and every region that is then empty.
    fn free(&self, arena: &mut Arena, objects: impl IntoIterator<Item = Range<Address>>) {
        let extent = |pages: Range<Address>| pages.start..pages.end.align_up(self.alignment);
        for run in adjoining(objects.into_iter().map(extent)) {
            self.memory.uncommit(run.clone());
            let gap = arena.gaps.insert(numbers(run));
            self.free_whole_regions(arena, gap);
        }
    }

    fn free_whole_regions(&self, arena: &mut Arena, gap: Range<usize>) {
        let bytes = self.memory.regions.bytes();
        let whole = gap.start.next_multiple_of(bytes)..gap.end / bytes * bytes;
        if !whole.is_empty() {
            arena.gaps.remove(whole.clone());
            let regions = whole.step_by(bytes).map(|start| Address::ZERO + start);
            self.memory.free_regions(regions);
        }
    }

    /// Whether `object`, which may be anywhere in the heap, is a young large object.
    #[inline(always)]
    pub fn is_young(&self, object: Address) -> bool {
        self.states.at(object).load(Relaxed) != OLD
    }

    /// The opposite, for a large object that the caller has read from a slot while the mutators run.
    pub fn is_old(&self, object: Address) -> bool {
        fence(Acquire);
        !self.is_young(object)
    }

    /// Whether it is young, and the current young collection has not reached it.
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
        let node = self.memory.regions.node_of(object);
        let age = || elect(REACHED + found + 1, Fate::StaysYoung);
        (usize::from(found - NEW) < tenuring_age)
            .then(|| self.ageing_budget.pay(node, bytes(), age))
            .flatten()
            .or_else(|| elect(OLD, Fate::Promoted))
    }

    pub fn old_objects(&self) -> Vec<LargeObject> {
        let of_arena = |arena: MutexGuard<Arena>| Vec::from_iter(arena.old.values().cloned());
        self.arenas().flat_map(of_arena).collect()
    }

    /// The pages of each old object that touches any of `runs`, which are in order.
    pub fn old_objects_touching(&self, runs: &[Range<Address>]) -> Vec<Range<Address>> {
        let mut found = Vec::new();
        for arena in self.arenas() {
            let touching = runs.iter().flat_map(|run| {
                let from = arena.old.range(run.start + 1usize..);
                from.map(|(_, object)| object.pages.clone())
                    .take_while(|pages| pages.start < run.end)
            });
            found.extend(touching.dedup());
        }
        found
    }

    pub fn young_objects(&self) -> Vec<LargeObject> {
        self.arenas()
            .flat_map(|arena| arena.young.clone())
            .collect()
    }

    /// After a young collection's trace: frees the objects that it did not reach.
    pub fn sweep_young(&self) {
        for mut arena in self.arenas() {
            let mut dead = Vec::new();
            for object in std::mem::take(&mut arena.young) {
                let state = self.states.at(object.pages.start);
                match state.load(Relaxed) {
                    OLD => arena.old.extend([by_end(object)]),
                    NEW..REACHED => {
                        state.store(OLD, Relaxed);
                        dead.push(object.pages);
                    }
                    reached => {
                        state.store(reached - REACHED, Relaxed);
                        arena.young.push(object);
                    }
                }
            }
            self.free(&mut arena, dead);
        }
    }

    /// Frees the dead among the old objects that start in `range`. The mutators may be running.
    pub fn sweep_old(
        &self,
        range: Range<Address>,
        mut is_live: impl FnMut(&Range<Address>) -> bool,
    ) {
        for mut arena in self.arenas() {
            let touching = (arena.old.range(range.start + 1usize..))
                .map(|(_, object)| object.pages.clone())
                .take_while(|pages| pages.start < range.end);
            let dead = touching.filter(|pages| pages.start >= range.start && !is_live(pages));
            let dead = dead.collect_vec();
            dead.iter()
                .for_each(|pages| _ = arena.old.remove(&pages.end));
            self.free(&mut arena, dead);
        }
    }

    /// After the whole heap has been marked: frees the dead, and makes the rest old.
    pub fn sweep_all(&self, mut is_live: impl FnMut(&Range<Address>) -> bool) {
        for mut arena in self.arenas() {
            let Arena { young, old, .. } = &mut *arena;
            for object in &*young {
                self.states.at(object.pages.start).store(OLD, Relaxed);
            }
            old.extend(young.drain(..).map(by_end));
            let mut dead = Vec::new();
            old.retain(|_, object| {
                let is_live = is_live(&object.pages);
                dead.extend((!is_live).then(|| object.pages.clone()));
                is_live
            });
            for LargeObject { pages, .. } in old.values() {
                (self.memory.regions).record(Flow::Marked, pages.start, pages.end - pages.start);
            }
            self.free(&mut arena, dead);
        }
    }

    /// Records that the regions of `from` have lost their objects and gaps, and that `objects` now
    /// lie side by side, from the start of a region. No object may be young.
    pub fn relocate(&self, from: Range<Address>, objects: Vec<LargeObject>) {
        for mut arena in self.arenas() {
            arena.gaps.remove(numbers(from.clone()));
            arena
                .old
                .retain(|_, object| !from.contains(&object.pages.start));
        }
        if let Some(end) = objects.last().map(|object| object.pages.end) {
            let home = self.memory.regions.home(end - 1).map_or(0, NodeId::index);
            let mut arena = self.arenas[home % self.arenas.len()].lock().unwrap();
            let gap = end..end.align_up(self.memory.regions.bytes());
            if !gap.is_empty() {
                arena.gaps.insert(numbers(gap));
            }
            arena.old.extend(objects.into_iter().map(by_end));
        }
    }
}

/// The policy that traces an object says whether it is live.
impl<VM: VMBinding> Policy<VM> for LargeObjects {
    const NAME: &'static str = "large";
    const MOVES: bool = false;

    fn holds(role: Role) -> bool {
        role == Role::Large
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::fixture::{for_each_seed, random_memory, random_node};
    use crate::memory::MIB;
    use crate::util::constants::BYTES_IN_PAGE;

    #[test]
    fn objects_never_overlap_lie_on_their_node_and_leave_nothing_behind() {
        for_each_seed(30, |rng| {
            let memory = random_memory(rng, 24 * MIB, 512 * MIB);
            let alignment = rng.choice([BYTES_IN_PAGE, 4 * BYTES_IN_PAGE]).unwrap();
            let large =
                LargeObjects::new(memory.clone(), SpacePolicy::Fragmented, alignment).unwrap();
            let mut model = BTreeMap::<Address, Address>::new();
            for _ in 0..400 {
                let most_pages = rng.choice([4, 100, 800]).unwrap();
                let (bytes, node) = (
                    rng.usize(1..most_pages) * BYTES_IN_PAGE,
                    random_node(rng, &memory),
                );
                let fits = bytes <= memory.free_bytes();
                if let Some(start) = large.allocate(node, bytes, false) {
                    let below = model.range(..start + bytes).next_back();
                    assert!(below.is_none_or(|(_, &end)| end <= start));
                    assert!(start.is_aligned_to(alignment) && large.is_young(start));
                    assert!(memory.regions.home(start).is_none_or(|home| home == node));
                    model.insert(start, start + bytes);
                    continue;
                }
                assert!(!fits, "{bytes} bytes were refused");
                let young = rng.bool();
                model.retain(|&start, _| rng.bool() || young && !large.is_young(start));
                if young {
                    model
                        .keys()
                        .for_each(|&start| _ = large.reach(start, || 0, rng.usize(..3)));
                    large.sweep_young();
                } else {
                    large.sweep_all(|pages| model.contains_key(&pages.start));
                }
                let start = memory.span.start + rng.usize(..40) * MIB;
                let runs = [start..start + MIB, start + 2 * MIB..start + 3 * MIB];
                let touches = |pages: &Range<Address>| {
                    runs.iter()
                        .any(|run| run.start < pages.end && pages.start < run.end)
                };
                let old = large.old_objects().into_iter().map(|object| object.pages);
                assert_eq!(
                    large.old_objects_touching(&runs),
                    Vec::from_iter(old.filter(touches))
                );
                let all = large.old_objects().into_iter().chain(large.young_objects());
                let all = all.map(|object| (object.pages.start, object.pages.end));
                assert_eq!(BTreeMap::from_iter(all), model);
            }
            large.sweep_all(|_| false);
            assert_eq!(memory.committed_bytes(), 0);
            assert_eq!(memory.regions.with_role(|_| true).count(), 0);
        });
    }
}
