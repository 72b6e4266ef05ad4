//! NAPS at the limits of its heap.

use mmtk::AllocationSemantics::Default as Ordinary;
use numagc_test_vm::*;

use crate::{for_each_binding, heap};

const CELL_BYTES: usize = KIB;

/// Adds `bytes` to the list of `length` cells at root 0, or what fits. Returns the cells added.
pub fn grow_list(thread: &mut Thread, length: usize, bytes: usize) -> usize {
    let shape = Shape {
        bytes: CELL_BYTES,
        ..Shape::record(1, 0)
    };
    let add = |id: &usize| {
        let Some(cell) = thread.try_allocate(shape, Ordinary) else {
            return false;
        };
        cell.stamp(*id);
        thread.store(cell, 0, thread.root(0).get());
        thread.root(0).set(Some(cell));
        true
    };
    (length..length + bytes / CELL_BYTES)
        .take_while(add)
        .count()
}

pub fn assert_list_intact(thread: &Thread, length: usize) {
    let mut next = thread.root(0).get();
    for id in (0..length).rev() {
        let cell = next.expect("the list is as long as it was");
        assert!(cell.has_stamp(id), "cell {id} of {length} is damaged");
        next = cell.field(0).get();
    }
    assert_eq!(next, None);
}

pub fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("RssAnon:"));
    let kib = line.unwrap().split_whitespace().nth(1).unwrap();
    kib.parse::<usize>().unwrap() * KIB
}

fn capacity() -> usize {
    let usage = heap().usage();
    usage.eden.capacity + usage.survivor.capacity + usage.old.capacity
}

#[test]
fn the_heap_grows_from_its_minimum_and_gives_memory_back() {
    for_each_binding(Config::new("NAPS").heap(8 * MIB, 512 * MIB), |thread| {
        assert!(capacity() <= 8 * MIB && resident_bytes() < 32 * MIB);
        let cells = grow_list(thread, 0, 160 * MIB);
        assert_eq!(cells * CELL_BYTES, 160 * MIB);
        assert_list_intact(thread, cells);
        let peak = resident_bytes();
        assert!(capacity() >= 160 * MIB && peak >= 160 * MIB);

        thread.root(0).set(None);
        (0..10).for_each(|_| thread.collect(Scope::Full));
        let now = resident_bytes();
        assert!(now < peak / 3, "{now} bytes stay resident, of {peak}");
        assert!(capacity() <= 16 * MIB);
    });
}

#[test]
fn a_full_heap_reports_out_of_memory_promptly_and_the_program_goes_on() {
    for_each_binding(Config::new("NAPS").layout(Layout::Tight), |thread| {
        for _ in 0..2 {
            let before = collections().full;
            let cells = grow_list(thread, 0, 128 * MIB);
            let held = cells * CELL_BYTES;
            assert!((54 * MIB..=64 * MIB).contains(&held), "held {held} bytes");
            assert!(collections().full - before < 20, "{:?}", collections());
            assert_list_intact(thread, cells);
            thread.root(0).set(None);
        }
    });
}

#[test]
fn a_program_that_drops_its_data_can_allocate_however_often_it_was_refused() {
    let program = |thread: &mut Thread| {
        // Each number of refusals leaves another count of futile collections behind.
        for refusals in 0..8 {
            grow_list(thread, 0, 128 * MIB);
            for _ in 0..refusals {
                grow_list(thread, 0, MIB);
            }
            thread.root(0).set(None);
            let held = grow_list(thread, 0, 8 * MIB) * CELL_BYTES;
            assert_eq!(held, 8 * MIB, "after {refusals} more refusals");
        }
    };
    let config = |plan| Config::new(plan).heap(16 * MIB, 16 * MIB);
    for_each_binding(config("NAPS"), program);
    Case::new("BIBOP").passes(|| program(&mut config("BIBOP").start()));
}

#[test]
fn no_allocation_is_refused_for_the_futile_collections_of_another() {
    for_each_binding(Config::new("NAPS").heap(16 * MIB, 16 * MIB), |thread| {
        for futile in 1..8 {
            grow_list(thread, 0, 128 * MIB);
            // As a thread does that gives up without asking about the overhead limit.
            for _ in 0..futile {
                assert_eq!(heap().allocate_large(8 * MIB), None);
                thread.collect(Scope::Full);
            }
            thread.root(0).set(None);
            let held = grow_list(thread, 0, 8 * MIB) * CELL_BYTES;
            assert_eq!(held, 8 * MIB, "after {futile} futile collections");
        }
    });
}

