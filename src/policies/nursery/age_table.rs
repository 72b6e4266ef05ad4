//! How many bytes of each age survived a young collection.

use crate::options::GREATEST_AGE;
use std::ops::AddAssign;

/// An object's age is the number of collections that it has survived.
pub(crate) const AGES: usize = GREATEST_AGE + 1;

/// By age before the collection.
#[derive(Clone, Copy, Default)]
pub(crate) struct AgeTable {
    pub kept_young: [usize; AGES],
    pub promoted: [usize; AGES],
}

impl AddAssign for AgeTable {
    fn add_assign(&mut self, other: Self) {
        for age in 0..AGES {
            self.kept_young[age] += other.kept_young[age];
            self.promoted[age] += other.promoted[age];
        }
    }
}
