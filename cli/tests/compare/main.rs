//! `numagc compare` and `numagc minheap`, driven as a user drives them.

mod failures;
mod minheap;
mod resuming;
mod runs;
mod stand_in;
