//! What a young collection has done.

use super::age_table::AgeTable;
use std::ops::AddAssign;

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub ages: AgeTable,
    /// The bytes that it copied from old regions.
    pub evacuated: usize,
    /// The bytes of the large objects that it promoted, and of the young large arrays that it scanned.
    pub large_promoted: usize,
    pub large_scanned: usize,
    pub dirty_cards: usize,
    /// Whether it found no room for a copy.
    pub has_failed: bool,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.ages += other.ages;
        self.evacuated += other.evacuated;
        self.large_promoted += other.large_promoted;
        self.large_scanned += other.large_scanned;
        self.dirty_cards += other.dirty_cards;
        self.has_failed |= other.has_failed;
    }
}
