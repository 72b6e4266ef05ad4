//! What the `numagc` command shares with the tests that need its JDK.

pub mod cache;
pub mod jdk;
pub mod packages;
