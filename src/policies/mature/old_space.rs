//! The old regions, with their cards and the tables that a full collection needs.
//!
//! No object crosses the end of a region. There may be gaps between objects, so a bitmap says where
//! they start. That bitmap is clear in every region that is not old.

use super::forwarding::Forwarding;
use super::live_map::LiveMap;
use crate::allocation::RegionAllocator;
use crate::memory::{
    pieces, Bitmap, Cards, Lifetime, Memory, Role, SpacePolicy, CARD_BYTES, LARGE_OBJECT_BYTES,
    WORD_BYTES,
};
use crate::object::{bytes_of, object_at};
use crate::policies::large_objects::LargeObjects;
use crate::policies::space::Policy;
use crate::statistics::recording::Flow;
use crate::topology::NodeId;
use crate::tracing::prefetch::{prefetch, prefetch_lines};
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::metadata::side_metadata::SideMetadataSpec;
use crate::util::{Address, ObjectReference};
use crate::vm::{Scanning, VMBinding};
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;

/// How many runs of cards lie between one that is prefetched and one that is scanned.
const PREFETCHED_RUNS: usize = 2;

pub(crate) struct Mature {
    pub memory: Arc<Memory>,
    pub large: Arc<LargeObjects>,
    pub allocator: RegionAllocator,
    /// Set at the start of each small object.
    pub starts: Bitmap,
    pub cards: Cards,
    pub live: Arc<LiveMap>,
    pub forwarding: Forwarding,
    /// Whether a full collection is under way. It changes only between the scheduler's stages.
    pub(super) collecting: AtomicBool,
    /// The same for a remark, in which the marks say which old objects are live.
    pub remarking: AtomicBool,
    /// What a full collection has counted in young regions. The stages order it too.
    young_live: AtomicUsize,
}

impl Mature {
    /// `log_bits` are those of the object barrier, if that is in use.
    pub fn new(
        memory: Arc<Memory>,
        large: Arc<LargeObjects>,
        policy: SpacePolicy,
        log_bits: Option<SideMetadataSpec>,
    ) -> io::Result<Self> {
        let live = Arc::new(LiveMap::new(&memory)?);
        Ok(Self {
            allocator: RegionAllocator::for_copies(memory.clone(), Role::Old, policy),
            starts: Bitmap(memory.side_table(Lifetime::Region)?),
            cards: Cards::new(&memory, log_bits)?,
            forwarding: Forwarding::new(memory.clone(), live.clone())?,
            collecting: false.into(),
            remarking: false.into(),
            young_live: Default::default(),
            live,
            large,
            memory,
        })
    }

    /// From `least` to `desired` bytes, both whole cards, with their cards clean.
    pub fn allocate(&self, node: NodeId, least: usize, desired: usize) -> Option<Range<Address>> {
        let buffer = self.allocator.allocate(node, least, desired)?;
        self.cards.clean(buffer.clone());
        Some(buffer)
    }

    /// A run of regions with `bytes` filled from its start, whose objects have yet to be recorded.
    pub fn allocate_run(&self, bytes: usize) -> Option<Range<Address>> {
        let (memory, region_bytes) = (&self.memory, self.memory.regions.bytes());
        let (policy, node) = (self.allocator.policy, memory.topology.current_node());
        let start = memory.take_regions(bytes.div_ceil(region_bytes), Role::Old, policy, node)?;
        let run = start..start + bytes.next_multiple_of(CARD_BYTES);
        let parts = pieces(run.clone(), region_bytes);
        if !memory.commit(start..run.end.align_up(BYTES_IN_PAGE)) {
            memory.free_regions(parts.map(|part| part.start));
            return None;
        }
        parts.for_each(|part| memory.regions.set_top(part.start, part.end));
        self.cards.clean(run.clone());
        Some(run)
    }

    /// Whether an object is old, or is being promoted where it lies. The mutators may be running.
    #[inline(always)]
    pub fn is_old(&self, object: Address) -> bool {
        match self.memory.regions.roles().of(object) {
            Role::Old | Role::Retained => true,
            Role::Large => self.large.is_old(object),
            _ => false,
        }
    }

    /// Whether concurrent marking has found an object dead, and it has yet to be swept. Nothing may read
    /// such an object, since its class and what it refers to may be gone.
    pub fn is_dead(&self, object: Address) -> bool {
        let regions = &self.memory.regions;
        regions.is_unswept(object, regions.role(object))
            && self.is_old(object)
            && !self.live.is_live(object)
    }

    /// Finds the live objects of one old region that lie on `runs` of cards, which are in order. It
    /// gives an array for each run, with the part that lies on it, and any other object once.
    #[inline(always)]
    pub fn for_each_on_cards<VM: VMBinding>(
        &self,
        runs: &[Range<Address>],
        mut visit: impl FnMut(ObjectReference, Option<Range<Address>>),
    ) {
        let Some(first) = runs.first() else { return };
        let region = self.memory.regions.around(first.start).start;
        let has_dead = self.memory.regions.is_unswept(region, Role::Old);
        let (mut visited_to, mut searched_to, mut overhanging) = (region, region, None);
        let prefetch_first_card = |run: &Range<Address>| {
            prefetch(self.starts.words().pointer(run.start));
            prefetch_lines(run.start, 0..CARD_BYTES);
        };
        runs.iter()
            .take(PREFETCHED_RUNS)
            .for_each(prefetch_first_card);
        for (index, run) in runs.iter().enumerate() {
            if let Some(later) = runs.get(index + PREFETCHED_RUNS) {
                prefetch_first_card(later);
            }
            overhanging = self.starts.last_set(searched_to..run.start).or(overhanging);
            searched_to = run.start;
            let mut next = visited_to.max(overhanging.unwrap_or(run.start));
            loop {
                let start = self.starts.find(true, next..run.end);
                if start == run.end {
                    break;
                }
                next = start + WORD_BYTES;
                if has_dead && !self.live.is_live(start) {
                    continue;
                }
                let object = object_at(start);
                if VM::VMScanning::is_reference_array(object) {
                    let end = start + bytes_of::<VM>(object);
                    visit(object, Some(start.max(run.start)..end.min(run.end)));
                } else if start >= run.start || start + bytes_of::<VM>(object) > run.start {
                    visit(object, None);
                    visited_to = next;
                }
            }
        }
    }

