//! The paged heap: giving out pages and large objects, and sweeping.

use super::limit::Limit;
use super::marks::{Marks, UNMARKED};
use super::supply::Supply;
use super::table::{PageTable, Role};
use super::{Kind, SizeClasses, PAGE_BYTES};
use crate::spaces::budget::Budget;
use crate::spaces::geometry::Span;
use crate::spaces::large::LargeSpace;
use crate::spaces::pool::RegionPool;
use crate::spaces::regions::{pieces, Regions};
use crate::spaces::shortage::{Shortage, STARVED_BEFORE_EMERGENCY};
use crate::spaces::sizing::STARVED_DIVISOR;
use crate::spaces::{SpacePolicy, SpaceUsage};
use crate::statistics::Refills;
use crate::topology::{NodeId, Topology};
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::Address;
use std::io;
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

pub(crate) struct PagedSettings {
    pub span: Span,
    pub region_bytes: usize,
    pub bytes: RangeInclusive<usize>,
    /// Where refills are counted, if they are.
    pub refills: Option<Arc<Refills>>,
}

/// The heap of the BIBOP plan.
///
/// Its atomics change between collections only as counters, or else while mutators are stopped,
/// so they are relaxed.
pub struct PagedHeap {
    pub(crate) span: Span,
    pub(crate) regions: Arc<Regions>,
    pub(crate) large: LargeSpace,
    pub(crate) max_bytes: usize,
    pub(super) table: PageTable,
    pub(super) marks: Marks,
    pub(super) supply: Supply,
    pub(super) kinds: Mutex<Vec<&'static Kind>>,
    /// The one trigger: bytes of empty pages and of large objects, on all nodes.
    pub(super) budget: Budget,
    pub(super) limit: Mutex<Limit>,
    /// The free bytes of the pages that sources have given out. They cost the budget nothing.
    pub(super) recycled: AtomicUsize,
    /// [`Limit::held_back`], or zero once a collection has been ruled out.
    pub(super) held_back: AtomicUsize,
    pub(super) shortage: Shortage,
    pub(super) collections: AtomicUsize,
    classes: SizeClasses,
    nearest: Box<[Vec<NodeId>]>,
    refills: Option<Arc<Refills>>,
}

/// What a binding calls.
impl PagedHeap {
    /// The addresses that objects can have.
    pub fn reserved(&self) -> Range<Address> {
        self.span.range()
    }

    /// The page of address `a` has 16 bytes at `base + 16 * (a >> LOG_PAGE_BYTES)`, with wrapping.
    /// If `a` is in an object, they start with the address of its [`Kind`].
    pub fn page_table_base(&self) -> Address {
        self.table.biased_base()
    }

