//! Runs the programs in `../programs`, which check their own results, in this checkout's JDK.

mod capacity;
mod collectors;
mod cycles;
mod flag_sweep;
mod flags;
mod heap;
mod java;
mod jdk25;
mod logs;
mod monitoring;
mod options;
mod pinning;
mod programs;
mod refusals;
mod residency;
mod scale;
mod sizing;
mod start_up;
mod threads;
mod tools;
mod unloading;
