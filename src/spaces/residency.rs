//! Keeps the generations' resident memory within the sum of their limits, with few page faults.
//!
//! Pages stay where they are until the other generation needs them. What the young spaces have not
//! touched is lent to the old generation's pool, so that large objects, which eden pays for, reuse
//! the pages of the last ones. When either side grows past its share, the other gives up idle pages.

use super::sizing::Limits;
use super::GenerationalHeap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The young regions that the pool has been told of. Relaxed: a race only misjudges how many pages stay.
#[derive(Default)]
pub(super) struct SettledRegions(AtomicUsize);

impl GenerationalHeap {
    fn young_regions_kept(&self) -> usize {
        let [low, high] = &self.survivors;
        self.eden.kept_count() + low.kept_count() + high.kept_count()
    }

    /// Between collections, gives back the pages that `limits` leave no use for.
    pub(super) fn share_pages(&self, limits: &Limits) {
        self.eden.expect(limits.eden);
        for space in &self.survivors {
            space.expect(limits.survivor_expected);
        }
        let young = self.young_regions_kept();
        self.settled.0.store(young, Relaxed);
        let total = limits.old + limits.eden + 2 * limits.survivor_expected;
        let held = young * self.regions.bytes() + self.old.pool.bytes_taken();
        self.old.pool.expect_growth(total.saturating_sub(held));
    }

    /// After a young space may have grown, makes the old generation give up as many idle pages.
    pub(super) fn settle_young_growth(&self) {
        let (kept, settled) = (self.young_regions_kept(), &self.settled.0);
        if kept > settled.load(Relaxed) {
            let growth = kept.saturating_sub(settled.fetch_max(kept, Relaxed));
            self.old.pool.expect_fewer(growth);
        }
    }

    /// After a large allocation, gives back as many idle pages as it took. Eden's go first: it has
    /// paid for the object, so it will not need them.
    pub(super) fn settle_large_growth(&self) {
        self.old.pool.settle_runs(|excess| {
            let shed = self.eden.shed(excess);
            self.settled.0.store(self.young_regions_kept(), Relaxed);
            shed
        });
    }
}
