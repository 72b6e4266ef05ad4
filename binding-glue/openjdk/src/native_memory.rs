//! This library's memory, for Native Memory Tracking.

use crate::abi::NativeBytes;
use crate::heap::heap;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

/// Off by default, since all workers would write to one word. Both are only figures, and so relaxed.
static IS_TRACKING: AtomicBool = AtomicBool::new(false);
static ALLOCATED_BYTES: AtomicIsize = AtomicIsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[inline]
fn count(bytes: isize) {
    if IS_TRACKING.load(Relaxed) {
        ALLOCATED_BYTES.fetch_add(bytes, Relaxed);
    }
}

// SAFETY: each method passes its arguments, and its caller's promises, on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        System.alloc(layout)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        System.alloc_zeroed(layout)
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        count(bytes as isize - layout.size() as isize);
        System.realloc(block, layout, bytes)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        System.dealloc(block, layout)
    }
}

pub fn start_tracking() {
    IS_TRACKING.store(true, Relaxed);
}

pub extern "C" fn measure() -> NativeBytes {
    let ours = heap().ours;
    let (reserved, resident) = ours.map(|heap| heap.table_bytes()).unwrap_or_default();
    let allocated = ALLOCATED_BYTES.load(Relaxed).max(0) as usize;
    NativeBytes {
        heap_resident: ours.map_or(0, |heap| heap.resident_bytes()),
        other_reserved: reserved + allocated,
        other_committed: resident + allocated,
    }
}
