//! Figures about the heap and its collections.

use crate::collection::paused_nanoseconds;
use crate::error::Error;
use crate::heap::heap;
use crate::suspension::unstoppable;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub collections: u64,
    pub paused_nanoseconds: u64,
    /// What the last collection found live, and all that pumps have taken since.
    pub used_bytes: usize,
    /// The next collection comes when the heap has grown to this.
    pub limit_bytes: usize,
    pub max_bytes: usize,
}

pub fn statistics() -> Result<Statistics, Error> {
    let pages = heap()?.pages;
    let usage = unstoppable(|| pages.usage());
    Ok(Statistics {
        collections: pages.collections() as u64,
        paused_nanoseconds: paused_nanoseconds(),
        used_bytes: usage.used,
        limit_bytes: usage.capacity,
        max_bytes: usage.max,
    })
}
