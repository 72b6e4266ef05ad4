//! Builds a JDK that can run MMTk: Debian's binary OpenJDK 17, with a `libjvm.so` built from the
//! matching source and `binding-glue/hotspot`, and the Rust side of the binding beside it.
//!
//! ```text
//! CACHE/VERSION/          shared by all checkouts, under the lock of CACHE
//!     download/           Debian's packages
//!     debian/             the binary JDK
//!     source/ pristine/   OpenJDK, and `src/hotspot/share` as it was before our edits
//!     build/
//!     libjvm/DIGEST.so    one for each state of the glue that an image uses
//!     checkouts/NAME/     one for each checkout, under a lock of its own
//!         jdk/ target/
//! ```
//!
//! The debug flavour has its own `build-debug`, `libjvm-debug` and `jdk-debug`.
//!
//! Every step ends with a rename or a stamp, so that a run that is interrupted anywhere leaves only
//! steps that are complete and steps that the next run repeats.

mod apt;
mod files;
mod flavour;
mod glue;
mod hotspot;
mod image;
mod progress;
mod release;
mod rust_side;
mod workshop;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};

use crate::{cache, packages};
pub use flavour::Flavour;
use glue::Glue;
use image::Image;
use release::Release;
use workshop::Workshop;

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

/// Brings this checkout's JDK up to date, with progress on stderr, and returns its `JAVA_HOME`.
pub fn ensure() -> Result<PathBuf> {
    ensure_flavour(Flavour::Product)
}

pub fn ensure_flavour(flavour: Flavour) -> Result<PathBuf> {
    ensure!(
        cfg!(target_arch = "x86_64"),
        "the OpenJDK binding needs x86-64"
    );
    let checkout = fs_err::canonicalize(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
        .context("the checkout that this command was built from has gone")?;
    let glue = Glue::read(&checkout.join("binding-glue/hotspot"))?;
    let cache = cache::root()?;
    hotspot::check_path(&cache)?;

    let release = match Release::cached(&cache)? {
        Some(release) => release,
        None => Release::download(&shared_workshop(&cache)?)?,
    };
    let checkouts = release.dir().join("checkouts");
    let own = Workshop::enter(&checkouts.join(folder_name(&checkout)))?;
    let library = rust_side::build(&own, &checkout)?;

    let image = Image::of(&own, flavour);
    let digest = hotspot::digest(&glue, flavour);
    if !image.has_hotspot(&digest) {
        let shared = shared_workshop(&cache)?;
        rust_side::discard_orphaned_builds(&checkouts)?;
        release.unpack(&shared)?;
        let libjvm = hotspot::libjvm(&shared, &release, &glue, flavour)?;
        image.install_hotspot(&release.binary_jdk(), &libjvm, &digest)?;
    }
    image.install_library(&library)?;
    Ok(image.home())
}

fn shared_workshop(cache: &Path) -> Result<Workshop> {
    let workshop = Workshop::enter(cache)?;
    packages::install(PACKAGES)?;
    Ok(workshop)
}

fn folder_name(checkout: &Path) -> String {
    let digest = sha1_smol::Sha1::from(checkout.as_os_str().as_bytes()).digest();
    digest.to_string()[..12].to_owned()
}
