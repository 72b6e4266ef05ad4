//! `numagc compare` and `numagc minheap`, driven as a user drives them.

mod browser;
mod exports;
mod failures;
mod minheap;
mod own_command;
mod resuming;
mod runs;
mod stand_in;
mod suite;
mod sweeps;
mod timeline;
mod warnings;