    /// Panics unless `cell_bytes` is whole words, from `SMALLEST_CELL_BYTES` to `LARGEST_CELL_BYTES`.
    pub fn add_kind(&self, cell_bytes: usize, data: [usize; 4]) -> &'static Kind {
        new_kind(
            &mut self.kinds.lock().unwrap(),
            cell_bytes,
            data,
            self.nearest.len(),
        )
    }

    pub fn add_size_classes(&self, data: [usize; 4]) -> SizeClasses {
        SizeClasses::new(|cell_bytes| self.add_kind(cell_bytes, data))
    }

    /// The kinds of the objects that MMTk's own allocators make. Their data is zero.
    pub fn size_classes(&self) -> &SizeClasses {
        &self.classes
    }

    /// Takes a page of the calling thread's node, if it can, and sweeps it: the result is its runs of
    /// free cells, at least one, by address. They are not zeroed, and a collection takes back those
    /// that are unused. It also voids the iterator.
    ///
    /// On failure the caller starts a collection, which makes room if it can.
    pub fn sweep_page(
        &self,
        kind: &'static Kind,
    ) -> Option<impl Iterator<Item = Range<Address>> + '_> {
        let page = self.take_page(kind)?;
        Some(std::iter::from_fn(move || self.next_run(kind, page)))
    }

    /// Room for one object of any size, not zeroed. It fails as `sweep_page` does.
    pub fn allocate_large(&self, kind: &'static Kind, bytes: usize) -> Option<Address> {
        if bytes > self.max_bytes {
            return None;
        }
        // The rest of its last page is never touched, so it is not paid for.
        let bytes = bytes.max(1).next_multiple_of(BYTES_IN_PAGE);
        let extent = bytes.next_multiple_of(PAGE_BYTES);
        let node = self.regions.topology().current_node();
        let grew = std::cell::Cell::new(false);
        let may_grow = |_| {
            grew.set(true);
            true
        };
        let start = self
            .budget
            .pay(bytes, || self.large.allocate(node, extent, may_grow));
        let start = self.shortage.noting(start, bytes)?;
        for (index, page) in pieces(start..start + extent, PAGE_BYTES)
            .enumerate()
            .skip(1)
        {
            self.table.at(page.start).assign(kind, Role::Tail, index);
        }
        self.table
            .at(start)
            .assign(kind, Role::Head, bytes / BYTES_IN_PAGE);
        if grew.get() {
            self.trim();
        }
        Some(start)
    }

    /// Lets `bytes` more be allocated without a collection, unless that would pass the greatest size.
    pub fn grow(&self, bytes: usize) -> bool {
        let mut limit = self.limit.lock().unwrap();
        let more = bytes
            .min(self.max_bytes)
            .next_multiple_of(PAGE_BYTES)
            .min(self.max_bytes - limit.bytes);
        limit.bytes += more;
        self.budget.raise(more);
        self.held_back.swap(0, Relaxed) > 0 || more > 0
    }

    /// True, once, after several collections in a row have let under 2% of the heap be allocated.
    /// The caller reports that memory is exhausted, instead of collecting for ever.
    ///
    /// Ask only after waiting for a collection: the program may have dropped data since an earlier one.
    pub fn overhead_limit_exceeded(&self) -> bool {
        self.shortage.take_hopeless()
    }

    /// After a failure: whether other threads have taken what the last collection freed, so that the
    /// failure says nothing of whether `bytes` fit.
    pub fn was_outrun(&self, bytes: usize) -> bool {
        match SizeClasses::class_of(bytes) {
            Some(_) => self.supplied() >= self.max_bytes / STARVED_DIVISOR,
            None => self.budget.spent() >= bytes,
        }
    }

    /// What is used is what the last collection found live, and all that threads have been given since.
    pub fn usage(&self) -> SpaceUsage {
        let limit = self.limit.lock().unwrap();
        let used = limit.last.live + self.supplied();
        SpaceUsage {
            used,
            capacity: limit.bytes.max(used),
            max: self.max_bytes.max(used),
        }
    }

    /// How many collections have ended.
    #[inline]
    pub fn collections(&self) -> usize {
        self.collections.load(Relaxed)
    }
}

fn new_kind(
    kinds: &mut Vec<&'static Kind>,
    cell_bytes: usize,
    data: [usize; 4],
    nodes: usize,
) -> &'static Kind {
    let kind = Box::leak(Box::new(Kind::new(cell_bytes, data, nodes)));
    kinds.push(kind);
    kind
}

impl PagedHeap {
    /// A heap in an untouched reservation.
    pub(crate) fn new(settings: PagedSettings, topology: Arc<Topology>) -> io::Result<Self> {
        let PagedSettings {
            span,
            region_bytes,
            bytes,
            refills,
        } = settings;
        let nearest: Box<[_]> = topology
            .nodes()
            .map(|node| topology.nearest_first(node))
            .collect();
        let regions = Arc::new(Regions::new(span, region_bytes.ilog2() as usize, topology));
        let pool = Arc::new(RegionPool::new(
            span,
            SpacePolicy::Fragmented,
            regions.clone(),
        ));
        let (max_bytes, limit, budget) = (*bytes.end(), Limit::new(bytes), Budget::default());
        budget.reset(limit.bytes);
        let mut kinds = Vec::new();
        Ok(Self {
            span,
            large: LargeSpace::new(span.range(), pool.clone(), regions.clone())?,
            max_bytes,
            table: PageTable::new(span.range())?,
            marks: Marks::new(span.range())?,
            supply: Supply::new(pool, regions.clone(), max_bytes),
            classes: SizeClasses::new(|bytes| new_kind(&mut kinds, bytes, [0; 4], nearest.len())),
            kinds: Mutex::new(kinds),
            budget,
            held_back: limit.held_back.into(),
            limit: Mutex::new(limit),
            recycled: Default::default(),
            shortage: Default::default(),
            collections: Default::default(),
            regions,
            nearest,
            refills,
        })
    }

