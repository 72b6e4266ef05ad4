//! Keeps transparent huge pages from making more of the heap resident than the budget knows of.
//!
//! The kernel fills a whole huge page at the first touch, and fills a partly released one again in
//! the background. So a chunk allows huge pages only while none of them is *split*, that is, partly
//! resident. Huge pages that the chunk has already are kept.

use super::span::Span;
use crate::topology::memory;
use crate::util::Address;
use std::sync::Mutex;

pub(super) struct HugePages {
    span: Span,
    chunk_bytes: usize,
    /// For each chunk, how many of its huge pages are split.
    split: Box<[Mutex<usize>]>,
}

impl HugePages {
    pub fn new(span: Span, chunk_bytes: usize) -> Self {
        let chunks = span.bytes.div_ceil(chunk_bytes);
        Self {
            span,
            chunk_bytes,
            split: (0..chunks).map(|_| Mutex::new(0)).collect(),
        }
    }

    /// Records that the huge page at `address` has become split, or has ceased to be.
    pub fn set_split(&self, address: Address, is_split: bool) {
        let chunk = self.span.unit_around(address, self.chunk_bytes);
        let index = (chunk.start - self.span.start) / self.chunk_bytes;
        let mut split = self.split[index].lock().unwrap();
        *split = if is_split { *split + 1 } else { *split - 1 };
        if *split == usize::from(is_split) {
            memory::allow_huge_pages(chunk, !is_split);
        }
    }
}
