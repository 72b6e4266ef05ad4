//! The pumps of one of MMTk's mutators. They hang off its allocators' shared context.

use crate::pages::{PagedHeap, Pump};
use crate::util::Address;
use std::cell::UnsafeCell;

/// One for each size class, from the first allocation on.
#[derive(Default)]
pub(crate) struct Pumps(UnsafeCell<Vec<Pump>>);

// SAFETY: they are reached only through a mutator's allocators, which take `&mut`.
unsafe impl Sync for Pumps {}

impl Pumps {
    #[inline]
    fn with<R>(&self, action: impl FnOnce(&mut Vec<Pump>) -> R) -> R {
        // SAFETY: the caller has the mutator to itself, and no action comes back here.
        action(unsafe { &mut *self.0.get() })
    }

    #[inline]
    pub(super) fn allocate(&self, heap: &PagedHeap, class: usize) -> Option<Address> {
        self.with(|pumps| {
            if pumps.is_empty() {
                pumps.extend(heap.size_classes().0.map(Pump::new));
            }
            pumps[class]
                .allocate()
                .or_else(|| pumps[class].refill(heap))
        })
    }

    pub(in crate::collector) fn reset(&self) {
        self.with(|pumps| pumps.iter_mut().for_each(Pump::reset));
    }
}
