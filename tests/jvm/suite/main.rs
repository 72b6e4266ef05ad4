//! Runs the programs in `../programs`, which check their own results, in this checkout's JDK.

mod collectors;
mod flags;
mod heap;
mod java;
mod logs;
mod options;
mod programs;
mod refusals;
mod scale;
mod tools;
mod unloading;
