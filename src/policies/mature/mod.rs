//! The mature policy: regions of old objects, which a full collection marks and then compacts.

mod compaction;
mod forwarding;
mod live_map;
mod old_space;
mod verification;

pub(crate) use compaction::Compaction;
pub(crate) use live_map::LiveMap;
pub(crate) use old_space::Mature;
pub(crate) use verification::RegionRules;
