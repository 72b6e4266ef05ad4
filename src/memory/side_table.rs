//! An array with one entry for every so many bytes of the heap.

use crate::topology::memory::{self, Mapping};
use crate::util::Address;
use std::io;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicU8};
use std::sync::Arc;

/// A type that can be shared between threads in fresh memory.
///
/// # Safety
/// All zeroes must be a valid value, and all of it must be interior-mutable.
pub(crate) unsafe trait Entry: Sync {}
// SAFETY: this and the next two are atomic integers.
unsafe impl Entry for AtomicU8 {}
// SAFETY: as above.
unsafe impl Entry for AtomicU32 {}
// SAFETY: as above.
unsafe impl Entry for AtomicU64 {}
// SAFETY: it is atomic, and zero is false.
unsafe impl Entry for AtomicBool {}
// SAFETY: an array has nothing but its elements.
unsafe impl<T: Entry, const N: usize> Entry for [T; N] {}

/// Where a table's entries lie, whatever their type.
#[derive(Clone)]
pub(super) struct Storage {
    mapping: Arc<Mapping>,
    /// Where the entry of address 0 would be.
    biased: usize,
    entry_bytes: usize,
    log_grain: usize,
}

impl Storage {
    fn entry_of(&self, address: Address) -> Address {
        let offset = (address >> self.log_grain) * self.entry_bytes;
        Address::ZERO + self.biased.wrapping_add(offset)
    }

    pub fn mapped(&self) -> Range<Address> {
        self.mapping.range()
    }

    /// The pages with the entries of `range`, and of its end address.
    pub fn pages(&self, range: Range<Address>) -> Range<Address> {
        let page = memory::page_bytes();
        let end = self.entry_of(range.end) + self.entry_bytes;
        self.entry_of(range.start).align_down(page)..end.align_up(page)
    }

    /// Makes those pages writable.
    pub fn open(&self, range: Range<Address>) -> io::Result<()> {
        let pages = self.pages(range);
        debug_assert!(pages.end <= self.mapping.range().end);
        // SAFETY: the pages lie in this table's mapping.
        unsafe { memory::make_accessible(pages) }
    }

    /// Gives back the pages that hold only entries of `range`, which then read as zero.
    pub fn release(&self, range: Range<Address>) {
        // SAFETY: the entries lie in this table's mapping, in which zero is a valid value.
        unsafe { memory::release(self.entry_of(range.start)..self.entry_of(range.end)) }
    }
}

/// Every entry can be read, and starts as zero. An entry can be written once its part of the table
/// has been opened, and only then does it count against a limit on the process's data.
pub(crate) struct SideTable<T, const LOG_GRAIN: usize> {
    pub(super) storage: Storage,
    covered: Range<Address>,
    entries: PhantomData<T>,
}

impl<T: Entry, const LOG_GRAIN: usize> SideTable<T, LOG_GRAIN> {
    /// An unopened table for `covered`, and for its end address.
    pub(super) fn new(covered: Range<Address>) -> io::Result<Self> {
        let entries = ((covered.end - covered.start) >> LOG_GRAIN) + 1;
        let mapping = Mapping::new(entries * size_of::<T>())?;
        let skipped = (covered.start >> LOG_GRAIN) * size_of::<T>();
        let storage = Storage {
            biased: mapping.range().start.as_usize().wrapping_sub(skipped),
            mapping: Arc::new(mapping),
            entry_bytes: size_of::<T>(),
            log_grain: LOG_GRAIN,
        };
        Ok(Self {
            storage,
            covered,
            entries: PhantomData,
        })
    }

    /// A table that is open from the start, and that the heap does not know of.
    pub fn temporary(covered: Range<Address>) -> io::Result<Self> {
        let table = Self::new(covered.clone())?;
        table.storage.open(covered)?;
        Ok(table)
    }

    pub fn biased_base(&self) -> Address {
        Address::ZERO.add(self.storage.biased)
    }

    #[inline(always)]
    pub fn pointer(&self, address: Address) -> *const T {
        (self.storage.biased).wrapping_add((address >> LOG_GRAIN) * size_of::<T>()) as *const T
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

    /// Gives pages to the entries of a range. Each would else take a fault when it is first read,
    /// and another when it is first written.
    pub fn populate(&self, range: Range<Address>) {
        let Range { start, end } = self.over(range).as_ptr_range();
        memory::populate(Address::from_ptr(start)..Address::from_ptr(end));
    }

    /// Gives back what memory it can of a range whose entries are all zero, and which no other
    /// thread may be using.
    pub fn release(&self, range: Range<Address>) {
        self.storage.release(range);
    }

    /// Zeroes the entries of `range` by giving their memory back. They must start a page, and any others
    /// in their last page must be zero. No other thread may be using them.
    pub fn clear(&self, range: Range<Address>) {
        let [start, end] = [range.start, range.end].map(|address| self.storage.entry_of(address));
        assert!(start.is_aligned_to(memory::page_bytes()));
        // SAFETY: the pages lie in this table's mapping, in which zero is a valid value.
        unsafe { memory::release(start..end.align_up(memory::page_bytes())) }
    }
}
