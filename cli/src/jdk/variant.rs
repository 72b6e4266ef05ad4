//! One way of building a release: a flavour of HotSpot, and the glibc that it is linked against.

use super::flavour::Flavour;
use super::sysroot::Sysroot;

#[derive(Clone, Copy)]
pub struct Variant<'a> {
    pub flavour: Flavour,
    /// Otherwise the build is for this machine's glibc.
    pub sysroot: Option<&'a Sysroot>,
}

impl Variant<'_> {
    /// This variant's name for a folder that each has one of.
    pub fn folder(self, name: &str) -> String {
        let suffix = self.sysroot.map_or("", |_| "-portable");
        self.flavour.folder(name) + suffix
    }

    /// The variant whose libraries, other than `libjvm.so`, serve this one too.
    pub fn product(self) -> Self {
        Self {
            flavour: Flavour::Product,
            ..self
        }
    }
}
