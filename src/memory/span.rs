//! Ranges of addresses.

use crate::util::Address;
use itertools::Itertools;
use std::ops::Range;

/// A range of addresses whose membership test is one comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: Address,
    pub bytes: usize,
}

impl Span {
    #[inline(always)]
    pub fn contains(self, address: Address) -> bool {
        address.as_usize().wrapping_sub(self.start.as_usize()) < self.bytes
    }

    pub fn end(self) -> Address {
        self.start + self.bytes
    }

    pub fn range(self) -> Range<Address> {
        self.start..self.end()
    }

    /// The aligned unit of `bytes` that holds `address`, as far as it lies in the span.
    pub fn unit_around(self, address: Address, bytes: usize) -> Range<Address> {
        let start = self.start + ((address - self.start) & !(bytes - 1));
        start..self.end().min(start + bytes)
    }

    /// Cuts `range` where it passes from one aligned unit of `bytes` to the next.
    pub fn split(
        self,
        mut range: Range<Address>,
        bytes: usize,
    ) -> impl Iterator<Item = Range<Address>> {
        std::iter::from_fn(move || {
            let start = (!range.is_empty()).then_some(range.start)?;
            range.start = range.end.min(self.unit_around(start, bytes).end);
            Some(start..range.start)
        })
    }
}

/// Cuts a range into pieces of `bytes`, but for the last.
pub(crate) fn pieces(range: Range<Address>, bytes: usize) -> impl Iterator<Item = Range<Address>> {
    let offsets = (0..range.end - range.start).step_by(bytes);
    offsets.map(move |offset| range.start + offset..range.end.min(range.start + offset + bytes))
}

/// Joins each range to the next, if that starts where it ends.
pub(crate) fn adjoining<T: PartialEq>(
    ranges: impl IntoIterator<Item = Range<T>>,
) -> impl Iterator<Item = Range<T>> {
    ranges.into_iter().coalesce(|low, high| {
        if low.end == high.start {
            Ok(low.start..high.end)
        } else {
            Err((low, high))
        }
    })
}
