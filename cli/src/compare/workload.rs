//! The Java programs of bench/java, and how they are built into the cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{ensure, Context, Result};
use serde::{Deserialize, Serialize};

use super::jvm::{self, Jdk};

const COPY_DEPENDENCIES: &str =
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";

macro_rules! bench_file {
    ($path:literal) => {
        include_str!(concat!("../../../bench/java/", $path))
    };
}

const HARNESS: [(&str, &str); 2] = [
    ("Harness", bench_file!("harness/Harness.java")),
    ("Team", bench_file!("harness/Team.java")),
];

pub static WORKLOADS: [Workload; 6] = [
    Workload {
        name: "javac",
        class: "Javac",
        source: bench_file!("javac/Javac.java"),
        pom: Some(bench_file!("javac/pom.xml")),
    },
    Workload {
        name: "h2",
        class: "H2",
        source: bench_file!("h2/H2.java"),
        pom: Some(bench_file!("h2/pom.xml")),
    },
    Workload {
        name: "lucene",
        class: "Lucene",
        source: bench_file!("lucene/Lucene.java"),
        pom: Some(bench_file!("lucene/pom.xml")),
    },
    Workload {
        name: "tree",
        class: "Tree",
        source: bench_file!("tree/Tree.java"),
        pom: None,
    },
    Workload {
        name: "warehouse",
        class: "Warehouse",
        source: bench_file!("warehouse/Warehouse.java"),
        pom: None,
    },
    Workload {
        name: "shifting",
        class: "Shifting",
        source: bench_file!("shifting/Shifting.java"),
        pom: None,
    },
];

pub struct Workload {
    pub name: &'static str,
    class: &'static str,
    source: &'static str,
    pom: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    Small,
    Large,
}

impl Size {
    pub fn parse(text: &str) -> Result<Self> {
        [Self::Small, Self::Large]
            .into_iter()
            .find(|size| size.name().eq_ignore_ascii_case(text.trim()))
            .context("the sizes are small and large")
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Small => "small",
            Self::Large => "large",
        }
    }
}

/// A workload that is built and ready to run at one size.
pub struct Program {
    pub name: &'static str,
    pub size: Size,
    /// A checksum of the sources and the list of libraries.
    pub content: String,
    /// What follows the JVM's flags on the command line.
    pub arguments: Vec<String>,
}

impl Workload {
    pub fn named(name: &str) -> Result<&'static Self> {
        WORKLOADS
            .iter()
            .find(|workload| workload.name.eq_ignore_ascii_case(name.trim()))
            .with_context(|| {
                format!(
                    "the workloads are {}",
                    WORKLOADS
                        .each_ref()
                        .map(|workload| workload.name)
                        .join(", ")
                )
            })
    }

    pub fn build(&self, jdk: &Jdk, size: Size) -> Result<Program> {
        let sources = [HARNESS[0], HARNESS[1], (self.class, self.source)];
        let content = checksum(sources.iter().map(|source| source.1).chain(self.pom));

        let mut class_path = Vec::new();
        if let Some(pom) = self.pom {
            let name = format!("{}-libraries-{}", self.name, checksum([pom]));
            class_path.push(cached(&name, |folder| self.fetch(pom, folder))?.join("*"));
        }
        let name = format!(
            "{}-classes-{}",
            self.name,
            checksum([content.as_str(), jdk.release()])
        );
        let classes = cached(&name, |folder| {
            eprintln!("Compiling {}", self.name);
            let mut javac = jvm::tool(&jdk.home.join("bin/javac"));
            javac
                .args(["--release", "11", "-proc:none", "-d", "."])
                .current_dir(folder);
            javac
                .arg("-cp")
                .arg(class_path.first().map_or(Path::new("."), PathBuf::as_path));
            for (class, source) in sources {
                let file = format!("{class}.java");
                fs::write(folder.join(&file), source)?;
                javac.arg(file);
            }
            succeed(&mut javac).with_context(|| format!("cannot compile {}", self.name))
        })?;
        class_path.push(classes);

        let class_path = std::env::join_paths(class_path)?
            .to_string_lossy()
            .into_owned();
        let class = format!("numagc.bench.{}", self.class);
        let arguments = vec!["-cp".into(), class_path, class, size.name().into()];
        Ok(Program {
            name: self.name,
            size,
            content,
            arguments,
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

/// The cache's folder of that name. If it is missing, `fill` makes it, and it appears only whole.
fn cached(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let shelf = numagc::cache::root()?.join("workloads");
    let folder = shelf.join(name);
    if !folder.exists() {
        fs::create_dir_all(&shelf).with_context(|| format!("cannot create {}", shelf.display()))?;
        let partial = tempfile::tempdir_in(&shelf)?;
        fill(partial.path())?;
        // Another process may have made the same folder meanwhile.
        if let Err(error) = fs::rename(partial.path(), &folder) {
            ensure!(
                folder.exists(),
                "cannot create {}: {error}",
                folder.display()
            );
        }
    }
    Ok(folder)
}

fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    let messages = [output.stdout, output.stderr].concat();
    ensure!(
        output.status.success(),
        "{program} failed:\n{}",
        String::from_utf8_lossy(&messages).trim_end()
    );
    Ok(())
}

pub fn checksum<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let digest = sha1_smol::Sha1::from(Vec::from_iter(texts).join("\0")).digest();
    digest.to_string()[..12].into()
}
