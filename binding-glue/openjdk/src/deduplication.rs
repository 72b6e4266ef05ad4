//! Finds the strings for HotSpot's deduplication thread: those that a trace finds old enough, or leaves old.

use crate::abi::hotspot;
use crate::{object, pause};
use arrayvec::ArrayVec;
use mmtk::util::ObjectReference;

const BATCH_STRINGS: usize = 256;

/// One worker's strings. Their addresses hold only until the trace ends.
#[derive(Default)]
pub struct Candidates(ArrayVec<ObjectReference, BATCH_STRINGS>);

impl Candidates {
    pub fn consider(&mut self, string: ObjectReference) {
        let is_young =
            pause::young_generations().is_some_and(|heap| heap.is_young(string.to_raw_address()));
        let age = object::age(string).map_or(0, usize::from);
        if !is_young || age == object::deduplication_age() {
            self.0.push(string);
            if self.0.is_full() {
                self.flush();
            }
        }
    }

    pub fn flush(&mut self) {
        if !self.0.is_empty() {
            // SAFETY: the pointer and the count are those of one slice.
            unsafe { (hotspot().request_deduplication)(self.0.as_ptr(), self.0.len()) };
            self.0.clear();
        }
    }
}
