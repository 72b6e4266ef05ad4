//! The one MMTk instance, and what HotSpot asks about it.

use crate::abi::{CompressedOops, HeapTraits, HeapUsage, SpaceUsage};
use crate::{allocation, options, pumps, slot, OpenJdk};
use mmtk::numa::{GenerationalHeap, PagedHeap};
use mmtk::plan::BarrierSelector;
use mmtk::util::heap::vm_layout::{vm_layout, VMLayout};
use mmtk::util::{Address, ObjectReference};
use mmtk::vm::ObjectModel;
use mmtk::{memory_manager, MMTK};
use std::sync::OnceLock;

pub struct Heap {
    pub mmtk: &'static MMTK<OpenJdk>,
    /// Under MMTk's built-in plans, this and the next are `None`.
    pub generations: Option<&'static GenerationalHeap>,
    pub pages: Option<&'static PagedHeap>,
    pub max_bytes: usize,
}

static HEAP: OnceLock<Heap> = OnceLock::new();

#[inline]
pub fn heap() -> &'static Heap {
    HEAP.get().expect("the heap is created first")
}

pub fn exists() -> bool {
    HEAP.get().is_some()
}

impl Heap {
    /// What a built-in plan counts against the heap's size: used pages and the copy reserve.
    pub fn reserved_bytes(&self) -> usize {
        mmtk::util::conversions::pages_to_bytes(self.mmtk.get_plan().get_reserved_pages())
    }

    fn traits(&self) -> HeapTraits {
        let constraints = self.mmtk.get_plan().constraints();
        let cards = self.generations.and_then(GenerationalHeap::card_table_base);
        let logs_objects = match self.generations {
            Some(_) => cards.is_none(),
            None => constraints.barrier == BarrierSelector::ObjectBarrier,
        };
        let log_bits = OpenJdk::GLOBAL_LOG_BIT_SPEC
            .extract_side_spec()
            .get_starting_address();
        let whole_layout = vm_layout().heap_start..vm_layout().heap_end;
        let range = (self.generations.map(GenerationalHeap::reserved))
            .or(self.pages.map(PagedHeap::reserved))
            .unwrap_or(whole_layout);
        let places = self.pages.map(|pages| &*pumps::places(pages).leak());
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
            has_generations: self.generations.is_some(),
        }
    }
}

/// Without compressed oops the heap lies in MMTk's default layout.
///
/// # Safety
/// No other thread uses this library yet.
pub unsafe extern "C" fn create(compressed: Option<&CompressedOops>) -> HeapTraits {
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
    let heap = HEAP.get_or_init(|| Heap {
        mmtk,
        generations: mmtk::numa::generational_heap(mmtk),
        pages: mmtk::numa::paged_heap(mmtk),
        max_bytes: *heap_bytes.end(),
    });
    heap.traits()
}

/// Whether the object may be young once the collection under way, if any, is over.
pub extern "C" fn may_be_young(object: ObjectReference) -> bool {
    match heap().generations {
        Some(generations) => generations.is_young(object.to_raw_address()),
        // The other plans promote every survivor.
        None => !crate::pause::is_collecting(),
    }
}

pub extern "C" fn usage() -> HeapUsage {
    // Java rejects figures that are out of order, as ones read while threads allocate can be.
    fn in_order(used: usize, capacity: usize, max: usize) -> SpaceUsage {
        let capacity = capacity.max(used);
        SpaceUsage {
            used,
            capacity,
            max: max.max(capacity),
        }
    }
    let heap = heap();
    match heap.generations.map(GenerationalHeap::usage) {
        Some(usage) => {
            let [eden, survivor, old] = [usage.eden, usage.survivor, usage.old]
                .map(|space| in_order(space.used, space.capacity, space.max));
            HeapUsage {
                eden,
                survivor,
                old,
            }
        }
        None => {
            let old = match heap.pages.map(PagedHeap::usage) {
                Some(usage) => in_order(usage.used, usage.capacity, usage.max),
                None => {
                    let used = memory_manager::used_bytes(heap.mmtk).min(heap.max_bytes);
                    in_order(used, memory_manager::total_bytes(heap.mmtk), heap.max_bytes)
                }
            };
            HeapUsage {
                old,
                ..HeapUsage::default()
            }
        }
    }
}
