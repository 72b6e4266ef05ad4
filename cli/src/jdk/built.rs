//! The result of a build.

use std::path::PathBuf;

use super::build_folder::BuildFolder;
use super::checkout::Checkout;
use super::flavour::Flavour;
use super::release::Release;

/// A JDK that is up to date, and that no other process changes while this lasts.
pub struct Built {
    pub checkout: Checkout,
    pub release: Release,
    pub flavour: Flavour,
    pub own: BuildFolder,
    pub home: PathBuf,
    /// A `numagc` that runs wherever the JDK does.
    pub command: PathBuf,
}
