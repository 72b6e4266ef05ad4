//! What a binding written for upstream relies on.

use std::mem::offset_of;

use mmtk::numa::LARGE_OBJECT_BYTES;
use mmtk::util::alloc::{AllocatorInfo, AllocatorSelector, FreeListAllocator};
use mmtk::util::metadata::side_metadata::*;
use mmtk::util::Address;
use mmtk::vm::ActivePlan;
use mmtk::{memory_manager, AllocationSemantics, BarrierSelector, Mutator};
use numagc_test_vm::*;

use crate::heap;
use crate::heap_size::resident_bytes;

/// Where compiled code finds the cursor of the default allocator. The limit follows it.
const CURSOR_OFFSET: usize = 8;

/// The mutator of the thread that started the VM.
fn mutator() -> &'static mut Mutator<TestVm> {
    TestVm::mutators().last().unwrap()
}

/// The cursor and the limit, reached as compiled code reaches them.
fn bump_pointer() -> &'static mut [Address; 2] {
    // SAFETY: both words lie in the mutator, which only this thread uses while it runs.
    unsafe { (Address::from_mut_ptr(mutator()) + CURSOR_OFFSET).as_mut_ref() }
}

/// The object barrier's inline test: one bit for each word of the address space.
fn takes_slow_path(object: Object) -> bool {
    let word = object.address().as_usize() / 8;
    // SAFETY: a plan with the object barrier maps the log bits of its whole heap.
    let bits: u8 = unsafe { (GLOBAL_SIDE_METADATA_VM_BASE_ADDRESS + word / 8).load() };
    bits & (1 << (word % 8)) != 0
}

#[test]
fn a_compressed_layout_starts_in_little_resident_memory() {
    for plan in ["NAPS", "SemiSpace", "GenImmix", "MarkCompact"] {
        Case::new(plan).passes(|| {
            let thread = &mut Config::new(plan).layout(Layout::Compressed).start();
            thread.allocate(Shape::record(0, 0));
            let resident = resident_bytes();
            assert!(resident < 24 * MIB, "{resident} bytes are resident");
        });
    }
}

#[test]
fn the_side_metadata_constants_equal_the_run_time_addresses() {
    for plan in ["NAPS", "NumaGiC", "BIBOP", "GenImmix"] {
        for layout in [Layout::Wide, Layout::Compressed] {
            Case::new(format!("{plan}, {layout:?}")).passes(|| {
                let _thread = Config::new(plan).layout(layout).start();
                assert_eq!(
                    GLOBAL_SIDE_METADATA_BASE_ADDRESS,
                    global_side_metadata_base_address()
                );
                assert_eq!(
                    GLOBAL_SIDE_METADATA_VM_BASE_ADDRESS,
                    global_side_metadata_vm_base_address()
                );
                assert_eq!(VO_BIT_SIDE_METADATA_ADDR, vo_bit_side_metadata_addr());
            });
        }
    }
}

/// Bindings mirror these offsets in C++. They follow from the `repr(C)` types of mmtk 0.33.0.
#[test]
fn the_mutator_keeps_upstreams_allocator_offsets() {
    for (allocator, offset) in [
        (AllocatorSelector::BumpPointer(0), 0),
        (AllocatorSelector::BumpPointer(5), 240),
        (AllocatorSelector::LargeObject(0), 288),
        (AllocatorSelector::Malloc(0), 336),
        (AllocatorSelector::Immix(0), 360),
        (AllocatorSelector::FreeList(0), 536),
        (AllocatorSelector::MarkCompact(0), 648),
    ] {
        let found = Mutator::<TestVm>::get_allocator_base_offset(allocator);
        assert_eq!(found, offset, "{allocator:?}");
    }
    assert_eq!(offset_of!(Mutator<TestVm>, barrier), 696);
    assert_eq!(offset_of!(Mutator<TestVm>, mutator_tls), 712);
    // mmtk-openjdk copies a whole mutator into each thread, and checks the second size at start-up.
    assert_eq!(size_of::<Mutator<TestVm>>(), 784);
    assert_eq!(size_of::<FreeListAllocator<TestVm>>(), 56);
}