#[test]
fn threads_that_fill_the_heap_together_all_get_out_of_memory() {
    let config = Config::new("NAPS").option("numa_topology", "virtual:3");
    for_each_binding(config, |main| {
        let all_full = std::sync::Barrier::new(4);
        let fill = || {
            let thread = &mut Thread::attach();
            let cells = grow_list(thread, 0, 128 * MIB);
            thread.blocking(|| all_full.wait());
            assert_list_intact(thread, cells);
            cells * CELL_BYTES
        };
        let held: usize = main.blocking(|| {
            std::thread::scope(|scope| {
                let threads = [(); 4].map(|()| scope.spawn(fill));
                threads.map(|thread| thread.join().unwrap()).iter().sum()
            })
        });
        assert!((54 * MIB..=64 * MIB).contains(&held), "held {held} bytes");
        assert_eq!(grow_list(main, 0, 32 * MIB) * CELL_BYTES, 32 * MIB);
    });
}

#[test]
fn an_object_of_nearly_the_whole_heap_can_be_allocated() {
    let config = Config::new("NAPS").layout(Layout::Tight);
    for_each_binding(config.heap(8 * MIB, 64 * MIB), |thread| {
        for id in 1..=2 {
            // First use the space for small objects, of which a few stay.
            grow_list(thread, 0, 40 * MIB);
            thread.root(0).set(None);
            let cells = grow_list(thread, 0, 64 * KIB);
            let object = thread.allocate(Shape::record(0, 56 * MIB));
            assert!(object.is_blank());
            object.stamp(id);
            thread.root(1).set(Some(object));
            thread.collect(Scope::Full);
            assert!(thread.root(1).get() == Some(object) && object.has_stamp(id));
            assert_list_intact(thread, cells);
            thread.root(1).set(None);
        }
    });
}

#[test]
fn an_object_larger_than_the_free_heap_is_refused_and_the_program_goes_on() {
    for_each_binding(Config::new("NAPS"), |thread| {
        let cells = grow_list(thread, 0, MIB);
        for bytes in [63 * MIB, 64 * MIB, 65 * MIB, 7000 * MIB] {
            assert_eq!(thread.try_allocate(Shape::record(0, bytes), Ordinary), None);
        }
        let more = grow_list(thread, cells, 32 * MIB);
        assert_eq!(more * CELL_BYTES, 32 * MIB);
        assert_list_intact(thread, cells + more);
    });
}

#[test]
fn large_objects_that_live_on_do_not_fence_off_the_free_memory_between_them() {
    for_each_binding(Config::new("NAPS").layout(Layout::Compressed), |thread| {
        let kept = thread.allocate(Shape::array(200));
        thread.root(1).set(Some(kept));
        for index in 0..200 {
            let object = thread.allocate(Shape::record(0, 200 * KIB));
            thread.store(thread.root(1).get().unwrap(), index, Some(object));
        }
        for index in (0..200).filter(|index| index % 10 != 0) {
            thread.store(thread.root(1).get().unwrap(), index, None);
        }
        let cells = grow_list(thread, 0, 48 * MIB);
        assert_eq!(cells * CELL_BYTES, 48 * MIB);
        assert_list_intact(thread, cells);
    });
}

#[test]
fn a_large_object_that_finds_no_gap_gets_a_full_collection_and_then_an_answer() {
    let config = Config::new("NAPS").layout(Layout::Tight);
    for_each_binding(config.heap(640 * MIB, 640 * MIB), |thread| {
        // Small objects that never move cut up the address space.
        for root in 0..ROOTS / 2 {
            for (index, bytes) in [(2 * root, 36 * MIB), (2 * root + 1, MIB)] {
                let object = thread.allocate(Shape::record(0, bytes));
                thread.root(index).set(Some(object));
            }
        }
        (0..ROOTS)
            .step_by(2)
            .for_each(|index| thread.root(index).set(None));
        thread.collect(Scope::Full);
        let before = collections();
        let object = thread.try_allocate(Shape::record(0, 560 * MIB), Ordinary);
        assert!(object.is_some() || collections().full > before.full);
        assert!(collections().total() - before.total() < 10);
        thread.allocate(Shape::record(0, 30 * MIB));
    });
}

