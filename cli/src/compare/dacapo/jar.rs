//! What a DaCapo jar says of itself.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};
use tempfile::TempDir;

use crate::compare::build_cache::succeed;
use crate::compare::checksum;
use crate::compare::dacapo_benchmark::Release;
use crate::compare::heap::Mebibytes;
use crate::compare::jdk::{self, Jdk};
use crate::compare::logs::read_lossy;

const MANIFEST: &str = "META-INF/MANIFEST.MF";
/// Where 9.12 and 23.11 keep a file for each benchmark.
const CONFIGURATIONS: [&str; 2] = ["cnf/", "META-INF/cnf/"];
/// Where 23.11 keeps each benchmark's nominal statistics.
const STATISTICS: &str = "META-INF/yml/";
/// 9.12-MR1 keeps its harness in this folder of the jar.
const HARNESS: &str = "harness/";

pub struct Jar {
    path: PathBuf,
    extracted: TempDir,
    pub checksum: String,
    pub main_class: String,
    /// The manifest's `Add-Opens` and `Add-Exports`, which the JVM reads only under `-jar`.
    pub module_flags: Vec<String>,
    /// Of each benchmark.
    pub sizes: BTreeMap<String, Vec<String>>,
}

impl Jar {
    pub fn open(path: &Path, jdk: &Jdk) -> Result<Self> {
        let extracted = tempfile::tempdir()?;
        let mut tool = jdk::tool(&jdk.home.join("bin/jar"));
        tool.arg("xf")
            .arg(path)
            .args([MANIFEST, HARNESS, STATISTICS])
            .args(CONFIGURATIONS);
        succeed(tool.current_dir(&extracted))?;

        let mut sizes = BTreeMap::new();
        let folders = CONFIGURATIONS.map(|folder| fs::read_dir(extracted.path().join(folder)));
        for entry in folders.into_iter().flatten().flatten() {
            let entry = entry?;
            if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".cnf") {
                sizes.insert(name.into(), sizes_in(&read_lossy(&entry.path())));
            }
        }
        ensure!(!sizes.is_empty(), "it lists no benchmarks");
        let manifest = read_lossy(&extracted.path().join(MANIFEST));
        Ok(Self {
            checksum: checksum::of_files(&[path.into()])?,
            main_class: attribute(&manifest, "Main-Class").context("it names no main class")?,
            module_flags: module_flags(&manifest),
            path: path.into(),
            extracted,
            sizes,
        })
    }

    pub fn release(&self) -> Release {
        let [_, chopins] = CONFIGURATIONS;
        if self.extracted.path().join(chopins).exists() {
            Release::Chopin
        } else {
            Release::Bach
        }
    }

    /// DaCapo measured it under G1, with compressed pointers.
    pub fn nominal_heap(&self, benchmark: &str, size: &str) -> Option<Mebibytes> {
        let file = format!("{STATISTICS}{benchmark}.yml");
        nominal_heap_in(&read_lossy(&self.extracted.path().join(file)), size)
    }

    /// Whether the harness is loaded apart from the class path, and so cannot be extended from it.
    pub fn has_own_loader(&self) -> bool {
        self.extracted.path().join(HARNESS).join("org").exists()
    }

    /// The class path to compile a callback against.
    pub fn harness(&self) -> PathBuf {
        if self.has_own_loader() {
            self.extracted.path().join(HARNESS)
        } else {
            self.path.clone()
        }
    }
}

/// A size begins `size small args`.
fn sizes_in(configuration: &str) -> Vec<String> {
    let size = |line: &str| {
        let mut words = line.split_whitespace();
        words.next().filter(|word| *word == "size")?;
        words.next().map(String::from)
    };
    configuration.lines().filter_map(size).collect()
}

/// A statistic begins `GMD: [10, 681,` with its name, its score and its value.
fn nominal_heap_in(statistics: &str, size: &str) -> Option<Mebibytes> {
    let name = match size {
        "small" => "GMS:",
        "default" => "GMD:",
        "large" => "GML:",
        "vlarge" => "GMV:",
        _ => return None,
    };
    let fields = statistics
        .lines()
        .find_map(|line| line.strip_prefix(name))?;
    let mebibytes: u32 = fields.split(',').nth(1)?.trim().parse().ok()?;
    (mebibytes > 0).then_some(Mebibytes(mebibytes.into()))
}

/// A manifest's line goes on in the next if that starts with a blank.
fn attribute(manifest: &str, name: &str) -> Option<String> {
    let joined = manifest.replace("\r\n", "\n").replace("\n ", "");
    joined
        .lines()
        .find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().into()))
}

fn module_flags(manifest: &str) -> Vec<String> {
    let mut flags = Vec::new();
    for name in ["Add-Exports", "Add-Opens"] {
        for package in attribute(manifest, name)
            .unwrap_or_default()
            .split_whitespace()
        {
            flags.push(format!(
                "--{}={package}=ALL-UNNAMED",
                name.to_ascii_lowercase()
            ));
        }
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_are_read_across_a_manifests_wrapped_lines() {
        let manifest =
            "Add-Opens: java.base/java.lang java.ba\r\n se/java.io\r\nAdd-Exports: a/b\r\n";
        assert_eq!(
            module_flags(manifest),
            [
                "--add-exports=a/b=ALL-UNNAMED",
                "--add-opens=java.base/java.lang=ALL-UNNAMED",
                "--add-opens=java.base/java.io=ALL-UNNAMED"
            ]
        );
    }
}
