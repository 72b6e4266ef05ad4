//! A bit for each object that a walk has reached.

use crate::binding::ALIGNMENT;
use mmtk::util::heap::vm_layout::vm_layout;
use mmtk::util::{Address, ObjectReference};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::OnceLock;

/// The layout may span terabytes, so each block of it gets its bitmap only when it is first reached.
const BLOCK_BYTES: usize = 256 << 20;
const WORD_COVER: usize = u64::BITS as usize * ALIGNMENT;

/// The bits are relaxed: no object changes during a walk, so they guard no data.
pub struct Marks {
    start: Address,
    blocks: Box<[OnceLock<Box<[AtomicU64]>>]>,
}

impl Marks {
    pub fn new() -> Self {
        let (start, end) = (vm_layout().heap_start, vm_layout().heap_end);
        let blocks = (0..(end - start).div_ceil(BLOCK_BYTES)).map(|_| OnceLock::new());
        Self {
            start,
            blocks: blocks.collect(),
        }
    }

    /// Whether this call was the first for the object.
    #[inline(always)]
    pub fn mark(&self, object: ObjectReference) -> bool {
        let offset = object.to_raw_address() - self.start;
        let bitmap = self.blocks[offset / BLOCK_BYTES]
            .get_or_init(|| bytemuck::zeroed_slice_box(BLOCK_BYTES / WORD_COVER));
        let (word, bit) = (
            &bitmap[offset % BLOCK_BYTES / WORD_COVER],
            1 << (offset % WORD_COVER / ALIGNMENT),
        );
        word.load(Relaxed) & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0
    }

    /// Visits the marked objects, by address.
    pub fn for_each(&self, mut visit: impl FnMut(ObjectReference)) {
        for (block, bitmap) in self.blocks.iter().enumerate() {
            for (index, word) in bitmap.get().into_iter().flatten().enumerate() {
                let first = self.start + block * BLOCK_BYTES + index * WORD_COVER;
                let mut bits = word.load(Relaxed);
                while bits != 0 {
                    let start = first + bits.trailing_zeros() as usize * ALIGNMENT;
                    visit(ObjectReference::from_raw_address(start).expect("it was marked"));
                    bits &= bits - 1;
                }
            }
        }
    }
}
