//! What a binding written for upstream relies on.

use std::mem::offset_of;

use mmtk::util::alloc::{AllocatorInfo, AllocatorSelector};
use mmtk::util::metadata::side_metadata::*;
use mmtk::{memory_manager, AllocationSemantics, Mutator};
use numagc_test_vm::*;

use crate::heap_size::resident_bytes;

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
    for plan in ["NAPS", "GenImmix"] {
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
}

#[test]
fn a_binding_can_inline_the_bump_allocator_of_naps() {
    Case::new("plain").passes(|| {
        let _thread = Config::new("NAPS").start();
        let selector = memory_manager::get_allocator_mapping(mmtk(), AllocationSemantics::Default);
        assert_eq!(
            AllocatorInfo::new::<TestVm>(selector),
            AllocatorInfo::BumpPointer {
                bump_pointer_offset: 8
            }
        );
    });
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
