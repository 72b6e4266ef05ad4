//! The Java programs of bench/java, and how they are built into the cache.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::checksum;
use super::jvm::{self, Jdk};
use super::program::{Kind, Program};
use super::shelf::{cached, succeed};

pub const SIZES: [&str; 2] = ["small", "large"];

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

impl Workload {
    pub fn named(name: &str) -> Result<&'static Self> {
        WORKLOADS
            .iter()
            .find(|workload| workload.name.eq_ignore_ascii_case(name.trim()))
            .with_context(|| {
                format!(
                    "there is no workload `{name}`; the workloads are {}",
                    WORKLOADS
                        .each_ref()
                        .map(|workload| workload.name)
                        .join(", ")
                )
            })
    }

    pub fn build(&self, jdk: &Jdk, size: &str) -> Result<Program> {
        let sources = [HARNESS[0], HARNESS[1], (self.class, self.source)];
        let content = checksum::of_texts(sources.iter().map(|source| source.1).chain(self.pom));

        let mut class_path = Vec::new();
        if let Some(pom) = self.pom {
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
        let arguments = vec!["-cp".into(), class_path, class, size.into()];
        Ok(Program {
            name: self.name.into(),
            size: size.into(),
            content,
            arguments,
            kind: Kind::Workload,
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
