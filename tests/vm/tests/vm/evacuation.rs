//! Objects that stay where others would move, and large objects that move to make room.

use mmtk::AllocationSemantics::{self, Default as Ordinary, Immortal, Los, NonMoving};
use numagc_test_vm::*;

use crate::residency::within_resident_bound;
use crate::{bindings, for_each_binding, heap};

/// Puts a new object, which the shadow follows, at the head of the list at `root`.
fn push(thread: &mut Thread, root: usize, shape: Shape, how: AllocationSemantics) -> Object {
    let object = thread.try_allocate(shape, how).expect("the heap has room");
    Shadow::adopt(object, thread.may_move(shape, how));
    Shadow::store(thread, object, 0, thread.root(root).get());
    Shadow::lock().set_root(thread.root(root), Some(object));
    object
}

#[test]
fn a_young_collection_with_no_room_to_copy_to_keeps_every_object_within_the_heaps_size() {
    let config = Config::new("NAPS")
        .layout(Layout::Tight)
        .option("nursery", format!("Fixed:{}", 60 * MIB))
        .option("numa_topology", "virtual:3")
        .option("threads", 4);
    for_each_binding(config, |thread| {
        // Young collections that keep nothing give no warning of what follows.
        (0..3).for_each(|_| thread.collect(Scope::Young));
        let (before, shape) = (collections(), Shape::record(2, 1000));
        let count = heap().usage().eden.capacity / 10 * 9 / shape.bytes;
        assert!(count / 8 * 7 * shape.bytes > 32 * MIB, "copies would fit");
        for index in 0..count {
            // Each list also points into the next, but none into list 0, which is garbage.
            let object = push(thread, index % 8, shape, Ordinary);
            Shadow::store(thread, object, 1, thread.root(1 + index % 7).get());
        }
        Shadow::lock().set_root(thread.root(0), None);
        assert_eq!(collections(), before, "it all fits in eden");
        within_resident_bound(64 * MIB, || {
            thread.collect(Scope::Young);
            assert_eq!(collections().young, before.young + 1);
            for scope in [Scope::Young, Scope::Young, Scope::Full, Scope::Young] {
                // Only the barrier tells of this child, whether or not its holder was copied.
                let child = push(thread, 0, shape, Ordinary);
                Shadow::store(thread, thread.root(1).get().unwrap(), 1, Some(child));
                Shadow::lock().set_root(thread.root(0), None);
                thread.collect(scope);
            }
        });
    });
}

#[test]
fn large_objects_move_to_make_room_unless_they_are_fixed_or_pinned() {
    for plan in ["NAPS", "NumaGiC"] {
        let config = Config::new(plan)
            .layout(Layout::Tight)
            .option("verify", true);
        for (barrier, config) in bindings(config).into_iter().skip(1) {
            Case::new(format!("{plan}, {barrier}")).passes(|| {
                let config = config.moving_large_objects().heap(256 * MIB, 256 * MIB);
                fill_holes(&mut config.start());
            });
        }
    }
}

fn fill_holes(thread: &mut Thread) {
    let shape = Shape::new(Kind::Array, 40 * KIB, MIB);
    // Each of these follows a dead object, over which compaction would slide it.
    for how in [Los, NonMoving, Immortal] {
        push(thread, 0, shape, Ordinary);
        push(thread, 1, shape, how);
    }
    for way in [Pinning::Root, Pinning::Call] {
        push(thread, 0, shape, Ordinary);
        let object = push(thread, 1, shape, Ordinary);
        Shadow::lock().set_pin(Pin::all_of(way).next().unwrap(), Some(object));
    }
    let places = |thread: &Thread| {
        Vec::from_iter(std::iter::successors(thread.root(2).get(), |array| {
            array.field(0).get()
        }))
    };
    for _ in 0..90 {
        push(thread, 0, shape, Ordinary);
        push(thread, 2, shape, Ordinary);
    }
    Shadow::lock().set_root(thread.root(0), None);
    let before = places(thread);
    push(thread, 3, Shape::record(1, 110 * MIB), Ordinary);
    assert_ne!(places(thread), before, "no hole was large enough");

    // The cards of the arrays must work at their new addresses.
    for index in 0..before.len() {
        let child = push(thread, 0, Shape::record(1, 8), Ordinary);
        Shadow::store(thread, places(thread)[index], shape.fields - 1, Some(child));
        Shadow::lock().set_root(thread.root(0), None);
    }
    for scope in [Scope::Young, Scope::Young, Scope::Full] {
        thread.collect(scope);
    }
    assert!(Shadow::lock().tally.pinned > 0);
}

/// Each array leads to all the records, in runs of neighbours, so workers meet in the blocks that they lease.
#[test]
fn workers_that_race_along_the_same_neighbours_make_one_copy_of_each() {
    const RECORDS: usize = 30_000;
    const ARRAYS: usize = 8;
    for (plan, topology) in [("NAPS", "virtual:1"), ("NumaGiC", "virtual:2")] {
        let config = Config::new(plan)
            .option("numa_topology", topology)
            .option("threads", 8)
            .option("scheduler_without", "worker-limit+lazy-parking")
            .flavour(Flavour::Extended);
        Case::new(plan).passes(|| {
            let thread = &mut config.heap(256 * MIB, 256 * MIB).start();
            for _ in 0..20 {
                let before = collections();
                let records =
                    Vec::from_iter((0..RECORDS).map(|_| thread.allocate(Shape::record(0, 16))));
                records
                    .iter()
                    .enumerate()
                    .for_each(|(index, record)| record.stamp(index));
                let place = |array: usize, index: usize| {
                    if array.is_multiple_of(4) {
                        RECORDS - 1 - index
                    } else {
                        index
                    }
                };
                for root in 0..ARRAYS {
                    let array = thread.allocate(Shape::new(Kind::Array, RECORDS, 0));
                    for (index, &record) in records.iter().enumerate() {
                        thread.store(array, place(root, index), Some(record));
                    }
                    thread.root(root).set(Some(array));
                }
                assert_eq!(collections(), before, "it all fits in eden");
                for scope in [Scope::Young, Scope::Young, Scope::Full] {
                    thread.collect(scope);
                    for index in 0..RECORDS {
                        let copy = |root| {
                            thread
                                .root(root)
                                .get()
                                .unwrap()
                                .field(place(root, index))
                                .get()
                        };
                        assert!(copy(0).unwrap().has_stamp(index));
                        assert!((1..ARRAYS).all(|root| copy(root) == copy(0)));
                    }
                }
            }
        });
    }
}
