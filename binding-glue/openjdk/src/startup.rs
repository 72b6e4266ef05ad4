//! Creates the heap, and describes it to HotSpot.

use crate::abi::{CompressedOops, HeapTraits};
use crate::binding::OpenJdk;
use crate::fatal::refuse;
use crate::heap::{self, Heap};
use crate::{allocation, generation_flags, options, pumps, slot};
use mmtk::memory_manager;
use mmtk::plan::BarrierSelector;
use mmtk::util::heap::vm_layout::{vm_layout, VMLayout};
use mmtk::util::Address;
use mmtk::vm::ObjectModel;

/// Without compressed oops the heap lies in MMTk's default layout.
///
/// # Safety
/// No other thread uses this library yet.
pub unsafe extern "C" fn create_heap(compressed: Option<&CompressedOops>) -> HeapTraits {
    let mut builder = options::builder();
    if let Some(compressed) = compressed {
        slot::compress(compressed.base, compressed.shift as u32);
        let log_address_space = compressed.end.as_usize().next_power_of_two().ilog2() as usize;
        builder.set_vm_layout(VMLayout {
            log_address_space,
            heap_start: compressed.start,
            heap_end: compressed.end,
            log_space_extent: log_address_space.min(31),
            force_use_contiguous_spaces: false,
        });
    }
    let heap_bytes = options::heap_bytes(&builder.options).expect("checked by configure");
    let mmtk = &*Box::leak(memory_manager::mmtk_init::<OpenJdk>(&builder));
    let heap = heap::install(Heap {
        mmtk,
        ours: mmtk::numa::heap(mmtk),
        generations: mmtk::numa::generational_heap(mmtk),
        pages: mmtk::numa::paged_heap(mmtk),
        has_nursery: generation_flags::has_nursery(*builder.options.plan),
        max_bytes: *heap_bytes.end(),
    });
    match heap.ours {
        Some(heap) => heap.allow_moving_large_objects(),
        // HotSpot goes on to map its classes at a low address of its choice.
        None => mmtk::numa::reserve_layout().unwrap_or_else(|error| {
            refuse(format!("cannot reserve the heap's addresses: {error}"))
        }),
    }
    traits(heap)
}

fn traits(heap: &Heap) -> HeapTraits {
    let constraints = heap.mmtk.get_plan().constraints();
    let cards = heap.ours.and_then(|heap| heap.card_table_base());
    let logs_objects = constraints.barrier == BarrierSelector::ObjectBarrier;
    let log_bits = OpenJdk::GLOBAL_LOG_BIT_SPEC
        .extract_side_spec()
        .get_starting_address();
    let whole_layout = vm_layout().heap_start..vm_layout().heap_end;
    let range = heap.ours.map_or(whole_layout, |heap| heap.reserved());
    let places = heap.pages.map(|pages| &*pumps::places(pages).leak());
    HeapTraits {
        start: range.start,
        end: range.end,
        card_table_base: cards.unwrap_or(Address::ZERO),
        log_bits_base: if logs_objects {
            log_bits
        } else {
            Address::ZERO
        },
        max_buffer_bytes: allocation::max_buffer_bytes(),
        pump_places: places.map_or(std::ptr::null(), <[_]>::as_ptr),
        pump_place_count: places.map_or(0, <[_]>::len),
        collects: constraints.collects_garbage,
        moves: constraints.moves_objects,
        has_generations: heap.generations.is_some(),
    }
}
