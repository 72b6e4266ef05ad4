//! Finds a release of OpenJDK in the system's archives, and downloads it.

use std::path::Path;

use anyhow::{anyhow, bail, ensure, Result};

use super::apt::{Apt, Suite};
use super::build_folder::BuildFolder;
use super::feature::Feature;
use super::release::{is_version, Release};
use super::{files, progress};
use crate::packages;

/// What the user has asked for, and what has been tried.
pub struct Wish<'a> {
    /// Otherwise the first that the system has.
    pub feature: Option<Feature>,
    pub version: Option<&'a str>,
    pub except: &'a [String],
}

/// Downloads the best release that the archives have whole. Nothing is installed on the system.
pub fn best(shared: &BuildFolder, wish: &Wish) -> Result<Release> {
    let named = wish.feature.unwrap_or(Feature::ALL[0]);
    ensure!(
        packages::has_dpkg(),
        "this system has no APT to download OpenJDK with. {}",
        what_to_supply(named)
    );
    eprintln!("Reading the package lists");
    let mut suite = Suite::Own;
    let mut apt = Apt::update(shared, suite)?;
    let mut listed = list(&apt, wish.feature)?;
    if listed.is_none() && wish.feature == Some(Feature::Jdk25) && is_debian_12() {
        eprintln!("Debian 12 has no OpenJDK 25, so it comes from Debian 13");
        suite = Suite::Debian13;
        apt = Apt::update(shared, suite)?;
        listed = list(&apt, wish.feature)?;
    }
    let Some((feature, versions)) = listed else {
        let other = list(&apt, None)?.filter(|_| suite == Suite::Own);
        let hint =
            other.map(|(other, _)| format!("They have {other}, which `--jdk {other}` selects. "));
        bail!(
            "apt-get update said:\n{}\nThe system's APT sources have no OpenJDK {named}. {}{}",
            apt.update_output().trim_end(),
            hint.unwrap_or_default(),
            what_to_supply(named)
        );
    };
    if feature != named {
        eprintln!("This system has no OpenJDK {named}, so numagc uses {feature}");
        Release::make_default(shared, feature)?;
    }

    let mut failures = String::new();
    for version in in_order(&versions, feature, wish) {
        let release = Release::at(shared.dir(), version)?;
        match fetch(&apt, suite, &release) {
            Ok(()) => {
                apt.close()?;
                return Ok(release);
            }
            Err(error) => {
                eprintln!("OpenJDK {version} is listed, but cannot be downloaded");
                failures += &format!("\n{version}: {error:#}");
                files::remove(release.dir())?;
            }
        }
    }
    let listed = versions.join(", ");
    match wish.version {
        Some(version) => {
            bail!("OpenJDK {version} cannot be downloaded; APT lists {listed}{failures}")
        }
        None => bail!("no OpenJDK {feature} is left to try; APT lists {listed}{failures}"),
    }
}

fn what_to_supply(feature: Feature) -> String {
    format!(
        "Supply these yourself:\n  \
         - the source of OpenJDK {feature} and a binary JDK of the same update, best {}\n  \
         - g++, make, autoconf, file, zip and unzip\n  \
         - the headers of ALSA, CUPS and fontconfig\n\
         Then run `numagc jdk --source DIR --boot-jdk DIR`. A package that `numagc jdk --package` \
         has made on another machine needs none of this.",
        feature.tested_update()
    )
}

fn is_debian_12() -> bool {
    let version = std::fs::read_to_string("/etc/debian_version");
    version.is_ok_and(|version| version.starts_with("12."))
}

fn binary_packages(feature: Feature) -> [String; 2] {
    ["jdk", "jre"].map(|part| format!("openjdk-{feature}-{part}-headless"))
}

/// The versions of `feature`, or else of the first that has any.
fn list(apt: &Apt, feature: Option<Feature>) -> Result<Option<(Feature, Vec<String>)>> {
    for candidate in Feature::ALL {
        if feature.is_none_or(|feature| feature == candidate) {
            let versions = apt.versions(&binary_packages(candidate)[0])?;
            if !versions.is_empty() {
                return Ok(Some((candidate, versions)));
            }
        }
    }
    Ok(None)
}

/// The tested update comes first, and the others stay in APT's order, which is newest first.
fn in_order<'v>(versions: &'v [String], feature: Feature, wish: &Wish) -> Vec<&'v String> {
    let mut versions = Vec::from_iter(versions.iter().filter(|version| {
        !wish.except.contains(version) && wish.version.is_none_or(|name| is_version(version, name))
    }));
    versions.sort_by_key(|version| !is_version(version, feature.tested_update()));
    versions
}

fn fetch(apt: &Apt, suite: Suite, release: &Release) -> Result<()> {
    if release.is_whole() {
        return Ok(());
    }
    eprintln!("Downloading OpenJDK {}", release.version());
    let (packages, into) = (binary_packages(release.feature()), release.downloads());
    let status = || Some(format!("Downloaded {} MB", megabytes_in(&into)?));
    progress::show_during(status, || {
        apt.download_source(&packages[0], release.version(), &into)?;
        apt.download(&packages, release.version(), &into)
    })?;
    if suite != Suite::Own {
        fetch_glibc(apt, &release.glibc_download())?;
    }
    release.mark_whole()
}

fn fetch_glibc(apt: &Apt, into: &Path) -> Result<()> {
    let mut outcome = Err(anyhow!("APT lists no libc6"));
    for version in apt.versions("libc6")? {
        files::remove(into)?;
        outcome = apt.download(&["libc6".into()], &version, into);
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

fn megabytes_in(dir: &Path) -> Option<u64> {
    let files = files::list(dir).ok()?;
    let sizes = files
        .iter()
        .filter_map(|file| Some(file.metadata().ok()?.len()));
    Some(sizes.sum::<u64>() >> 20)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tested_update_is_tried_first_and_a_chosen_one_alone() {
        let listed =
            ["17.0.21+2-1", "17.0.19.1+1-1", "17.0.19+10-1", "17.0.1+9-1"].map(String::from);
        let order = |version, except| {
            let feature = None;
            in_order(
                &listed,
                Feature::Jdk17,
                &Wish {
                    feature,
                    version,
                    except,
                },
            )
        };
        let [newest, patch, tested, oldest] = listed.each_ref();
        assert_eq!(order(None, &[]), [tested, newest, patch, oldest]);
        assert_eq!(order(None, &listed[1..3]), [newest, oldest]);
        assert_eq!(order(Some("17.0.1"), &[]), [oldest]);
        assert_eq!(order(Some("17.0.21+2-1"), &[]), [newest]);
        assert!(order(Some("17.0.2"), &[]).is_empty());
    }
}
