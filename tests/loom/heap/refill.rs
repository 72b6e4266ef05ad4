//! Whatever the interleaving, no byte goes to two threads, and what was fetched is not lost.

use crate::shared::{split, SharedBuffer};
use loom::cell::UnsafeCell;
use loom::sync::atomic::AtomicUsize;
use loom::thread;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::Arc;

const REQUEST: usize = 8;
const PIECE: usize = 2 * REQUEST;

#[derive(Default)]
struct Space {
    buffer: SharedBuffer,
    top: AtomicUsize,
    given_back: AtomicUsize,
    /// Written when a unit is readied and when it is used, so a missing ordering is a data race.
    units: [UnsafeCell<()>; 12],
}

// SAFETY: loom checks every access to the cells.
unsafe impl Sync for Space {}

impl Space {
    fn touch(&self, range: Range<usize>) {
        range
            .step_by(REQUEST)
            .for_each(|offset| self.units[offset / REQUEST].with_mut(|_| ()));
    }

    fn fetch(&self, bytes: usize) -> Range<usize> {
        let start = self.top.fetch_add(bytes, Relaxed);
        self.touch(start..start + bytes);
        start..start + bytes
    }

    /// As a core's or a cache's buffer is used.
    fn by_refill(&self) -> Range<usize> {
        self.buffer.carve(REQUEST, REQUEST).unwrap_or_else(|spent| {
            let refilled = self
                .buffer
                .refill(spent, REQUEST, || Some(self.fetch(PIECE)));
            refilled.unwrap_or_else(|| self.fetch(REQUEST))
        })
    }

    /// As a node's is.
    fn by_replacement(&self) -> Range<usize> {
        loop {
            let spent = match self.buffer.carve(REQUEST, REQUEST) {
                Ok(piece) => return piece,
                Err(spent) => spent,
            };
            let (own, rest) = split(self.fetch(PIECE), REQUEST);
            if self.buffer.replace(spent, rest) {
                return own;
            }
            self.given_back.fetch_add(PIECE, Relaxed);
        }
    }
}

fn check(allocate: fn(&Space) -> Range<usize>) {
    loom::model(move || {
        let space = Arc::new(Space::default());
        let twice = move |space: &Space| {
            [(); 2].map(|()| {
                let piece = allocate(space);
                space.touch(piece.clone());
                assert_eq!(piece.len(), REQUEST);
                piece.start
            })
        };
        let shared = space.clone();
        let other = thread::spawn(move || twice(&shared));
        let mut starts = [twice(&space), other.join().unwrap()].concat();
        starts.sort_unstable();
        starts.dedup();
        assert_eq!(starts.len(), 4);
        let accounted = 4 * REQUEST + space.buffer.left() + space.given_back.load(Relaxed);
        assert_eq!(accounted, space.top.load(Relaxed));
    });
}

#[test]
fn one_thread_refills_while_the_other_goes_elsewhere() {
    check(Space::by_refill);
}

#[test]
fn of_two_replacements_one_is_installed_and_the_other_given_back() {
    check(Space::by_replacement);
}

#[test]
fn a_failed_refill_leaves_the_remainder_for_a_smaller_request() {
    loom::model(|| {
        let buffer = SharedBuffer::default();
        let spent = |buffer: &SharedBuffer| buffer.carve(PIECE, PIECE).err().unwrap();
        assert!(buffer.replace(spent(&buffer), 64..64 + REQUEST));
        assert_eq!(buffer.refill(spent(&buffer), PIECE, || None), None);
        assert_eq!(buffer.left(), REQUEST);
        buffer.clear();
        assert_eq!(buffer.left(), 0);
    });
}

#[test]
fn only_the_last_piece_can_be_taken_back() {
    loom::model(|| {
        let space = Space::default();
        let piece = space.by_refill();
        let left = piece.end..piece.start + PIECE;
        assert!(!space.buffer.rewind(&(piece.start..left.end), piece.start));
        assert!(space.buffer.rewind(&left, piece.start));
        assert_eq!(space.by_refill(), piece);
    });
}
