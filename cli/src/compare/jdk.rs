//! A JDK under test, and how its tools are run.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use anyhow::{ensure, Context, Result};
use serde::{Deserialize, Serialize};

use super::checksum;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Jdk {
    pub home: PathBuf,
    /// The lines that `java -version` prints.
    pub version: Vec<String>,
    /// A checksum of the native libraries, which tells two builds of one version apart.
    pub build: String,
    /// The user's flags for every collector.
    #[serde(default)]
    pub flags: Vec<String>,
}

impl Jdk {
    /// The JDK at `home`, or else ours, which is built if need be.
    pub fn open(home: Option<&Path>, flags: Vec<String>) -> Result<Self> {
        let home = match home {
            Some(home) => std::path::absolute(home)?,
            None => numagc::jdk::ensure()?,
        };
        let output = tool(&home.join("bin/java"))
            .arg("-version")
            .output()
            .with_context(|| format!("{} is not a JDK: cannot run its bin/java", home.display()))?;
        let version = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "the JVM in {} does not start:\n{version}",
            home.display()
        );
        let build = checksum_libraries(&home)
            .with_context(|| format!("cannot read the libraries of {}", home.display()))?;
        Ok(Self {
            version: version.lines().map(String::from).collect(),
            build,
            flags,
            home,
        })
    }

    /// Such as `openjdk version "17.0.19" 2026-04-21`: the same for every build of a release.
    pub fn release(&self) -> &str {
        self.version.first().map_or("", String::as_str)
    }

    /// Such as 17; `None` if the JVM words its version in some other way.
    pub fn feature(&self) -> Option<u32> {
        let mut lines = self.version.iter();
        let (_, number) = lines.find_map(|line| line.split_once(" version \""))?;
        let mut parts = number.split(|letter: char| !letter.is_ascii_digit());
        parts.next()?.parse().ok()
    }

    /// What tells it from another, wherever it lies.
    pub fn identity(&self) -> String {
        format!("{}, build {}", self.release(), self.build)
    }
}

/// A command for a program that runs on a JVM, free of inherited settings.
pub fn tool(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null());
    for name in inherited_settings() {
        command.env_remove(name);
    }
    command
}

pub fn inherited_settings() -> impl Iterator<Item = String> {
    env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(|name| {
            name.starts_with("MMTK_")
                || ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"]
                    .contains(&name.as_str())
        })
}

fn checksum_libraries(home: &Path) -> io::Result<String> {
    let mut paths = Vec::new();
    for folder in ["lib", "lib/server"] {
        for entry in fs::read_dir(home.join(folder))? {
            paths.push(entry?.path());
        }
    }
    paths.retain(|path| path.is_file() && path.extension().is_some_and(|ending| ending == "so"));
    paths.sort();
    checksum::of_files(&paths)
}
