//! Kinds, as the runtime describes them, and their sources.

use crate::error::{require, Error};
use crate::heap::heap;
use crate::suspension::unstoppable;
use mmtk::numa::{self, LARGEST_CELL_BYTES, SMALLEST_CELL_BYTES};
use mmtk::util::constants::BYTES_IN_WORD;
use mmtk::util::Address;
use std::ffi::c_void;
use std::ptr;

/// As [`Kind::pointers`]: every word, however many there are.
pub const ALL_WORDS: u64 = u64::MAX;

const GREATEST_ALIGNMENT: usize = 4096;

/// Passes each pointer in an object to the visitor. It runs on a worker while the program is stopped,
/// so it must not lock or call `malloc`. It may be given an object that is still all zeroes or half
/// initialised, and may be given one twice.
pub type Tracer = unsafe extern "C" fn(object: *mut c_void, visitor: &mut Visitor);

/// What a [`Tracer`] passes pointers to.
pub struct Visitor<'a>(pub(crate) &'a mut dyn FnMut(Address));

impl Visitor<'_> {
    /// Keeps the object alive that `pointer` points into, if there is one.
    pub fn visit(&mut self, pointer: *const c_void) {
        self.0(Address::from_ptr(pointer))
    }
}

/// One representation of objects.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Kind {
    /// From 1 to 8192. An object takes at least 16.
    pub bytes: usize,
    /// A power of two up to 4096, or zero for that of a word.
    pub alignment: usize,
    /// Bit `i` is set if word `i` may hold a pointer.
    pub pointers: u64,
    /// In place of `pointers`.
    pub tracer: Option<Tracer>,
    /// For the runtime, which can get both from any object.
    pub tag: usize,
    pub metadata: *const c_void,
}

/// What an object without a kind may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Pointers,
    NoPointers,
}

/// The words that the heap keeps for a kind. `bibop.h` reads the first two.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Data {
    pub tag: usize,
    pub metadata: *const c_void,
    pub pointers: u64,
    pub tracer: Option<Tracer>,
}

impl Data {
    #[inline(always)]
    pub fn of(kind: &numa::Kind) -> Self {
        // SAFETY: the words came from `words`, or are all zero, which is valid too.
        unsafe { std::mem::transmute::<[usize; 4], Self>(kind.data) }
    }

    fn words(self) -> [usize; 4] {
        let tracer = self.tracer.map_or(0, |tracer| tracer as usize);
        [
            self.tag,
            self.metadata as usize,
            self.pointers as usize,
            tracer,
        ]
    }
}

impl Contents {
    pub(crate) fn data(self) -> [usize; 4] {
        let pointers = if self == Self::Pointers { ALL_WORDS } else { 0 };
        Data {
            tag: 0,
            metadata: ptr::null(),
            pointers,
            tracer: None,
        }
        .words()
    }
}

/// The pages of one kind. All threads share it, and it lasts as long as the process.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Source(pub(crate) &'static numa::Kind);

impl Source {
    /// # Safety
    /// The tracer, if there is one, is sound for every object of the kind, as [`Tracer`] describes them.
    pub unsafe fn new(kind: Kind) -> Result<Self, Error> {
        let Kind {
            bytes,
            alignment,
            mut pointers,
            tracer,
            tag,
            metadata,
        } = kind;
        require((1..=LARGEST_CELL_BYTES).contains(&bytes), || {
            format!("a kind's size is from 1 to {LARGEST_CELL_BYTES} bytes, not {bytes}")
        })?;
        require(
            alignment == 0 || alignment.is_power_of_two() && alignment <= GREATEST_ALIGNMENT,
            || {
                format!("a kind's alignment is a power of two up to {GREATEST_ALIGNMENT}, not {alignment}")
            },
        )?;
        require(tracer.is_none() || pointers == 0, || {
            "a kind has a tracer or pointers, not both".into()
        })?;
        let words = bytes / BYTES_IN_WORD;
        let own_words = 1u64
            .checked_shl(words as u32)
            .map_or(ALL_WORDS, |bit| bit - 1);
        require(pointers == ALL_WORDS || pointers & !own_words == 0, || {
            format!("a kind of {bytes} bytes has only {words} words, but its pointers are {pointers:#b}")
        })?;
        pointers &= own_words;

        let cell_bytes = bytes
            .max(SMALLEST_CELL_BYTES)
            .next_multiple_of(alignment.max(BYTES_IN_WORD));
        let (pages, data) = (
            heap()?.pages,
            Data {
                tag,
                metadata,
                pointers,
                tracer,
            },
        );
        Ok(Self(unstoppable(|| {
            pages.add_kind(cell_bytes, data.words())
        })))
    }
}
