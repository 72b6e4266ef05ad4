//! A tarball of the JDK and this command that runs anywhere, with their licences and source.
//!
//! ```text
//! NAME/README  bin/numagc  jdk/  licences/{numagc,openjdk,rust}/  source/{numagc,openjdk}/
//! ```

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err::os::unix::fs::symlink;

use super::built::Built;
use super::{files, inventory, notices};

const README: &str = include_str!("package-readme.txt");
/// Tells a package's `bin` from any other folder that has a `jdk` beside it. It holds the JDK's version.
const MARK: &str = ".numagc-package";
const OPENJDK_NOTICES: [&str; 4] = [
    "LICENSE",
    "ASSEMBLY_EXCEPTION",
    "ADDITIONAL_LICENSE_INFO",
    "debian/copyright",
];

/// The JDK of the package that this command runs from, if it does, and its version.
pub fn own_jdk() -> Option<(PathBuf, String)> {
    let command = env::current_exe().ok()?;
    let root = command.parent()?.parent()?;
    let version = std::fs::read_to_string(root.join(MARK)).ok()?;
    Some((root.join("jdk"), version))
}

/// Returns the tarball, which it writes in `folder`.
pub fn write(built: &Built, folder: &Path) -> Result<PathBuf> {
    let version = env!("CARGO_PKG_VERSION");
    let name = format!("numagc-{version}-jdk-{}", built.release.number());
    let name = built.flavour.folder(&name);
    let stage = built.own.dir().join("package.partial");
    files::remove(&stage)?;
    eprintln!("Packing {name}");
    lay_out(built, &stage.join(&name))?;

    let tarball = folder.join(format!("{name}.tar.gz"));
    files::replace(&tarball, |partial| {
        let mut tar = Command::new("tar");
        // Following links takes in what the stage only points to, and the system's trust store.
        tar.args(["--create", "--gzip", "--dereference", "--sort=name"])
            .args(["--owner=0", "--group=0", "--mode=u+w,a+rX,go-w"])
            .arg("--file")
            .arg(partial)
            .arg(&name)
            .current_dir(&stage);
        built.own.run("package", &mut tar)
    })?;
    files::remove(&stage)?;
    Ok(tarball)
}

/// The newest version of glibc that any program or library in the package asks for.
fn least_glibc(built: &Built) -> Result<String> {
    let mut read = Command::new("readelf");
    read.arg("--version-info").arg(&built.command);
    built
        .own
        .run("versions", read.args(files::elf_files(&built.home)?))?;
    let listing = built.own.output("versions");
    let minors = listing.split("Name: GLIBC_2.").skip(1);
    let minors = minors.filter_map(|rest| rest.split(['.', ' ']).next()?.parse::<u32>().ok());
    let minor = minors.max().context("readelf lists no version of glibc")?;
    Ok(format!("2.{minor}"))
}

fn lay_out(built: &Built, root: &Path) -> Result<()> {
    let link = |target: &Path, name: &Path| {
        files::replace(&root.join(name), |partial| Ok(symlink(target, partial)?))
    };
    let Built {
        checkout, release, ..
    } = built;
    let glibc = least_glibc(built)?;
    eprintln!("The package needs glibc {glibc} or later");
    let readme = README
        .replace("{glibc}", &glibc)
        .replace("{numagc}", env!("CARGO_PKG_VERSION"))
        .replace("{openjdk}", release.version());
    files::write_if_changed(&root.join("README"), readme)?;
    fs_err::write(root.join(MARK), release.version())?;
    link(&built.command, Path::new("bin/numagc"))?;
    link(&built.home, Path::new("jdk"))?;

    for notice in ["LICENSE-APACHE", "LICENSE-MIT"] {
        link(
            &checkout.dir.join(notice),
            &Path::new("licences/numagc").join(notice),
        )?;
    }
    for notice in OPENJDK_NOTICES {
        let path = release.source().join(notice);
        // Only the licence itself is in every source tree.
        if notice == "LICENSE" || path.exists() {
            link(&path, &Path::new("licences/openjdk").join(notice))?;
        }
    }
    notices::collect(&checkout.dir, &root.join("licences/rust"))?;

    for file in inventory::files(&checkout.dir)? {
        link(
            &checkout.dir.join(&file),
            &Path::new("source/numagc").join(file),
        )?;
    }
    for (path, name) in release.unedited_source()? {
        link(&path, &Path::new("source/openjdk").join(name))?;
    }
    Ok(())
}
