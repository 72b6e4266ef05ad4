//! The licences of the Rust code that is linked into the command and the binding.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{ensure, Context, Result};
use serde::Deserialize;

use super::files;

const PLATFORM: &str = "x86_64-unknown-linux-gnu";
const NOTICE_NAMES: [&str; 6] = [
    "AUTHORS",
    "COPYING",
    "COPYRIGHT",
    "LICEN",
    "NOTICE",
    "UNLICENSE",
];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Crate>,
}

#[derive(Deserialize)]
struct Crate {
    name: String,
    version: String,
    license: Option<String>,
    authors: Vec<String>,
    /// Absent for our own crates.
    source: Option<String>,
    manifest_path: PathBuf,
}

/// Fills `dir` with an index, and a folder of notices for each crate that has any.
pub fn collect(checkout: &Path, dir: &Path) -> Result<()> {
    let ask = |tool, arguments: &str| {
        let mut command = Command::new(tool);
        let output = command
            .args(arguments.split(' '))
            .current_dir(checkout)
            .output();
        let output = output.with_context(|| format!("cannot run {tool}"))?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "{tool} {arguments} failed:\n{errors}"
        );
        Ok(String::from_utf8(output.stdout)?)
    };
    // Unlike the metadata, the tree knows which features these two turn on.
    let tree = ask(
        "cargo",
        "tree --color=never --package=numagc --package=numagc-openjdk --edges=normal,no-proc-macro --prefix=none",
    )?;
    let linked: BTreeSet<_> = tree
        .lines()
        .filter_map(|line| line.split(" (").next()?.split_once(" v"))
        .collect();
    let metadata = ask(
        "cargo",
        &format!("metadata --format-version=1 --filter-platform={PLATFORM}"),
    )?;
    let Metadata { packages } = serde_json::from_str(&metadata)?;

    let mut index = String::from("The Rust code in bin/numagc and libnumagc_openjdk.so\n\n");
    for linked in packages.iter().filter(|package| {
        package.source.is_some() && linked.contains(&(&*package.name, &*package.version))
    }) {
        let name = format!("{}-{}", linked.name, linked.version);
        let licence = linked.license.as_deref().unwrap_or("see its folder");
        writeln!(index, "{name}: {licence}")?;
        for author in &linked.authors {
            writeln!(index, "    {author}")?;
        }
        copy_notices(&linked.manifest_path.with_file_name(""), &dir.join(name))?;
    }

    let (name, upstream) = upstream_mmtk(&packages)?;
    writeln!(index, "{name}: MIT OR Apache-2.0")?;
    copy_notices(&upstream, &dir.join(name))?;

    writeln!(index, "Rust's standard library: MIT OR Apache-2.0")?;
    let sysroot = ask("rustc", "--print=sysroot")?;
    let library = Path::new(sysroot.trim_end()).join("share/doc/rust/COPYRIGHT-library.html");
    // Some distributions of Rust leave it out.
    if let Ok(notice) = std::fs::read(library) {
        files::write_if_changed(&dir.join("std/COPYRIGHT.html"), notice)?;
    }
    files::write_if_changed(&dir.join("INDEX"), index)
}

/// Our `mmtk` includes upstream's source without depending on it. Cargo unpacks that beside the
/// macros of the same release.
fn upstream_mmtk(packages: &[Crate]) -> Result<(String, PathBuf)> {
    let macros = packages
        .iter()
        .find(|package| package.name == "mmtk-macros");
    let macros = macros.context("Cargo does not list mmtk-macros")?;
    let name = format!("mmtk-{}", macros.version);
    let dir = macros.manifest_path.with_file_name("..").join(&name);
    ensure!(
        dir.exists(),
        "Cargo no longer has MMTk's licences; fetch them with `cargo info --registry crates-io mmtk@{}`",
        macros.version
    );
    Ok((name, dir))
}

fn copy_notices(from: &Path, to: &Path) -> Result<()> {
    for path in files::list(from)? {
        let name = path.file_name().unwrap_or_default();
        let capitals = name.to_string_lossy().to_uppercase();
        if NOTICE_NAMES.iter().any(|start| capitals.starts_with(start)) {
            fs_err::create_dir_all(to)?;
            files::copy_resolved(&path, &to.join(name), &[])?;
        }
    }
    Ok(())
}
