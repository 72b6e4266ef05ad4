//! Random operations on the memory layer, checked against plain sets and vectors.

use super::fixture::{for_each_seed, random_memory, random_node, resident_bytes};
use super::*;
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::Address;
use fastrand::Rng;
use std::collections::BTreeSet;
use std::ops::Range;

const POLICIES: [SpacePolicy; 4] = [
    SpacePolicy::Fragmented,
    SpacePolicy::Fragmented,
    SpacePolicy::Interleaved,
    SpacePolicy::FirstTouch,
];

fn runs_of(set: &BTreeSet<usize>) -> Vec<Range<usize>> {
    adjoining(set.iter().map(|&number| number..number + 1)).collect()
}

#[test]
fn free_runs_are_the_runs_of_a_set() {
    for_each_seed(50, |rng| {
        let (mut runs, mut set) = (FreeRuns::default(), BTreeSet::new());
        for _ in 0..300 {
            let start = rng.usize(..200);
            let range = start..start + rng.usize(1..12);
            assert_eq!(
                runs.contains(&range),
                range.clone().all(|n| set.contains(&n))
            );
            match rng.u32(..4) {
                0 => {
                    runs.remove(range.clone());
                    set.retain(|number| !range.contains(number));
                }
                1 => {
                    let fitting = runs_of(&set)
                        .into_iter()
                        .filter(|run| run.len() >= range.len());
                    let best = fitting.min_by_key(|run| (run.len(), run.start));
                    let taken = runs.take_best_fit(range.len());
                    assert_eq!(taken, best.map(|run| run.start..run.start + range.len()));
                    set.retain(|number| !taken.clone().is_some_and(|run| run.contains(number)));
                }
                _ if set.range(range.clone()).next().is_none() => {
                    set.extend(range.clone());
                    assert!(runs_of(&set).contains(&runs.insert(range)));
                }
                _ => {}
            }
            assert_eq!(Vec::from_iter(runs.runs()), runs_of(&set));
        }
    });
}

#[test]
fn the_pools_give_each_region_once_and_refuse_only_if_no_run_is_free() {
    for_each_seed(40, |rng| {
        let memory = random_memory(rng, 64 * MIB, 64 * MIB);
        let table = &memory.regions;
        let (mut free, mut held) = (BTreeSet::from_iter(0..table.count()), Vec::new());
        for _ in 0..600 {
            if rng.u32(..5) < 2 && !held.is_empty() {
                let run: Range<usize> = held.swap_remove(rng.usize(..held.len()));
                memory.free_regions(run.clone().map(|index| table.start(index)));
                free.extend(run);
            } else {
                let count = if rng.bool() { 1 } else { rng.usize(1..12) };
                let (policy, node) = (rng.choice(POLICIES).unwrap(), random_node(rng, &memory));
                let taken = memory.take_regions(count, Role::Old, policy, node);
                let longest = runs_of(&free).iter().map(Range::len).max().unwrap_or(0);
                assert_eq!(taken.is_some(), longest >= count);
                let Some(start) = taken else { continue };
                let run = table.index(start)..table.index(start) + count;
                assert!(run.clone().all(|index| free.remove(&index)));
                held.push(run);
            }
            let old = table
                .with_role(|role| role == Role::Old)
                .map(|region| table.index(region));
            assert!(old.eq((0..table.count()).filter(|index| !free.contains(index))));
        }
    });
}

#[test]
fn a_region_is_on_its_threads_node_while_any_chunk_is_free() {
    for_each_seed(20, |rng| {
        let memory = random_memory(rng, 64 * MIB, 256 * MIB);
        for _ in 0..20 {
            // Each round wants other nodes than the last, so chunks must change hands.
            let nodes = [(); 3].map(|()| random_node(rng, &memory));
            let take = |_| {
                let node = rng.choice(nodes).unwrap();
                let region = memory.take_regions(1, Role::Eden, SpacePolicy::Fragmented, node);
                let home = memory.regions.home(region.unwrap());
                assert_eq!(home, (memory.topology.node_count() > 1).then_some(node));
                region.unwrap()
            };
            let regions: Vec<_> = (0..128 * MIB / memory.regions.bytes()).map(take).collect();
            memory.free_regions(regions);
        }
    });
}

