//! Roots whose targets must not move.

use std::sync::atomic::AtomicUsize;

use mmtk::vm::RootsWorkFactory;

use crate::config::our_heap;
use crate::{Object, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pinning {
    /// Reported as a pinning root.
    Root,
    /// Reported as a transitively pinning root.
    Transitive,
    /// An ordinary root whose target is pinned by a call, as in a JNI critical section. Upstream's
    /// plans have no such call, and move the target.
    Call,
}

/// One of a fixed set of roots, each of which pins in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pin(usize);

const WAYS: [Pinning; 7] = {
    use Pinning::*;
    [Transitive, Root, Root, Root, Call, Call, Call]
};
static CELLS: [AtomicUsize; WAYS.len()] = [const { AtomicUsize::new(0) }; WAYS.len()];

impl Pin {
    pub fn all() -> impl ExactSizeIterator<Item = Self> {
        (0..WAYS.len()).map(Self)
    }

    pub fn all_of(way: Pinning) -> impl Iterator<Item = Self> {
        Self::all().filter(move |pin| pin.way() == way)
    }

    pub fn way(self) -> Pinning {
        WAYS[self.0]
    }

    pub fn slot(self) -> Slot {
        Slot::root(&CELLS[self.0])
    }

    /// Tells the heap that `target` is about to replace what the slot holds.
    pub(crate) fn announce(self, target: Option<Object>) {
        let Some(heap) = our_heap().filter(|_| self.way() == Pinning::Call) else {
            return;
        };
        if let Some(target) = target {
            heap.pin(target.address());
        }
        if let Some(former) = self.slot().get() {
            heap.unpin(former.address());
        }
    }
}

/// Reports nothing for an empty pin, since most of upstream's plans refuse pinning roots.
pub(crate) fn report(factory: &mut impl RootsWorkFactory<Slot>) {
    for pin in Pin::all() {
        let Some(Object(target)) = pin.slot().get() else {
            continue;
        };
        match pin.way() {
            Pinning::Root => factory.create_process_pinning_roots_work(vec![target]),
            Pinning::Transitive => factory.create_process_tpinning_roots_work(vec![target]),
            Pinning::Call => factory.create_process_roots_work(vec![pin.slot()]),
        }
    }
}
