//! The one heap of the process.

use crate::binding::Runtime;
use crate::error::Error;
use mmtk::numa::{Cell, PagedHeap, SizeClasses};
use mmtk::util::ObjectReference;
use mmtk::MMTK;
use std::sync::OnceLock;

/// Zero, or `None`, leaves a setting at its default.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Config {
    /// The heap is not collected before it is this large.
    pub min_bytes: usize,
    /// It never grows beyond this. The default is half of the machine's memory.
    pub max_bytes: usize,
    /// The threads that mark. The default is one for each CPU.
    pub workers: usize,
    /// Both hooks run on the thread that starts a collection, while no thread is stopped.
    pub before_collection: Option<extern "C" fn()>,
    pub after_collection: Option<extern "C" fn()>,
}

pub struct Heap {
    pub mmtk: &'static MMTK<Runtime>,
    pub pages: &'static PagedHeap,
    /// By `Contents`.
    pub classes: [SizeClasses; 2],
    pub config: Config,
}

static HEAP: OnceLock<Heap> = OnceLock::new();

pub fn install(heap: Heap) {
    HEAP.get_or_init(|| heap);
}

#[inline]
pub fn try_heap() -> Option<&'static Heap> {
    HEAP.get()
}

#[inline]
pub fn heap() -> Result<&'static Heap, Error> {
    HEAP.get()
        .ok_or_else(|| Error::Misuse("the heap has not been started".into()))
}

/// For callers that hold proof of that, such as a thread or an object.
#[inline]
pub fn started() -> &'static Heap {
    HEAP.get().expect("the heap has been started")
}

#[inline(always)]
pub fn cell_of(object: ObjectReference) -> Cell {
    started()
        .pages
        .cell_at(object.to_raw_address())
        .expect("an object")
}
