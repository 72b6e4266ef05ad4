//! Compacts random heaps of objects that are only bytes, and checks where each one ends up.

use super::defragmentation::Defragmentation;
use super::planning::{plan, Demands};
use super::relocation::relocate;
use crate::memory::fixture::{for_each_seed, random_memory, random_node};
use crate::memory::{pieces, Role, SpacePolicy, CARD_BYTES, LARGE_OBJECT_BYTES, MIB, WORD_BYTES};
use crate::object::object_at;
use crate::policies::large_objects::LargeObjects;
use crate::policies::mature::old_space::Mature;
use crate::util::constants::BYTES_IN_PAGE;
use crate::util::Address;
use fastrand::Rng;
use std::ops::Range;
use std::sync::{Arc, Mutex};

const MAX_BYTES: usize = 32 * MIB;

#[derive(Clone, Copy, Debug)]
struct Object {
    start: Address,
    bytes: usize,
    /// Where it was made. Each of its words holds that, plus its own offset.
    id: Address,
}

impl Object {
    fn words(self) -> impl Iterator<Item = (Address, Address)> {
        let words = (0..self.bytes)
            .step_by(WORD_BYTES * 61)
            .chain([self.bytes - WORD_BYTES]);
        words.map(move |offset| (self.start + offset, self.id + offset))
    }
}

/// Adds small and large objects until the heap refuses one.
fn fill(rng: &mut Rng, mature: &Mature, objects: &mut Vec<Object>) -> Option<()> {
    let large_share = rng.u32(..4);
    let most_bytes = mature.memory.most_buffer_bytes();
    loop {
        let node = random_node(rng, &mature.memory);
        let made: Vec<Range<Address>> = if rng.u32(..6) < large_share {
            let bytes = rng.usize(33..400) * BYTES_IN_PAGE;
            let start = mature.large.allocate(node, bytes, true)?;
            pieces(start..start + bytes, bytes).collect()
        } else {
            let most_words = rng
                .choice([
                    64,
                    2048,
                    2048,
                    LARGE_OBJECT_BYTES / WORD_BYTES,
                    most_bytes / WORD_BYTES,
                ])
                .unwrap();
            let bytes = rng.usize(2..most_words) * WORD_BYTES;
            let least = bytes.next_multiple_of(CARD_BYTES);
            let buffer = mature.allocate(node, least, least.max(LARGE_OBJECT_BYTES))?;
            pieces(buffer, bytes)
                .filter(|piece| piece.end - piece.start == bytes)
                .collect()
        };
        for Range { start, end } in made {
            let (bytes, id) = (end - start, start);
            let object = Object { start, bytes, id };
            // SAFETY: the words lie in the object, which is committed.
            object
                .words()
                .for_each(|(word, value)| unsafe { word.store(value) });
            objects.push(object);
        }
    }
}

/// Does what a full collection does, but that it scans no object. Returns whether it defragmented.
fn compact(rng: &mut Rng, mature: &Mature, live: &mut [Object], wanted: usize) -> bool {
    let (memory, regions) = (&mature.memory, &mature.memory.regions);
    mature.allocator.trim();
    for object in &*live {
        assert!(mature.live.set(object.start, object.bytes, rng.bool()));
    }
    let small = regions.with_role(|role| role != Role::Large);
    mature.count(small.map(|region| regions.around(region)));
    mature
        .large
        .sweep_all(|pages| mature.live.is_live(pages.start));
    let large = mature.large.old_objects();
    let demands = Demands {
        wanted,
        large_bytes: large
            .iter()
            .map(|large| large.pages.end - large.pages.start)
            .sum(),
        node_local: rng.bool(),
    };
    let (plan, mut groups) = plan(mature, demands);
    let plan = Mutex::new(plan);
    rng.shuffle(&mut groups);
    (groups.into_iter()).for_each(|group| group.pack(mature, &plan));
    let mut plan = plan.into_inner().unwrap();
    let defragmentation = Defragmentation::plan(memory, &plan, &large, wanted);
    defragmentation.publish(&plan, &mature.forwarding, regions);

    rng.shuffle(&mut plan.groups);
    for group in &plan.groups {
        super::sliding::slide(mature, group, |_| ());
    }
    super::sliding::trim(mature, &plan.staying, |_| ());
    let defragments = !defragmentation.intervals.is_empty();
    relocate(mature, defragmentation);
    for object in live {
        let moved = mature.forwarding.of(object_at(object.start));
        object.start = moved.map_or(object.start, |moved| moved.to_raw_address());
    }
    mature.finish_compaction();
    (mature.table_parts()).for_each(|part| mature.clear_tables(part));
    defragments
}

fn assert_intact(mature: &Mature, objects: &mut [Object]) {
    objects.sort_unstable_by_key(|object| object.start);
    let is_apart = |pair: &[Object]| pair[0].start + pair[0].bytes <= pair[1].start;
    assert!(objects.windows(2).all(is_apart));
    for &object in &*objects {
        let extent = object.start..object.start + object.bytes;
        assert_eq!(mature.memory.committed_runs(extent).count(), 1);
        // SAFETY: the words lie in the object, which is committed.
        let is_intact =
            |(word, value): (Address, Address)| unsafe { word.load::<Address>() } == value;
        assert!(object.words().all(is_intact), "{object:?}");
    }
}

#[test]
fn a_full_heap_is_compacted_intact_around_pins_and_without_them_makes_any_run_that_fits() {
    let defragmentations = std::cell::Cell::new(0);
    for_each_seed(24, |rng| {
        let memory = random_memory(rng, MAX_BYTES, MAX_BYTES + 4 * MIB);
        let large = LargeObjects::new(memory.clone(), SpacePolicy::Fragmented, BYTES_IN_PAGE);
        let policy = rng
            .choice([SpacePolicy::Fragmented, SpacePolicy::Interleaved])
            .unwrap();
        let mature = Mature::new(memory.clone(), Arc::new(large.unwrap()), policy, None).unwrap();
        let mut objects = Vec::new();
        for _ in 0..4 {
            fill(rng, &mature, &mut objects);
            let period = rng.u32(2..5);
            objects.retain(|_| rng.u32(..period) == 0);
            let pinned = rng.choose_multiple(objects.clone(), rng.clone().usize(..3) / 2 * 3);
            pinned
                .iter()
                .for_each(|object| memory.regions.pin(object.start));
            let live: usize = objects.iter().map(|object| object.bytes).sum();
            let wanted = (MAX_BYTES - live) / 10 * 8 / BYTES_IN_PAGE * BYTES_IN_PAGE;

            let defragmented = compact(rng, &mature, &mut objects, wanted);
            defragmentations.set(defragmentations.get() + usize::from(defragmented));
            assert_intact(&mature, &mut objects);
            assert!(memory.committed_bytes().max(memory.resident_bytes()) <= MAX_BYTES);
            for pinned in &pinned {
                assert!(objects
                    .iter()
                    .any(|object| (object.start, object.id) == (pinned.start, pinned.id)));
                memory.regions.unpin(pinned.start);
            }
            let run = mature
                .large
                .allocate(random_node(rng, &memory), wanted, true);
            assert!(
                run.is_some() || !pinned.is_empty(),
                "no run of {wanted} beside {live}"
            );
        }
    });
    assert!(defragmentations.get() > 20);
}
