//! Whatever the interleaving, workers that reach one object agree on its fate, and see all of it.

use crate::forwarding::{Claim, HeaderWord};
use loom::cell::Cell;
use loom::sync::atomic::AtomicUsize;
use loom::thread;
use std::sync::Arc;

const HEADER: usize = 0x5a0;
const CONTENT: usize = 42;
/// Where the object is. Worker `n` would copy it to `(n + 1) * 8`.
const ORIGINAL: usize = 0;

#[derive(Clone, Copy, PartialEq)]
enum Room {
    InBuffer,
    AfterRefill,
    Nowhere,
}

/// The cells are not atomic, so a missing ordering is a data race.
struct Heap {
    header: AtomicUsize,
    contents: [Cell<usize>; 3],
    is_retained: Cell<bool>,
}

// SAFETY: loom checks every access to the cells.
unsafe impl Sync for Heap {}

impl Heap {
    fn header(&self) -> HeaderWord<'_> {
        HeaderWord {
            word: &self.header,
            state_bits: 0b11,
        }
    }

    /// The steps of a young collection. Returns where the object is, and whether this worker is to scan it.
    fn evacuate(&self, worker: usize, mut room: Room) -> (usize, bool) {
        loop {
            let header = match self.header().claim(false) {
                Claim::Forwarded(copy) => return (copy, false),
                Claim::Won(header) => header,
            };
            assert_eq!(header, HEADER);
            if self.is_retained.get() || room == Room::Nowhere {
                let is_first = !self.is_retained.replace(true);
                self.header().unclaim(header);
                return (ORIGINAL, is_first);
            }
            if room == Room::InBuffer {
                self.contents[worker + 1].set(self.contents[ORIGINAL].get());
                self.header().forward((worker + 1) * 8);
                return ((worker + 1) * 8, true);
            }
            self.header().unclaim(header);
            room = Room::InBuffer;
        }
    }
}

#[test]
fn one_worker_copies_or_retains_an_object_and_the_other_learns_of_it() {
    use Room::*;
    for rooms in [
        [InBuffer, InBuffer],
        [AfterRefill, InBuffer],
        [Nowhere, InBuffer],
        [Nowhere, AfterRefill],
        [Nowhere, Nowhere],
    ] {
        let mut model = loom::model::Builder::new();
        model.preemption_bound.get_or_insert(3);
        model.check(move || {
            let heap = Arc::new(Heap {
                header: AtomicUsize::new(HEADER),
                contents: [CONTENT, 0, 0].map(Cell::new),
                is_retained: Cell::new(false),
            });
            let reach = move |heap: &Heap, worker: usize| {
                let (address, scans) = heap.evacuate(worker, rooms[worker]);
                assert_eq!(heap.contents[address / 8].get(), CONTENT);
                (address, scans)
            };
            let shared = heap.clone();
            let other = thread::spawn(move || reach(&shared, 1));
            let (first, second) = (reach(&heap, 0), other.join().unwrap());
            assert_eq!(first.0, second.0);
            assert_ne!(first.1, second.1);
            assert_eq!(heap.header().forwardee().unwrap_or(ORIGINAL), first.0);
            assert_eq!(heap.header().is_plain(), first.0 == ORIGINAL);
        });
    }
}
