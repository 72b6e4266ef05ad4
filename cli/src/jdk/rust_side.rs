//! Builds the Rust side of the binding, and the command for a portable package.

use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::build_folder::BuildFolder;
use super::sysroot::Sysroot;
use super::{files, progress};

pub const LIBRARY: &str = "libnumagc_openjdk.so";

/// Names the checkout that a build folder belongs to.
const OWNER: &str = "checkout";

/// The target folders, for the system's glibc and for the sysroot's.
const TARGETS: [&str; 2] = ["target", "target-portable"];

/// Returns the shared library.
pub fn build(own: &BuildFolder, checkout: &Path, sysroot: Option<&Sysroot>) -> Result<PathBuf> {
    Ok(cargo(own, checkout, sysroot, "numagc-openjdk", "jvm")?.join(LIBRARY))
}

pub fn build_command(own: &BuildFolder, checkout: &Path, sysroot: &Sysroot) -> Result<PathBuf> {
    Ok(cargo(own, checkout, Some(sysroot), "numagc", "release")?.join("numagc"))
}

/// Returns the folder of the outputs. Each checkout has its own target folder, because Cargo goes by
/// relative paths and times, and would take another checkout's newer build for this one's.
fn cargo(
    own: &BuildFolder,
    checkout: &Path,
    sysroot: Option<&Sysroot>,
    package: &str,
    profile: &str,
) -> Result<PathBuf> {
    files::write_if_changed(&own.dir().join(OWNER), checkout.as_os_str().as_bytes())?;
    let target = own.dir().join(TARGETS[usize::from(sysroot.is_some())]);
    let mut cargo = Command::new("cargo");
    cargo
        .current_dir(checkout)
        .args(["build", "--color=never", "--package", package])
        .args(["--profile", profile, "--target-dir"])
        .arg(&target);
    if let Some(sysroot) = sysroot {
        for variable in ["CC", "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER"] {
            cargo.env(variable, sysroot.compiler("gcc"));
        }
    }
    let status = || {
        let output = own.output("cargo");
        let mut lines = output.lines().rev().map(str::trim_start);
        let line = lines.find(|line| {
            ["Compiling ", "Download", "Blocking "]
                .iter()
                .any(|verb| line.starts_with(verb))
        })?;
        Some(format!("Rust side: {}", line.split(" (").next()?))
    };
    progress::show_during(status, || own.run("cargo", &mut cargo))?;
    Ok(target.join(profile))
}

pub fn discard_build(own: &BuildFolder) -> Result<()> {
    discard_targets(own.dir())
}

fn discard_targets(dir: &Path) -> Result<()> {
    TARGETS
        .iter()
        .try_for_each(|name| files::remove(&dir.join(name)))
}

/// Removes the target folders of checkouts that have gone. Their JDKs may still be in use.
pub fn discard_orphaned_builds(checkouts: &Path) -> Result<()> {
    for dir in files::list(checkouts)? {
        let owner = std::fs::read(dir.join(OWNER)).map(std::ffi::OsString::from_vec);
        if owner.is_ok_and(|owner| !Path::new(&owner).exists()) {
            discard_targets(&dir)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_target_folder_of_a_checkout_that_has_gone_is_discarded() {
        let dir = tempfile::tempdir().unwrap();
        let dir = dir.path();
        for (name, owner) in [("here", dir.to_owned()), ("gone", dir.join("nowhere"))] {
            fs_err::create_dir_all(dir.join(name).join("target")).unwrap();
            fs_err::create_dir_all(dir.join(name).join("jdk")).unwrap();
            fs_err::write(dir.join(name).join(OWNER), owner.as_os_str().as_bytes()).unwrap();
        }
        discard_orphaned_builds(dir).unwrap();
        assert!(dir.join("here/target").exists() && dir.join("gone/jdk").exists());
        assert!(!dir.join("gone/target").exists());
    }
}
