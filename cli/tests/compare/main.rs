//! `numagc compare` and `numagc minheap`, driven as a user drives them.

mod browser;
mod collectors;
mod dacapo;
mod every_plan;
mod exports;
mod failures;
mod figures;
mod merging;
mod minheap;
mod own_command;
mod resuming;
mod runs;
mod stand_in;
mod stored;
mod study;
mod suite;
mod sweeps;
mod timed_part;
mod timeline;
mod warnings;
