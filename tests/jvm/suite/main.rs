//! Runs the programs in `../programs`, which check their own results, in this checkout's JDK.

mod collectors;
mod heap;
mod java;
mod options;
mod programs;
mod refusals;
