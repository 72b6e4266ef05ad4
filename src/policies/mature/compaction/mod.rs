//! The second half of a full collection: one parallel pass that slides the live objects together.
//!
//! 1. Count each region's live bytes, in parallel.
//! 2. [`planning`] gives every region its destination. From then on the forwarding table finds any
//!    object's new address in constant time.
//! 3. [`sliding`] moves objects and updates their references at once. Groups of regions slide only
//!    within themselves, so the packets need no order.
//! 4. Only if the free addresses are too scattered, [`defragmentation`] then moves whole regions and
//!    large objects. The references were updated for that in step 3.
//!
//! Everything young becomes old. Nearly full regions and pinned ones stay where they are. No step
//! needs a free page, so a full heap can always be compacted.

mod defragmentation;
#[cfg(test)]
mod model_tests;
mod packets;
mod planning;
mod relocation;
mod sliding;

pub(crate) use packets::Compaction;
