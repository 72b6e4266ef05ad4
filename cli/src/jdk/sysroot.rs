//! The headers and libraries of an old glibc, from conda-forge. What the system's compilers build
//! against them runs on that glibc and on every later one.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::build_folder::BuildFolder;

/// That of RHEL 8 and Debian 10.
pub const GLIBC: &str = "2.28";
/// Any of these can fetch it.
pub const INSTALLERS: [&str; 3] = ["micromamba", "mamba", "conda"];

pub struct Sysroot {
    dir: PathBuf,
}

impl Sysroot {
    /// `None` if the cache lacks it, and the system has no installer.
    pub fn fetch(shared: &BuildFolder) -> Result<Option<Self>> {
        let sysroot = Self {
            dir: shared.dir().join(format!("sysroot-{GLIBC}")),
        };
        if !sysroot.dir.exists() {
            let is_present = |name: &&str| Command::new(name).arg("--version").output().is_ok();
            let Some(installer) = INSTALLERS.into_iter().find(is_present) else {
                return Ok(None);
            };
            eprintln!("Downloading glibc {GLIBC}");
            super::files::create_once(&sysroot.dir, |partial| {
                let mut create = Command::new(installer);
                create
                    .args(["create", "--yes", "--override-channels"])
                    .args(["--channel", "conda-forge", "--prefix"])
                    .arg(partial)
                    .arg(format!("sysroot_linux-64={GLIBC}"));
                shared.run("sysroot", &mut create)?;
                ["gcc", "g++"]
                    .into_iter()
                    .try_for_each(|compiler| sysroot.write_wrapper(partial, compiler))
            })?;
        }
        Ok(Some(sysroot))
    }

    /// A command that runs the system's `gcc` or `g++` against the sysroot.
    pub fn compiler(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    /// The sysroot has only glibc, so the system's other headers and libraries come after it. Those
    /// libraries need a newer glibc, but the ones that take their place at run time do not.
    fn write_wrapper(&self, dir: &Path, compiler: &str) -> Result<()> {
        let root = self.dir.join("x86_64-conda-linux-gnu/sysroot");
        let specs = self.dir.join("specs");
        let (root, specs) = (root.display(), specs.display());
        let script = format!(
            "#!/bin/sh\nexec {compiler} --sysroot={root} -B{root}/usr/lib64 \
             -L{root}/usr/lib64 -L{root}/lib64 \"$@\" \
             -idirafter /usr/include/x86_64-linux-gnu -idirafter /usr/include \
             -specs={specs}\n"
        );
        // As an argument, this would make gcc link even where it should only precompile a header.
        fs_err::write(dir.join("specs"), "*link:\n+ --allow-shlib-undefined\n")?;
        fs_err::write(dir.join(compiler), script)?;
        Ok(fs_err::set_permissions(
            dir.join(compiler),
            Permissions::from_mode(0o755),
        )?)
    }
}
