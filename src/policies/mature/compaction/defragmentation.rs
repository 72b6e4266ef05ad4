//! Plans how to make a long run of free addresses, when the budget has room for an allocation but the
//! addresses do not. That happens mostly where the reservation is hardly larger than the heap.
//!
//! It picks an *interval* of regions that has enough free addresses in all, and nothing that must not
//! move. The interval is then sorted: regions of small objects first, large objects side by side
//! after them, and the free addresses last.

use super::planning::Plan;
use crate::memory::{Memory, RegionTable, Role, LARGE_OBJECT_BYTES};
use crate::policies::large_objects::LargeObject;
use crate::policies::mature::forwarding::{Forwarding, Route};
use crate::util::Address;
use std::collections::BTreeMap;
use std::ops::Range;

/// What a region holds once the small objects have slid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Content {
    Free,
    Small,
    Large,
    /// Something that is pinned, or that never moves.
    Fixed,
}

#[derive(Clone, Copy)]
struct Region {
    content: Content,
    /// The bytes of the large objects that start in it.
    large_bytes: usize,
    /// Whether a large object reaches into it from the region below.
    continues: bool,
}

/// In regions.
#[derive(Clone, Copy)]
enum Goal {
    /// One run of this length.
    Run(usize),
    /// So many more than there are, or as many as can be had.
    More(usize),
}

pub(super) struct Interval {
    pub regions: Range<Address>,
    /// Where each region that moves goes. Those of large objects keep their order.
    pub moves: BTreeMap<Address, Address>,
    /// Where the small objects' regions end.
    pub small_end: Address,
    /// By address: each large object as it lies now, and where it ends up.
    pub large: Vec<(Range<Address>, Address)>,
}

#[derive(Default)]
pub(super) struct Defragmentation {
    pub intervals: Vec<Interval>,
}

impl Defragmentation {
    /// It has no interval unless one is needed, and helps.
    pub fn plan(memory: &Memory, plan: &Plan, large: &[LargeObject], wanted: usize) -> Self {
        let wants_run = (LARGE_OBJECT_BYTES + 1..=plan.free_bytes).contains(&wanted);
        if !wants_run && !memory.is_out_of_regions() {
            return Self::default();
        }
        let (table, map) = (&memory.regions, survey(&memory.regions, plan, large));
        let free_runs = map.split(|region| region.content != Content::Free);
        let (longest, free) = free_runs.fold((0, 0), |(longest, free), run| {
            (run.len().max(longest), free + run.len())
        });
        let (run, enough) = (
            wanted.div_ceil(table.bytes()),
            plan.free_bytes / table.bytes() / 2,
        );
        let goal = if wants_run && longest < run {
            Goal::Run(run)
        } else if free < enough {
            Goal::More(2 * enough - free)
        } else {
            return Self::default();
        };
        let mut large: Vec<_> = large.iter().map(|object| object.pages.clone()).collect();
        large.sort_unstable_by_key(|pages| pages.start);
        let chosen = choose(&map, goal, table.bytes()).into_iter();
        let opened = chosen.filter(|interval| memory.open(table.start(interval.end)));
        Self {
            intervals: opened
                .map(|interval| sort(table, &map, interval, &large))
                .collect(),
        }
    }

    /// Tells the forwarding table where the objects are after both the sliding and this.
    pub fn publish(&self, plan: &Plan, forwarding: &Forwarding, table: &RegionTable) {
        let moves = self.intervals.iter().flat_map(|interval| &interval.moves);
        let moves: BTreeMap<Address, Address> = moves.map(|(&from, &to)| (from, to)).collect();
        let in_the_end = |address: Address| {
            let region = table.around(address).start;
            moves
                .get(&region)
                .map_or(address, |&to| to + (address - region))
        };
        for &(region, Route { cut, near, far }) in
            plan.groups.iter().flat_map(|group| &group.routes)
        {
            let (near, far) = (in_the_end(near), in_the_end(far));
            forwarding.slide(region, Route { cut, near, far });
        }
        for extent in &plan.staying {
            if let Some(&to) = moves.get(&extent.start) {
                forwarding.move_region(extent.start, to);
            }
        }
        for (pages, to) in self.intervals.iter().flat_map(|interval| &interval.large) {
            forwarding.move_large(pages.start, *to);
        }
    }
}

