//! The free regions: a pool for each node, and one each for interleaved, first-touch and unused chunks.
//!
//! Every chunk belongs to one pool, and its regions return there. A pool that runs short gets whole
//! chunks, first unused ones and then free ones of other pools. Failing that, it borrows regions from
//! the nearest pool that has them. So an allocation fails only if no pool has the addresses.
//!
//! Regions are named by their index here. No system call is made under a pool's lock.

use super::free_runs::FreeRuns;
use super::span::adjoining;
use crate::statistics::recording::count_shared_write;
use crate::topology::{NodeId, Placement, Topology};
use crossbeam::utils::CachePadded;
use itertools::Itertools;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

/// The search for pages to release gives up after so many runs.
const RUNS_SEARCHED: usize = 32;

#[derive(Default)]
struct FreeRegions {
    runs: FreeRuns,
    /// Those that are likely to have resident pages. It is only a hint.
    resident: BTreeSet<usize>,
}

impl FreeRegions {
    fn remove(&mut self, regions: Range<usize>) {
        self.runs.remove(regions.clone());
        self.forget_pages(regions);
    }

    fn forget_pages(&mut self, regions: Range<usize>) {
        while let Some(&region) = self.resident.range(regions.clone()).next() {
            self.resident.remove(&region);
        }
    }

    /// A large object cannot use a short run, so its pages are the best to lose. Else it is the highest.
    fn pop_resident(&mut self) -> Option<usize> {
        let region = (self.runs.shortest_first().take(RUNS_SEARCHED))
            .find_map(|run| self.resident.range(run).next_back());
        let region = *region.or(self.resident.last())?;
        self.resident.take(&region)
    }

    /// One region is the lowest with pages, or else the lowest, which leaves the long runs whole.
    fn take(&mut self, count: usize) -> Option<Range<usize>> {
        if count > 1 {
            let regions = self.runs.take_best_fit(count)?;
            self.forget_pages(regions.clone());
            return Some(regions);
        }
        let lowest = || Some(self.runs.runs().next()?.start);
        let region = self.resident.pop_first().or_else(lowest)?;
        self.runs.remove(region..region + 1);
        Some(region..region + 1)
    }
}

struct Pool {
    free: Mutex<FreeRegions>,
    /// How many of its free regions had pages when one was last freed or released.
    resident: AtomicUsize,
    /// The other pools, in the order in which it turns to them.
    others: Vec<usize>,
}

pub(super) struct Pools {
    pools: Box<[CachePadded<Pool>]>,
    /// The pool of each chunk. It changes only while the one who changes it holds the whole chunk.
    owners: Box<[AtomicU8]>,
    chunk_regions: usize,
    region_count: usize,
    /// Unused chunks from this region on are kept for long runs, while a single region can be had elsewhere.
    kept_from: usize,
}

impl Pools {
    /// With one node, or under a memory policy that the user chose, there is one pool for everything.
    pub fn new(topology: &Topology, region_count: usize, chunk_regions: usize) -> Self {
        let nodes = topology.node_count();
        let binds = nodes > 1 && !topology.follows_process_policy();
        let count = if binds { nodes + 3 } else { 1 };
        let pool = |index: usize| {
            let nearest = topology.nearest_first(NodeId::new(index % nodes));
            let others = nearest.iter().map(|node| node.index()).chain(nodes..count);
            CachePadded::new(Pool {
                free: Default::default(),
                resident: Default::default(),
                others: others.filter(|&other| binds && other != index).collect(),
            })
        };
        let unused = count - 1;
        let chunks = region_count.div_ceil(chunk_regions);
        let pools = Self {
            pools: (0..count).map(pool).collect(),
            owners: (0..chunks).map(|_| AtomicU8::new(unused as u8)).collect(),
            chunk_regions,
            region_count,
            kept_from: region_count,
        };
        pools.lock(unused).runs.insert(0..region_count);
        pools
    }

    /// Keeps the addresses beyond a heap of so many regions for long runs, or as many as the heap has.
    pub fn sparing_runs(self, heap_regions: usize) -> Self {
        let kept_from = heap_regions.max(self.region_count.saturating_sub(heap_regions));
        Self { kept_from, ..self }
    }

