//! Builds the JDK and the test programs, once for the whole run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{ensure, Result};
use numagc::jdk::Feature;

pub const EXPORT_UNSAFE: &str = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED";

pub struct Built {
    pub java_home: PathBuf,
    pub feature: Feature,
    /// The classes, and the JNI library.
    pub programs: PathBuf,
}

pub fn built() -> &'static Built {
    static BUILT: LazyLock<Result<Built>> = LazyLock::new(build);
    BUILT.as_ref().unwrap_or_else(|error| panic!("{error:#}"))
}

fn build() -> Result<Built> {
    let java_home = numagc::jdk::ensure()?;
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs");
    let release = fs::read_to_string(java_home.join("release"))?;
    let (feature, own_sources) = match release.contains("JAVA_VERSION=\"17") {
        true => (Feature::Jdk17, None),
        false => (Feature::Jdk25, Some(sources.join("jdk25"))),
    };
    let programs = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("jvm-programs-{feature}"));

    let mut javac = Command::new(java_home.join("bin/javac"));
    javac
        .args(["-Xlint:all", "-Werror", EXPORT_UNSAFE, "-d"])
        .arg(&programs);
    let own_entries = own_sources.map(fs::read_dir).transpose()?;
    for entry in fs::read_dir(&sources)?.chain(own_entries.into_iter().flatten()) {
        let file = entry?.path();
        if file
            .extension()
            .is_some_and(|extension| extension == "java")
        {
            javac.arg(file);
        }
    }
    compile(&mut javac)?;

    let mut gcc = Command::new("gcc");
    gcc.args(["-shared", "-fPIC", "-O2", "-Wall", "-Werror"]);
    for headers in ["include", "include/linux"] {
        gcc.arg("-I").arg(java_home.join(headers));
    }
    compile(
        gcc.arg(sources.join("native.c"))
            .arg("-o")
            .arg(programs.join("libnative.so")),
    )?;
    Ok(Built {
        java_home,
        feature,
        programs,
    })
}

/// The programs, for the options that take no folder on the class path.
pub fn jar() -> PathBuf {
    let Built {
        java_home,
        programs,
        ..
    } = built();
    let (jar, mut pack) = (
        programs.with_extension("jar"),
        Command::new(java_home.join("bin/jar")),
    );
    pack.args(["--create", "--file"])
        .arg(&jar)
        .arg("-C")
        .arg(programs);
    compile(pack.arg(".")).unwrap();
    jar
}

/// The jar of a log parser that we did not write.
pub fn gc_viewer() -> &'static Path {
    static JAR: LazyLock<Result<PathBuf>> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        numagc::packages::install(&["maven"])?;
        compile(
            Command::new("mvn")
                .args(["--batch-mode", "--quiet"])
                .arg("org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy")
                .arg("-Dartifact=com.github.chewiebug:gcviewer:1.36")
                .arg(format!("-DoutputDirectory={}", folder.display())),
        )?;
        Ok(folder.join("gcviewer-1.36.jar"))
    });
    JAR.as_ref().unwrap_or_else(|error| panic!("{error:#}"))
}

/// The option that puts the programs of `../tools` on the class path, with the libraries that they use.
pub fn with_tools() -> &'static str {
    static OPTION: LazyLock<Result<String>> = LazyLock::new(|| {
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tools");
        let Built {
            java_home,
            programs,
            ..
        } = built();
        let folder = programs.with_extension("tools");
        numagc::packages::install(&["maven"])?;
        compile(
            Command::new("mvn")
                .args(["--batch-mode", "--quiet", "--file"])
                .arg(sources.join("pom.xml"))
                .arg("org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies")
                .arg(format!("-DoutputDirectory={}", folder.display())),
        )?;
        let mut parts = vec![programs.clone(), folder.clone()];
        for entry in fs::read_dir(&folder)? {
            parts.extend(
                Some(entry?.path()).filter(|file| file.extension() == Some("jar".as_ref())),
            );
        }
        let option = format!("--class-path={}", std::env::join_paths(parts)?.display());
        let mut javac = Command::new(java_home.join("bin/javac"));
        javac
            .args([
                "-Xlint:all,-path,-classfile",
                "-Werror",
                "-proc:none",
                &option,
                "-d",
            ])
            .arg(&folder);
        let names = [
            "AllocationProfile.java",
            "Dashboard.java",
            "PauseCount.java",
        ];
        compile(javac.args(names.map(|name| sources.join(name))))?;
        Ok(option)
    });
    OPTION.as_ref().unwrap_or_else(|error| panic!("{error:#}"))
}

fn compile(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    let said = [output.stdout, output.stderr].concat();
    let said = String::from_utf8_lossy(&said);
    ensure!(output.status.success(), "{command:?} failed:\n{said}");
    Ok(())
}
