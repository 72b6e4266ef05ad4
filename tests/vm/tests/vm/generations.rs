//! How objects pass through NAPS's generations.

use mmtk::memory_manager::add_work_packet;
use mmtk::numa::LARGE_OBJECT_BYTES;
use mmtk::scheduler::{GCWorker, WorkBucketStage};
use mmtk::AllocationSemantics::Immortal;
use numagc_test_vm::*;

use crate::heap_size::{assert_list_intact, grow_list};
use crate::scheduler::Call;
use crate::{for_each_binding, heap};

/// Allocates garbage until a collection comes, and returns how many bytes that took.
fn fill_eden(thread: &mut Thread) -> usize {
    let (shape, before) = (Shape::record(0, 240), collections());
    let mut bytes = 0;
    while collections() == before {
        thread.allocate(shape).stamp(usize::from(u16::MAX));
        bytes += shape.bytes;
    }
    bytes
}

#[test]
fn an_object_ages_in_the_survivor_spaces_before_promotion() {
    Case::new("extended").passes(|| {
        let thread = &mut Config::new("NAPS").flavour(Flavour::Extended).start();
        let root = thread.root(0);
        root.set(Some(thread.allocate(Shape::record(0, 64))));
        root.get().unwrap().stamp(1);
        for age in 1..=16 {
            let before = root.get().unwrap();
            thread.collect(Scope::Young);
            let object = root.get().unwrap();
            assert!(object != before && object.has_stamp(1));
            if !heap().is_young(object.address()) {
                assert!(age > 2, "promoted at age {age}, with the survivors empty");
                thread.collect(Scope::Young);
                assert_eq!(root.get(), Some(object), "an old object stays put");
                assert_eq!(collections().full, 0);
                return;
            }
            assert_eq!(object.age(), age);
            assert!(heap().usage().survivor.used > 0);
        }
        panic!("never promoted");
    });
}

#[test]
fn survivors_lie_in_the_order_of_a_depth_first_walk() {
    /// Children come before their parent, the second first, which is the reverse of a walk.
    fn grow(thread: &mut Thread, height: usize) -> Option<Object> {
        let below = height.checked_sub(1)?;
        let [right, left] = [(); 2].map(|()| grow(thread, below));
        let node = thread.allocate(Shape::record(2, 16));
        thread.store(node, 0, left);
        thread.store(node, 1, right);
        Some(node)
    }
    fn walk(node: Option<Object>, places: &mut Vec<usize>) {
        let Some(node) = node else { return };
        places.push(node.address().as_usize());
        (0..2).for_each(|side| walk(node.field(side).get(), places));
    }
    for_each_binding(Config::new("NAPS").option("threads", "1"), |thread| {
        thread.root(0).set(grow(thread, 8));
        assert_eq!(collections().young, 0, "eden holds the whole tree");
        thread.collect(Scope::Young);
        let mut places = Vec::new();
        walk(thread.root(0).get(), &mut places);
        assert!(places.len() == 255 && places.is_sorted(), "{places:x?}");
    });
}

#[test]
fn an_object_without_an_age_survives_once_and_is_promoted_in_the_end() {
    for_each_binding(Config::new("NAPS"), |thread| {
        let root = thread.root(0);
        root.set(Some(thread.allocate(Shape::new(Kind::Locked, 0, 8))));
        let is_young = || heap().is_young(root.get().unwrap().address());
        thread.collect(Scope::Young);
        assert!(is_young(), "promoted straight from eden");
        (0..16).for_each(|_| thread.collect(Scope::Young));
        assert!(!is_young() && collections().full == 0);
    });
}

#[test]
fn an_old_object_keeps_its_young_child_through_every_survivor_copy() {
    for_each_binding(Config::new("NAPS"), |thread| {
        for shape in [Shape::record(300, 0), Shape::array(LARGE_OBJECT_BYTES)] {
            let (root, last) = (thread.root(0), shape.fields - 1);
            root.set(Some(thread.allocate(shape)));
            (0..16).for_each(|_| thread.collect(Scope::Young));
            assert!(!heap().is_young(root.get().unwrap().address()));
            let child = thread.allocate(Shape::record(0, 64));
            child.stamp(1);
            thread.store(root.get().unwrap(), last, Some(child));
            for _ in 0..17 {
                fill_eden(thread);
                assert!(root.get().unwrap().field(last).get().unwrap().has_stamp(1));
            }
        }
    });
}