#[test]
fn small_and_large_objects_in_turn_keep_no_more_resident_than_the_heap() {
    let config = Config::new("NAPS").heap(256 * MIB, 256 * MIB);
    for_each_binding(config, |thread| {
        let before = resident_bytes();
        for _ in 0..2 {
            grow_list(thread, 0, 200 * MIB);
            thread.root(0).set(None);
            thread.collect(Scope::Full);
            let kept = thread.allocate(Shape::array(200));
            thread.root(1).set(Some(kept));
            for index in 0..200 {
                let object = thread.allocate(Shape::record(0, MIB));
                object.stamp(index);
                thread.store(thread.root(1).get().unwrap(), index, Some(object));
                let held = resident_bytes() - before;
                assert!(held < 300 * MIB, "{held} bytes, at object {index}");
            }
            thread.root(1).set(None);
        }
    });
}

/// `mlockall` gives pages to whatever is accessible.
#[test]
fn the_reservation_is_accessible_only_where_it_has_been_used() {
    let accessible = || {
        let reserved = heap().reserved();
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let overlap = |line: &str| {
            let mut bounds = line.split([' ', '-']);
            let mut bound = || usize::from_str_radix(bounds.next().unwrap(), 16).unwrap();
            let start = bound().max(reserved.start.as_usize());
            bound().min(reserved.end.as_usize()).saturating_sub(start)
        };
        let writable = maps.lines().filter(|line| line.contains(" rw-p "));
        writable.map(overlap).sum::<usize>()
    };
    for_each_binding(Config::new("NAPS").heap(512 * MIB, 512 * MIB), |thread| {
        let cells = grow_list(thread, 0, 16 * MIB);
        thread.collect(Scope::Full);
        assert_list_intact(thread, cells);
        let bytes = accessible();
        assert!((16 * MIB..64 * MIB).contains(&bytes), "{bytes} bytes");
    });
}

/// The memory that `work` was given by page faults, or ahead of them.
fn bytes_faulted_by(work: impl FnOnce()) -> usize {
    let faults = || {
        let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
        let mut after_name = stat.rsplit_once(") ").unwrap().1.split(' ');
        after_name.nth(7).unwrap().parse::<usize>().unwrap()
    };
    let before = faults();
    work();
    (faults() - before) * 4 * KIB
}

#[test]
fn compaction_reuses_the_pages_of_the_regions_that_it_frees() {
    for_each_binding(Config::new("NAPS").heap(96 * MIB, 96 * MIB), |thread| {
        // Each list lives long enough to be promoted, and is dead when the old generation is full.
        let mut replace_lists = || {
            for _ in 0..20 {
                thread.root(0).set(None);
                let cells = grow_list(thread, 0, 45 * MIB);
                assert_list_intact(thread, cells);
            }
        };
        replace_lists();
        let before = collections().full;
        let faulted = bytes_faulted_by(replace_lists);
        let compactions = collections().full - before;
        assert!(faulted < compactions * 16 * MIB, "{faulted} bytes");
    });
}

#[test]
fn large_garbage_reuses_its_pages_until_eden_needs_them() {
    // Eden leaves the old generation no room of its own for them.
    let config = Config::new("NAPS").option("nursery", "Fixed:67108864");
    for_each_binding(config.heap(192 * MIB, 192 * MIB), |thread| {
        let before = resident_bytes();
        grow_list(thread, 0, 120 * MIB);
        thread.collect(Scope::Full);
        let mut churn = |shape: Shape| {
            for id in 0..400 * MIB / shape.bytes {
                thread.allocate(shape).stamp(id);
            }
        };
        churn(Shape::record(0, MIB));
        let faulted = bytes_faulted_by(|| churn(Shape::record(0, MIB)));
        assert!(faulted < 100 * MIB, "{faulted} bytes");
        churn(Shape::record(0, 8 * KIB));
        let held = resident_bytes() - before;
        assert!(held < 210 * MIB, "{held} bytes");
    });
}
