//! Allocation under BIBOP. A thread has a pump for each size class, just behind its mutator, and
//! generated code allocates from them as `Pump::allocate_chained` describes (`mmtkPumps.hpp`).

use crate::abi::{MutatorState, PumpPlace};
use crate::heap::heap;
use mmtk::numa::{PagedHeap, Pump, SizeClasses, LARGEST_CELL_BYTES};
use mmtk::util::constants::BYTES_IN_WORD;
use mmtk::util::Address;
use std::mem::MaybeUninit;

/// For each size in words, up to the first that is too large for a cell.
pub fn places(heap: &PagedHeap) -> Vec<PumpPlace> {
    let place = |words| {
        let class = SizeClasses::class_of(words * BYTES_IN_WORD);
        let offset = std::mem::offset_of!(MutatorState, pumps)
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

/// A new thread's pumps, which are initialised only under BIBOP.
pub fn new() -> MaybeUninit<[Pump; SizeClasses::COUNT + 1]> {
    heap().pages.map_or(MaybeUninit::uninit(), |pages| {
        let kinds = &pages.size_classes().0;
        MaybeUninit::new(std::array::from_fn(|class| {
            Pump::new(kinds[class % kinds.len()])
        }))
    })
}

/// The heap is the proof that the plan is BIBOP.
pub fn of<'s>(state: &'s mut MutatorState, _: &PagedHeap) -> &'s mut [Pump] {
    // SAFETY: under BIBOP, `new` has initialised them.
    unsafe { state.pumps.assume_init_mut() }
}

/// Room for one object, not zeroed.
pub fn allocate(state: &mut MutatorState, heap: &PagedHeap, bytes: usize) -> Option<Address> {
    match SizeClasses::class_of(bytes) {
        Some(class) => of(state, heap)[class].allocate_chained(heap),
        None => heap.allocate_large(heap.size_classes().0[0], bytes),
    }
}
