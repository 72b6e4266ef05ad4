//! Kinds, each with its source, and the size classes that serve objects without a kind of their own.

use super::{LARGEST_CELL_BYTES, PAGE_BYTES, SMALLEST_CELL_BYTES};
use crate::memory::WORD_BYTES;
use crate::util::Address;
use crossbeam::queue::SegQueue;

/// What the objects of a page have in common. A kind lasts as long as the process.
#[repr(C)]
pub struct Kind {
    /// For the binding: a tag, say, or how to trace. Generated code may read it, at offset 0.
    pub data: [usize; 4],
    cell_bytes: usize,
    /// Multiplying an offset by this divides it by `cell_bytes`, exactly within a page.
    reciprocal: usize,
    /// The bytes of a page that whole cells take.
    pub(super) usable_bytes: usize,
    /// By node.
    pub(super) sources: Box<[Source]>,
}

/// The pages of one kind and node that have free cells, and that no thread holds.
#[derive(Default)]
pub(super) struct Source {
    /// Those that a pump has taken a portion of. They are used up first.
    pub started: SegQueue<Address>,
    /// The others, each with its free bytes.
    pub swept: SegQueue<(Address, usize)>,
}

impl Kind {
    pub(super) fn new(cell_bytes: usize, data: [usize; 4], nodes: usize) -> Self {
        assert!(
            (SMALLEST_CELL_BYTES..=LARGEST_CELL_BYTES).contains(&cell_bytes) && cell_bytes.is_multiple_of(WORD_BYTES),
            "a cell is whole words, from {SMALLEST_CELL_BYTES} to {LARGEST_CELL_BYTES} bytes, not {cell_bytes}"
        );
        Self {
            data,
            cell_bytes,
            reciprocal: (1usize << 32).div_ceil(cell_bytes),
            usable_bytes: PAGE_BYTES / cell_bytes * cell_bytes,
            sources: (0..nodes).map(|_| Source::default()).collect(),
        }
    }

    /// Cells are aligned to the greatest power of two that divides this.
    #[inline(always)]
    pub fn cell_bytes(&self) -> usize {
        self.cell_bytes
    }

    /// Where the cell starts that holds this offset into a page.
    #[inline(always)]
    pub(super) fn cell_offset(&self, offset: usize) -> usize {
        ((offset * self.reciprocal) >> 32) * self.cell_bytes
    }
}

/// Every word up to 128 bytes. Beyond that, multiples of 16 that leave little of a page over.
const CELL_BYTES: [usize; SizeClasses::COUNT] = [
    16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 144, 160, 176, 192, 208, 224,
    240, 256, 288, 320, 352, 400, 448, 512, 576, 640, 736, 848, 960, 1024, 1088, 1168, 1360, 1488,
    1632, 1808, 2048, 2336, 2720, 3264, 4096, 5456, 8192,
];

static CLASS_BY_WORDS: [u8; LARGEST_CELL_BYTES / WORD_BYTES + 1] = {
    let (mut table, mut words, mut class) = ([0; LARGEST_CELL_BYTES / WORD_BYTES + 1], 0, 0);
    while words < table.len() {
        class += (words * WORD_BYTES > CELL_BYTES[class]) as usize;
        table[words] = class as u8;
        words += 1;
    }
    table
};

/// A kind for each size class, all with the same data.
pub struct SizeClasses(pub [&'static Kind; Self::COUNT]);

impl SizeClasses {
    pub const COUNT: usize = 48;

    pub(super) fn new(add_kind: impl FnMut(usize) -> &'static Kind) -> Self {
        Self(CELL_BYTES.map(add_kind))
    }

    /// The smallest class that holds `bytes`, unless that is a large object. If `bytes` is a
    /// multiple of 16, so is the class's size.
    #[inline(always)]
    pub fn class_of(bytes: usize) -> Option<usize> {
        CLASS_BY_WORDS
            .get(bytes.div_ceil(WORD_BYTES))
            .map(|&class| class.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_offset_finds_its_cell_for_every_size() {
        for bytes in (SMALLEST_CELL_BYTES..=LARGEST_CELL_BYTES).step_by(WORD_BYTES) {
            let kind = Kind::new(bytes, [0; 4], 0);
            assert!(
                (0..=PAGE_BYTES).all(|offset| kind.cell_offset(offset) == offset / bytes * bytes),
                "{bytes}"
            );
        }
    }

    #[test]
    fn a_size_gets_the_smallest_class_that_holds_it_and_keeps_its_alignment() {
        for bytes in 0..=LARGEST_CELL_BYTES {
            let class = SizeClasses::class_of(bytes).unwrap();
            assert_eq!(
                Some(class),
                CELL_BYTES.iter().position(|&cell| cell >= bytes)
            );
            assert!(!bytes.is_multiple_of(16) || CELL_BYTES[class].is_multiple_of(16));
        }
        assert_eq!(SizeClasses::class_of(LARGEST_CELL_BYTES + 1), None);
        assert_eq!(SizeClasses::class_of(usize::MAX), None);
    }
}
