//! One version of OpenJDK 17, Debian's or the user's, as source and as a binary JDK.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{bail, ensure, Context, Result};
use walkdir::WalkDir;

use super::apt::Apt;
use super::build_folder::BuildFolder;
use super::given::Given;
use super::{files, progress};

const BINARY_PACKAGES: [&str; 2] = ["openjdk-17-jdk-headless", "openjdk-17-jre-headless"];
const HOME_IN_PACKAGES: &str = "usr/lib/jvm/java-17-openjdk-amd64";
/// In no package: Debian generates it, and keeps it up to date, once any Java is installed.
const SYSTEM_CACERTS: &str = "/etc/ssl/certs/java/cacerts";
/// Names the folders that a release was copied from. One that was downloaded has no such file.
const ORIGIN: &str = "origin";
const HOTSPOT_SHARE: &str = "src/hotspot/share";

pub struct Release {
    version: String,
    dir: PathBuf,
}

impl Release {
    /// The release that was downloaded before. Moving to a newer one would cost a whole build.
    pub fn cached(cache: &Path) -> Result<Option<Self>> {
        Ok(files::list(cache)?.into_iter().find_map(|dir| {
            let version = std::fs::read_to_string(dir.join("version")).ok()?;
            dir.ends_with(folder_name(&version))
                .then_some(Self { version, dir })
        }))
    }

    /// Downloads the newest release that the archives have whole.
    pub fn download(shared: &BuildFolder) -> Result<Self> {
        if let Some(release) = Self::cached(shared.dir())? {
            return Ok(release);
        }
        eprintln!("Reading Debian's package lists");
        let apt = Apt::update(shared)?;
        let mut failures = String::new();
        for version in apt.versions(BINARY_PACKAGES[0])? {
            let dir = shared.dir().join(folder_name(&version));
            eprintln!("Downloading OpenJDK {version}");
            let into = dir.join("download");
            let status = || Some(format!("Downloaded {} MB", megabytes_in(&into)?));
            let download = || apt.download(&BINARY_PACKAGES, &version, &into);
            match progress::show_during(status, download) {
                Ok(()) => {
                    files::write_if_changed(&dir.join("version"), &version)?;
                    apt.close()?;
                    return Ok(Self { version, dir });
                }
                Err(error) => {
                    eprintln!("OpenJDK {version} is listed, but cannot be downloaded");
                    failures += &format!("\n{version}: {error:#}");
                    files::remove(&dir)?;
                }
            }
        }
        bail!("no version of OpenJDK 17 can be downloaded{failures}")
    }

    /// Copies the user's OpenJDK into the cache, where later runs find it as they would Debian's.
    pub fn import(shared: &BuildFolder, given: &Given) -> Result<Self> {
        let version = given.version().to_owned();
        if let Some(release) = Self::cached(shared.dir())? {
            ensure!(
                release.version == version
                    && files::holds(&release.dir.join(ORIGIN), given.origin()),
                "the cache has another OpenJDK; delete {}, or set NUMAGC_CACHE to another folder",
                release.dir.display()
            );
            return Ok(release);
        }
        eprintln!("Copying OpenJDK {version}");
        let dir = shared.dir().join(folder_name(&version));
        files::replace(&dir, |partial| {
            let copy = Self {
                version: version.clone(),
                dir: partial.to_owned(),
            };
            given.copy_to(&copy.source(), &copy.binary_jdk())?;
            files::write_if_changed(&partial.join(ORIGIN), given.origin())?;
            files::write_if_changed(&partial.join("version"), &version)
        })?;
        Ok(Self { version, dir })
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
            let download = self.dir.join("download");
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
                .args(self.downloads("dsc")?);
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
        for package in self.downloads("deb")? {
            shared.run(
                "unpack",
                Command::new("dpkg-deb").arg("-x").arg(package).arg(&root),
            )?;
        }
        fs_err::rename(root.join(HOME_IN_PACKAGES), home)?;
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

    fn downloads(&self, extension: &str) -> Result<Vec<PathBuf>> {
        let mut downloads = files::list(&self.dir.join("download"))?;
        downloads.retain(|file| file.extension().is_some_and(|own| own == extension));
        Ok(downloads)
    }
}

/// Make and the shell give a meaning to some characters of a version.
fn folder_name(version: &str) -> String {
    version.replace(['+', '~', ':'], "_")
}

fn megabytes_in(dir: &Path) -> Option<u64> {
    let files = files::list(dir).ok()?;
    let sizes = files
        .iter()
        .filter_map(|file| Some(file.metadata().ok()?.len()));
    Some(sizes.sum::<u64>() >> 20)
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
        assert!(Release::cached(cache.path()).unwrap().is_none());
        files::write_if_changed(&dir.join("version"), "17.0.21.1+2-1~deb12u1").unwrap();
        let release = Release::cached(cache.path()).unwrap().unwrap();
        assert_eq!(release.dir(), dir);
        assert_eq!(release.build_number().unwrap(), "2");
    }
}
