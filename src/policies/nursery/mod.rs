//! The nursery policy: eden and the survivor regions, which a young collection evacuates.

mod age_table;
mod card_scan;
mod copier;
mod prefaulting;
mod scavenge;
mod tally;
mod young_space;

pub(crate) use age_table::{AgeTable, AGES};
pub(crate) use scavenge::Scavenge;
pub(crate) use tally::Tally;
pub(crate) use young_space::Nursery;
