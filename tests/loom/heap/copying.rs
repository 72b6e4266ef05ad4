//! Whatever the interleaving, workers that reach one object agree on its fate, and see all of it.

use crate::forwarding::{Claim, HeaderWord, Lease};
use loom::cell::Cell;
use loom::sync::atomic::{AtomicBool, AtomicUsize};
use loom::thread;
use std::sync::atomic::Ordering::Release;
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
    lease: AtomicBool,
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
    fn evacuate(&self, worker: usize, mut room: Room, mut leases: bool) -> (usize, bool) {
        let (header, lease) = (self.header(), Lease(&self.lease));
        loop {
            let mut holds_lease = std::mem::take(&mut leases) && lease.try_take();
            let word = header.load();
            if holds_lease && !header.is_plain(word) {
                lease.give_back();
                holds_lease = false;
            }
            let claim = match header.decode(word) {
                Some(copy) => Claim::Forwarded(copy),
                None if holds_lease => Claim::Won(word),
                None => header.claim(word, lease),
            };
            match claim {
                Claim::Forwarded(copy) => return (copy, false),
                Claim::Won(word) => assert_eq!(word, HEADER),
            }
            let outcome = if self.is_retained.get() || room == Room::Nowhere {
                Some((ORIGINAL, !self.is_retained.replace(true)))
            } else if room == Room::InBuffer {
                self.contents[worker + 1].set(self.contents[ORIGINAL].get());
                Some(((worker + 1) * 8, true))
            } else {
                None
            };
            match outcome {
                // Loom does not order a plain store after a racing compare-and-swap that has read the older
                // value, as the memory model does. It does order a swap.
                Some((copy, _)) if copy != ORIGINAL && holds_lease => {
                    _ = self.header.swap(copy | header.state_bits, Release)
                }
                Some((copy, _)) if copy != ORIGINAL => header.forward(copy),
                _ if holds_lease => {}
                _ => header.unclaim(HEADER),
            }
            if holds_lease {
                lease.give_back();
            }
            match outcome {
                Some(outcome) => return outcome,
                None => room = Room::InBuffer,
            }
        }
    }
}

fn check(rooms: [Room; 2], leases: [bool; 2]) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(3);
    model.check(move || {
        let heap = Arc::new(Heap {
            header: AtomicUsize::new(HEADER),
            lease: AtomicBool::new(false),
            contents: [CONTENT, 0, 0].map(Cell::new),
            is_retained: Cell::new(false),
        });
        let reach = move |heap: &Heap, worker: usize| {
            let (address, scans) = heap.evacuate(worker, rooms[worker], leases[worker]);
            assert_eq!(heap.contents[address / 8].get(), CONTENT);
            (address, scans)
        };
        let shared = heap.clone();
        let other = thread::spawn(move || reach(&shared, 1));
        let (first, second) = (reach(&heap, 0), other.join().unwrap());
        assert_eq!(first.0, second.0);
        assert_ne!(first.1, second.1);
        let (header, word) = (heap.header(), heap.header().load());
        assert_eq!(header.decode(word).unwrap_or(ORIGINAL), first.0);
        assert_eq!(word == HEADER, first.0 == ORIGINAL);
    });
}

const ROOMS: [[Room; 2]; 5] = [
    [Room::InBuffer, Room::InBuffer],
    [Room::AfterRefill, Room::InBuffer],
    [Room::Nowhere, Room::InBuffer],
    [Room::Nowhere, Room::AfterRefill],
    [Room::Nowhere, Room::Nowhere],
];

#[test]
fn one_worker_copies_or_retains_an_object_and_the_other_learns_of_it() {
    ROOMS.into_iter().for_each(|rooms| check(rooms, [false; 2]));
}

#[test]
fn they_agree_too_if_either_or_both_take_the_lease() {
    for leases in [[true, false], [false, true], [true, true]] {
        ROOMS.into_iter().for_each(|rooms| check(rooms, leases));
    }
}
