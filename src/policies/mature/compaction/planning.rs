//! Chooses which regions stay, and packs the others' objects into as few regions as hold them.
//!
//! A group takes its sources in order, and fills only sources that it has reached. So an object never
//! lands on one that has yet to move. Where a source is not placed as the old generation should be,
//! a free region is filled instead, if the budget has room for it.

use crate::memory::{Role, SpacePolicy, CARD_BYTES};
use crate::policies::mature::forwarding::Route;
use crate::policies::mature::old_space::Mature;
use crate::topology::NodeId;
use crate::util::Address;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Mutex;

/// A region stays if at most this share of it is dead...
const MOST_DEAD_SHARE: f64 = 1.0 / 8.0;
/// ...and if such dead objects cannot add up to more than this share of the free memory.
const DEAD_SHARE_OF_FREE: f64 = 1.0 / 16.0;

/// The live bytes of a group, in regions, unless that would make too many.
const GROUP_REGIONS: usize = 2;
/// Each group leaves a region partly filled, so there is at most one for so many spare regions.
const SPARE_REGIONS_PER_GROUP: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Demands {
    /// The size of an allocation that is waiting for room.
    pub wanted: usize,
    /// The live large objects.
    pub large_bytes: usize,
    pub node_local: bool,
}

/// The filled part of a region, and its live bytes.
#[derive(Clone)]
struct Source {
    extent: Range<Address>,
    live: usize,
}

/// Regions that one packet slides.
#[derive(Default)]
pub(super) struct Group {
    pub home: Option<NodeId>,
    pub routes: Vec<(Address, Route)>,
    /// In order: parts of regions, and where their live bytes go.
    pub moves: Vec<(Range<Address>, Address)>,
    /// The parts of regions that they fill. Their pages are reserved.
    pub targets: Vec<Range<Address>>,
    /// Regions that are empty afterwards.
    pub emptied: Vec<Address>,
}

#[derive(Default)]
pub(super) struct Plan {
    /// The filled parts of the regions that stay.
    pub staying: Vec<Range<Address>>,
    pub groups: Vec<Group>,
    /// The budget that will be left.
    pub free_bytes: usize,
}

/// The sources of a group that has yet to be planned.
pub(super) struct Unpacked {
    node: NodeId,
    sources: Vec<Source>,
}

impl Unpacked {
    /// Adds the group to the plan. Any number of groups may be packed at once.
    pub fn pack(self, mature: &Mature, plan: &Mutex<Plan>) {
        let mut staying = Vec::new();
        let group = Packer::new(mature, self.node).pack(&self.sources, &mut staying);
        make_old(mature, group.targets.iter().chain(&staying));
        let mut plan = plan.lock().unwrap();
        plan.groups.push(group);
        plan.staying.extend(staying);
    }
}

fn make_old<'r>(mature: &Mature, filled: impl Iterator<Item = &'r Range<Address>>) {
    let regions = &mature.memory.regions;
    for filled in filled {
        regions.set_role(filled.start, Role::Old);
        // Promotion goes on from a new card, so that it shares none with a worker that scans.
        regions.set_top(filled.start, filled.end.align_up(CARD_BYTES));
    }
}

/// Once the regions have been counted: the plan without its groups, and the groups to add to it.
pub(super) fn plan(mature: &Mature, demands: Demands) -> (Plan, Vec<Unpacked>) {
    let (memory, regions) = (&mature.memory, &mature.memory.regions);
    let small = regions.with_role(|role| role != Role::Large);
    let source = |region| Source {
        extent: regions.filled(region),
        live: regions.live_bytes(region),
    };
    let sources: Vec<_> = small.map(source).collect();

    let live = live_bytes(&sources);
    let free_bytes = memory.max_bytes.saturating_sub(live + demands.large_bytes);
    let free = free_bytes.saturating_sub(demands.wanted);
    let dead_share = MOST_DEAD_SHARE.min(DEAD_SHARE_OF_FREE * free as f64 / live.max(1) as f64);
    let spare_bytes = free + (memory.span.bytes - memory.max_bytes);
    let most_groups = spare_bytes / regions.bytes() / SPARE_REGIONS_PER_GROUP;
    let policy = mature.allocator.policy;
    let by_nodes = demands.node_local
        && policy == SpacePolicy::Fragmented
        && most_groups >= memory.topology.node_count() / 4;

    let mut plan = Plan {
        free_bytes,
        ..Plan::default()
    };
    let mut moving: BTreeMap<Option<NodeId>, Vec<Source>> = BTreeMap::new();
    for source in sources {
        let region = source.extent.start;
        let filled = source.extent.end - region;
        // The end of a region costs no pages, so it is waste only where addresses are scarce.
        let taken = if spare_bytes < live {
            regions.bytes()
        } else {
            filled
        };
        let is_dense = (taken - source.live) as f64 <= dead_share * source.live as f64
            && filled >= regions.bytes() / 4 * 3;
        if regions.is_pinned(region) || is_dense && memory.suits(region, policy) {
            plan.staying.push(source.extent);
        } else {
            let home = regions.home(region).filter(|_| by_nodes);
            moving.entry(home).or_default().push(source);
        }
    }

    let moving_bytes: usize = moving.values().map(|sources| live_bytes(sources)).sum();
    let group_bytes = (moving_bytes / most_groups.max(1)).max(GROUP_REGIONS * regions.bytes());
    let (mut nodes, mut groups) = (memory.topology.nodes().cycle(), Vec::new());
    for (home, sources) in &moving {
        for slice in slices(sources, (live_bytes(sources) / group_bytes).max(1)) {
            let node = home.or(nodes.next()).expect("there is a node");
            let sources = slice.to_vec();
            groups.push(Unpacked { node, sources });
        }
    }
    make_old(mature, plan.staying.iter());
    (plan, groups)
}

