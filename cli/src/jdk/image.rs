//! A checkout's own JDK: hard links to the base JDK's files, with our two libraries. A file in it is only
//! ever replaced, never written to, so other images and running JVMs keep theirs.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::build_folder::BuildFolder;
use super::feature::Feature;
use super::variant::Variant;
use super::{files, jmods, rust_side};

pub struct Image<'a> {
    own: &'a BuildFolder,
    feature: Feature,
    folder: String,
}

impl<'a> Image<'a> {
    pub fn of(own: &'a BuildFolder, feature: Feature, variant: Variant) -> Self {
        let folder = variant.folder("jdk");
        Self {
            own,
            feature,
            folder,
        }
    }

    pub fn home(&self) -> PathBuf {
        self.own.dir().join(&self.folder)
    }

    pub fn has_hotspot(&self, digest: &str) -> bool {
        files::holds(&self.stamp(), digest)
    }

    pub fn install_hotspot(&self, base_jdk: &Path, libjvm: &Path, digest: &str) -> Result<()> {
        eprintln!("Assembling the JDK");
        files::create_once(&self.home(), |home| self.own.link_tree(base_jdk, home))?;
        files::remove(&self.stamp())?;
        // A class-data archive fits only the `libjvm.so` that wrote it.
        for (archive, _) in self.feature.archives() {
            files::remove(&self.server().join(archive))?;
        }
        files::replace(&self.server().join("libjvm.so"), |partial| {
            Ok(fs_err::hard_link(libjvm, partial)?)
        })?;
        for (archive, flags) in self.feature.archives() {
            files::replace(&self.server().join(archive), |partial| {
                // As in OpenJDK's own build. In JDK 17 only G1 writes the archived heap objects.
                let mut dump = Command::new(self.home().join("bin/java"));
                dump.args(["-Xshare:dump", "-XX:+UseG1GC", "-Xms128m", "-Xmx128m"])
                    .args(*flags)
                    .arg(format!("-XX:SharedArchiveFile={}", partial.display()))
                    .current_dir(self.own.dir());
                self.own.run("archive", &mut dump)
            })?;
        }
        files::write_if_changed(&self.stamp(), digest)
    }

    pub fn has_library(&self) -> bool {
        self.server().join(rust_side::LIBRARY).exists()
    }

    /// Puts `library` beside `libjvm.so`, unless it is there already.
    pub fn install_library(&self, library: &Path) -> Result<()> {
        let installed = self.server().join(rust_side::LIBRARY);
        let built = fs_err::metadata(library)?.modified()?;
        if installed.metadata().and_then(|file| file.modified()).ok() == Some(built) {
            return Ok(());
        }
        files::replace(&installed, |partial| {
            fs_err::copy(library, partial)?;
            Ok(std::fs::File::open(partial)?.set_modified(built)?)
        })
    }

    /// Puts both libraries into the packaged modules, unless they are there already.
    pub fn update_modules(&self, digest: &str) -> Result<()> {
        let built = fs_err::metadata(self.server().join(rust_side::LIBRARY))?.modified()?;
        let (stamp, state) = (
            self.server().join("numagc-modules"),
            format!("{digest} {built:?}"),
        );
        if !files::holds(&stamp, &state) {
            jmods::update(&self.home(), stamp.exists())?;
        }
        files::write_if_changed(&stamp, state)
    }

    fn server(&self) -> PathBuf {
        self.home().join("lib/server")
    }

    fn stamp(&self) -> PathBuf {
        self.server().join("numagc-digest")
    }
}