#[test]
fn the_enums_that_cross_into_c_keep_upstreams_numbers() {
    use {AllocationSemantics as Semantics, AllocatorSelector as Selector};
    let selectors = [
        Selector::BumpPointer,
        Selector::LargeObject,
        Selector::Malloc,
        Selector::Immix,
        Selector::MarkCompact,
        Selector::FreeList,
    ];
    for (tag, selector) in (0..).zip(selectors) {
        // SAFETY: the enum is `repr(C, u8)`, and each of these variants fills both of its bytes.
        let bytes = unsafe { std::mem::transmute::<Selector, [u8; 2]>(selector(9)) };
        assert_eq!(bytes, [tag, 9]);
    }
    let semantics = [Semantics::Default, Semantics::Immortal, Semantics::Los];
    assert_eq!(semantics.map(|semantics| semantics as i32), [0, 1, 2]);
}

#[test]
fn our_plans_ask_for_allocators_and_barriers_that_a_binding_can_inline() {
    use AllocationSemantics::{Immortal, Los, NonMoving};
    for (plan, barrier) in [
        ("NAPS", BarrierSelector::ObjectBarrier),
        ("NumaGiC", BarrierSelector::ObjectBarrier),
        ("BIBOP", BarrierSelector::NoBarrier),
    ] {
        Case::new(plan).passes(|| {
            let _thread = Config::new(plan).start();
            assert_eq!(mmtk().get_plan().constraints().barrier, barrier);
            let mapping = |semantics| memory_manager::get_allocator_mapping(mmtk(), semantics);
            assert_eq!(
                AllocatorInfo::new::<TestVm>(mapping(AllocationSemantics::Default)),
                AllocatorInfo::BumpPointer {
                    bump_pointer_offset: CURSOR_OFFSET
                }
            );
            assert_eq!(
                [Los, NonMoving, Immortal].map(mapping),
                [1, 1, 2].map(AllocatorSelector::BumpPointer)
            );
        });
    }
}

#[test]
fn inline_allocation_shares_a_zeroed_buffer_with_the_slow_path_until_a_collection() {
    for plan in ["NAPS", "NumaGiC"] {
        Case::new(plan).passes(|| {
            let thread = &mut Config::new(plan).start();
            let shape = Shape::record(0, 48);
            // The second round starts from the empty buffer that a collection leaves.
            for _ in 0..2 {
                let first = thread.allocate(shape);
                let [cursor, limit] = *bump_pointer();
                assert_eq!(cursor, first.address() + shape.bytes);
                assert!(limit >= cursor + 2 * shape.bytes);
                bump_pointer()[0] += shape.bytes;
                let third = thread.allocate(shape);
                assert_eq!(third.address(), cursor + shape.bytes);
                assert!(third.is_blank());
                third.stamp(1);

                thread.collect(Scope::Young);
                let [cursor, limit] = *bump_pointer();
                assert_eq!(cursor, limit);
            }
        });
    }
}

#[test]
fn inline_allocation_always_falls_through_under_bibop() {
    Case::new("BIBOP").passes(|| {
        let thread = &mut Config::new("BIBOP").start();
        for payload in [0, 48, KIB, MIB] {
            thread.allocate(Shape::record(0, payload));
            let [cursor, limit] = *bump_pointer();
            assert_eq!(cursor, limit);
        }
    });
}

