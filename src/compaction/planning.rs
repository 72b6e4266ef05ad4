//! Chooses which regions stay, and packs the others' objects into as few regions as hold them.
//!
//! A group takes its sources in order, old ones first, and fills those old ones in the same order
//! before it takes free regions. So an object never lands on one that has yet to move.

use super::forwarding::Route;
use super::Compaction;
use crate::topology::NodeId;
use crate::util::Address;
use itertools::Itertools;
use std::collections::BTreeMap;
use std::ops::Range;

/// A region stays if at most this share of it is dead...
const MOST_DEAD_SHARE: f64 = 1.0 / 8.0;
/// ...and if such dead objects cannot add up to more than this share of the free memory.
const DEAD_SHARE_OF_FREE: f64 = 1.0 / 16.0;

/// Enough groups to even out the workers' loads. Each leaves one region partly filled.
const GROUPS_PER_WORKER: usize = 4;
const LEAST_GROUP_REGIONS: usize = 4;

/// The filled part of a region, and its live bytes.
pub(super) struct Source {
    pub extent: Range<Address>,
    pub live: usize,
}

/// Regions that one packet slides.
pub(super) struct Group {
    pub home: Option<NodeId>,
    /// In order: parts of regions, and where their live bytes go.
    pub moves: Vec<(Range<Address>, Address)>,
    /// The regions that they go to.
    pub targets: Vec<Address>,
    /// Old regions that are empty afterwards.
    pub emptied: Vec<Address>,
}

pub(super) struct Plan {
    pub staying: Vec<Range<Address>>,
    pub groups: Vec<Group>,
}

/// The sources whose objects move.
#[derive(Default)]
struct Moving {
    old: Vec<Source>,
    young: Vec<Source>,
}

impl Moving {
    fn live_bytes(&self) -> usize {
        live_bytes(&self.old) + live_bytes(&self.young)
    }
}

pub(super) fn plan(compaction: &Compaction, mut sources: Vec<Source>, workers: usize) -> Plan {
    let heap = &compaction.heap;
    let region_bytes = heap.regions.bytes();
    sources.sort_unstable_by_key(|source| source.extent.start);
    let live = live_bytes(&sources);
    let free = heap
        .max_bytes
        .saturating_sub(live + heap.large.survivor_bytes() + heap.shortage.wanted());
    let dead_share = MOST_DEAD_SHARE.min(DEAD_SHARE_OF_FREE * free as f64 / live.max(1) as f64);

    let mut staying = Vec::new();
    let mut by_node: BTreeMap<Option<NodeId>, Moving> = BTreeMap::new();
    let by_nodes = compaction.node_local && heap.old.pool.is_fragmented();
    for source in sources {
        let filled = source.extent.end - source.extent.start;
        let dense = (filled - source.live) as f64 <= dead_share * source.live as f64;
        let home = heap.regions.home(source.extent.start).filter(|_| by_nodes);
        let Moving { old, young } = by_node.entry(home).or_default();
        match (heap.old.span.contains(source.extent.start), source.live) {
            (false, 0) => {}
            (false, _) => young.push(source),
            (true, 0) => heap.old.pool.free(source.extent.start),
            (true, _) if dense && filled >= region_bytes / 4 * 3 => {
                heap.old.put_back(source.extent.end);
                staying.push(source.extent);
            }
            (true, _) => old.push(source),
        }
    }

    // The heap's reserve covers the young regions, and one group for each node. More need more to spare.
    let young: usize = by_node.values().map(|moving| moving.young.len()).sum();
    let spare = heap
        .old
        .pool
        .free_regions()
        .saturating_sub(young + young.div_ceil(5) + by_node.len());
    let moving_bytes: usize = by_node.values().map(Moving::live_bytes).sum();
    let group_bytes = (moving_bytes / (GROUPS_PER_WORKER * workers).min(spare).max(1))
        .max(LEAST_GROUP_REGIONS * region_bytes);
    let mut nodes = heap
        .regions
        .topology()
        .nodes()
        .collect_vec()
        .into_iter()
        .cycle();
    let mut groups = Vec::new();
    for (home, moving) in &by_node {
        let count = (moving.live_bytes() / group_bytes).max(1);
        for (old, young) in slices(&moving.old, count).zip(slices(&moving.young, count)) {
            let node = home.or(nodes.next()).expect("there is a node");
            groups.push(pack(compaction, old, young, node));
        }
    }
    Plan { staying, groups }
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

fn pack(compaction: &Compaction, old: &[Source], young: &[Source], node: NodeId) -> Group {
    let Compaction {
        heap,
        live,
        forwarding,
        ..
    } = compaction;
    let mut own = old.iter().map(|source| source.extent.start);
    let (mut moves, mut targets) = (Vec::new(), Vec::new());
    let mut room = Address::ZERO..Address::ZERO;
    let close = |room: &Range<Address>| {
        if !room.start.is_zero() {
            heap.old.put_back(room.start);
        }
    };
    for source in old.iter().chain(young) {
        let Range { start, end } = source.extent;
        let (mut cut, mut near, mut rest) = (start, room.start, source.live);
        if rest > room.end - room.start {
            cut = live.cut(heap.regions.around(start), room.end - room.start);
            moves.push((start..cut, near));
            room.start += live.live_before(cut);
            rest -= live.live_before(cut);
            close(&room);
            let target = own
                .next()
                .unwrap_or_else(|| heap.old.take_region(node).region);
            targets.push(target);
            room = heap.regions.around(target);
            // An entry without a `near` would say that the region stays.
            near = if near.is_zero() { target } else { near };
        }
        let far = room.start;
        forwarding.route(start, Route { cut, near, far });
        moves.push((cut..end, far));
        room.start += rest;
    }
    close(&room);
    Group {
        home: targets
            .first()
            .and_then(|&target| heap.regions.home(target)),
        moves,
        targets,
        emptied: own.collect(),
    }
}
