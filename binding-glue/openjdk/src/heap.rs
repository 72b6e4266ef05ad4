//! The one MMTk instance, and what HotSpot asks about it.

use crate::abi::{HeapUsage, SpaceUsage};
use crate::binding::OpenJdk;
use mmtk::numa::{self, GenerationalHeap, PagedHeap};
use mmtk::util::ObjectReference;
use mmtk::{memory_manager, MMTK};
use std::sync::OnceLock;

pub struct Heap {
    pub mmtk: &'static MMTK<OpenJdk>,
    /// `None` under MMTk's built-in plans.
    pub ours: Option<&'static dyn numa::Heap>,
    /// The same heap, if it is of this kind or the next. Each has its own way to allocate.
    pub generations: Option<&'static GenerationalHeap>,
    pub pages: Option<&'static PagedHeap>,
    /// Whether the plan, ours or built in, has young collections.
    pub has_nursery: bool,
    pub max_bytes: usize,
}

static HEAP: OnceLock<Heap> = OnceLock::new();

pub fn install(heap: Heap) -> &'static Heap {
    HEAP.get_or_init(|| heap)
}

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
    match heap.ours.map(numa::Heap::usage) {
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
            let used = memory_manager::used_bytes(heap.mmtk).min(heap.max_bytes);
            HeapUsage {
                old: in_order(used, memory_manager::total_bytes(heap.mmtk), heap.max_bytes),
                ..HeapUsage::default()
            }
        }
    }
}

fn pinning_heap() -> &'static dyn numa::Heap {
    heap().ours.expect("HotSpot pins only under our plans")
}

/// For a JNI critical section.
pub extern "C" fn pin(object: ObjectReference) {
    pinning_heap().pin(object.to_raw_address());
}

pub extern "C" fn unpin(object: ObjectReference) {
    pinning_heap().unpin(object.to_raw_address());
}