#[test]
fn the_region_table_counts_pins_and_keeps_the_highest_top() {
    for_each_seed(10, |rng| {
        let memory = random_memory(rng, 8 * MIB, 8 * MIB);
        let table = &memory.regions;
        let mut model = vec![(0, 0); table.count()];
        for _ in 0..2000 {
            let address = memory.span.start + rng.usize(..memory.span.bytes);
            let (region, (pins, top)) = (table.around(address), &mut model[table.index(address)]);
            if rng.bool() || *pins == 0 {
                table.pin(address);
                *pins += 1;
            } else {
                table.unpin(region.start);
                *pins -= 1;
            }
            table.raise_top(address + 1usize);
            *top = (address + 1usize - region.start).max(*top);
            assert_eq!(table.is_pinned(region.end - 1), *pins > 0);
            assert_eq!(table.filled(address), region.start..region.start + *top);
        }
        assert_eq!(table.role(memory.span.end()), Role::Free);
    });
}

/// Commits runs of pages at random, writes their own addresses to them, and gives them up again.
fn churn_pages(
    rng: &mut Rng,
    memory: &Memory,
    own: Range<Address>,
    check: impl Fn(&[Range<Address>]),
) {
    let words = |run: &Range<Address>| pieces(run.clone(), BYTES_IN_PAGE).map(|page| page.start);
    let mut held: Vec<Range<Address>> = Vec::new();
    for _ in 0..400 {
        let start = own.start + rng.usize(..own.end - own.start) / BYTES_IN_PAGE * BYTES_IN_PAGE;
        let most_pages = if rng.bool() { 5 } else { 700 };
        let run = start
            ..own
                .end
                .min(start + rng.usize(1..most_pages) * BYTES_IN_PAGE);
        let is_free = held
            .iter()
            .all(|other| other.end <= run.start || run.end <= other.start);
        if is_free && memory.commit(run.clone()) {
            // SAFETY: the pages are committed, and this thread's.
            words(&run).for_each(|word| unsafe { word.store(word) });
            held.push(run);
        } else if !held.is_empty() {
            let run = held.swap_remove(rng.usize(..held.len()));
            // SAFETY: as above.
            assert!(words(&run).all(|word| unsafe { word.load::<Address>() } == word));
            memory.uncommit(run.clone());
            if rng.u32(..4) == 0 {
                memory.release_idle(run);
            }
        }
        check(&held);
    }
}

fn memory_with_all_regions_taken(rng: &mut Rng) -> std::sync::Arc<Memory> {
    let memory = random_memory(rng, 6 * MIB, 32 * MIB);
    let (count, node) = (memory.regions.count(), random_node(rng, &memory));
    assert!(memory
        .take_regions(count, Role::Large, SpacePolicy::Fragmented, node)
        .is_some());
    memory
}

#[test]
fn resident_pages_stay_within_the_budget_and_committed_ones_keep_their_content() {
    for_each_seed(24, |rng| {
        let memory = memory_with_all_regions_taken(rng);
        let page_bytes = memory.alignment_loss() / 2;
        churn_pages(rng, &memory, memory.span.range(), |held| {
            let pages = held
                .iter()
                .flat_map(|run| pieces(run.clone(), BYTES_IN_PAGE));
            let kernel_pages =
                BTreeSet::from_iter(pages.map(|page| page.start.align_down(page_bytes)));
            assert_eq!(memory.committed_bytes(), kernel_pages.len() * page_bytes);
            let counted = memory.resident_bytes();
            assert!([memory.committed_bytes(), counted, memory.max_bytes].is_sorted());
            assert!(resident_bytes(&memory) <= counted);
        });
    });
}

#[test]
fn threads_that_release_each_others_idle_pages_lose_no_committed_one() {
    for_each_seed(12, |rng| {
        let memory = memory_with_all_regions_taken(rng);
        std::thread::scope(|scope| {
            // The shares end inside blocks, and inside pages of the kernel's.
            for own in pieces(memory.span.range(), 5 * MIB + BYTES_IN_PAGE) {
                let (mut rng, memory) = (rng.fork(), &memory);
                let check = move |_: &[_]| assert!(memory.resident_bytes() <= memory.max_bytes);
                scope.spawn(move || churn_pages(&mut rng, memory, own, check));
            }
        });
        assert!(resident_bytes(&memory) <= memory.resident_bytes());
    });
}