fn survey(table: &RegionTable, plan: &Plan, large: &[LargeObject]) -> Vec<Region> {
    let region = |index| Region {
        content: match table.role(table.start(index)) {
            Role::Free => Content::Free,
            _ if table.is_pinned(table.start(index)) => Content::Fixed,
            Role::Large => Content::Large,
            _ => Content::Small,
        },
        large_bytes: 0,
        continues: false,
    };
    let mut map: Vec<_> = (0..table.count()).map(region).collect();
    for &emptied in plan.groups.iter().flat_map(|group| &group.emptied) {
        map[table.index(emptied)].content = Content::Free;
    }
    for LargeObject { pages, is_movable } in large {
        let regions = &mut map[table.indices(pages.clone())];
        regions[0].large_bytes += pages.end - pages.start;
        regions[1..]
            .iter_mut()
            .for_each(|region| region.continues = true);
        if !is_movable {
            regions[0].content = Content::Fixed;
        }
    }
    map
}

/// Searches from the top down, since that is where the free addresses tend to be. No interval cuts
/// through a large object.
fn choose(map: &[Region], mut goal: Goal, region_bytes: usize) -> Vec<Range<usize>> {
    let mut chosen = Vec::new();
    let mut end = map.len();
    while end > 0 {
        let (mut small, mut large_bytes, mut free) = (0, 0, 0);
        let (mut start, mut best, mut is_met) = (end, None, false);
        let is_boundary = |index: usize| map.get(index).is_none_or(|region| !region.continues);
        while !is_met && is_boundary(end) && start > 0 && map[start - 1].content != Content::Fixed {
            start -= 1;
            small += usize::from(map[start].content == Content::Small);
            free += usize::from(map[start].content == Content::Free);
            large_bytes += map[start].large_bytes;
            if is_boundary(start) {
                let run = end - start - small - large_bytes.div_ceil(region_bytes);
                is_met = match goal {
                    Goal::Run(length) => run >= length,
                    Goal::More(count) => run - free >= count,
                };
                best = Some((start..end, run - free));
            }
        }
        match (goal, best) {
            (_, Some((interval, _))) if is_met => {
                chosen.push(interval);
                break;
            }
            (Goal::More(count), Some((interval, gain @ 1..))) => {
                chosen.push(interval);
                goal = Goal::More(count - gain);
            }
            _ => {}
        }
        end = start.saturating_sub(1);
    }
    chosen
}

/// `large` is all large objects, by address.
fn sort(
    table: &RegionTable,
    map: &[Region],
    interval: Range<usize>,
    large: &[Range<Address>],
) -> Interval {
    let with = |content| (interval.clone()).filter(move |&index| map[index].content == content);
    let small_end = interval.start + with(Content::Small).count();
    let vacant = (interval.start..small_end).filter(|&index| map[index].content != Content::Small);
    let small_moves = with(Content::Small)
        .filter(|&index| index >= small_end)
        .zip(vacant);
    let moves = small_moves.chain(with(Content::Large).zip(small_end..));
    let moves = moves.filter(|(from, to)| from != to);

    let regions = table.addresses(interval.clone());
    let first = large.partition_point(|pages| pages.start < regions.start);
    let within = large[first..]
        .iter()
        .take_while(|pages| pages.start < regions.end);
    let packed = within.scan(table.start(small_end), |next, pages| {
        let to = *next;
        *next += pages.end - pages.start;
        Some((pages.clone(), to))
    });
    Interval {
        moves: moves
            .map(|(from, to)| (table.start(from), table.start(to)))
            .collect(),
        small_end: table.start(small_end),
        large: packed.collect(),
        regions,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `.` is free, `s` small and `#` fixed. A digit starts large objects of so many quarters of a
    /// region, and `-` continues one.
    fn chosen(picture: &str, goal: Goal) -> Vec<(usize, usize)> {
        let region = |sign: char| Region {
            content: match sign {
                '.' => Content::Free,
                's' => Content::Small,
                '#' => Content::Fixed,
                _ => Content::Large,
            },
            large_bytes: sign.to_digit(10).unwrap_or(0) as usize,
            continues: sign == '-',
        };
        let map: Vec<_> = picture.chars().map(region).collect();
        let intervals = choose(&map, goal, 4).into_iter();
        intervals.map(|range| (range.start, range.end)).collect()
    }

    #[test]
    fn an_interval_is_no_longer_than_the_run_needs() {
        assert_eq!(chosen("s.s.s.s.", Goal::Run(2)), [(5, 8)]);
        assert_eq!(chosen("s1111s", Goal::Run(3)), [(1, 6)]);
    }

    #[test]
    fn an_interval_holds_nothing_fixed_and_no_part_of_an_object() {
        assert_eq!(chosen(".s.s#.s", Goal::Run(2)), [(0, 4)]);
        assert_eq!(chosen("#--.s.", Goal::Run(3)), []);
        assert_eq!(chosen("..5-.", Goal::Run(2)), [(1, 5)]);
    }

    #[test]
    fn more_regions_are_gathered_from_as_many_intervals_as_it_takes() {
        assert_eq!(chosen("11#s.#111", Goal::More(9)), [(6, 9), (0, 2)]);
    }
}
