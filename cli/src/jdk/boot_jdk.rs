//! The JDK that runs OpenJDK's build. It is the release's own binary JDK. If that is from a later
//! Debian, it is a copy whose launchers load that Debian's glibc, which nothing else uses.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::build_folder::BuildFolder;
use super::files;
use super::release::Release;

const LIBRARIES: &str = "glibc/usr/lib/x86_64-linux-gnu";

pub fn ensure(shared: &BuildFolder, release: &Release) -> Result<PathBuf> {
    if !release.needs_newer_glibc() {
        return Ok(release.binary_jdk());
    }
    let home = release.dir().join("boot");
    files::create_once(&home, |partial| {
        shared.link_tree(&release.binary_jdk(), partial)?;
        let mut unpack = Command::new("dpkg-deb");
        unpack
            .arg("-x")
            .args(files::list(&release.glibc_download())?);
        shared.run("unpack", unpack.arg(partial.join("glibc")))?;
        let mut programs = files::list(&partial.join("bin"))?;
        programs.push(partial.join("lib/jspawnhelper"));
        programs
            .iter()
            .try_for_each(|program| relink(shared, program, &home.join(LIBRARIES)))
    })?;
    Ok(home)
}

fn relink(shared: &BuildFolder, program: &Path, libraries: &Path) -> Result<()> {
    // The old kind of path also serves the libraries that the program loads.
    let rpath = format!("$ORIGIN/../lib:{}", libraries.display());
    let interpreter = libraries.join("ld-linux-x86-64.so.2");
    files::replace(program, |copy| {
        fs_err::copy(program, copy)?;
        let mut patch = Command::new("patchelf");
        patch.arg("--set-interpreter").arg(interpreter);
        patch.args(["--force-rpath", "--set-rpath", &rpath]);
        shared.run("unpack", patch.arg(copy))
    })
}
