//! Builds a JDK that can run MMTk: a binary OpenJDK, with a `libjvm.so` built from the matching source
//! and `binding-glue/hotspot`, and the Rust side of the binding beside it.
//!
//! ```text
//! CACHE/VERSION/          shared by all checkouts, under the lock of CACHE
//!     download/           Debian's packages
//!     debian/             the binary JDK, which `--boot-jdk` may have supplied
//!     boot/ base/         copies of it that run on this glibc, if it does not
//!     source/ pristine/   OpenJDK, and `src/hotspot/share` as it was before our edits
//!     build/
//!     libjvm/DIGEST.so    one for each state of the glue that an image uses
//!     checkouts/NAME/     one for each checkout, under a lock of its own
//!         jdk/ target/
//! CACHE/current-FEATURE   the version of 17 or 25 that is in use
//! CACHE/carried/DIGEST/   the checkout that an installed command carries
//! CACHE/sysroot-GLIBC/    what a package is built against
//! ```
//!
//! Other variants have folders of their own, such as `build-debug` and `jdk-portable`.
//!
//! Every step ends with a rename or a stamp, so that a run that is interrupted anywhere leaves only
//! steps that are complete and steps that the next run repeats.

mod apt;
mod base_jdk;
mod boot_jdk;
mod build_folder;
mod built;
mod checkout;
mod download;
mod feature;
mod files;
mod flavour;
mod given;
mod glue;
mod hotspot;
mod image;
mod inventory;
mod jmods;
mod notices;
mod package;
mod progress;
mod release;
mod rust_side;
mod sysroot;
mod system_packages;
mod variant;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};

use crate::cache;
use build_folder::BuildFolder;
use built::Built;
use checkout::Checkout;
use download::Wish;
pub use feature::Feature;
pub use flavour::Flavour;
pub use given::Given;
use glue::Glue;
use hotspot::{Build, Unfit};
use image::Image;
use release::Release;
use sysroot::Sysroot;
use variant::Variant;

#[derive(Default)]
pub struct Request {
    pub flavour: Flavour,
    /// Otherwise the cache's OpenJDK serves, or else the system's archives.
    pub given: Option<Given>,
    /// An update such as `17.0.19`, or a whole version. Later runs keep to it.
    pub version: Option<String>,
}

/// Brings the JDK up to date, with progress on stderr, and returns its `JAVA_HOME`.
pub fn ensure() -> Result<PathBuf> {
    Request::default().home()
}

impl Request {
    /// As [`ensure`].
    pub fn home(&self) -> Result<PathBuf> {
        let feature = self.feature()?;
        if let Some((home, version)) = package::own_jdk() {
            let is_wanted = feature
                .is_none_or(|wanted| Feature::of_version(&version).ok() == Some(wanted))
                && (self.version.as_ref()).is_none_or(|name| release::is_version(&version, name));
            if is_wanted && self.flavour == Flavour::Product && self.given.is_none() {
                return Ok(home);
            }
        }
        Ok(self.build(false)?.home)
    }

    /// Writes a tarball of the JDK and this command in `folder`, and returns its path. Unless it is
    /// `portable`, it needs a glibc as new as this machine's.
    pub fn package(&self, folder: &Path, portable: bool) -> Result<PathBuf> {
        let context = || format!("cannot write a package in {}", folder.display());
        std::fs::create_dir_all(folder).with_context(context)?;
        tempfile::tempfile_in(folder).with_context(context)?;
        package::write(&self.build(portable)?, &std::path::absolute(folder)?)
    }

    /// Applies the glue and configures OpenJDK, and returns the folder to run `make` in.
    pub fn configure(&self) -> Result<PathBuf> {
        let cache = Self::cache()?;
        let checkout = Checkout::find(&cache)?;
        self.with_release(&cache, |release| {
            let glue = checkout.glue(release.feature())?;
            let shared = BuildFolder::enter(&cache)?;
            let variant = Variant {
                flavour: self.flavour,
                sysroot: None,
            };
            let build = unpack(&shared, release, &glue, variant)?;
            build.prepare()?;
            Ok(build.dir())
        })
    }

    /// The feature that is asked for, if any.
    fn feature(&self) -> Result<Option<Feature>> {
        let selected = Feature::selected()?;
        let version = (self.given.as_ref().map(Given::version)).or(self.version.as_deref());
        let Some(version) = version else {
            return Ok(selected);
        };
        let feature = Feature::of_version(version)?;
        if let Some(selected) = selected {
            ensure!(
                selected == feature,
                "JDK {selected} is selected, but the version asked for is {version}"
            );
        }
        Ok(Some(feature))
    }

    fn cache() -> Result<PathBuf> {
        ensure!(
            cfg!(target_arch = "x86_64"),
            "the OpenJDK binding needs x86-64"
        );
        if let Some((_, version)) = package::own_jdk() {
            anyhow::bail!(
                "this numagc is part of a package with OpenJDK {version}, and builds no other JDK; \
                 the one in the package's source/numagc does"
            );
        }
        let cache = cache::root()?;
        hotspot::check_path(&cache)?;
        Ok(cache)
    }

    fn build(&self, portable: bool) -> Result<Built> {
        let cache = Self::cache()?;
        self.with_release(&cache, |release| {
            let sysroot = if portable { sysroot(&cache)? } else { None };
            let variant = Variant {
                flavour: self.flavour,
                sysroot: sysroot.as_ref(),
            };
            build(&cache, release, variant)
        })
    }

