//! One version of OpenJDK, Debian's or the user's, as source and as a binary JDK.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{ensure, Context, Result};
use walkdir::WalkDir;

use super::build_folder::BuildFolder;
use super::feature::Feature;
use super::files;
use super::given::Given;

/// In no package: Debian generates it, and keeps it up to date, once any Java is installed.
const SYSTEM_CACERTS: &str = "/etc/ssl/certs/java/cacerts";
/// Names the folders that a release was copied from. One that was downloaded has no such file.
const ORIGIN: &str = "origin";
/// Written once all of a release is in the cache.
const VERSION: &str = "version";
/// In the cache: the feature to use when none is selected, if that is not 17.
const DEFAULT: &str = "default-jdk";
const HOTSPOT_SHARE: &str = "src/hotspot/share";

#[derive(Clone)]
pub struct Release {
    feature: Feature,
    version: String,
    dir: PathBuf,
}

/// Whether `name` is the whole of `version`, or its start up to the update or the build.
pub fn is_version(version: &str, name: &str) -> bool {
    let rest = version.strip_prefix(name);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['+', '-']))
}

impl Release {
    /// Where `version` lies or would lie in the cache.
    pub fn at(cache: &Path, version: &str) -> Result<Self> {
        Ok(Self {
            feature: Feature::of_version(version)?,
            version: version.to_owned(),
            dir: cache.join(folder_name(version)),
        })
    }

    /// The release of a feature that was used last, among those that are `version` if that is given.
    /// Moving to another would cost a whole build.
    pub fn cached(cache: &Path, feature: Feature, version: Option<&str>) -> Result<Option<Self>> {
        let releases = files::list(cache)?.into_iter().filter_map(|dir| {
            let release =
                Self::at(cache, &std::fs::read_to_string(dir.join(VERSION)).ok()?).ok()?;
            let is_wanted = version.is_none_or(|name| is_version(&release.version, name));
            (release.dir == dir && release.feature == feature && is_wanted).then_some(release)
        });
        Ok(releases.min_by_key(|release| (!release.is_current(), !release.is_tested())))
    }

    pub fn is_current(&self) -> bool {
        files::holds(&self.current_file(), &self.version)
    }

    /// Makes later runs use this release.
    pub fn make_current(&self) -> Result<()> {
        files::write_if_changed(&self.current_file(), &self.version)
    }

    fn current_file(&self) -> PathBuf {
        self.dir.with_file_name(format!("current-{}", self.feature))
    }

    /// The feature that runs use when none is selected, if that has been settled.
    pub fn default_feature(cache: &Path) -> Result<Option<Feature>> {
        if Self::cached(cache, Feature::ALL[0], None)?.is_some() {
            return Ok(Some(Feature::ALL[0]));
        }
        let noted = std::fs::read_to_string(cache.join(DEFAULT));
        Ok(noted.ok().and_then(|number| number.parse().ok()))
    }

    pub fn make_default(shared: &BuildFolder, feature: Feature) -> Result<()> {
        files::write_if_changed(&shared.dir().join(DEFAULT), feature.to_string())
    }

    /// Copies the user's OpenJDK into the cache, where later runs find it as they would Debian's.
    pub fn import(shared: &BuildFolder, given: &Given) -> Result<Self> {
        let release = Self::at(shared.dir(), given.version())?;
        if let Some(cached) = Self::cached(shared.dir(), release.feature, None)? {
            ensure!(
                cached.dir == release.dir && files::holds(&cached.dir.join(ORIGIN), given.origin()),
                "the cache has another OpenJDK; delete {}, or set NUMAGC_CACHE to another folder",
                cached.dir.display()
            );
            return Ok(cached);
        }
        eprintln!("Copying OpenJDK {}", release.version);
        files::replace(&release.dir, |partial| {
            let copy = Self {
                dir: partial.to_owned(),
                ..release.clone()
            };
            given.copy_to(&copy.source(), &copy.binary_jdk())?;
            files::write_if_changed(&partial.join(ORIGIN), given.origin())?;
            copy.mark_whole()
        })?;
        Ok(release)
    }

    pub fn is_whole(&self) -> bool {
        files::holds(&self.dir.join(VERSION), &self.version)
    }

    pub fn mark_whole(&self) -> Result<()> {
        files::write_if_changed(&self.dir.join(VERSION), &self.version)
    }

    pub fn feature(&self) -> Feature {
        self.feature
    }

    pub fn is_tested(&self) -> bool {
        self.number() == self.feature.tested_update()
    }

    /// Whether any glue has been built into it.
    pub fn has_been_built(&self) -> bool {
        files::list(&self.dir.join("libjvm")).is_ok_and(|built| !built.is_empty())
    }

