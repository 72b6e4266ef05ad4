//! The layout of objects.
//!
//! ```text
//! word 0   age (bits 0-3), id (8-47), forwarding bits (56-57); or else the forwarding pointer
//! word 1   size in words (0-29), number of fields (30-55), kind (56-58), a fixed tag (59-63)
//! then     the reference fields, padded to a word, and the payload
//! ```

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use mmtk::util::{Address, ObjectReference};

use crate::slot::{field_bytes, Fields, Slot};

pub(crate) const WORD: usize = 8;
pub(crate) const HEADER_BYTES: usize = 2 * WORD;
const AGE_MASK: u64 = 0xf;
const ID_SHIFT: u32 = 8;
const TAG: u64 = 0b1_0110;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Record,
    /// A record whose age cannot be read, like that of a locked Java object.
    Locked,
    Array,
    /// A record whose field 0 is weak.
    Weak,
    /// A record that also has the slots outside the heap. At most one may be alive.
    Owner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub kind: Kind,
    pub fields: usize,
    pub bytes: usize,
}

impl Shape {
    /// An object with room for at least `payload` bytes after its fields.
    #[inline]
    pub fn new(kind: Kind, fields: usize, payload: usize) -> Self {
        let bytes = HEADER_BYTES + fields * field_bytes() + payload;
        Self {
            kind,
            fields,
            bytes: bytes.next_multiple_of(WORD),
        }
    }

    #[inline]
    pub fn record(fields: usize, payload: usize) -> Self {
        Self::new(Kind::Record, fields, payload)
    }

    #[inline]
    pub fn array(length: usize) -> Self {
        Self::new(Kind::Array, length, 0)
    }

    /// The indices of the fields that keep their targets alive.
    #[inline]
    pub(crate) fn strong_fields(self) -> Range<usize> {
        usize::from(self.kind == Kind::Weak)..self.fields
    }
}

/// A reference held outside the heap and the roots. It is void once its thread has allocated,
/// collected, polled or blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Object(pub ObjectReference);

impl Object {
    #[inline]
    pub fn at(address: Address) -> Option<Self> {
        ObjectReference::from_raw_address(address).map(Self)
    }

    #[inline]
    pub fn address(self) -> Address {
        self.0.to_raw_address()
    }

    #[inline]
    fn word(self, index: usize) -> &'static AtomicU64 {
        // SAFETY: callers stay within the object, which is aligned and lies in the mapped heap.
        unsafe { (self.address() + index * WORD).as_ref() }
    }

    #[inline]
    pub(crate) fn set_shape(self, shape: Shape) {
        let (kind, fields) = (shape.kind as u64, shape.fields as u64);
        let words = (shape.bytes / WORD) as u64;
        self.word(1)
            .store(TAG << 59 | kind << 56 | fields << 30 | words, Relaxed);
    }

    #[inline]
    pub fn shape(self) -> Shape {
        let word = self.word(1).load(Relaxed) as usize;
        Shape {
            kind: match word >> 56 & 7 {
                0 => Kind::Record,
                1 => Kind::Locked,
                2 => Kind::Array,
                3 => Kind::Weak,
                _ => Kind::Owner,
            },
            fields: word >> 30 & ((1 << 26) - 1),
            bytes: (word & ((1 << 30) - 1)) * WORD,
        }
    }

    pub(crate) fn has_tag(self) -> bool {
        self.word(1).load(Relaxed) >> 59 == TAG
    }

    /// The id given to `stamp`. A stray forwarding bit or pointer shows as a wrong id.
    pub fn id(self) -> usize {
        (self.word(0).load(Relaxed) >> ID_SHIFT) as usize
    }

    #[inline]
    pub fn age(self) -> u8 {
        (self.word(0).load(Relaxed) & AGE_MASK) as u8
    }

    #[inline]
    pub(crate) fn set_age(self, age: u8) {
        assert!(u64::from(age) <= AGE_MASK, "age {age} is above 15");
        let rest = self.word(0).load(Relaxed) & !AGE_MASK;
        self.word(0).store(rest | u64::from(age), Relaxed);
    }

    #[inline]
    pub fn field(self, index: usize) -> Slot {
        Slot::field(self.address() + HEADER_BYTES + index * field_bytes())
    }

    #[inline]
    pub fn fields(self, indices: Range<usize>) -> Fields {
        Fields {
            object: self,
            indices,
        }
    }

    /// The indices of the fields whose addresses lie in `part`.
    #[inline]
    pub(crate) fn fields_within(self, part: Range<Address>) -> Range<usize> {
        let first = self.field(0).location().as_usize();
        let index = |address: Address| {
            let offset = address.as_usize().saturating_sub(first);
            offset.div_ceil(field_bytes()).min(self.shape().fields)
        };
        index(part.start)..index(part.end)
    }

    /// Each word of the payload, with the value that `stamp` gives it.
    fn payload(self) -> impl Iterator<Item = (&'static AtomicU64, u64)> {
        let shape = self.shape();
        let first = (HEADER_BYTES + shape.fields * field_bytes()).div_ceil(WORD);
        let key = (self.id() as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (first..shape.bytes / WORD).map(move |index| (self.word(index), key ^ index as u64))
    }

    /// Gives a new object an id, and a payload that follows from it.
    pub fn stamp(self, id: usize) {
        self.word(0).store((id as u64) << ID_SHIFT, Relaxed);
        self.payload()
            .for_each(|(word, value)| word.store(value, Relaxed));
    }

    pub fn has_stamp(self, id: usize) -> bool {
        self.id() == id
            && self.has_tag()
            && self
                .payload()
                .all(|(word, value)| word.load(Relaxed) == value)
    }

    /// Whether every word but the shape is zero.
    pub fn is_blank(self) -> bool {
        (0..self.shape().bytes / WORD)
            .all(|index| index == 1 || self.word(index).load(Relaxed) == 0)
    }
}
