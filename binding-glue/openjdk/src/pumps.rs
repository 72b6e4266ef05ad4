//! Allocation under BIBOP. A thread has a pump for each size class, just behind its mutator, and
//! generated code allocates from them (`mmtkPumps.hpp`).
//!
//! A call from generated code costs as much as dozens of objects, so a pump takes a whole page at once.
//! Its runs of free cells are chained: the last cell of each holds the pump's next state.

use crate::abi::{MutatorState, Pump, PumpPlace, Pumps};
use mmtk::numa::{PagedHeap, SizeClasses, LARGEST_CELL_BYTES};
use mmtk::util::constants::BYTES_IN_WORD;
use mmtk::util::Address;

/// What to add to HotSpot's count of the bytes that the thread has allocated. Flight Recorder needs
/// that count to rise at every slow allocation, so an excess waits for the next page.
pub extern "C" fn take_uncounted_bytes(state: &mut MutatorState) -> isize {
    let bytes = state.pumps.uncounted_bytes.max(0);
    state.pumps.uncounted_bytes -= bytes;
    bytes
}

const EMPTY: Pump = Pump {
    cursor: Address::ZERO,
    last: Address::ZERO,
};

/// For each size in words, up to the first that is too large for a cell.
pub fn places(heap: &PagedHeap) -> Vec<PumpPlace> {
    let place = |words| {
        let class = SizeClasses::class_of(words * BYTES_IN_WORD);
        let offset = std::mem::offset_of!(MutatorState, pumps.by_class)
            + class.unwrap_or(SizeClasses::COUNT) * size_of::<Pump>();
        PumpPlace {
            offset: offset.try_into().expect("a mutator is small"),
            cell_bytes: class.map_or(0, |class| heap.size_classes().0[class].cell_bytes() as u16),
        }
    };
    (0..=LARGEST_CELL_BYTES / BYTES_IN_WORD + 1)
        .map(place)
        .collect()
}

impl Pumps {
    pub const EMPTY: Self = Self {
        by_class: [EMPTY; SizeClasses::COUNT + 1],
        uncounted_bytes: 0,
    };

    pub fn empty(&mut self) {
        self.by_class.fill(EMPTY);
    }

    /// Room for one object, not zeroed.
    pub fn allocate(&mut self, heap: &PagedHeap, bytes: usize) -> Option<Address> {
        let kinds = &heap.size_classes().0;
        let Some(class) = SizeClasses::class_of(bytes) else {
            return heap.allocate_large(kinds[0], bytes);
        };
        let (pump, cell_bytes) = (&mut self.by_class[class], kinds[class].cell_bytes());
        if pump.cursor.is_zero() {
            let mut link = Address::from_mut_ptr(pump);
            let runs = heap
                .sweep_page(kinds[class])?
                .inspect(|run| self.uncounted_bytes += (run.end - run.start) as isize);
            let states = runs.map(|run| Pump {
                cursor: run.start,
                last: run.end - cell_bytes,
            });
            for state in states.chain([EMPTY]) {
                // SAFETY: the link is the pump, or a free cell of this thread's, which is as large.
                unsafe { link.store(state) };
                link = state.last;
            }
        }
        self.uncounted_bytes -= bytes as isize;
        let cell = pump.cursor;
        if cell < pump.last {
            pump.cursor += cell_bytes;
        } else {
            // SAFETY: a run's last cell holds a state until it is allocated.
            *pump = unsafe { cell.load() };
        }
        Some(cell)
    }
}