#[test]
fn a_young_collection_with_more_survivors_than_the_old_generation_can_take_is_survived() {
    let config = Config::new("NAPS").layout(Layout::Tight);
    for_each_binding(config.option("numa_topology", "virtual:3"), |thread| {
        // Young collections that promote little give no warning of what follows.
        let mut cells = 0;
        let room = || heap().usage().old.capacity - heap().usage().old.used;
        while room() > 2 * MIB {
            cells += grow_list(thread, cells, 512 * KIB);
            thread.collect(Scope::Young);
        }
        let before = collections();
        let survivors = heap().usage().eden.capacity * 9 / 10;
        assert!(survivors > 2 * (room() + heap().usage().survivor.capacity));
        cells += grow_list(thread, cells, survivors);
        assert_eq!(collections(), before, "it all fits in eden");
        thread.collect(Scope::Young);
        assert_eq!(collections().young, before.young + 1);
        assert_list_intact(thread, cells);
        for scope in [Scope::Young, Scope::Full, Scope::Young] {
            thread.collect(scope);
            assert_list_intact(thread, cells);
        }
    });
}

#[test]
fn one_thread_can_use_all_of_eden_on_eight_nodes() {
    let config = Config::new("NAPS").heap(256 * MIB, 256 * MIB);
    for_each_binding(config.option("numa_topology", "virtual:8"), |thread| {
        for _ in 0..3 {
            let eden = heap().usage().eden.capacity;
            assert!(eden > 32 * MIB);
            let used = fill_eden(thread);
            assert!(used > eden / 100 * 95, "used {used} of {eden}");
        }
    });
}

#[test]
fn a_young_collection_frees_dead_large_objects() {
    for_each_binding(Config::new("NAPS"), |thread| {
        for _ in 0..200 {
            thread.allocate(Shape::record(0, MIB));
        }
        assert_eq!(collections().full, 0);
    });
}

#[test]
fn a_large_array_that_dies_after_one_collection_keeps_nothing_alive() {
    for_each_binding(Config::new("NAPS"), |thread| {
        let root = thread.root(0);
        root.set(Some(thread.allocate(Shape::array(LARGE_OBJECT_BYTES / 2))));
        thread.collect(Scope::Young);
        let child = thread.allocate(Shape::record(0, 64));
        thread.store(root.get().unwrap(), 0, Some(child));
        root.set(None);
        thread.collect(Scope::Young);
        let usage = heap().usage();
        assert_eq!((usage.survivor.used, usage.old.used), (0, 0));
    });
}

#[test]
fn an_old_object_keeps_its_large_child_until_that_is_promoted() {
    for_each_binding(Config::new("NAPS").option("verify", true), |thread| {
        let root = thread.root(0);
        root.set(Some(thread.allocate(Shape::record(1, 0))));
        thread.collect(Scope::Full);
        let child = thread.allocate(Shape::record(0, 2 * LARGE_OBJECT_BYTES));
        child.stamp(1);
        thread.store(root.get().unwrap(), 0, Some(child));
        let mut age = 0;
        while heap().is_young(child.address()) {
            thread.collect(Scope::Young);
            thread
                .allocate(Shape::record(0, 2 * LARGE_OBJECT_BYTES))
                .stamp(2);
            age += 1;
            assert!(age <= 16 && child.has_stamp(1), "at age {age}");
        }
        assert!(age > 2 && heap().usage().old.used > 2 * LARGE_OBJECT_BYTES);
    });
}

#[test]
fn a_large_object_that_outgrows_a_survivor_space_is_promoted_at_once() {
    for_each_binding(Config::new("NAPS"), |thread| {
        let root = thread.root(0);
        let bytes = heap().usage().survivor.max + MIB;
        root.set(Some(thread.allocate(Shape::record(0, bytes))));
        thread.collect(Scope::Young);
        assert!(!heap().is_young(root.get().unwrap().address()));
        assert_eq!(collections().full, 0);
    });
}

#[test]
fn an_immortal_object_outlives_its_last_reference() {
    for_each_binding(Config::new("NAPS"), |thread| {
        let immortal = thread
            .try_allocate(Shape::record(0, KIB), Immortal)
            .unwrap();
        immortal.stamp(1);
        for scope in [Scope::Young, Scope::Full] {
            thread.collect(scope);
            for _ in 0..100 {
                thread.allocate(Shape::record(0, MIB)).stamp(2);
            }
            assert!(immortal.has_stamp(1));
        }
    });
}

#[test]
fn collections_come_as_often_as_stress_factor_asks() {
    for precise in [true, false] {
        Case::new(precise).passes(|| {
            let config = Config::new("NAPS").option("stress_factor", 256 * KIB);
            let thread = &mut config.option("precise_stress", precise).start();
            grow_list(thread, 0, 16 * MIB);
            let count = collections().total();
            assert!((48..=65).contains(&count), "{count} collections");
        });
    }
}