    /// Whether its binary JDK is from a later Debian, and so does not run on the system's glibc.
    pub fn needs_newer_glibc(&self) -> bool {
        self.glibc_download().exists()
    }

    pub fn downloads(&self) -> PathBuf {
        self.dir.join("download")
    }

    pub fn glibc_download(&self) -> PathBuf {
        self.dir.join("download-glibc")
    }

    pub fn is_debians(&self) -> bool {
        !self.dir.join(ORIGIN).exists()
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// 17.0.19 in `17.0.19+10-1~deb12u2`.
    pub fn number(&self) -> &str {
        self.version.split(['+', '-']).next().unwrap_or_default()
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn binary_jdk(&self) -> PathBuf {
        self.dir.join("debian")
    }

    pub fn source(&self) -> PathBuf {
        self.dir.join("source")
    }

    /// The part of the source that the glue changes.
    pub fn hotspot_share(&self) -> PathBuf {
        self.source().join(HOTSPOT_SHARE)
    }

    pub fn pristine_share(&self) -> PathBuf {
        self.dir.join("pristine")
    }

    /// OpenJDK's build number: 10 in `17.0.19+10-1~deb12u2`.
    pub fn build_number(&self) -> Result<&str> {
        let build = self.version.split_once('+');
        let build = build.and_then(|(_, rest)| rest.split('-').next());
        build.with_context(|| format!("version {} has no build number", self.version))
    }

    /// The files and folders that make up the source without the glue, each with its path there.
    pub fn unedited_source(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        let named = |paths: Vec<PathBuf>, root: PathBuf| {
            let name = |path: PathBuf| Ok((path.clone(), path.strip_prefix(&root)?.to_owned()));
            paths.into_iter().map(name).collect::<Result<Vec<_>>>()
        };
        if self.is_debians() {
            let download = self.downloads();
            let mut parts = files::list(&download)?;
            parts.retain(|file| file.extension().is_none_or(|extension| extension != "deb"));
            ensure!(
                !parts.is_empty(),
                "the source package has gone from {}",
                download.display()
            );
            return named(parts, download);
        }
        let (source, share) = (self.source(), self.hotspot_share());
        let mut parts = Vec::new();
        for folder in Path::new(HOTSPOT_SHARE).ancestors().skip(1) {
            parts.extend(files::list(&source.join(folder))?);
        }
        parts.retain(|part| !share.starts_with(part));
        let mut parts = named(parts, source)?;
        parts.push((self.pristine_share(), HOTSPOT_SHARE.into()));
        Ok(parts)
    }

    pub fn unpack(&self, shared: &BuildFolder) -> Result<()> {
        files::create_once(&self.binary_jdk(), |home| self.unpack_binary(shared, home))?;
        files::create_once(&self.source(), |source| {
            eprintln!("Unpacking the source");
            let mut unpack = Command::new("dpkg-source");
            unpack
                .args(["--no-copy", "--extract"])
                .args(self.downloads_of("dsc")?);
            shared.run("unpack", unpack.arg(source))
        })?;
        files::create_once(&self.pristine_share(), |pristine| {
            shared.link_tree(&self.hotspot_share(), pristine)
        })
    }

    fn unpack_binary(&self, shared: &BuildFolder, home: &Path) -> Result<()> {
        eprintln!("Unpacking the binary JDK");
        let root = self.dir.join("packages.partial");
        files::remove(&root)?;
        for package in self.downloads_of("deb")? {
            shared.run(
                "unpack",
                Command::new("dpkg-deb").arg("-x").arg(package).arg(&root),
            )?;
        }
        let packaged = format!("usr/lib/jvm/java-{}-openjdk-amd64", self.feature);
        fs_err::rename(root.join(packaged), home)?;
        resolve_links(home, &root)?;
        files::remove(&root)?;

        let cacerts = home.join("lib/security/cacerts");
        if Path::new(SYSTEM_CACERTS).exists() {
            return Ok(fs_err::os::unix::fs::symlink(SYSTEM_CACERTS, cacerts)?);
        }
        let mut extract = Command::new("trust");
        extract.args(["extract", "--format=java-cacerts", "--purpose=server-auth"]);
        shared.run("unpack", extract.arg("--filter=ca-anchors").arg(cacerts))
    }

    fn downloads_of(&self, extension: &str) -> Result<Vec<PathBuf>> {
        let mut downloads = files::list(&self.downloads())?;
        downloads.retain(|file| file.extension().is_some_and(|own| own == extension));
        Ok(downloads)
    }
}

/// Make and the shell give a meaning to some characters of a version.
fn folder_name(version: &str) -> String {
    version.replace(['+', '~', ':'], "_")
}

/// Makes `home` stand alone: a link into `/etc` becomes the file that the packages in `root` would
/// install there, and a link to what they lack goes.
fn resolve_links(home: &Path, root: &Path) -> Result<()> {
    for entry in WalkDir::new(home).sort_by_file_name() {
        let link = entry?.into_path();
        let Ok(target) = std::fs::read_link(&link) else {
            continue;
        };
        if let Ok(packaged) = target.strip_prefix("/").map(|path| root.join(path)) {
            fs_err::remove_file(&link)?;
            if packaged.exists() {
                fs_err::copy(packaged, &link)?;
            }
        } else if !link.exists() {
            fs_err::remove_file(&link)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::symlink;

    #[test]
    fn links_resolve_to_the_packages_files_and_never_to_the_systems() {
        let (home, root) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (home, root) = (home.path(), root.path());
        files::write_if_changed(&root.join("etc/passwd"), "packaged").unwrap();
        files::write_if_changed(&home.join("file"), "own").unwrap();
        for (name, target) in [
            ("packaged", "/etc/passwd"),
            ("system", "/etc/group"),
            ("dangling", "../nowhere"),
            ("inner", "file"),
        ] {
            symlink(target, home.join(name)).unwrap();
        }
        resolve_links(home, root).unwrap();
        let kept = ["file", "inner", "packaged"].map(|name| home.join(name));
        assert_eq!(files::list(home).unwrap(), kept);
        assert!(files::holds(&home.join("packaged"), "packaged"));
    }

    #[test]
    fn the_unedited_source_of_a_given_release_has_the_pristine_hotspot() {
        let dir = tempfile::tempdir().unwrap();
        let release = Release {
            feature: Feature::Jdk17,
            version: "17.0.2-internal+0-adhoc".into(),
            dir: dir.path().to_owned(),
        };
        for file in [
            ORIGIN,
            "source/configure",
            "source/src/java.base/a",
            "source/src/hotspot/cpu/b",
            "source/src/hotspot/share/c",
        ] {
            files::write_if_changed(&release.dir.join(file), "").unwrap();
        }
        let expected = [
            ("source/src/hotspot/cpu", "src/hotspot/cpu"),
            ("source/src/java.base", "src/java.base"),
            ("source/configure", "configure"),
            ("pristine", "src/hotspot/share"),
        ];
        let expected = expected.map(|(path, name)| (release.dir.join(path), name.into()));
        assert_eq!(release.unedited_source().unwrap(), expected);
        assert_eq!(
            (release.number(), release.build_number().unwrap()),
            ("17.0.2", "0")
        );
    }

    #[test]
    fn only_a_release_whose_download_finished_counts_as_cached() {
        let cache = tempfile::tempdir().unwrap();
        let dir = cache.path().join("17.0.21.1_2-1_deb12u1");
        fs_err::create_dir_all(dir.join("download")).unwrap();
        files::write_if_changed(&cache.path().join("another-tool/version"), "1.0").unwrap();
        assert!(Release::cached(cache.path(), Feature::Jdk17, None)
            .unwrap()
            .is_none());
        files::write_if_changed(&dir.join("version"), "17.0.21.1+2-1~deb12u1").unwrap();
        let release = Release::cached(cache.path(), Feature::Jdk17, None)
            .unwrap()
            .unwrap();
        assert_eq!(release.dir(), dir);
        assert_eq!(release.build_number().unwrap(), "2");
    }

    #[test]
    fn each_feature_keeps_the_release_that_it_used_last() {
        let cache = tempfile::tempdir().unwrap();
        let releases = ["17.0.1+1", "17.0.19+1", "25.0.1+1"].map(|version| {
            let release = Release::at(cache.path(), version).unwrap();
            release.mark_whole().unwrap();
            release
        });
        let cached = |feature, version| {
            let release = Release::cached(cache.path(), feature, version).unwrap();
            release.map(|release| release.version).unwrap_or_default()
        };
        assert_eq!(cached(Feature::Jdk17, None), "17.0.19+1");
        releases[0].make_current().unwrap();
        releases[2].make_current().unwrap();
        assert_eq!(cached(Feature::Jdk17, None), "17.0.1+1");
        assert_eq!(cached(Feature::Jdk17, Some("17.0.19")), "17.0.19+1");
        assert_eq!(cached(Feature::Jdk25, None), "25.0.1+1");
        assert_eq!(cached(Feature::Jdk25, Some("25.0.5")), "");
    }
}
