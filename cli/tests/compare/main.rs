//! `numagc compare` and `numagc minheap`, driven as a user drives them.

mod browser;
mod every_plan;
mod exports;
mod failures;
mod figures;
mod minheap;
mod own_command;
mod resuming;
mod runs;
mod stand_in;
mod study;
mod suite;
mod sweeps;
mod timeline;
mod warnings;
