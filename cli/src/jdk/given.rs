//! An OpenJDK that the user supplies, as source and as a binary JDK, in place of Debian's.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{ensure, Context, Result};

use super::feature::Feature;
use super::files;

const VERSION_FILE: &str = "make/conf/version-numbers.conf";

pub struct Given {
    source: PathBuf,
    jdk: PathBuf,
    version: String,
}

impl Given {
    /// Checks that both are of one update of OpenJDK: `libjvm.so` and the class library call
    /// each other through interfaces that updates change.
    pub fn check(source: &Path, jdk: &Path) -> Result<Self> {
        let of_source = source_version(source).with_context(|| {
            format!(
                "--source {} is not the source of OpenJDK 17 or 25",
                source.display()
            )
        })?;
        let version = jdk_version(jdk)
            .with_context(|| format!("--boot-jdk {} is not a JDK", jdk.display()))?;
        let numbers = version.split(['+', '-']).next().unwrap_or_default();
        ensure!(
            numbers
                .split('.')
                .chain(["0"; 2])
                .take(3)
                .eq(of_source.split('.')),
            "--source is OpenJDK {of_source}, but --boot-jdk is {version}; they must be the same, \
             because the new libjvm.so goes into a copy of that JDK"
        );
        Ok(Self {
            source: fs_err::canonicalize(source)?,
            jdk: fs_err::canonicalize(jdk)?,
            version,
        })
    }

    /// Such as `17.0.19+10-LTS`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Tells these two folders from any others.
    pub fn origin(&self) -> String {
        format!("{}\n{}\n", self.source.display(), self.jdk.display())
    }

    /// The build edits the source and the JDK, so it gets copies.
    pub fn copy_to(&self, source: &Path, jdk: &Path) -> Result<()> {
        for (from, to) in [(&self.source, source), (&self.jdk, jdk)] {
            ensure!(
                !to.starts_with(from),
                "the cache is inside {}; set NUMAGC_CACHE to another folder",
                from.display()
            );
        }
        files::copy_resolved(&self.source, source, &[".git", "build"])?;
        files::copy_resolved(&self.jdk, jdk, &[])
    }
}

fn source_version(source: &Path) -> Result<String> {
    let settings = fs_err::read_to_string(source.join(VERSION_FILE))?;
    let number = |part| {
        let name = format!("DEFAULT_VERSION_{part}=");
        let value = settings.lines().find_map(|line| line.strip_prefix(&name));
        value.with_context(|| format!("{VERSION_FILE} has no {name}"))
    };
    let version = [number("FEATURE")?, number("INTERIM")?, number("UPDATE")?].join(".");
    ensure!(
        Feature::of_version(&version).is_ok(),
        "it is that of {version}"
    );
    Ok(version)
}

fn jdk_version(jdk: &Path) -> Result<String> {
    ensure!(jdk.join("bin/javac").is_file(), "it has no bin/javac");
    let output = Command::new(jdk.join("bin/java"))
        .arg("-fullversion")
        .env_remove("JDK_JAVA_OPTIONS")
        .output()
        .context("cannot run its bin/java")?;
    let said = String::from_utf8_lossy(&output.stderr);
    let version = said.split('"').nth(1).filter(|_| output.status.success());
    let version = version.with_context(|| format!("its bin/java said: {}", said.trim_end()))?;
    Ok(version.to_owned())
}
