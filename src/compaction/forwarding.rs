//! Where each live object goes.

use crate::object::object_at;
use crate::spaces::live_map::LiveMap;
use crate::spaces::regions::Regions;
use crate::util::{Address, ObjectReference};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;

/// A region's live bytes go, in order, to at most two places.
#[derive(Clone, Copy)]
pub(super) struct Route {
    /// Objects below this address go to `near`, and the others to `far`.
    pub cut: Address,
    pub near: Address,
    pub far: Address,
}

/// `near`, `cut`, and `far` less the live bytes before the cut. All zero for a region that stays.
/// Written in one stage and read in later ones, so relaxed.
#[derive(Default)]
struct Entry([AtomicUsize; 3]);

pub(crate) struct Forwarding {
    entries: Box<[Entry]>,
    regions: Arc<Regions>,
    live: Arc<LiveMap>,
}

impl Forwarding {
    pub(super) fn new(regions: Arc<Regions>, live: Arc<LiveMap>) -> Self {
        Self {
            entries: (0..regions.count()).map(|_| Entry::default()).collect(),
            regions,
            live,
        }
    }

    pub(super) fn route(&self, region: Address, route: Route) {
        let far = route.far.as_usize() - self.live.live_before(route.cut);
        let values = [route.near.as_usize(), route.cut.as_usize(), far];
        for (field, value) in self.entries[self.regions.index(region)]
            .0
            .iter()
            .zip(values)
        {
            field.store(value, Relaxed);
        }
    }

    pub(super) fn clear(&self) {
        for entry in &self.entries {
            entry.0[0].store(0, Relaxed);
        }
    }

    /// The new address of a live object. None if it stays, or if nothing is planned yet.
    #[inline(always)]
    pub fn of(&self, object: ObjectReference) -> Option<ObjectReference> {
        let start = object.to_raw_address();
        let [near, cut, far] = &self.entries[self.regions.index(start)].0;
        let near = near.load(Relaxed);
        if near == 0 {
            return None;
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
}