#[test]
fn an_inline_object_barrier_keeps_the_young_children_of_old_objects() {
    let store = |thread: &mut Thread, shape: Shape| {
        let (root, last) = (thread.root(0), shape.fields - 1);
        let holder = || root.get().unwrap();
        root.set(Some(thread.allocate(shape)));
        // Once promoted, once after the barrier has fired for it, and once compacted.
        for (id, scope) in [(1, Scope::Young), (2, Scope::Young), (3, Scope::Full)] {
            thread.collect(scope);
            (0..2).for_each(|_| thread.collect(Scope::Young));
            assert!(!heap().is_young(holder().address()));

            let child = thread.allocate(Shape::record(0, 64));
            child.stamp(id);
            assert!(takes_slow_path(holder()) && !takes_slow_path(child));
            holder().field(last).set(Some(child));
            // mmtk-openjdk's interpreter names neither the field nor its target.
            let barrier = &mut mutator().barrier;
            barrier.object_reference_write_slow(holder().0, shared_root(0), None);
            assert!(!takes_slow_path(holder()));

            let mut before = child;
            for _ in 0..2 {
                thread.collect(Scope::Young);
                let moved = holder().field(last).get().unwrap();
                assert!(moved != before && moved.has_stamp(id));
                before = moved;
            }
        }
    };
    for plan in ["NAPS", "NumaGiC"] {
        for layout in [Layout::Wide, Layout::Compressed] {
            Case::new(format!("{plan}, {layout:?}")).passes(|| {
                let config = Config::new(plan).option("numa_topology", "virtual:2");
                let thread = &mut config.layout(layout).start();
                store(thread, Shape::record(300, 0));
                store(thread, Shape::array(LARGE_OBJECT_BYTES));
            });
        }
    }
}

/// A compiler drops the barriers on a new object, and announces one that a collection has promoted.
#[test]
fn a_probable_write_stands_in_for_the_barrier() {
    for plan in ["NAPS", "NumaGiC"] {
        Case::new(plan).passes(|| {
            let thread = &mut Config::new(plan).start();
            let root = thread.root(0);
            root.set(Some(thread.allocate(Shape::record(300, 0))));
            (0..3).for_each(|_| thread.collect(Scope::Young));
            let child = thread.allocate(Shape::record(0, 64));
            child.stamp(1);
            let holder = root.get().unwrap();
            assert!(takes_slow_path(holder));
            mutator().barrier.object_probable_write(holder.0);
            holder.field(299).set(Some(child));
            thread.collect(Scope::Young);
            let moved = holder.field(299).get().unwrap();
            assert!(moved != child && moved.has_stamp(1));
        });
    }
}

#[test]
fn a_weak_reference_to_a_dead_young_large_object_is_cleared_under_upstreams_plans() {
    for plan in ["GenCopy", "GenImmix", "StickyImmix"] {
        Case::new(plan).passes(|| {
            let thread = &mut Config::new(plan).start();
            thread
                .root(0)
                .set(Some(thread.allocate(Shape::new(Kind::Weak, 1, 0))));
            let large = thread.allocate(Shape::record(0, MIB));
            thread.store(thread.root(0).get().unwrap(), 0, Some(large));
            thread.collect(Scope::Young);
            assert_eq!(collections().young, 1);
            assert_eq!(thread.root(0).get().unwrap().field(0).get(), None);
        });
    }
}

/// mmtk-openjdk reports a compiled method's roots in one nursery collection, and then leaves them
/// out until a full one.
#[test]
fn a_collection_that_moves_an_earlier_survivor_is_not_called_a_nursery_collection() {
    for plan in ["NAPS", "NumaGiC", "GenImmix"] {
        Case::new(plan).passes(|| {
            let thread = &mut Config::new(plan).start();
            let root = thread.root(0);
            root.set(Some(thread.allocate(Shape::record(0, 64))));
            thread.collect(Scope::Young);
            let survivor = root.get();
            thread.collect(Scope::Young);
            assert_eq!(collections(), Collections { young: 2, full: 0 });
            let generational = mmtk().get_plan().generational().unwrap();
            assert_eq!(generational.is_current_gc_nursery(), root.get() == survivor);
        });
    }
}
