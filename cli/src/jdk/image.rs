//! A checkout's own JDK: hard links to Debian's files, with our two libraries. A file in it is only
//! ever replaced, never written to, so other images and running JVMs keep theirs.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::build_folder::BuildFolder;
use super::flavour::Flavour;
use super::{files, rust_side};

/// The class-data archives, which fit only the `libjvm.so` that wrote them.
const ARCHIVES: [(&str, &str); 2] = [
    ("classes.jsa", "-XX:+UseCompressedOops"),
    ("classes_nocoops.jsa", "-XX:-UseCompressedOops"),
];

pub struct Image<'a> {
    own: &'a BuildFolder,
    flavour: Flavour,
}

impl<'a> Image<'a> {
    pub fn of(own: &'a BuildFolder, flavour: Flavour) -> Self {
        Self { own, flavour }
    }

    pub fn home(&self) -> PathBuf {
        self.own.dir().join(self.flavour.folder("jdk"))
    }

    pub fn has_hotspot(&self, digest: &str) -> bool {
        files::holds(&self.stamp(), digest)
    }

    pub fn install_hotspot(&self, binary_jdk: &Path, libjvm: &Path, digest: &str) -> Result<()> {
        eprintln!("Assembling the JDK");
        files::create_once(&self.home(), |home| self.own.link_tree(binary_jdk, home))?;
        files::remove(&self.stamp())?;
        for (archive, _) in ARCHIVES {
            files::remove(&self.server().join(archive))?;
        }
        files::replace(&self.server().join("libjvm.so"), |partial| {
            Ok(fs_err::hard_link(libjvm, partial)?)
        })?;
        for (archive, oops) in ARCHIVES {
            files::replace(&self.server().join(archive), |partial| {
                // As in OpenJDK's own build: only G1 writes the archived heap objects.
                let mut dump = Command::new(self.home().join("bin/java"));
                dump.args(["-Xshare:dump", "-XX:+UseG1GC", "-Xms128m", "-Xmx128m", oops])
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

    fn server(&self) -> PathBuf {
        self.home().join("lib/server")
    }

    fn stamp(&self) -> PathBuf {
        self.server().join("numagc-digest")
    }
}
