//! The packages that a build of a downloaded release needs. Debian and Ubuntu have all of these names.

use anyhow::Result;

use super::release::Release;
use super::variant::Variant;
use crate::packages;

/// What it takes to unpack, configure and build HotSpot, and what the binary JDK loads. The package of
/// libjpeg itself has a different name on each system, so that of its headers stands for it.
const HOTSPOT: &[&str] = &[
    "autoconf",
    "ca-certificates",
    "dpkg-dev",
    "file",
    "g++",
    "libasound2-dev",
    "libcups2-dev",
    "libfontconfig-dev",
    "libharfbuzz0b",
    "libjpeg-dev",
    "liblcms2-2",
    "libnss3",
    "libnuma1",
    "libpcsclite1",
    "make",
    "p11-kit",
    "unzip",
    "zip",
];

/// What it takes to build the JDK's other libraries too.
const LIBRARIES: &[&str] = &[
    "libfreetype-dev",
    "libgif-dev",
    "libharfbuzz-dev",
    "liblcms2-dev",
    "libpcsclite-dev",
    "libpng-dev",
    "patchelf",
    "pkg-config",
    "zlib1g-dev",
];

pub fn install(release: &Release, variant: Variant) -> Result<()> {
    if !release.is_debians() {
        return Ok(());
    }
    let has_libraries = variant.sysroot.is_some() || release.needs_newer_glibc();
    packages::install(&[HOTSPOT, if has_libraries { LIBRARIES } else { &[] }].concat())
}