    /// A page with a free cell. Another node's is better than a collection.
    pub(super) fn take_page(&self, kind: &'static Kind) -> Option<Address> {
        let topology = self.regions.topology();
        let node = topology.current_node();
        let nodes = || self.nearest[node.index()].iter();
        let from_source = |node: &NodeId| {
            let (page, free_bytes) = kind.sources[node.index()].pop()?;
            self.recycled.fetch_add(free_bytes, Relaxed);
            Some(page)
        };
        let empty = || {
            let page = self.budget.pay(PAGE_BYTES, || {
                (self.supply.take(node))
                    .or_else(|| {
                        self.supply
                            .take_from_new_region(node)
                            .inspect(|_| self.trim())
                    })
                    .or_else(|| nodes().find_map(|&node| self.supply.take(node)))
            })?;
            self.table.at(page).assign(kind, Role::Cells, 0);
            Some(page)
        };
        let page = from_source(&node)
            .or_else(|| (!self.holds_back()).then(empty)?)
            .or_else(|| nodes().find_map(from_source));
        let page = self.shortage.noting(page, PAGE_BYTES)?;
        if let Some(refills) = &self.refills {
            refills.count(
                topology.current_cpu(),
                self.regions.home(page) != Some(node),
            );
        }
        Some(page)
    }

    /// Sweeps a page that the caller holds, up to the end of its next run of free cells.
    #[inline]
    pub(super) fn next_run(&self, kind: &Kind, base: Address) -> Option<Range<Address>> {
        let page = self.table.at(base);
        let end = base + kind.usable_bytes;
        let mut run = base + page.extent()..end;
        if page.colour.load(Relaxed) != UNMARKED {
            let skip = |mut cell: Address, in_use: bool| {
                while cell < end && self.marks.is_set(cell) == in_use {
                    cell += kind.cell_bytes();
                }
                cell
            };
            run.start = skip(run.start, true);
            run.end = skip(run.start, false);
        }
        page.set_extent(run.end - base);
        (!run.is_empty()).then_some(run)
    }

    /// Whether to collect now and keep the last empty pages. The more a cycle has had, the more it leaves.
    fn holds_back(&self) -> bool {
        self.left() < self.held_back.load(Relaxed).min(self.supplied() / 2)
    }

    fn left(&self) -> usize {
        self.budget.limit().saturating_sub(self.budget.spent())
    }

    /// Gives the heap the pages of its first size, on all nodes alike.
    pub(crate) fn pretouch(&self, threads: usize) {
        let regions = self.supply.pool.stock(self.budget.limit());
        self.regions.pretouch(&regions, threads);
    }

    /// Small and large objects take regions from opposite ends. When one end grows, the other's idle
    /// regions go back to the system, so that the two never add up to much more than the limit.
    pub(super) fn trim(&self) {
        self.supply
            .pool
            .expect_growth(self.left() + self.budget.limit() / 16);
    }

    pub(super) fn supplied(&self) -> usize {
        self.budget.spent() + self.recycled.load(Relaxed)
    }

    /// Whether every allocation since the last collection has failed, and there was one.
    pub(crate) fn has_refused_all(&self) -> bool {
        self.shortage.wanted() > 0 && self.supplied() == 0
    }

    /// Lets `bytes` more be allocated without a collection, whatever the greatest size.
    pub(crate) fn overcommit(&self, bytes: usize) {
        self.held_back.store(0, Relaxed);
        self.budget.raise(bytes.next_multiple_of(PAGE_BYTES));
    }

    /// Whether the next collection should free all that it may, soft references included.
    pub(crate) fn is_starving(&self) -> bool {
        self.limit.lock().unwrap().starved >= STARVED_BEFORE_EMERGENCY
    }
}
