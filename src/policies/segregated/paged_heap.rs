//! The paged heap: giving out pages and large objects, and sweeping.

use super::empty_pages::EmptyPages;
use super::kind::{Kind, SizeClasses};
use super::limit::Limit;
use super::marks::{MarkBytes, UNMARKED};
use super::page_table::{PageRole, PageTable};
use super::PAGE_BYTES;
use crate::allocation::{AllocationFailures, SizingGoals, SpaceUsage};
use crate::allocation::{STARVED_BEFORE_EMERGENCY, STARVED_DIVISOR};
use crate::memory::{pieces, Budget, Lifetime, Memory, SpacePolicy, Span};
use crate::policies::large_objects::LargeObjects;
use crate::statistics::Refills;
use crate::topology::NodeId;
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::Address;
use crossbeam::utils::CachePadded;
use std::io;
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// The heap of the BIBOP plan.
///
/// Its atomics change between collections only as counters, or else while mutators are stopped,
/// so they are relaxed.
pub struct PagedHeap {
    pub(crate) memory: Arc<Memory>,
    pub(crate) large: Arc<LargeObjects>,
    /// A copy of the memory's, which saves a load for each word that is looked up.
    pub(super) span: Span,
    pub(super) table: PageTable,
    pub(super) marks: MarkBytes,
    pub(super) empty: EmptyPages,
    pub(super) kinds: Mutex<Vec<&'static Kind>>,
    /// The one trigger: bytes of empty pages and of large objects, on all nodes.
    pub(super) budget: Budget,
    pub(super) limit: Mutex<Limit>,
    /// When the last collection began, and when the one before it or that one ended.
    pub(super) times: Mutex<[Instant; 2]>,
    /// By node, the free bytes of the pages that sources have given out. They cost the budget nothing.
    pub(super) recycled: Box<[CachePadded<AtomicUsize>]>,
    /// [`Limit::held_back`], or zero once a collection has been ruled out.
    pub(super) held_back: AtomicUsize,
    pub(super) failures: AllocationFailures,
    pub(super) collecting: AtomicBool,
    /// What the sweep under way has found: live objects, and the pages that they hold.
    pub(super) live_bytes: AtomicUsize,
    pub(super) held_bytes: AtomicUsize,
    pub(super) collections: AtomicUsize,
    /// The number of the mark of the object that was last added to an archive.
    pub(super) last_archived_mark: AtomicUsize,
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
        Some(std::iter::from_fn(move || {
            self.next_run(kind, page, PAGE_BYTES)
        }))
    }

    /// Room for one object of any size, not zeroed. It fails as `sweep_page` does.
    pub fn allocate_large(&self, kind: &'static Kind, bytes: usize) -> Option<Address> {
        if bytes > self.memory.max_bytes {
            return None;
        }
        // The rest of its last page is not committed, so it is not paid for.
        let bytes = bytes.max(1).next_multiple_of(BYTES_IN_PAGE);
        let extent = bytes.next_multiple_of(PAGE_BYTES);
        let node = self.memory.topology.current_node();
        let allocate = || self.large.allocate(node, bytes, false);
        let start = self.budget.pay(node, bytes, allocate);
        let start = self.failures.noting(start, bytes)?;
        for (index, page) in pieces(start..start + extent, PAGE_BYTES)
            .enumerate()
            .skip(1)
        {
            self.table
                .at(page.start)
                .assign(kind, PageRole::Tail, index);
        }
        self.table
            .at(start)
            .assign(kind, PageRole::Head, bytes / BYTES_IN_PAGE);
        Some(start)
    }

    /// Lets `bytes` more be allocated without a collection, unless that would pass the greatest size.
    pub fn grow(&self, bytes: usize) -> bool {
        let mut limit = self.limit.lock().unwrap();
        let more = bytes
            .min(self.memory.max_bytes)
            .next_multiple_of(PAGE_BYTES)
            .min(self.memory.max_bytes - limit.bytes);
        limit.bytes += more;
        self.budget.raise(more);
        self.memory.resize(limit.bytes);
        self.held_back.swap(0, Relaxed) > 0 || more > 0
    }

    /// True, once, after several collections in a row have let under 2% of the heap be allocated.
    /// The caller reports that memory is exhausted, instead of collecting for ever.
    ///
    /// Ask only after waiting for a collection: the program may have dropped data since an earlier one.
    pub fn overhead_limit_exceeded(&self) -> bool {
        self.failures.take_hopeless()
    }

    /// After a failure: whether other threads have taken what the last collection freed, so that the
    /// failure says nothing of whether `bytes` fit.
    pub fn was_outrun(&self, bytes: usize) -> bool {
        match SizeClasses::class_of(bytes) {
            Some(_) => self.supplied() >= self.memory.max_bytes / STARVED_DIVISOR,
            None => self.budget.spent() >= bytes,
        }
    }

    /// What is used is what the last collection found live, and all that threads have been given since.
    pub fn usage(&self) -> SpaceUsage {
        let limit = self.limit.lock().unwrap();
        let used = limit.last.live + self.supplied();
        SpaceUsage::new(used, limit.bytes, self.memory.max_bytes)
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
    /// A heap of so many `bytes`, in memory that is untouched. `refills` is where refills are
    /// counted, if they are.
    pub(crate) fn new(
        memory: Arc<Memory>,
        bytes: RangeInclusive<usize>,
        refills: Option<Arc<Refills>>,
    ) -> io::Result<Self> {
        let topology = &memory.topology;
        let nearest: Box<[_]> = topology
            .nodes()
            .map(|node| topology.nearest_first(node))
            .collect();
        let limit = Limit::new(bytes, SizingGoals::default());
        let budget = Budget::with_credit(nearest.len());
        budget.reset(limit.bytes);
        memory.resize(limit.bytes);
        let large = LargeObjects::new(memory.clone(), SpacePolicy::Fragmented, PAGE_BYTES)?;
        let mut kinds = Vec::new();
        Ok(Self {
            span: memory.span,
            large: Arc::new(large),
            table: memory.side_table(Lifetime::Region)?,
            marks: MarkBytes::new(&memory)?,
            empty: EmptyPages::new(memory.clone()),
            classes: SizeClasses::new(|bytes| new_kind(&mut kinds, bytes, [0; 4], nearest.len())),
            kinds: Mutex::new(kinds),
            budget,
            held_back: limit.held_back.into(),
            limit: Mutex::new(limit),
            times: Mutex::new([Instant::now(); 2]),
            recycled: nearest.iter().map(|_| Default::default()).collect(),
            failures: Default::default(),
            collecting: Default::default(),
            live_bytes: Default::default(),
            held_bytes: Default::default(),
            collections: Default::default(),
            last_archived_mark: Default::default(),
            memory,
            nearest,
            refills,
        })
    }

    pub(crate) fn set_sizing_goals(&self, goals: &SizingGoals) {
        let mut limit = self.limit.lock().unwrap();
        if limit.goals == *goals || self.collections() > 0 || self.supplied() > 0 {
            return limit.goals.clone_from(goals);
        }
        *limit = limit.with_goals(goals.clone());
        self.budget.reset(limit.bytes);
        self.held_back.store(limit.held_back, Relaxed);
        self.memory.resize(limit.bytes);
    }

    /// The node whose sources a page goes to.
    pub(super) fn node_of(&self, page: Address) -> NodeId {
        self.memory.regions.home(page).unwrap_or(NodeId::new(0))
    }

    /// A page with a free cell. Another node's is better than a collection.
    pub(super) fn take_page(&self, kind: &'static Kind) -> Option<Address> {
        let topology = &self.memory.topology;
        let node = if topology.follows_process_policy() {
            NodeId::new(0)
        } else {
            topology.current_node()
        };
        let nearest = &self.nearest[node.index()];
        let from_source = |node: &NodeId| {
            let source = &kind.sources[node.index()];
            source.started.pop().or_else(|| {
                let (page, free_bytes) = source.swept.pop()?;
                self.recycled[node.index()].fetch_add(free_bytes, Relaxed);
                Some(page)
            })
        };
        let empty = || {
            let page = self
                .budget
                .pay(node, PAGE_BYTES, || self.empty.take(nearest))?;
            self.table.at(page).assign(kind, PageRole::Cells, 0);
            Some(page)
        };
        let page = from_source(&node)
            .or_else(|| (!self.holds_back()).then(empty)?)
            .or_else(|| nearest.iter().find_map(from_source));
        let page = self.failures.noting(page, PAGE_BYTES)?;
        if let Some(refills) = &self.refills {
            refills.count(topology.current_cpu(), self.node_of(page) != node);
        }
        Some(page)
    }

    /// From `cell` on, the first cell before `end` that is not as `in_use` says, or else `end`.
    #[inline(always)]
    fn skip_cells(&self, kind: &Kind, mut cell: Address, end: Address, in_use: bool) -> Address {
        if self.table.at(end - 1).colour.load(Relaxed) == UNMARKED {
            return if in_use { cell } else { end };
        }
        while cell < end && self.marks.is_set(cell) == in_use {
            cell += kind.cell_bytes();
        }
        cell
    }

    /// Sweeps a page that the caller holds, up to the end of its next run of free cells. The run has
    /// at most `most_bytes`, which is at least one cell.
    #[inline]
    pub(super) fn next_run(
        &self,
        kind: &Kind,
        base: Address,
        most_bytes: usize,
    ) -> Option<Range<Address>> {
        let (page, end) = (self.table.at(base), base + kind.usable_bytes);
        let start = self.skip_cells(kind, base + page.extent(), end, true);
        let limit = start + kind.cell_offset(most_bytes.min(end - start));
        let run = start..self.skip_cells(kind, start, limit, false);
        page.set_extent(run.end - base);
        (!run.is_empty()).then_some(run)
    }

    /// Lets other threads have the free cells, if there are any, that the caller has left in a page.
    pub(super) fn share_page(&self, kind: &Kind, base: Address) {
        let (page, end) = (self.table.at(base), base + kind.usable_bytes);
        let next = self.skip_cells(kind, base + page.extent(), end, true);
        page.set_extent(next - base);
        if next < end {
            kind.sources[self.node_of(base).index()].started.push(base);
        }
    }

    /// Whether to collect now and keep the last empty pages. The more a cycle has had, the more it leaves.
    fn holds_back(&self) -> bool {
        let held_back = self.held_back.load(Relaxed);
        let left = self.budget.left_up_to(held_back);
        left < held_back && left < self.supplied() / 2
    }

    /// Gives the heap the pages of its first size, on all nodes alike.
    pub(crate) fn pretouch(&self, threads: usize) {
        let share = (SpacePolicy::Fragmented, self.budget.limit());
        self.memory.pretouch(&[share], threads);
    }

    /// The bytes that the program can expect to allocate before the next collection. Free cells
    /// serve only their own size, so they count only as far as the last cycle could use them.
    pub(crate) fn room(&self) -> usize {
        let last = self.limit.lock().unwrap().last;
        last.supplied
            .max(self.memory.max_bytes.saturating_sub(last.held))
    }

    pub(super) fn supplied(&self) -> usize {
        let recycled = self.recycled.iter().map(|bytes| bytes.load(Relaxed));
        self.budget.spent() + recycled.sum::<usize>()
    }

    /// Whether every allocation since the last collection has failed, and there was one.
    pub(crate) fn has_refused_all(&self) -> bool {
        self.failures.wanted() > 0 && self.supplied() == 0
    }

    /// Lets `bytes` more be allocated without a collection, whatever the greatest size.
    pub(crate) fn overcommit(&self, bytes: usize) {
        self.held_back.store(0, Relaxed);
        self.budget.raise(bytes.next_multiple_of(PAGE_BYTES));
        self.memory.overcommit(bytes.next_multiple_of(PAGE_BYTES));
    }

    /// Whether the next collection should free all that it may, soft references included.
    pub(crate) fn is_starving(&self) -> bool {
        self.limit.lock().unwrap().starved >= STARVED_BEFORE_EMERGENCY
    }
}
