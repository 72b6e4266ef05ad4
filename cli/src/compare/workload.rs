//! How a Java program of bench/java is built into the cache.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{bail, ensure, Context, Result};

use super::build_cache::{cached, succeed};
use super::checksum;
use super::heap::Mebibytes;
use super::jdk::{self, Jdk};
use super::program::{Kind, Program};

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
const HARNESS: &[File] = files![
    "harness/Harness.java",
    "harness/LiveSize.java",
    "harness/Team.java",
    "harness/TimedPart.java"
];

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Small,
    Large,
    /// About this much data stays reachable.
    Live(Mebibytes),
}

impl Size {
    /// As the harness reads it.
    fn argument(self) -> String {
        match self {
            Self::Live(live) => format!("{}m", live.0),
            named => named.to_string(),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Small => out.write_str("small"),
            Self::Large => out.write_str("large"),
            Self::Live(live) => write!(out, "{live} live"),
        }
    }
}

/// How a workload is to run.
#[derive(Clone, Copy)]
pub struct Parameters {
    pub size: Size,
    /// The program's own threads. `None` is one for each CPU.
    pub threads: Option<usize>,
    /// Runs in one JVM, of which the last is timed. `None` is one, which is timed with the JVM's
    /// start-up unless it has a live size.
    pub iterations: Option<usize>,
}

/// Which of the [`Parameters`] a workload takes, besides the named sizes and iterations.
#[derive(PartialEq)]
pub enum Scaling {
    None,
    Threads,
    ThreadsAndLiveSize,
}

pub struct Workload {
    pub name: &'static str,
    /// Its main class comes first. Maven reads a `pom.xml`, and a `jvm.options` lists JVM flags.
    /// The others are sources, or resources for the class path.
    pub files: &'static [File],
    /// The minimum heap under Parallel in MiB, when small and when large. docs/workloads.md says
    /// how it is measured, which must be done again when the workload changes.
    pub nominal_heaps: [u64; 2],
    pub scaling: Scaling,
}

impl Workload {
    /// The minimum heap under Parallel, as recorded, or for a live size as estimated.
    pub fn nominal_heap(&self, size: Size) -> Mebibytes {
        match size {
            Size::Small => Mebibytes(self.nominal_heaps[0]),
            Size::Large => Mebibytes(self.nominal_heaps[1]),
            Size::Live(live) => {
                // Parallel's old generation, which must hold the live data, is two thirds of its heap.
                let for_data = Mebibytes::at_least(live.0 as f64 * 1.5);
                // Libraries need their room, however little data is asked for.
                let for_libraries = self.file("pom.xml").map_or(0, |_| self.nominal_heaps[1]);
                for_data.max(Mebibytes(for_libraries))
            }
        }
    }

    /// Whether it has no libraries, or the cache holds them.
    pub fn builds_offline(&self) -> bool {
        let is_cached = |pom| cached(&self.libraries(pom), |_| bail!("not cached")).is_ok();
        self.file("pom.xml").is_none_or(is_cached)
    }

    /// Their name in the cache.
    fn libraries(&self, pom: &str) -> String {
        format!("{}-libraries-{}", self.name, checksum::of_texts([pom]))
    }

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

    pub fn build(&self, jdk: &Jdk, parameters: Parameters) -> Result<Program> {
        let files = Vec::from_iter(HARNESS.iter().chain(self.files));
        let sources = checksum::of_texts(files.iter().map(|file| file.1));

        let mut class_path = Vec::new();
        if let Some(pom) = self.file("pom.xml") {
            let name = self.libraries(pom);
            class_path.push(cached(&name, |folder| self.fetch(pom, folder))?.join("*"));
        }
        let name = format!(
            "{}-classes-{}",
            self.name,
            checksum::of_texts([sources.as_str(), jdk.release()])
        );
        let classes = cached(&name, |folder| {
            eprintln!("Compiling {}", self.name);
            let mut javac = jdk::tool(&jdk.home.join("bin/javac"));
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
        // First, so that a workload can replace a class of its libraries.
        class_path.insert(0, classes);

        let class_path = std::env::join_paths(class_path)?
            .to_string_lossy()
            .into_owned();
        let class = file_name(&self.files[0]).trim_end_matches(".java");
        let class = format!("numagc.bench.{class}");
        let flags = self.file("jvm.options").unwrap_or_default().lines();
        let own = self.arguments(parameters);
        let own = own.iter().map(String::as_str);
        let arguments = flags.chain(["-cp", &class_path, &class]).chain(own.clone());
        Ok(Program {
            name: self.name.into(),
            size: parameters.size.to_string(),
            content: checksum::of_texts(own.chain([sources.as_str()])),
            arguments: arguments.map(String::from).collect(),
            kind: Kind::Workload {
                nominal_heap: self.nominal_heap(parameters.size),
            },
        })
    }

    /// What the harness reads.
    fn arguments(&self, parameters: Parameters) -> Vec<String> {
        let threads = parameters.threads.filter(|_| self.scaling != Scaling::None);
        let mut arguments = vec![parameters.size.argument()];
        arguments.extend(threads.map(|count| format!("threads={count}")));
        arguments.extend(
            parameters
                .iterations
                .map(|count| format!("iterations={count}")),
        );
        arguments
    }

    fn fetch(&self, pom: &str, folder: &Path) -> Result<()> {
        eprintln!("Fetching the libraries of {}", self.name);
        numagc::packages::install(&["maven"])?;
        fs::write(folder.join("pom.xml"), pom)?;
        let mut maven = jdk::tool(Path::new("mvn"));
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