    fn lock(&self, pool: usize) -> MutexGuard<'_, FreeRegions> {
        count_shared_write();
        self.pools[pool].free.lock().unwrap()
    }

    fn unused(&self) -> usize {
        self.pools.len() - 1
    }

    /// Placements that share a pool have the same number.
    pub fn pool_for(&self, placement: Placement) -> usize {
        match placement {
            _ if self.pools.len() == 1 => 0,
            Placement::Node(node) => node.index(),
            Placement::Interleaved => self.unused() - 2,
            Placement::FirstTouch => self.unused() - 1,
        }
    }

    fn owner(&self, region: usize) -> usize {
        self.owners[region / self.chunk_regions]
            .load(Relaxed)
            .into()
    }

    /// How the chunk of a region is bound. None if there is one pool.
    pub fn placement_of(&self, region: usize) -> Option<Placement> {
        match self.unused() - self.owner(region) {
            0 => None,
            1 => Some(Placement::FirstTouch),
            2 => Some(Placement::Interleaved),
            _ => Some(Placement::Node(NodeId::new(self.owner(region)))),
        }
    }

    fn chunk_around(&self, region: usize) -> Range<usize> {
        let start = region - region % self.chunk_regions;
        start..self.region_count.min(start + self.chunk_regions)
    }

    /// The parts of `regions` that lie in one chunk each.
    fn by_chunk(&self, mut regions: Range<usize>) -> impl Iterator<Item = Range<usize>> + '_ {
        std::iter::from_fn(move || {
            let start = (!regions.is_empty()).then_some(regions.start)?;
            regions.start = regions.end.min(self.chunk_around(start).end);
            Some(start..regions.start)
        })
    }

    /// A run of `count` regions. `bind` is called for whole chunks that pass to the pool of
    /// `placement`, before any of their regions can be taken.
    pub fn take(
        &self,
        count: usize,
        placement: Placement,
        bind: impl Fn(Range<usize>),
    ) -> Option<Range<usize>> {
        let pool = self.pool_for(placement);
        let own = self.lock(pool).take(count);
        if own.is_some() || self.pools.len() == 1 {
            return own;
        }
        let adopt = |chunks, taken: &Range<usize>| self.adopt(pool, chunks, taken, &bind);
        let others =
            || (self.pools[pool].others.iter().copied()).filter(|&other| other != self.unused());
        let is_kept = count == 1 && self.keeps_unused();
        let mut givers = (!is_kept)
            .then_some(self.unused())
            .into_iter()
            .chain(others());
        if let Some(chunks) = givers.find_map(|other| self.take_chunks(other, count)) {
            let taken = chunks.start..chunks.start + count;
            adopt(chunks, &taken);
            return Some(taken);
        }
        if let Some(borrowed) = others().find_map(|other| self.lock(other).take(count)) {
            return Some(borrowed);
        }
        let (taken, chunks) = self.take_across_pools(count, pool)?;
        adjoining(chunks).for_each(|chunks| adopt(chunks, &taken));
        Some(taken)
    }

    fn keeps_unused(&self) -> bool {
        let unused = self.lock(self.unused()).runs.longest();
        unused.is_some_and(|run| run.start >= self.kept_from)
    }

    /// Passes whole chunks to a pool, where all but the `taken` regions become free.
    fn adopt(
        &self,
        pool: usize,
        chunks: Range<usize>,
        taken: &Range<usize>,
        bind: impl Fn(Range<usize>),
    ) {
        bind(chunks.clone());
        for chunk in self.by_chunk(chunks.clone()) {
            self.owners[chunk.start / self.chunk_regions].store(pool as u8, Relaxed);
        }
        self.put(chunks.start..taken.start, |_| false);
        self.put(taken.end..chunks.end, |_| false);
    }

    /// Up to `most` single regions that the pool of `placement` has at hand, in order.
    pub fn take_at_hand(&self, most: usize, placement: Placement) -> Vec<usize> {
        let mut free = self.lock(self.pool_for(placement));
        let regions = std::iter::from_fn(|| Some(free.take(1)?.start));
        regions.take(most).sorted().collect()
    }

    /// How many free regions of a pool have pages.
    pub fn resident_regions(&self, pool: usize) -> usize {
        self.lock(pool).resident.len()
    }

    /// The lowest region from `first` on that has no pages, or else one of an unused chunk.
    pub fn take_fresh(
        &self,
        first: usize,
        placement: Placement,
        bind: impl Fn(Range<usize>),
    ) -> Option<usize> {
        let pool = self.pool_for(placement);
        let mut free = self.lock(pool);
        let fresh = (free.runs.numbers_from(first)).find(|region| !free.resident.contains(region));
        if let Some(region) = fresh {
            free.remove(region..region + 1);
            return fresh;
        }
        drop(free);
        let may_adopt = pool != self.unused() && !self.keeps_unused();
        let chunks = may_adopt.then(|| self.take_chunks(self.unused(), 1))??;
        let region = chunks.start;
        self.adopt(pool, chunks, &(region..region + 1), bind);
        Some(region)
    }

    /// Whole chunks that hold `count` regions, from the longest run of a pool. Unused ones are taken
    /// from its start. Others are taken from its end, where pages are the least likely.
    fn take_chunks(&self, pool: usize, count: usize) -> Option<Range<usize>> {
        let mut free = self.lock(pool);
        let run = free.runs.longest()?;
        let length = count.next_multiple_of(self.chunk_regions);
        let first = run.start.next_multiple_of(self.chunk_regions);
        let last = (run.end - run.end % self.chunk_regions).checked_sub(length)?;
        let start = if pool == self.unused() { first } else { last };
        (first <= last).then(|| {
            free.remove(start..start + length);
            start..start + length
        })
    }

    /// A run that no one pool has, and the chunks of other pools that were taken whole for it.
    fn take_across_pools(
        &self,
        count: usize,
        pool: usize,
    ) -> Option<(Range<usize>, Vec<Range<usize>>)> {
        let mut all = (0..self.pools.len())
            .map(|pool| self.lock(pool))
            .collect_vec();
        let runs = all.iter().map(|free| free.runs.runs());
        let runs = runs.kmerge_by(|low, high| low.start < high.start);
        let start = adjoining(runs).find(|run| run.len() >= count)?.start;
        let mut chunks = Vec::new();
        for part in self.by_chunk(start..start + count) {
            let (chunk, owner) = (self.chunk_around(part.start), self.owner(part.start));
            if owner != pool && all[owner].runs.contains(&chunk) {
                all[owner].remove(chunk.clone());
                chunks.push(chunk);
            } else {
                all[owner].remove(part);
            }
        }
        Some((start..start + count, chunks))
    }

    /// Takes those of `regions` that are free. Unused chunks among them pass to the pool of
    /// `placement`. No other thread may be using the pools.
    pub fn take_exactly(
        &self,
        regions: Range<usize>,
        placement: Placement,
        bind: impl Fn(Range<usize>),
    ) {
        let pool = self.pool_for(placement);
        for part in self.by_chunk(regions) {
            let chunk = self.chunk_around(part.start);
            if self.owner(part.start) == self.unused() && pool != self.unused() {
                self.lock(self.unused()).remove(chunk.clone());
                bind(chunk.clone());
                self.owners[chunk.start / self.chunk_regions].store(pool as u8, Relaxed);
                self.put(chunk, |_| false);
            }
            self.lock(self.owner(part.start)).remove(part);
        }
    }

    /// Frees regions, each to the pool of its chunk.
    pub fn put(&self, regions: Range<usize>, has_pages: impl Fn(usize) -> bool) {
        let parts = self.by_chunk(regions);
        for (owner, parts) in &parts.chunk_by(|part| self.owner(part.start)) {
            let run = adjoining(parts).next().expect("a group has a member");
            let mut free = self.lock(owner);
            free.runs.insert(run.clone());
            free.resident
                .extend(run.filter(|&region| has_pages(region)));
            self.pools[owner]
                .resident
                .store(free.resident.len(), Relaxed);
        }
    }

    /// A free region whose pages are to be released, of the pool that has the most. It stays free.
    pub fn pop_resident(&self) -> Option<usize> {
        loop {
            let pools = self.pools.iter();
            let pool = pools.max_by_key(|pool| pool.resident.load(Relaxed))?;
            if pool.resident.load(Relaxed) == 0 {
                return None;
            }
            count_shared_write();
            let mut free = pool.free.lock().unwrap();
            let region = free.pop_resident();
            pool.resident.store(free.resident.len(), Relaxed);
            if region.is_some() {
                return region;
            }
        }
    }
}
