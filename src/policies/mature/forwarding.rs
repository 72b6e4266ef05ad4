//! Where each live object goes in a full collection, found without reading the object.

use super::live_map::LiveMap;
use crate::memory::{Lifetime, Memory, SideTable};
use crate::object::object_at;
use crate::util::constants::{BYTES_IN_PAGE, LOG_BYTES_IN_PAGE};
use crate::util::{Address, ObjectReference};
use bytemuck::zeroed_slice_box;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;

/// A region's live bytes go, in order, to at most two places.
#[derive(Clone, Copy)]
pub(super) struct Route {
    /// Objects below this address go to `near`, and the others to `far`.
    pub cut: Address,
    pub near: Address,
    pub far: Address,
}

/// In place of an entry's `near`: the region's objects stay.
const STAYS: usize = 0;
/// They keep their offsets, in the region at `far`.
const WHOLE: usize = 1;
/// They are large, and each has an entry of its own.
const LARGE: usize = 2;

/// Entries are written in one stage and read in later ones, so they are relaxed.
pub(crate) struct Forwarding {
    /// For each region: `near`, `cut`, and `far` less the live bytes before the cut.
    entries: Box<[[AtomicUsize; 3]]>,
    /// For the first page of a large object, the number of the page that it goes to.
    large: SideTable<AtomicU32, { LOG_BYTES_IN_PAGE as usize }>,
    /// A copy of the region table's geometry, which saves two loads for each reference.
    start: Address,
    log_region_bytes: usize,
    memory: Arc<Memory>,
    live: Arc<LiveMap>,
}

impl Forwarding {
    pub(super) fn new(memory: Arc<Memory>, live: Arc<LiveMap>) -> io::Result<Self> {
        Ok(Self {
            entries: zeroed_slice_box(memory.regions.count()),
            large: memory.side_table(Lifetime::Owner)?,
            start: memory.span.start,
            log_region_bytes: memory.regions.bytes().ilog2() as usize,
            memory,
            live,
        })
    }

    #[inline(always)]
    fn entry(&self, address: Address) -> &[AtomicUsize; 3] {
        &self.entries[(address - self.start) >> self.log_region_bytes]
    }

    fn set(&self, address: Address, values: [usize; 3]) {
        for (field, value) in self.entry(address).iter().zip(values) {
            field.store(value, Relaxed);
        }
    }

    pub(super) fn slide(&self, region: Address, route: Route) {
        let far = route.far.as_usize() - self.live.live_before(route.cut);
        self.set(region, [route.near.as_usize(), route.cut.as_usize(), far]);
    }

    pub(super) fn move_region(&self, region: Address, to: Address) {
        self.set(region, [WHOLE, 0, to.as_usize()]);
    }

    /// It must be called for all or none of the large objects that start in a region.
    pub(super) fn move_large(&self, object: Address, to: Address) {
        self.set(object, [LARGE, 0, 0]);
        let page = (to - self.start) / BYTES_IN_PAGE;
        self.large.at(object).store(page as u32, Relaxed);
    }

    pub(super) fn clear(&self, part: Range<Address>) {
        for entry in &self.entries[self.memory.regions.indices(part.clone())] {
            entry[0].store(STAYS, Relaxed);
        }
        self.large.clear(part);
    }

    /// The new address of a live object. None if it stays, or if nothing is planned yet.
    #[inline(always)]
    pub fn of(&self, object: ObjectReference) -> Option<ObjectReference> {
        let start = object.to_raw_address();
        let [near, cut, far] = self.entry(start);
        let near = near.load(Relaxed);
        if near <= LARGE {
            return (near != STAYS).then(|| self.of_unslid(start, near));
        }
        let far = far.load(Relaxed);
        let base = if start.as_usize() < cut.load(Relaxed) {
            near
        } else {
            far
        };
        Some(object_at(
            Address::ZERO.add(base + self.live.live_before(start)),
        ))
    }

    #[cold]
    fn of_unslid(&self, start: Address, how: usize) -> ObjectReference {
        object_at(if how == WHOLE {
            let offset = start - self.memory.regions.around(start).start;
            Address::ZERO + self.entry(start)[2].load(Relaxed) + offset
        } else {
            self.start + self.large.at(start).load(Relaxed) as usize * BYTES_IN_PAGE
        })
    }
}
