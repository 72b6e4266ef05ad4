//! How full a heap is, for monitoring.

/// The bytes of one space.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SpaceUsage {
    pub used: usize,
    /// The present limit, which is at least `used`.
    pub capacity: usize,
    /// The most that `capacity` can be, unless one large object needs more of eden.
    pub max: usize,
}

impl SpaceUsage {
    /// Raises the limits as far as it takes to put the three figures in order.
    pub(crate) fn new(used: usize, capacity: usize, max: usize) -> Self {
        Self {
            used,
            capacity: capacity.max(used),
            max: max.max(capacity).max(used),
        }
    }
}

/// The bytes of each space. Large objects count as eden until they survive a collection, and then as
/// old. A heap without generations is all old.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct HeapUsage {
    pub eden: SpaceUsage,
    pub survivor: SpaceUsage,
    pub old: SpaceUsage,
}
