//! Places that hold a reference: 32 bits under compressed oops, and 64 bits otherwise or in roots.

use crate::init_cell::InitCell;
use mmtk::util::{Address, ObjectReference};
use mmtk::vm::slot::{MemorySlice, Slot};
use std::arch::x86_64::{_mm_prefetch, _MM_HINT_T0};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

struct Encoding {
    compressed: bool,
    base: Address,
    shift: u32,
}

static ENCODING: InitCell<Encoding> = InitCell::new(Encoding {
    compressed: false,
    base: Address::ZERO,
    shift: 0,
});

/// # Safety
/// No other thread uses this library yet.
pub unsafe fn compress(base: Address, shift: u32) {
    ENCODING.set(Encoding {
        compressed: true,
        base,
        shift,
    });
}

/// Whether the slots of objects are narrow.
#[inline(always)]
pub fn compressed() -> bool {
    ENCODING.get().compressed
}

pub const fn slot_bytes(narrow: bool) -> usize {
    if narrow {
        4
    } else {
        8
    }
}

/// A slot's address, with the top bit set if it is wide. The low bits are not free, because a
/// reference in machine code may lie at any address.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JavaSlot(usize);

const WIDE: usize = 1 << 63;

impl JavaSlot {
    #[inline(always)]
    pub fn new(address: Address, narrow: bool) -> Self {
        // SAFETY: user space has no address with the top bit set. Knowing so lets the compiler
        // drop the test of the tag where a slot is made and read in one function.
        unsafe { std::hint::assert_unchecked(address.as_usize() & WIDE == 0) };
        Self(address.as_usize() | if narrow { 0 } else { WIDE })
    }

    #[inline(always)]
    pub fn in_heap(address: Address) -> Self {
        Self::new(address, compressed())
    }

    #[inline(always)]
    fn is_narrow(self) -> bool {
        self.0 & WIDE == 0
    }

    #[inline(always)]
    fn wide_pointer(self) -> *mut usize {
        (self.0 & !WIDE) as *mut usize
    }

    /// Stores a reference or null, without a barrier.
    #[inline(always)]
    pub fn set(self, object: Option<ObjectReference>) {
        // SAFETY: HotSpot's slots are writable, and narrow ones are aligned. Workers may race on a
        // slot that is reported twice, but never on one in code, the only unaligned kind.
        unsafe {
            if self.is_narrow() {
                AtomicU32::from_ptr(self.0 as *mut u32).store(self.encode(object) as u32, Relaxed);
            } else if self.wide_pointer().is_aligned() {
                AtomicUsize::from_ptr(self.wide_pointer()).store(self.encode(object), Relaxed);
            } else {
                self.wide_pointer().write_unaligned(self.encode(object));
            }
        }
    }

    /// Stores a reference or null to a field of an object. Returns whether that was null until then.
    #[inline]
    pub fn replace(self, object: Option<ObjectReference>) -> bool {
        let encoded = self.encode(object);
        // SAFETY: as in `set`, and an object's fields are aligned.
        unsafe {
            if self.is_narrow() {
                AtomicU32::from_ptr(self.0 as *mut u32).swap(encoded as u32, Relaxed) == 0
            } else {
                AtomicUsize::from_ptr(self.wide_pointer()).swap(encoded, Relaxed) == 0
            }
        }
    }

    #[inline(always)]
    fn encode(self, object: Option<ObjectReference>) -> usize {
        let Encoding { base, shift, .. } = *ENCODING.get();
        match object.map(|object| object.to_raw_address().as_usize()) {
            Some(address) if self.is_narrow() => (address - base.as_usize()) >> shift,
            address => address.unwrap_or(0),
        }
    }

    #[inline]
    pub fn prefetch(self) {
        prefetch(self.wide_pointer().cast());
    }

    #[inline]
    pub fn prefetch_target(self) {
        if let Some(target) = self.load() {
            prefetch_object(target);
        }
    }
}

#[inline(always)]
pub fn prefetch_object(object: ObjectReference) {
    prefetch(object.to_raw_address().to_ptr());
}

#[inline(always)]
fn prefetch(pointer: *const i8) {
    // SAFETY: a prefetch is a hint, and faults on no address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(pointer) }
}

impl Slot for JavaSlot {
    #[inline(always)]
    fn load(&self) -> Option<ObjectReference> {
        let Encoding { base, shift, .. } = *ENCODING.get();
        // SAFETY: as in `set`. A narrow reference other than zero decodes to an object's address.
        unsafe {
            if self.is_narrow() {
                let narrow = AtomicU32::from_ptr(self.0 as *mut u32).load(Relaxed) as usize;
                return (narrow != 0).then(|| {
                    ObjectReference::from_raw_address_unchecked(base + (narrow << shift))
                });
            }
            let address = if self.wide_pointer().is_aligned() {
                AtomicUsize::from_ptr(self.wide_pointer()).load(Relaxed)
            } else {
                self.wide_pointer().read_unaligned()
            };
            ObjectReference::from_raw_address(Address::from_usize(address))
        }
    }

    #[inline(always)]
    fn store(&self, object: ObjectReference) {
        self.set(Some(object));
    }

    #[inline(always)]
    fn address(&self) -> Option<Address> {
        Some(Address::from_mut_ptr(self.wide_pointer()))
    }
}

/// Adjacent slots in the heap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SlotRun {
    start: Address,
    end: Address,
}

impl SlotRun {
    pub fn new(start: Address, count: usize) -> Self {
        Self {
            start,
            end: start + count * slot_bytes(compressed()),
        }
    }
}

impl Iterator for SlotRun {
    type Item = JavaSlot;

    #[inline]
    fn next(&mut self) -> Option<JavaSlot> {
        (self.start < self.end).then(|| {
            let slot = JavaSlot::in_heap(self.start);
            self.start += slot_bytes(compressed());
            slot
        })
    }
}

impl MemorySlice for SlotRun {
    type SlotType = JavaSlot;
    type SlotIterator = Self;

    fn iter_slots(&self) -> Self {
        self.clone()
    }

    fn object(&self) -> Option<ObjectReference> {
        None
    }

    fn start(&self) -> Address {
        self.start
    }

    fn bytes(&self) -> usize {
        self.end - self.start
    }

    fn copy(_from: &Self, _to: &Self) {
        unreachable!("HotSpot copies arrays itself")
    }
}
