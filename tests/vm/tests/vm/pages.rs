//! BIBOP's pages: finding objects, sweeping, and passing memory on.

use mmtk::numa::{self, PagedHeap, LOG_PAGE_BYTES};
use mmtk::util::Address;
use numagc_test_vm::*;

use crate::heap_size::{assert_list_intact, grow_list, resident_bytes};

const PAGE: usize = 1 << LOG_PAGE_BYTES;

fn pages() -> &'static PagedHeap {
    numa::paged_heap(mmtk()).expect("the plan is BIBOP")
}

fn bibop(name: &str, heap: usize, body: impl FnOnce(&mut Thread)) {
    Case::new(name).passes(|| body(&mut Config::new("BIBOP").heap(heap, heap).start()));
}

fn sized(bytes: usize) -> Shape {
    Shape {
        bytes,
        ..Shape::record(1, 0)
    }
}

fn start_of(address: Address) -> Option<Address> {
    pages().find(address).map(|cell| cell.start)
}

/// Makes a list at root 0 of one in every `period` of so many objects.
fn keep_some(thread: &mut Thread, shape: Shape, count: usize, period: usize) {
    for index in 0..count {
        let object = thread.allocate(shape);
        if index % period == 0 {
            thread.store(object, 0, thread.root(0).get());
            thread.root(0).set(Some(object));
        }
    }
}

#[test]
fn any_address_in_a_live_object_finds_it_and_no_other_address_finds_any() {
    bibop("find", 64 * MIB, |thread| {
        for bytes in [24, 48, 5456, 8 * KIB, 12 * KIB, MIB] {
            let live = thread.allocate(sized(bytes));
            thread.root(0).set(Some(live));
            let dead = thread.allocate(sized(bytes)).address();
            assert_eq!(start_of(dead + 8usize), Some(dead));
            thread.collect(Scope::Full);
            let start = live.address();
            assert!((0..bytes).all(|offset| start_of(start + offset) == Some(start)));
            assert!((0..bytes).all(|offset| start_of(dead + offset).is_none()));
            assert_eq!(start_of(start + bytes), None);
        }
        let heap = pages().reserved();
        for address in [Address::ZERO, heap.start - 1usize, heap.end, Address::MAX] {
            assert_eq!(start_of(address), None);
        }
    });
}

#[test]
fn free_cells_are_reused_in_address_order() {
    bibop("order", 64 * MIB, |thread| {
        keep_some(thread, sized(64), PAGE / 64, 4);
        let page = thread.root(0).get().unwrap().address().align_down(PAGE);
        thread.collect(Scope::Full);
        for cell in (0..PAGE / 64).filter(|cell| cell % 4 > 0) {
            assert_eq!(thread.allocate(sized(64)).address(), page + cell * 64);
        }
    });
}

#[test]
fn each_size_in_turn_can_fill_most_of_the_heap() {
    bibop("shift", 32 * MIB, |thread| {
        for bytes in [64, 4 * KIB, 64 * KIB, 128, MIB, 512] {
            thread.root(0).set(None);
            keep_some(thread, sized(bytes), 30 * MIB / bytes, 1);
        }
        assert!(resident_bytes() < 48 * MIB, "{}", resident_bytes());
    });
}

#[test]
fn scattered_survivors_of_one_size_leave_pages_for_another() {
    bibop("scattered", 32 * MIB, |thread| {
        keep_some(thread, sized(64), 2 * MIB, 100);
        thread.root(1).set(thread.root(0).get());
        thread.root(0).set(None);
        assert_eq!(grow_list(thread, 0, 4 * MIB), 4 * KIB);
    });
}

#[test]
fn empty_pages_between_live_ones_go_back_to_the_system() {
    bibop("release", 128 * MIB, |thread| {
        keep_some(thread, sized(KIB), 100 * KIB, 512);
        let before = resident_bytes();
        (0..2).for_each(|_| thread.collect(Scope::Full));
        assert!(
            resident_bytes() + 80 * MIB < before,
            "{} of {before}",
            resident_bytes()
        );
    });
}

#[test]
fn a_full_heap_refuses_allocation_and_recovers() {
    bibop("full", 16 * MIB, |thread| {
        let length = grow_list(thread, 0, 32 * MIB);
        assert!((15 * KIB..=16 * KIB).contains(&length), "{length}");
        assert_list_intact(thread, length);
        thread.root(0).set(None);
        assert_eq!(grow_list(thread, 0, 8 * MIB), 8 * KIB);
    });
}

#[test]
fn verification_finds_a_reference_to_a_freed_cell() {
    Case::new("freed").stops_with(&["MMTK_VERIFY", "free memory"], || {
        let thread = &mut Config::new("BIBOP").option("verify", true).start();
        let object = thread.allocate(sized(64));
        thread.collect(Scope::Full);
        thread.root(0).set(Some(object));
        thread.collect(Scope::Full);
    });
}