#[test]
fn taking_the_dirty_cards_gives_exactly_those_that_were_dirtied_and_cleans_them() {
    for_each_seed(20, |rng| {
        let memory = memory_with_all_regions_taken(rng);
        let cards = Cards::new(&memory, None).unwrap();
        cards.clean(memory.span.range());
        let (mut dirty, mut runs) = (BTreeSet::new(), Vec::new());
        let address = |card: usize| memory.span.start + card * CARD_BYTES;
        for _ in 0..200 {
            let (offset, bytes) = (rng.usize(..MIB), rng.usize(1..5000));
            let start = memory.span.start + offset;
            cards.dirty_range(start..start + bytes);
            dirty.extend(offset / CARD_BYTES..=(offset + bytes - 1) / CARD_BYTES);

            let first = rng.usize(..MIB / CARD_BYTES);
            let area = first..first + rng.usize(1..200);
            let expected = runs_of(&dirty.range(area.clone()).copied().collect());
            let addresses = address(area.start)..address(area.end);
            assert_eq!(cards.any_dirty(addresses.clone()), !expected.is_empty());
            runs.clear();
            cards.take_dirty(addresses, &mut runs);
            let expected = expected
                .iter()
                .map(|run| address(run.start)..address(run.end));
            assert_eq!(runs, Vec::from_iter(expected));
            dirty.retain(|card| !area.contains(card));
        }
    });
}

#[test]
fn the_summary_shows_every_dirty_card_and_forgets_clean_ones_where_the_kernel_allows() {
    let probe = crate::topology::memory::Mapping::new(MIB).unwrap();
    let is_tracked = crate::topology::write_tracking::WriteTracker::new(probe.range()).is_ok();
    for_each_seed(6, |rng| {
        // It is large enough for more runs than one scan of the page tables gives.
        let memory = random_memory(rng, 8 * MIB, 2048 * MIB);
        let (count, node) = (memory.regions.count(), random_node(rng, &memory));
        assert!((memory.take_regions(count, Role::Old, SpacePolicy::Fragmented, node)).is_some());
        let cards = Cards::new(&memory, None).unwrap();
        cards.clean(memory.span.range());
        let mut least_read = usize::MAX;
        for round in 0..60 {
            let stores = if round < 20 {
                rng.choice([0, 3, 700]).unwrap()
            } else {
                rng.usize(..2)
            };
            let card =
                |_| (memory.span.start + rng.usize(..memory.span.bytes)).align_down(CARD_BYTES);
            let dirtied = BTreeSet::from_iter((0..stores).map(card));
            dirtied.iter().for_each(|&card| cards.dirty(card));
            let (read, mut runs) = (cards.possibly_dirty(&memory), Vec::new());
            least_read = least_read.min(read.iter().map(|run| run.end - run.start).sum());
            read.into_iter()
                .for_each(|run| cards.take_dirty(run, &mut runs));
            let found = runs.into_iter().flat_map(|run| pieces(run, CARD_BYTES));
            assert!(found.map(|card| card.start).eq(dirtied));
        }
        assert_eq!(least_read < memory.span.bytes / 8, is_tracked);
    });
}

#[test]
fn prefaulting_makes_up_the_shortfall_and_stays_within_the_target() {
    for_each_seed(12, |rng| {
        let memory = random_memory(rng, 64 * MIB, 256 * MIB);
        let (policy, node) = (rng.choice(POLICIES).unwrap(), random_node(rng, &memory));
        let prefault = |bytes| {
            for missing in memory.shortfall(vec![Demand {
                policy,
                node,
                bytes,
            }]) {
                let mut regions = 0..missing.bytes.div_ceil(memory.regions.bytes());
                regions.try_fold(0, |first, _| memory.prefault(policy, node, first));
            }
        };
        prefault(24 * MIB);
        prefault(40 * MIB);
        assert_eq!(
            (memory.committed_bytes(), memory.resident_bytes()),
            (0, 40 * MIB)
        );
        let taken = memory.take_at_hand(40 * MIB / memory.regions.bytes(), Role::Old, policy, node);
        assert!(taken
            .iter()
            .all(|&region| memory.commit(memory.regions.around(region))));
        assert_eq!(
            (memory.committed_bytes(), memory.resident_bytes()),
            (40 * MIB, 40 * MIB)
        );
        prefault(100 * MIB);
        assert_eq!(memory.resident_bytes(), 64 * MIB);
    });
}
