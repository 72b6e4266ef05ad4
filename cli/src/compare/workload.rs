//! How a Java program of bench/java is built into the cache.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};

use super::build_cache::{cached, succeed};
use super::checksum;
use super::heap::Mebibytes;
use super::jvm::{self, Jdk};
use super::program::{Kind, Program};

pub const SIZES: [&str; 2] = ["small", "large"];

const COPY_DEPENDENCIES: &str =
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";
/// The release of Java that a workload is compiled for, unless its POM names another.
const USUAL_RELEASE: u32 = 11;

/// A path under bench/java, and the text there.
pub type File = (&'static str, &'static str);

/// The [`File`]s at these paths.
macro_rules! files {
    ($($path:literal),+) => {
        &[$(($path, include_str!(concat!("../../../bench/java/", $path)))),+]
    };
}
pub(super) use files;

/// Part of every workload.
const HARNESS: &[File] = files!["harness/Harness.java", "harness/Team.java"];

pub struct Workload {
    pub name: &'static str,
    /// Its main class comes first. Maven reads a `pom.xml`, and a `jvm.options` lists JVM flags.
    /// The others are sources, or resources for the class path.
    pub files: &'static [File],
    /// The minimum heap under Parallel in MiB, for each of [`SIZES`]. docs/compare.md says how it
    /// is measured, which must be done again when the workload changes.
    pub nominal_heaps: [u64; SIZES.len()],
}

impl Workload {
    fn file(&self, name: &str) -> Option<&'static str> {
        let file = self.files.iter().find(|file| file_name(file) == name)?;
        Some(file.1)
    }

    fn release(&self) -> u32 {
        let named = || {
            let (_, rest) = self
                .file("pom.xml")?
                .split_once("<maven.compiler.release>")?;
            rest.split_once('<')?.0.parse().ok()
        };
        named().unwrap_or(USUAL_RELEASE)
    }

    pub fn ensure_runs_on(&self, jdk: &Jdk) -> Result<()> {
        ensure!(
            jdk.feature()
                .is_none_or(|feature| feature >= self.release()),
            "{} needs Java {} or later, and the JDK is {}",
            self.name,
            self.release(),
            jdk.release()
        );
        Ok(())
    }

    pub fn build(&self, jdk: &Jdk, size: &str) -> Result<Program> {
        let files = Vec::from_iter(HARNESS.iter().chain(self.files));
        let content = checksum::of_texts(files.iter().map(|file| file.1));

        let mut class_path = Vec::new();
        if let Some(pom) = self.file("pom.xml") {
            let name = format!("{}-libraries-{}", self.name, checksum::of_texts([pom]));
            class_path.push(cached(&name, |folder| self.fetch(pom, folder))?.join("*"));
        }
        let name = format!(
            "{}-classes-{}",
            self.name,
            checksum::of_texts([content.as_str(), jdk.release()])
        );
        let classes = cached(&name, |folder| {
            eprintln!("Compiling {}", self.name);
            let mut javac = jvm::tool(&jdk.home.join("bin/javac"));
            javac
                .args(["--release", &self.release().to_string()])
                .args(["-proc:none", "-d", "."])
                .current_dir(folder);
            javac
                .arg("-cp")
                .arg(class_path.first().map_or(Path::new("."), PathBuf::as_path));
            for file in files {
                let name = file_name(file);
                fs::write(folder.join(name), file.1)?;
                javac.args(name.ends_with(".java").then_some(name));
            }
            succeed(&mut javac).with_context(|| format!("cannot compile {}", self.name))
        })?;
        class_path.push(classes);

        let class_path = std::env::join_paths(class_path)?
            .to_string_lossy()
            .into_owned();
        let class = file_name(&self.files[0]).trim_end_matches(".java");
        let class = format!("numagc.bench.{class}");
        let flags = self.file("jvm.options").unwrap_or_default().lines();
        let arguments = flags.chain(["-cp", &class_path, &class, size]);
        let mut heaps = SIZES.into_iter().zip(self.nominal_heaps);
        let (_, heap) = heaps
            .find(|(name, _)| *name == size)
            .with_context(|| format!("there is no size `{size}`"))?;
        Ok(Program {
            name: self.name.into(),
            size: size.into(),
            content,
            arguments: arguments.map(String::from).collect(),
            kind: Kind::Workload {
                nominal_heap: Mebibytes(heap),
            },
        })
    }

    fn fetch(&self, pom: &str, folder: &Path) -> Result<()> {
        eprintln!("Fetching the libraries of {}", self.name);
        numagc::packages::install(&["maven"])?;
        fs::write(folder.join("pom.xml"), pom)?;
        let mut maven = jvm::tool(Path::new("mvn"));
        maven.args([
            "--batch-mode",
            "--quiet",
            COPY_DEPENDENCIES,
            "-DoutputDirectory=.",
        ]);
        succeed(maven.current_dir(folder))
            .with_context(|| format!("cannot fetch the libraries of {}", self.name))
    }
}

fn file_name(file: &File) -> &'static str {
    file.0.rsplit_once('/').map_or(file.0, |(_, name)| name)
}
