//! The one MMTk instance, and what HotSpot asks about it.

use crate::abi::SizingFlags;
use crate::binding::OpenJdk;
use mmtk::numa::{self, GenerationalHeap, PagedHeap, SizingGoals};
use mmtk::util::ObjectReference;
use mmtk::MMTK;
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

pub extern "C" fn set_sizing_flags(flags: &SizingFlags) {
    let mut goals = SizingGoals::default();
    goals.gc_time_share = Some(flags.gc_time_share).filter(|&share| share > 0.0);
    goals.free_percent = flags.least_free_percent..=flags.most_free_percent;
    goals.soft_max_bytes = flags.soft_max_bytes;
    heap().ours.inspect(|heap| heap.set_sizing_goals(&goals));
}

pub extern "C" fn release_unused(kept_bytes: usize) -> bool {
    (heap().ours).is_some_and(|heap| heap.release_unused(kept_bytes))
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
