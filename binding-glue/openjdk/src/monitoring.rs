//! The figures and the text that HotSpot shows to tools.

use crate::abi::{Ages, HeapUsage, LineSink, SpaceUsage};
use crate::heap::heap;
use mmtk::{memory_manager, numa};
use std::ffi::{c_void, CString};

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

pub extern "C" fn ages() -> Ages {
    heap().generations.map_or_else(Ages::default, |heap| Ages {
        tenuring_age: heap.tenuring_age(),
        survivor_bytes: heap.survivors_by_age(),
    })
}

/// # Safety
/// `sink` is sound for `context`.
unsafe fn send(text: String, sink: LineSink, context: *mut c_void) {
    for line in text.lines() {
        sink(context, CString::new(line).unwrap_or_default().as_ptr());
    }
}

/// # Safety
/// As for `send`.
pub unsafe extern "C" fn describe(sink: LineSink, context: *mut c_void) {
    send(numa::describe(heap().mmtk), sink, context)
}

/// # Safety
/// As for `send`.
pub unsafe extern "C" fn statistics(sink: LineSink, context: *mut c_void) {
    send(numa::statistics(heap().mmtk), sink, context)
}
