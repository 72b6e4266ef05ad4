//! Rust's global allocator.
//!
//! The collector allocates while the program's threads are stopped, and one of them may be holding a
//! lock of `malloc`. So the collector has a heap of its own, inside which no thread is ever stopped.

use crate::suspension::unstoppable;
use dlmalloc::GlobalDlmalloc;
use std::alloc::{GlobalAlloc, Layout};

struct Unstoppable;

#[global_allocator]
static ALLOCATOR: Unstoppable = Unstoppable;

// SAFETY: each method passes its arguments, and its caller's promises, on to another allocator.
unsafe impl GlobalAlloc for Unstoppable {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unstoppable(|| GlobalDlmalloc.alloc(layout))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unstoppable(|| GlobalDlmalloc.alloc_zeroed(layout))
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        unstoppable(|| GlobalDlmalloc.realloc(block, layout, bytes))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unstoppable(|| GlobalDlmalloc.dealloc(block, layout))
    }
}
