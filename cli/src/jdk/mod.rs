//! Builds a JDK that can run MMTk: Debian's binary OpenJDK 17, with a `libjvm.so` built from the
//! matching source and `binding-glue/hotspot`, and the Rust side of the binding beside it.
//!
//! ```text
//! CACHE/VERSION/          shared by all checkouts, under the lock of CACHE
//!     download/           Debian's packages
//!     debian/             the binary JDK, which `--boot-jdk` may have supplied
//!     source/ pristine/   OpenJDK, and `src/hotspot/share` as it was before our edits
//!     build/
//!     libjvm/DIGEST.so    one for each state of the glue that an image uses
//!     checkouts/NAME/     one for each checkout, under a lock of its own
//!         jdk/ target/
//! CACHE/carried/DIGEST/   the checkout that an installed command carries
//! ```
//!
//! The debug flavour has its own `build-debug`, `libjvm-debug` and `jdk-debug`.
//!
//! Every step ends with a rename or a stamp, so that a run that is interrupted anywhere leaves only
//! steps that are complete and steps that the next run repeats.

mod apt;
mod build_folder;
mod built;
mod checkout;
mod files;
mod flavour;
mod given;
mod glue;
mod hotspot;
mod image;
mod inventory;
mod notices;
mod package;
mod progress;
mod release;
mod rust_side;

use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};

use crate::{cache, packages};
use build_folder::BuildFolder;
use built::Built;
use checkout::Checkout;
pub use flavour::Flavour;
pub use given::Given;
use glue::Glue;
use image::Image;
use release::Release;

/// What it takes to unpack, configure and build HotSpot, and what the binary JDK loads.
const PACKAGES: &[&str] = &[
    "autoconf",
    "ca-certificates",
    "dpkg-dev",
    "file",
    "g++",
    "libasound2-dev",
    "libcups2-dev",
    "libfontconfig-dev",
    "libharfbuzz0b",
    "libjpeg62-turbo",
    "liblcms2-2",
    "libnss3",
    "libnuma1",
    "libpcsclite1",
    "make",
    "p11-kit",
    "unzip",
    "zip",
];

#[derive(Default)]
pub struct Request {
    pub flavour: Flavour,
    /// Otherwise the cache's OpenJDK serves, or else Debian's.
    pub given: Option<Given>,
}

/// Brings the JDK up to date, with progress on stderr, and returns its `JAVA_HOME`.
pub fn ensure() -> Result<PathBuf> {
    Request::default().home()
}

impl Request {
    /// As [`ensure`].
    pub fn home(&self) -> Result<PathBuf> {
        match package::own_jdk() {
            Some(home) if self.flavour == Flavour::Product && self.given.is_none() => Ok(home),
            _ => Ok(self.build()?.home),
        }
    }

    /// Writes a tarball of the JDK and this command in `folder`, and returns its path.
    pub fn package(&self, folder: &Path) -> Result<PathBuf> {
        let context = || format!("cannot write a package in {}", folder.display());
        tempfile::tempfile_in(folder).with_context(context)?;
        package::write(&self.build()?, &std::path::absolute(folder)?)
    }

    fn build(&self) -> Result<Built> {
        ensure!(
            cfg!(target_arch = "x86_64"),
            "the OpenJDK binding needs x86-64"
        );
        ensure!(
            package::own_jdk().is_none(),
            "this numagc is part of a package, and builds no other JDK; \
             the one in the package's source/numagc does"
        );
        let cache = cache::root()?;
        hotspot::check_path(&cache)?;
        let checkout = Checkout::find(&cache)?;
        let glue = Glue::read(&checkout.dir.join("binding-glue/hotspot"))?;

        let release = self.release(&cache)?;
        let checkouts = release.dir().join("checkouts");
        let own = BuildFolder::enter(&checkouts.join(checkout.folder_name()))?;
        let image = Image::of(&own, self.flavour);
        let needs_cargo = !(checkout.is_carried && image.has_library());
        let library = needs_cargo
            .then(|| rust_side::build(&own, &checkout.dir))
            .transpose()?;

        let digest = hotspot::digest(&glue, self.flavour);
        if !image.has_hotspot(&digest) {
            let shared = BuildFolder::enter(&cache)?;
            if release.is_debians() {
                packages::install(PACKAGES)?;
            }
            rust_side::discard_orphaned_builds(&checkouts)?;
            release.unpack(&shared)?;
            let libjvm = hotspot::libjvm(&shared, &release, &glue, self.flavour)?;
            image.install_hotspot(&release.binary_jdk(), &libjvm, &digest)?;
        }
        if let Some(library) = library {
            image.install_library(&library)?;
        }
        if checkout.is_carried {
            rust_side::discard_build(&own)?;
        }
        Ok(Built {
            home: image.home(),
            flavour: self.flavour,
            checkout,
            release,
            own,
        })
    }

    fn release(&self, cache: &Path) -> Result<Release> {
        if let Some(given) = &self.given {
            return Release::import(&BuildFolder::enter(cache)?, given);
        }
        if let Some(release) = Release::cached(cache)? {
            return Ok(release);
        }
        ensure!(
            packages::has_dpkg(),
            "this system is not Debian, so OpenJDK 17 cannot be downloaded; \
             supply it with `numagc jdk --source DIR --boot-jdk DIR`"
        );
        let shared = BuildFolder::enter(cache)?;
        packages::install(PACKAGES)?;
        Release::download(&shared)
    }
}
