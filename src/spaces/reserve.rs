//! The promise that promotion cannot fail half-way.
//!
//! Every young region is handed out against free regions of the old generation's address range, so
//! all survivors have somewhere to go. If they take the old generation over its limit, eden shrinks by
//! as much, and the next collection is a full one.

use super::budget::Budget;

/// The reserve counts fifths of an old region. A young region's objects may need six, because
/// a region's end goes unused when the next object does not fit.
const FIFTHS: usize = 5;
const FIFTHS_PER_YOUNG_REGION: usize = 6;

#[derive(Default)]
pub(crate) struct Reserve(Budget);

impl Reserve {
    /// Starts afresh from so many free old regions, and young ones that hold objects already.
    pub fn reset(&self, free: usize, young: usize) {
        self.0
            .reset((free * FIFTHS).saturating_sub(young * FIFTHS_PER_YOUNG_REGION));
    }

    pub fn promise_young_region(&self) -> bool {
        self.draw(FIFTHS_PER_YOUNG_REGION)
    }

    pub fn cancel_young_region(&self) {
        self.0.refund(FIFTHS_PER_YOUNG_REGION);
    }

    /// Whether large objects may have this many more regions.
    pub fn give_to_large(&self, regions: usize) -> bool {
        self.draw(regions * FIFTHS)
    }

    fn draw(&self, fifths: usize) -> bool {
        self.0.spend(fifths, fifths).is_some()
    }
}
