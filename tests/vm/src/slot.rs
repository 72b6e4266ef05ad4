//! Places that hold a reference.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use mmtk::util::{Address, ObjectReference};
use mmtk::vm::slot::MemorySlice;

use crate::config::{is_compressed, is_extended};
use crate::Object;

/// The address of a root or a field, with `NARROW` added if it holds a compressed reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(usize);

const NARROW: usize = 1;
const COMPRESSION_SHIFT: u32 = 3;

pub const OUTSIDE_SLOTS: usize = 8;
static OUTSIDE: [AtomicUsize; OUTSIDE_SLOTS] = [const { AtomicUsize::new(0) }; OUTSIDE_SLOTS];

/// A slot outside the heap that is no root: only a scan of the `Kind::Owner` object finds it.
pub fn outside_slot(index: usize) -> Slot {
    Slot::root(&OUTSIDE[index])
}

#[inline]
pub(crate) fn field_bytes() -> usize {
    if is_compressed() {
        4
    } else {
        8
    }
}

impl Slot {
    #[inline]
    pub(crate) fn root(cell: &'static AtomicUsize) -> Self {
        Self(cell.as_ptr() as usize)
    }

    #[inline]
    pub(crate) fn field(address: Address) -> Self {
        Self(address.as_usize() | if is_compressed() { NARROW } else { 0 })
    }

    #[inline]
    pub fn location(self) -> Address {
        Address::ZERO + (self.0 & !NARROW)
    }

    fn bytes(self) -> usize {
        if self.0 & NARROW == 0 {
            8
        } else {
            4
        }
    }

    #[inline]
    pub fn get(self) -> Option<Object> {
        let at = self.location();
        // SAFETY: a slot is a static cell or an aligned field of an object in the heap.
        let raw = unsafe {
            // Acquire pairs with `set`, so that another thread's object is seen initialised.
            if self.0 & NARROW == 0 {
                at.as_ref::<AtomicUsize>().load(Acquire)
            } else {
                (at.as_ref::<AtomicU32>().load(Acquire) as usize) << COMPRESSION_SHIFT
            }
        };
        Object::at(Address::ZERO + raw)
    }

    /// Writes with no barrier: right for a root, and a fault for a field (see `Thread::store`).
    #[inline]
    pub fn set(self, target: Option<Object>) {
        let at = self.location();
        let raw = target.map_or(0, |object| object.address().as_usize());
        // SAFETY: as in `get`.
        unsafe {
            if self.0 & NARROW == 0 {
                at.as_ref::<AtomicUsize>().store(raw, Release);
            } else {
                let narrow = (raw >> COMPRESSION_SHIFT) as u32;
                at.as_ref::<AtomicU32>().store(narrow, Release);
            }
        }
    }
}

impl mmtk::vm::slot::Slot for Slot {
    #[inline]
    fn load(&self) -> Option<ObjectReference> {
        self.get().map(|object| object.0)
    }

    #[inline]
    fn store(&self, object: ObjectReference) {
        self.set(Some(Object(object)));
    }

    #[inline]
    fn address(&self) -> Option<Address> {
        is_extended().then(|| self.location())
    }
}

/// Consecutive fields of one object, which it yields in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fields {
    pub(crate) object: Object,
    pub(crate) indices: Range<usize>,
}

impl Iterator for Fields {
    type Item = Slot;

    #[inline]
    fn next(&mut self) -> Option<Slot> {
        self.indices.next().map(|index| self.object.field(index))
    }
}

/// Consecutive slots, in the heap or outside it, which it yields in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    /// The object that they belong to, if the binding says.
    pub(crate) object: Option<Object>,
    pub(crate) first: Slot,
    pub(crate) count: usize,
}

impl From<Fields> for Slice {
    fn from(fields: Fields) -> Self {
        Self {
            object: Some(fields.object),
            first: fields.object.field(fields.indices.start),
            count: fields.indices.len(),
        }
    }
}

impl Iterator for Slice {
    type Item = Slot;

    fn next(&mut self) -> Option<Slot> {
        self.count = self.count.checked_sub(1)?;
        let slot = self.first;
        self.first.0 += slot.bytes();
        Some(slot)
    }
}

impl MemorySlice for Slice {
    type SlotType = Slot;
    type SlotIterator = Self;

    fn iter_slots(&self) -> Self {
        self.clone()
    }

    fn object(&self) -> Option<ObjectReference> {
        self.object.map(|object| object.0)
    }

    fn start(&self) -> Address {
        self.first.location()
    }

    fn bytes(&self) -> usize {
        self.count * self.first.bytes()
    }

    fn copy(from: &Self, to: &Self) {
        // The two may overlap.
        let targets: Vec<_> = from.iter_slots().map(Slot::get).collect();
        for (slot, target) in to.iter_slots().zip(targets) {
            slot.set(target);
        }
    }
}
