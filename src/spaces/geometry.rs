//! How the heap's one reservation is divided.
//!
//! ```text
//! | old regions ->        <- large objects | survivor 0 |     eden     | survivor 1 |
//! ```
//!
//! Eden and either survivor space are adjacent, so one comparison tells whether a young collection
//! moves an object. Each part has room for the most that it may ever hold: sizes are limits on
//! counters, and resizing remaps nothing (NAPS, section 3.3).

use crate::util::heap::vm_layout::BYTES_IN_CHUNK;
use crate::util::Address;
use std::ops::{Range, RangeInclusive};

const MIB: usize = 1 << 20;

/// The smallest heap that we run.
pub(crate) const LEAST_HEAP_BYTES: usize = 2 * MIB;

/// The young generation's default share of the heap.
pub(crate) const YOUNG_DIVISOR: usize = 3;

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

    fn followed_by(self, bytes: usize) -> Self {
        let start = self.end();
        Self { start, bytes }
    }
}

/// The least and the preferred address space for a heap of at most `max_heap_bytes`.
///
/// With less than the preferred, the young generation is smaller, and a very large object may
/// find no gap although the heap has room for it.
pub fn address_space_for(max_heap_bytes: usize) -> RangeInclusive<usize> {
    // Partly filled regions, for a few hundred nodes and workers together.
    let slack = 512 * MIB + max_heap_bytes / 32;
    let percent = |share: usize| {
        let bytes = (max_heap_bytes / 100).saturating_mul(share);
        (bytes.saturating_add(slack) / BYTES_IN_CHUNK) * BYTES_IN_CHUNK
    };
    percent(135)..=percent(265)
}

/// The size of a region, unless the heap is too small. Some thousands of regions keep the mappings
/// far below `vm.max_map_count`, even if no two neighbours are on one node.
pub(crate) fn region_bytes(heap_max: usize, huge_pages: bool) -> Result<usize, String> {
    if heap_max < LEAST_HEAP_BYTES {
        return Err(format!(
            "a heap of {heap_max} bytes is too small; the least is {} MiB",
            LEAST_HEAP_BYTES / MIB
        ));
    }
    // A region must not split a huge page.
    let least = if huge_pages { 2 * MIB } else { MIB };
    Ok((heap_max / 4096).next_power_of_two().max(least))
}

/// The sizes of the parts, all whole regions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub log_region_bytes: usize,
    /// The most that the young generation may use.
    pub young_max: usize,
    /// Regions that a collection may leave partly filled.
    pub slack_regions: usize,
    old: usize,
    survivor: usize,
    eden: usize,
}

/// What a geometry must allow for.
#[derive(Clone, Copy)]
pub(crate) struct Demands {
    pub heap_max: usize,
    pub young_max: usize,
    pub survivor_divisor: usize,
    pub nodes: usize,
    pub workers: usize,
    pub huge_pages: bool,
}

impl Geometry {
    /// Fits the heap into `available` bytes of address space.
    pub fn fit(demands: Demands, available: usize) -> Result<Self, String> {
        let heap_max = demands.heap_max;
        let region = region_bytes(heap_max, demands.huge_pages)?;
        let slack_regions = demands.workers + demands.nodes + 2;
        let old = |data: usize| data.next_multiple_of(region) + 2 * slack_regions * region;
        // A quarter more than the limit covers the unused ends of regions.
        let young = |limit: usize| {
            (limit + limit / 4).next_multiple_of(region) + (demands.nodes + 1) * region
        };
        let available = available / BYTES_IN_CHUNK * BYTES_IN_CHUNK;

        let mut young_max = demands.young_max;
        while heap_max < available && young_max >= demands.young_max / 4 {
            let (eden, survivor) = (
                young(young_max),
                young(young_max / demands.survivor_divisor),
            );
            let left = available.saturating_sub(eden + 2 * survivor) / region * region;
            if left >= old(heap_max + heap_max / 10) {
                return Ok(Self {
                    log_region_bytes: region.ilog2() as usize,
                    young_max,
                    slack_regions,
                    // Twice the heap lets large objects find a gap whatever the small ones do.
                    old: left.min(old(2 * heap_max)),
                    survivor,
                    eden,
                });
            }
            young_max -= young_max / 8;
        }
        Err(format!(
            "a heap of {} MiB, for {} nodes and {} workers, does not fit in the {} MiB of address \
             space that it may use; choose a smaller heap",
            heap_max / MIB,
            demands.nodes,
            demands.workers,
            available / MIB
        ))
    }

    /// The size of the reservation.
    pub fn bytes(&self) -> usize {
        (self.old + self.eden + 2 * self.survivor).next_multiple_of(BYTES_IN_CHUNK)
    }

    /// The old generation, survivor 0, eden and survivor 1 of a reservation at `start`.
    pub fn spans(&self, start: Address) -> [Span; 4] {
        let bytes = self.old;
        let old = Span { start, bytes };
        let low = old.followed_by(self.survivor);
        let eden = low.followed_by(self.eden);
        [old, low, eden, eden.followed_by(self.survivor)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn demands(heap_max: usize) -> Demands {
        Demands {
            heap_max,
            young_max: heap_max / YOUNG_DIVISOR,
            survivor_divisor: 4,
            nodes: 8,
            workers: 64,
            huge_pages: true,
        }
    }

    #[test]
    fn the_advertised_address_space_is_enough() {
        for heap in (21..=40).flat_map(|log| [1 << log, 3 << log]) {
            let space = address_space_for(heap);
            let tight = Geometry::fit(demands(heap), *space.start()).unwrap();
            assert!(tight.bytes() <= *space.start() && tight.young_max >= heap / 12);
            let roomy = Geometry::fit(demands(heap), *space.end()).unwrap();
            assert!(roomy.bytes() <= *space.end());
            assert_eq!(roomy.young_max, heap / YOUNG_DIVISOR);
        }
    }

    #[test]
    fn impossible_heaps_are_refused_with_the_cause() {
        let error = |heap| Geometry::fit(demands(heap), 1 << 32).unwrap_err();
        assert!(error(4096).contains("too small"));
        assert!(error(1 << 32).contains("does not fit"));
        assert!(error(usize::MAX).contains("does not fit"));
    }
}