    /// Visits the old objects that start in whole regions, and says of each whether it may refer to a young one.
    #[inline]
    pub fn for_each_object(
        &self,
        range: Range<Address>,
        mut visit: impl FnMut(ObjectReference, bool),
    ) {
        let regions = &self.memory.regions;
        for region in
            regions.with_role_among(regions.indices(range.clone()), |role| role == Role::Old)
        {
            let filled = regions.filled(region);
            let (has_dirty, has_dead) = (
                self.cards.any_dirty(filled.clone()),
                regions.is_unswept(region, Role::Old),
            );
            for (index, word) in self.starts.words().over(filled.clone()).iter().enumerate() {
                let mut bits = word.load(Relaxed);
                while bits != 0 {
                    let start =
                        region + index * CARD_BYTES + bits.trailing_zeros() as usize * WORD_BYTES;
                    bits &= bits - 1;
                    let extent = || start..self.starts.find(true, start + WORD_BYTES..filled.end);
                    if !has_dead || self.live.is_live(start) {
                        visit(
                            object_at(start),
                            has_dirty && self.cards.any_dirty(extent()),
                        );
                    }
                }
            }
        }
        for pages in self
            .large
            .old_objects_touching(std::slice::from_ref(&range))
        {
            if pages.start >= range.start && !self.is_dead(pages.start) {
                visit(object_at(pages.start), self.cards.any_dirty(pages));
            }
        }
    }

    /// Forgets the objects of an old region that is to be freed or evacuated.
    pub fn forget_objects(&self, region: Address) {
        self.starts.clear(self.memory.regions.around(region));
        self.cards
            .clear_log_bits(self.memory.regions.around(region));
    }

    /// Forgets the objects and dirty cards of a region that the caller holds.
    pub(super) fn wipe(&self, region: Address) {
        self.starts.clear(self.memory.regions.around(region));
        self.cards.clean(self.memory.regions.around(region));
    }

    /// After marking: counts the live bytes of regions of small objects, and frees those that have none.
    pub(super) fn count(&self, batch: impl IntoIterator<Item = Range<Address>>) {
        let (regions, mut dead, mut young_live) = (&self.memory.regions, Vec::new(), 0);
        for region in batch {
            let (start, live) = (region.start, self.live.count(region));
            regions.set_live_bytes(start, live);
            regions.record(Flow::Marked, start, live);
            if regions.role(start) != Role::Old {
                regions.record(Flow::Promoted, start, live);
                young_live += live;
            }
            dead.extend((live == 0).then_some(start));
        }
        self.young_live.fetch_add(young_live, Relaxed);
        self.free(&dead);
    }

    /// The bytes of the small young objects that have survived full collections since the last call.
    pub fn take_young_live(&self) -> usize {
        self.young_live.swap(0, Relaxed)
    }

    /// The parts of the heap that `clear_tables` takes. Each has whole pages of every table.
    pub fn table_parts(&self) -> impl Iterator<Item = Range<Address>> {
        pieces(self.memory.used_addresses(), 256 << 20)
    }

    /// Forgets the marks and the new addresses in one part, and gives their memory back.
    pub fn clear_tables(&self, part: Range<Address>) {
        self.forwarding.clear(part.clone());
        self.live.clear(part);
    }

    /// Frees regions of small objects, old or young.
    pub fn free(&self, regions: &[Address]) {
        let table = &self.memory.regions;
        for &region in regions {
            if table.role(region) == Role::Old {
                self.forget_objects(region);
            }
        }
        self.memory.free_regions(regions.iter().copied());
    }

    /// Lets promotion go on in the regions that have room for any small object.
    pub(super) fn finish_compaction(&self) {
        self.collecting.store(false, Relaxed);
        self.memory.clear_out_of_regions();
        let regions = &self.memory.regions;
        self.allocator.reset();
        for region in regions.with_role(|role| role == Role::Old) {
            let room = regions.around(region).end - regions.filled(region).end;
            if room >= LARGE_OBJECT_BYTES && self.memory.suits(region, self.allocator.policy) {
                self.allocator.reopen(region);
            }
        }
    }
}

/// A full collection marks and moves the objects of every policy, so it answers for them all.
impl<VM: VMBinding> Policy<VM> for Mature {
    const NAME: &'static str = "mature";
    const MOVES: bool = true;

    fn holds(role: Role) -> bool {
        role == Role::Old
    }

    fn is_live(&self, object: ObjectReference) -> Option<bool> {
        let has_marks = self.collecting.load(Relaxed) || self.remarking.load(Relaxed);
        has_marks.then(|| self.live.is_live(object.to_raw_address()))
    }

    fn forwarded(&self, object: ObjectReference) -> Option<ObjectReference> {
        (self.collecting.load(Relaxed)).then(|| self.forwarding.of(object))?
    }
}