fn live_bytes(sources: &[Source]) -> usize {
    sources.iter().map(|source| source.live).sum()
}

/// Exactly `count` consecutive slices with about the same live bytes.
fn slices(mut sources: &[Source], count: usize) -> impl Iterator<Item = &[Source]> {
    let (total, mut taken) = (live_bytes(sources), 0);
    (1..=count).map(move |slice| {
        let length = sources.iter().take_while(|source| {
            let wanted = taken < total * slice / count;
            taken += if wanted { source.live } else { 0 };
            wanted
        });
        let (head, rest) = sources.split_at(length.count());
        sources = rest;
        head
    })
}

/// Plans one group.
struct Packer<'m> {
    mature: &'m Mature,
    node: NodeId,
    group: Group,
    /// What is left of the last target.
    room: Range<Address>,
    /// The sources so far that are not targets: those that are placed as they should be, and the others.
    vacated: [VecDeque<Range<Address>>; 2],
}

impl<'m> Packer<'m> {
    fn new(mature: &'m Mature, node: NodeId) -> Self {
        Self {
            mature,
            node,
            group: Group::default(),
            room: Address::ZERO..Address::ZERO,
            vacated: Default::default(),
        }
    }

    /// A source that finds no room, because the budget is spent, is added to `staying`.
    fn pack(mut self, sources: &[Source], staying: &mut Vec<Range<Address>>) -> Group {
        for source in sources {
            if self.add(source).is_none() {
                self.group
                    .emptied
                    .retain(|&region| region != source.extent.start);
                staying.push(source.extent.clone());
            }
        }
        let Self { mut group, .. } = self;
        let vacated = self.vacated.into_iter().flatten();
        group.emptied.extend(vacated.map(|extent| extent.start));
        let regions = &self.mature.memory.regions;
        group.home = (group.targets.first()).and_then(|target| regions.home(target.start));
        group
    }

    fn add(&mut self, source: &Source) -> Option<()> {
        let Mature { memory, live, .. } = self.mature;
        let Range { start, end } = source.extent;
        let is_misplaced = !memory.suits(start, self.mature.allocator.policy);
        self.vacated[usize::from(is_misplaced)].push_back(start..end);
        let (mut cut, mut near, mut rest) = (start, self.room.start, source.live);
        if rest > self.room.end - self.room.start {
            cut = live.cut(
                memory.regions.around(start),
                self.room.end - self.room.start,
            );
            rest -= live.live_before(cut);
            let target = self.next_target(rest)?;
            if self.group.targets.is_empty() {
                // An entry without a `near` would say that the region stays.
                near = target.start;
            } else {
                self.fill(start..cut, live.live_before(cut));
            }
            self.group.targets.push(target.start..target.start);
            self.room = target;
        }
        let far = self.room.start;
        self.group.routes.push((start, Route { cut, near, far }));
        self.fill(cut..end, rest);
        Some(())
    }

    fn fill(&mut self, part: Range<Address>, live: usize) {
        self.group.moves.push((part, self.room.start));
        self.room.start += live;
        self.group.targets.last_mut().expect("there is room").end = self.room.start;
    }

    /// Reserved room for at least `bytes`, from the start of a region.
    fn next_target(&mut self, bytes: usize) -> Option<Range<Address>> {
        (self.reuse(0, bytes))
            .or_else(|| self.take_free_region())
            .or_else(|| self.reuse(1, bytes))
    }

    fn reuse(&mut self, queue: usize, bytes: usize) -> Option<Range<Address>> {
        let memory = &self.mature.memory;
        while let Some(Range { start, end }) = self.vacated[queue].pop_front() {
            let ends = [memory.regions.around(start).end, end, start + bytes];
            let mut rooms = ends.into_iter().filter(|&end| end - start >= bytes);
            match rooms.find(|&end| memory.reserve(start..end)) {
                Some(end) => return Some(start..end),
                None => self.group.emptied.push(start),
            }
        }
        None
    }

    fn take_free_region(&self) -> Option<Range<Address>> {
        let (memory, policy) = (&self.mature.memory, self.mature.allocator.policy);
        if memory.free_bytes() < memory.regions.bytes() {
            return None;
        }
        let region = memory.take_regions(1, Role::Old, policy, self.node)?;
        let room = memory.regions.around(region);
        if memory.suits(region, policy) && memory.reserve(room.clone()) {
            return Some(room);
        }
        memory.free_regions([region]);
        None
    }
}