#[test]
fn young_collections_resume_after_a_full_one() {
    for_each_binding(Config::new("NAPS"), |thread| {
        thread.collect(Scope::Full);
        while collections().total() < 4 {
            thread.allocate(Shape::record(0, KIB));
        }
        assert_eq!(collections(), Collections { young: 3, full: 1 });
    });
}

#[test]
fn a_store_into_an_old_object_is_found_after_its_cards_have_long_been_clean() {
    for_each_binding(Config::new("NAPS").heap(400 * MIB, 400 * MIB), |thread| {
        let shapes = [
            Shape::record(2, 100 * KIB),
            Shape::array(3 * MIB),
            Shape::record(4, 9 * MIB),
        ];
        let table = thread.root(0);
        table.set(Some(thread.allocate(Shape::array(600))));
        for index in 0..600 {
            let holder = thread.allocate(shapes[if index < 590 { 0 } else { 1 + index % 2 }]);
            thread.store(table.get().unwrap(), index, Some(holder));
        }
        thread.collect(Scope::Full);
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..60 {
            let index = if round % 2 == 0 {
                rng.usize(..590)
            } else {
                rng.usize(590..600)
            };
            let young = thread.allocate(Shape::record(0, 8));
            let holder = table.get().unwrap().field(index).get().unwrap();
            let field = rng.usize(..holder.shape().fields);
            thread.store(holder, field, Some(young));
            thread.collect(Scope::Young);
            let copy = holder.field(field).get().unwrap();
            assert!(
                copy != young && copy.shape() == Shape::record(0, 8),
                "round {round}"
            );
        }
    });
}

#[test]
fn the_pages_for_a_young_collections_copies_are_faulted_in_before_it() {
    Case::new("growing").passes(|| {
        let config = Config::new("NAPS").option("nursery", format!("Fixed:{}", 64 * MIB));
        let thread = &mut config
            .option("max_tenuring_age", 0)
            .heap(600 * MIB, 600 * MIB)
            .start();
        let mut cells = 0;
        for round in 0..4 {
            cells += grow_list(thread, cells, 32 * MIB);
            let resident = || our_heap().unwrap().resident_bytes();
            while round > 0 && resident() < heap().usage().old.used + 80 * MIB {
                std::thread::yield_now();
            }
            let (sender, readings) = std::sync::mpsc::channel();
            for stage in [WorkBucketStage::Prepare, WorkBucketStage::Release] {
                let sender = sender.clone();
                let read = move |_: &mut GCWorker<TestVm>| sender.send(resident()).unwrap();
                add_work_packet(mmtk(), stage, Call(Some(read)));
            }
            thread.collect(Scope::Young);
            let before = readings.recv().unwrap();
            let faulted = readings.recv().unwrap() - before;
            assert_eq!(faulted < 4 * MIB, round > 0, "{faulted} in round {round}");
        }
    });
}

/// Each record outlives a young collection and dies before the next, so copying it wins nothing.
#[test]
fn a_queue_bypasses_young_collections_until_its_objects_begin_to_die_young() {
    const RECORDS: usize = 400_000;
    Case::new("extended").passes(|| {
        let config = Config::new("NAPS").flavour(Flavour::Extended);
        let thread = &mut config.heap(64 * MIB, 64 * MIB).start();
        let queue = thread.allocate(Shape::new(Kind::Array, RECORDS, 0));
        thread.root(0).set(Some(queue));
        let (mut last, mut bypassed) = ((collections(), 0), 0);
        for sent in 0.. {
            let record = thread.allocate(Shape::record(0, 32));
            record.stamp(sent);
            let queue = thread.root(0).get().unwrap();
            let oldest = queue.field(sent % RECORDS).get();
            assert!(oldest.is_none_or(|oldest| oldest.has_stamp(sent - RECORDS)));
            thread.store(queue, sent % RECORDS, Some(record));
            if sent % 10_000 == 0 {
                let (usage, now) = (heap().usage(), collections());
                assert!(usage.eden.capacity <= 64 * MIB / 3);
                assert!(usage.eden.used + usage.survivor.used + usage.old.used <= 64 * MIB);
                bypassed += usize::from(now == last.0 && usage.old.used > last.1);
                last = (now, usage.old.used);
                assert!(now.full < 100, "it never allocated into the old generation");
                if bypassed > 100 {
                    break;
                }
            }
        }
        thread.root(0).set(None);
        fill_eden(thread);
        let before = collections();
        (0..3).for_each(|_| _ = fill_eden(thread));
        assert_eq!(collections().full, before.full);
    });
}