    /// Runs `work` on the best release. If our changes do not fit one that they have never fitted, it
    /// goes on to the next.
    fn with_release<T>(&self, cache: &Path, work: impl Fn(&Release) -> Result<T>) -> Result<T> {
        let (asked, version) = (self.feature()?, self.version.as_deref());
        let feature = asked.or(Release::default_feature(cache)?);
        let download = |feature, except: &[String]| {
            let wish = Wish {
                feature,
                version,
                except,
            };
            download::best(&BuildFolder::enter(cache)?, &wish)
        };
        let first = if let Some(given) = &self.given {
            let shared = BuildFolder::enter(cache)?;
            let release = Release::import(&shared, given)?;
            if Feature::selected()?.is_none() {
                Release::make_default(&shared, release.feature())?;
            }
            release
        } else {
            let cached = feature.map(|feature| Release::cached(cache, feature, version));
            match cached.transpose()?.flatten() {
                Some(release) => release,
                None => download(feature, &[])?,
            }
        };
        let feature = Some(first.feature());
        let (release, outcome) = first_that_fits(first, |except| download(feature, except), work)?;
        if !release.is_current() {
            let _lock = BuildFolder::enter(cache)?;
            release.make_current()?;
        }
        Ok(outcome)
    }
}

/// `next` is told the versions that have been tried.
fn first_that_fits<T>(
    mut release: Release,
    next: impl Fn(&[String]) -> Result<Release>,
    work: impl Fn(&Release) -> Result<T>,
) -> Result<(Release, T)> {
    let mut tried = Vec::new();
    loop {
        let error = match work(&release) {
            Ok(outcome) => return Ok((release, outcome)),
            Err(error) => error,
        };
        if !error.is::<Unfit>() || !release.is_debians() || release.has_been_built() {
            return Err(error);
        }
        eprintln!("numagc: {error:#}\nLooking for another version");
        tried.push(release.version().to_owned());
        release = next(&tried).with_context(|| error.to_string())?;
    }
}

fn sysroot(cache: &Path) -> Result<Option<Sysroot>> {
    let sysroot = Sysroot::fetch(&BuildFolder::enter(cache)?)?;
    if sysroot.is_none() {
        eprintln!(
            "numagc: warning: the package is for this machine's glibc; for {} install one of {}",
            sysroot::GLIBC,
            sysroot::INSTALLERS.join(", ")
        );
    }
    Ok(sysroot)
}

fn unpack<'a>(
    shared: &'a BuildFolder,
    release: &'a Release,
    glue: &'a Glue,
    variant: Variant<'a>,
) -> Result<Build<'a>> {
    if !release.is_tested() {
        let tested = release.feature().tested_update();
        eprintln!(
            "numagc: warning: OpenJDK {} is not tested, as {tested} is",
            release.number()
        );
    }
    system_packages::install(release, variant)?;
    release.unpack(shared)?;
    Ok(Build {
        shared,
        release,
        glue,
        variant,
    })
}

fn build(cache: &Path, release: &Release, variant: Variant) -> Result<Built> {
    let checkout = Checkout::find(cache)?;
    let glue = checkout.glue(release.feature())?;
    let checkouts = release.dir().join("checkouts");
    let own = BuildFolder::enter(&checkouts.join(checkout.folder_name()))?;
    let image = Image::of(&own, release.feature(), variant);
    let needs_cargo = !(checkout.is_carried && image.has_library());

    let digest = hotspot::digest(&glue, release, variant.flavour);
    if !image.has_hotspot(&digest) {
        let shared = BuildFolder::enter(cache)?;
        rust_side::discard_orphaned_builds(&checkouts)?;
        let build = unpack(&shared, release, &glue, variant)?;
        let libjvm = build.libjvm()?;
        image.install_hotspot(&base_jdk::ensure(&build)?, &libjvm, &digest)?;
    }
    if needs_cargo {
        image.install_library(&rust_side::build(&own, &checkout.dir, variant.sysroot)?)?;
    }
    image.update_modules(&digest)?;
    let command = match variant.sysroot {
        Some(sysroot) => rust_side::build_command(&own, &checkout.dir, sysroot)?,
        None => env::current_exe()?,
    };
    if checkout.is_carried && variant.sysroot.is_none() {
        rust_side::discard_build(&own)?;
    }
    Ok(Built {
        home: image.home(),
        command,
        flavour: variant.flavour,
        checkout,
        release: release.clone(),
        own,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_version_is_tried_only_where_ours_never_fitted() {
        let cache = tempfile::tempdir().unwrap();
        let release = |update| Release::at(cache.path(), &format!("17.0.{update}+1")).unwrap();
        let next = |tried: &[String]| {
            ensure!(tried.len() < 3, "none is left");
            Ok(release(tried.len() + 1))
        };
        let fits_only = |update: &'static str| {
            move |release: &Release| {
                let unfit = Unfit(release.version().into());
                (release.number() == update).then_some(()).context(unfit)
            }
        };
        let outcome = |result: Result<(Release, ())>| match result {
            Ok((release, ())) => release.number().to_owned(),
            Err(error) => format!("{error:#}"),
        };
        assert_eq!(
            outcome(first_that_fits(release(1), next, fits_only("17.0.3"))),
            "17.0.3"
        );
        assert_eq!(
            outcome(first_that_fits(release(1), next, fits_only("17.0.9"))),
            "OpenJDK 17.0.3+1 does not build with our changes: none is left"
        );
        assert_eq!(
            outcome(first_that_fits(release(1), next, |_| anyhow::bail!(
                "no Rust"
            ))),
            "no Rust"
        );
        files::write_if_changed(&release(1).dir().join("libjvm/earlier.so"), "").unwrap();
        assert_eq!(
            outcome(first_that_fits(release(1), next, fits_only("17.0.3"))),
            "OpenJDK 17.0.1+1 does not build with our changes"
        );
    }
}
