//! An array with one entry for every so many bytes of the heap.

use crate::topology::memory::{self, Mapping};
use crate::util::Address;
use std::io;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicU8, AtomicUsize};

/// A type that can be shared between threads in fresh memory.
///
/// # Safety
/// All zeroes must be a valid value, and all of it must be interior-mutable.
pub(crate) unsafe trait Entry: Sync {}
// SAFETY: this and the next three are atomic integers.
unsafe impl Entry for AtomicU8 {}
// SAFETY: as above.
unsafe impl Entry for AtomicU32 {}
// SAFETY: as above.
unsafe impl Entry for AtomicU64 {}
// SAFETY: as above.
unsafe impl Entry for AtomicUsize {}
// SAFETY: an array has nothing but its elements.
unsafe impl<T: Entry, const N: usize> Entry for [T; N] {}

/// Entries start as zero, and cost memory only once they are touched.
pub(crate) struct SideTable<T, const LOG_GRAIN: usize> {
    /// Where the entry of address 0 would be.
    biased: usize,
    covered: Range<Address>,
    mapping: Mapping,
    entries: PhantomData<T>,
}

impl<T: Entry, const LOG_GRAIN: usize> SideTable<T, LOG_GRAIN> {
    /// A table for `covered`, and for its end address.
    pub fn new(covered: Range<Address>) -> io::Result<Self> {
        let mapping = Mapping::new(Self::bytes(&covered))?;
        let skipped = (covered.start >> LOG_GRAIN) * size_of::<T>();
        Ok(Self {
            biased: mapping.start().as_usize().wrapping_sub(skipped),
            covered,
            mapping,
            entries: PhantomData,
        })
    }

    fn bytes(covered: &Range<Address>) -> usize {
        let entries = ((covered.end - covered.start) >> LOG_GRAIN) + 1;
        (entries * size_of::<T>()).next_multiple_of(crate::util::constants::BYTES_IN_PAGE)
    }

    pub fn biased_base(&self) -> Address {
        Address::ZERO.add(self.biased)
    }

    #[inline(always)]
    pub fn pointer(&self, address: Address) -> *const T {
        self.biased
            .wrapping_add((address >> LOG_GRAIN) * size_of::<T>()) as *const T
    }

    /// The entry of `address`, which must lie in the heap.
    #[inline(always)]
    pub fn at(&self, address: Address) -> &T {
        debug_assert!(self.covered.start <= address && address <= self.covered.end);
        // SAFETY: the mapping has an entry for every address of the heap. Callers pass addresses
        // that the heap handed out, or references, which the binding vouches for.
        unsafe { &*self.pointer(address) }
    }

    /// The entries of every grain that `range` touches.
    #[inline]
    pub fn over(&self, range: Range<Address>) -> &[T] {
        assert!(self.covered.start <= range.start && range.end <= self.covered.end);
        let entries = range.end.as_usize().div_ceil(1 << LOG_GRAIN) - (range.start >> LOG_GRAIN);
        // SAFETY: the range lies in the heap, as just checked.
        unsafe { std::slice::from_raw_parts(self.pointer(range.start), entries) }
    }

    /// Sets every byte of the entries of `range`, which no other thread may be using.
    pub fn fill(&self, range: Range<Address>, byte: u8) {
        let entries = self.over(range);
        // SAFETY: the entries are interior-mutable integers, and this thread's alone for now.
        unsafe { std::ptr::write_bytes(entries.as_ptr().cast_mut(), byte, entries.len()) }
    }

    /// Gives pages to a range whose entries are whole pages. Each would else take a fault when it is
    /// first read, and another when it is first written.
    pub fn populate(&self, range: Range<Address>) {
        let Range { start, end } = self.over(range).as_ptr_range();
        memory::populate(Address::from_ptr(start)..Address::from_ptr(end));
    }

    /// As [`Self::discard`], for a range whose entries are whole pages.
    pub fn discard_part(&self, range: Range<Address>) {
        let Range { start, end } = self.over(range).as_ptr_range();
        // SAFETY: the entries lie in this table's mapping, in which zero is a valid value.
        unsafe { memory::release(Address::from_ptr(start)..Address::from_ptr(end)) }
    }

    /// Zeroes the table by giving its memory back. No other thread may be using it.
    pub fn discard(&self) {
        let start = self.mapping.start();
        // SAFETY: the range is this table's mapping, in which zero is a valid value.
        unsafe { memory::release(start..start + Self::bytes(&self.covered)) }
    }
}
