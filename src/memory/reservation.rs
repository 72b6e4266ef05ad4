//! The heap's one range of addresses, and the side tables that cover it.
//!
//! Both are mapped once, since a later `MAP_FIXED` would undo their memory policies. They become
//! writable from the bottom up, as far as regions have been taken. So addresses that the heap never
//! needs count against neither `ulimit -d` nor strict overcommit, and `mlockall` gives them no pages.

use super::side_table::{Entry, SideTable, Storage};
use super::span::Span;
use super::MIB;
use crate::startup::warn;
use crate::statistics::recording::count_shared_write;
use crate::topology::{limits, memory};
use crate::util::heap::vm_layout::BYTES_IN_CHUNK;
use crate::util::Address;
use std::io;
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, Once, RwLock};

/// The addresses that are left to the runtime under a limit. HotSpot takes 1.5 GiB for classes and code.
const RUNTIME_BYTES: usize = 2048 * MIB;

/// The least that is made writable at once.
const OPENED_BYTES: usize = 8 * MIB;

/// The least and the preferred address space for a heap of at most `max_heap_bytes`.
///
/// Only the budget limits what is resident, so more addresses cost no memory. They let a large
/// object find a run of pages without moving others. If the process's address space is limited, the
/// heap prefers only a quarter of what it could have beyond the least.
pub fn address_space_for(max_heap_bytes: usize) -> RangeInclusive<usize> {
    let whole_chunks = |bytes: usize| bytes / BYTES_IN_CHUNK * BYTES_IN_CHUNK;
    let bare = max_heap_bytes.saturating_add(3 * BYTES_IN_CHUNK);
    // The thirty-second covers the ends of regions that the next object did not fit in.
    let mut least = bare.saturating_add(max_heap_bytes / 32);
    let mut preferred = (max_heap_bytes / 100)
        .saturating_mul(268)
        .saturating_add(512 * MIB);
    if let Some(limit) = limits::address_space() {
        // The side tables take up to a sixteenth more.
        let affordable = limit.saturating_sub(RUNTIME_BYTES) / 17 * 16;
        least = affordable.clamp(bare, least);
        preferred = preferred.min(least + affordable.saturating_sub(least) / 4);
    }
    whole_chunks(least)..=whole_chunks(preferred.max(least))
}

/// How long a side table's entries matter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lifetime {
    /// Only while their region has committed pages. They may turn to zero once it has none.
    Region,
    /// Until the table's owner clears them.
    Owner,
}

pub(super) struct Reservation {
    pub span: Span,
    step_bytes: usize,
    /// Raising it releases, and reading it acquires, the opening of everything below.
    open_bytes: AtomicUsize,
    opening: Mutex<()>,
    tables: RwLock<Vec<(Storage, Lifetime)>>,
    refusal: Once,
}

impl Reservation {
    /// For a span that is mapped, and that is to be opened in whole blocks.
    pub fn new(span: Span, block_bytes: usize) -> Self {
        Self {
            span,
            step_bytes: block_bytes.max(OPENED_BYTES),
            open_bytes: Default::default(),
            opening: Default::default(),
            tables: Default::default(),
            refusal: Once::new(),
        }
    }

    pub fn side_table<T: Entry, const LOG_GRAIN: usize>(
        &self,
        lifetime: Lifetime,
    ) -> io::Result<SideTable<T, LOG_GRAIN>> {
        let table = SideTable::new(self.span.range())?;
        let _opening = self.opening.lock().unwrap();
        table.storage.open(self.opened())?;
        let entry = (table.storage.clone(), lifetime);
        self.tables.write().unwrap().push(entry);
        Ok(table)
    }

    /// The part that is writable. No region beyond it has ever been used.
    pub fn opened(&self) -> Range<Address> {
        self.span.start..self.span.start + self.open_bytes.load(Acquire)
    }

    /// Makes everything below `end` writable, unless the system refuses.
    pub fn open(&self, end: Address) -> bool {
        if end <= self.opened().end {
            return true;
        }
        count_shared_write();
        let _opening = self.opening.lock().unwrap();
        let range = self.opened().end..self.span.unit_around(end - 1, self.step_bytes).end;
        if range.is_empty() {
            return true;
        }
        let tables = self.tables.read().unwrap();
        let outcome = (tables.iter())
            .try_for_each(|(table, _)| table.open(range.clone()))
            // SAFETY: the range lies in the heap's reservation.
            .and_then(|()| unsafe { memory::make_accessible(range.clone()) });
        match &outcome {
            Ok(()) => self.open_bytes.store(range.end - self.span.start, Release),
            Err(cause) => self.refusal.call_once(|| {
                let size = (range.end - self.span.start) / MIB;
                warn(format!(
                    "the system does not let the heap grow to {size} MiB: {cause}"
                ))
            }),
        }
        outcome.is_ok()
    }

    /// The side tables' addresses, and their bytes in memory.
    pub fn table_bytes(&self) -> (usize, usize) {
        let tables = self.tables.read().unwrap();
        tables
            .iter()
            .fold((0, 0), |(mapped, resident), (table, _)| {
                let Range { start, end } = table.mapped();
                let own = memory::resident_bytes(table.pages(self.opened()));
                (mapped + (end - start), resident + own)
            })
    }

    /// Gives back the side tables' memory for regions that have no committed page.
    pub fn release_tables(&self, regions: Range<Address>) {
        for (table, lifetime) in self.tables.read().unwrap().iter() {
            if *lifetime == Lifetime::Region {
                table.release(regions.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heap_of_31_gib_fits_in_the_range_of_compressed_references() {
        let least = *address_space_for(31 << 30).start();
        assert!((31 << 30..=(32 << 30) - 16 * MIB).contains(&least));
    }
}
