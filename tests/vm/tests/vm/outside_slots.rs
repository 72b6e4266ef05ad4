//! Slots that belong to an object but lie outside the heap, where there are no cards.

use numagc_test_vm::*;

use crate::{for_each_binding, heap};

const OWNER: usize = 0;
const ARRAY: usize = 1;
/// Enough young collections to make any object old.
const AGES: usize = 17;

/// Has `write` put an array's elements in the slots, first while their owner grows old and then
/// when it is old. The slots alone must keep the elements, through every copy of them.
fn assert_edges_survive(write: impl Fn(&mut Thread, Object, Object)) {
    for_each_binding(Config::new("NAPS").heap(16 * MIB, 16 * MIB), |thread| {
        let owner = thread.root(OWNER);
        owner.set(Some(thread.allocate(Shape::new(Kind::Owner, 0, 8))));
        // The owner is older than its children, so it is promoted while they are still young.
        thread.collect(Scope::Young);
        for round in 0..3 {
            let ids = round * OUTSIDE_SLOTS..(round + 1) * OUTSIDE_SLOTS;
            let array = thread.root(ARRAY);
            array.set(Some(thread.allocate(Shape::array(OUTSIDE_SLOTS))));
            for (index, id) in ids.clone().enumerate() {
                let child = thread.allocate(Shape::record(0, 64));
                child.stamp(id);
                thread.store(array.get().unwrap(), index, Some(child));
            }
            write(thread, owner.get().unwrap(), array.get().unwrap());
            // A root follows the first child, which shows at once a slot that was left behind.
            array.set(outside_slot(0).get());
            for _ in 0..AGES {
                overwrite_eden(thread);
                assert_eq!(outside_slot(0).get(), array.get());
                assert_children_intact(ids.clone());
            }
            assert!(!heap().is_young(owner.get().unwrap().address()));
            if round == 1 {
                assert_eq!(collections().full, 0);
                thread.collect(Scope::Full);
                assert_children_intact(ids);
            }
        }
    });
}

/// Allocates garbage until a collection comes.
fn overwrite_eden(thread: &mut Thread) {
    let before = collections();
    while collections() == before {
        thread.allocate(Shape::record(0, 4 * KIB)).stamp(KIB);
    }
}

fn assert_children_intact(ids: impl Iterator<Item = usize>) {
    for (index, id) in ids.enumerate() {
        let child = outside_slot(index).get().unwrap();
        assert!(child.has_stamp(id), "slot {index} lost object {id}");
    }
}

#[test]
fn a_write_to_a_slot_outside_the_heap_keeps_its_young_target() {
    assert_edges_survive(|thread, owner, array| {
        for index in 0..OUTSIDE_SLOTS {
            thread.store_outside(owner, index, array.field(index).get());
        }
    });
}

#[test]
fn a_copy_to_a_slice_outside_the_heap_keeps_its_young_targets() {
    assert_edges_survive(|thread, owner, array| thread.copy_outside(array, Some(owner)));
}

#[test]
fn a_copy_to_a_slice_that_names_no_object_keeps_its_young_targets() {
    assert_edges_survive(|thread, _, array| thread.copy_outside(array, None));
}
