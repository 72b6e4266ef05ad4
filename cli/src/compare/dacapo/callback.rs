//! Builds the callback of bench/dacapo against the user's jar.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::jar::Jar;
use crate::compare::build_cache::{cached, succeed};
use crate::compare::checksum;
use crate::compare::jdk::{self, Jdk};

pub const CLASS: &str = "numagc.dacapo.TimedIteration";
pub const LIBRARY: &str = "libprobe.so";

const PROBE: &str = include_str!("../../../../bench/dacapo/probe.c");
const BRACKET: &str = include_str!("../../../../bench/dacapo/Bracket.java");
const CALLBACK: &str = include_str!("../../../../bench/dacapo/TimedIteration.java");
pub const SOURCES: [&str; 3] = [PROBE, BRACKET, CALLBACK];

/// Returns the folder of the classes and the library.
pub fn build(jar: &Jar, jdk: &Jdk) -> Result<PathBuf> {
    let key = checksum::of_texts(SOURCES.into_iter().chain([&jar.checksum, jdk.release()]));
    cached(&format!("dacapo-callback-{key}"), |folder| {
        eprintln!("Compiling the callback for DaCapo");
        // Before its maintenance release, 9.12 gave `stop` no argument.
        let for_first_release = CALLBACK
            .replace("stop(long duration)", "stop()")
            .replace("stop(duration)", "stop()");
        compile(CALLBACK, jar, jdk, folder)
            .or_else(|error| compile(&for_first_release, jar, jdk, folder).map_err(|_| error))
            .context("this DaCapo's callbacks are neither those of 9.12 nor those of 23.11")?;

        fs::write(folder.join("probe.c"), PROBE)?;
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o", LIBRARY, "probe.c", "-ldl"]);
        succeed(cc.current_dir(folder)).context("the callback needs a C compiler")
    })
}

fn compile(callback: &str, jar: &Jar, jdk: &Jdk, folder: &Path) -> Result<()> {
    let mut javac = jdk::tool(&jdk.home.join("bin/javac"));
    javac
        .args([
            "--release",
            "11",
            "-proc:none",
            "-implicit:none",
            "-d",
            ".",
            "-cp",
        ])
        .arg(jar.harness());
    for (file, source) in [("Bracket.java", BRACKET), ("TimedIteration.java", callback)] {
        fs::write(folder.join(file), source)?;
        javac.arg(file);
    }
    succeed(javac.current_dir(folder))
}
