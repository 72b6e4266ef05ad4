//! `numagc jdk --package`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::shell::{assert_refused, assert_runs_java_unaided, printed_path, succeed, NUMAGC};

#[test]
fn a_package_runs_from_any_folder_without_rust_and_has_its_licences_and_source() {
    package_that_runs(&["--system-glibc"]);
}

#[test]
#[ignore = "builds the JDK once more"]
fn a_package_asks_for_no_symbol_that_rhel_8_lacks() {
    let dir = package_that_runs(&[]);
    let files = WalkDir::new(dir.path().join("a new home")).into_iter();
    let files = files.map(|entry| entry.unwrap().into_path());
    let is_elf = |file: &PathBuf| fs::read(file).is_ok_and(|bytes| bytes.starts_with(b"\x7fELF"));
    let binaries = Vec::from_iter(files.filter(is_elf));
    for name in [
        "numagc",
        "java",
        "libjvm.so",
        "libnumagc_openjdk.so",
        "libnet.so",
    ] {
        assert!(binaries.iter().any(|file| file.ends_with(name)), "{name}");
    }
    let numbers = |version: &str| {
        Vec::from_iter(
            version
                .split('.')
                .map(|part| part.parse().unwrap_or(u32::MAX)),
        )
    };
    let mut checked = 0;
    for binary in binaries {
        let headers = succeed(
            Command::new("objdump")
                .arg("--private-headers")
                .arg(&binary),
        );
        let needs = headers
            .split_once("Version References:")
            .unwrap_or_default()
            .1;
        for (library, newest) in [
            ("GLIBC_", "2.28"),
            ("GLIBCXX_", "3.4.25"),
            ("CXXABI_", "1.3.11"),
            ("GCC_", "7.0.0"),
            ("ZLIB_", "1.2.9"),
        ] {
            for version in needs
                .split_whitespace()
                .filter_map(|word| word.strip_prefix(library))
            {
                assert!(
                    numbers(version) <= numbers(newest),
                    "{binary:?} needs {library}{version}"
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 100, "objdump listed only {checked} versions");

    // A function that the old glibc lacks has no version at all.
    let symbols = succeed(
        Command::new("nm")
            .args(["--dynamic", "--undefined-only"])
            .arg("a new home/jdk/lib/server/libnumagc_openjdk.so")
            .current_dir(&dir),
    );
    assert!(symbols.contains("mmap64@GLIBC_"), "{symbols}");
    let mut required = symbols.lines().filter(|line| line.contains(" U "));
    assert!(required.all(|line| line.contains('@')), "{symbols}");
}

/// Makes a package in a new folder, and checks all that holds for any glibc.
fn package_that_runs(flags: &[&str]) -> TempDir {
    let dir = TempDir::new().unwrap();
    let tarball = printed_path(
        Command::new(NUMAGC)
            .args(["jdk", "--package", "new/folder"])
            .args(flags)
            .current_dir(&dir),
    );
    assert!(
        tarball.starts_with(dir.path().join("new/folder")),
        "{tarball:?}"
    );
    let root = dir.path().join("a new home");
    fs::create_dir(&root).unwrap();
    succeed(
        Command::new("tar")
            .arg("-xf")
            .arg(tarball)
            .arg("--strip-components=1")
            .current_dir(&root),
    );
    for entry in WalkDir::new(&root) {
        let entry = entry.unwrap();
        assert!(!entry.path_is_symlink(), "{entry:?}");
    }

    let link = dir.path().join("numagc");
    std::os::unix::fs::symlink(root.join("bin/numagc"), &link).unwrap();
    let numagc = || {
        let mut numagc = Command::new(&link);
        numagc.env_clear().env("HOME", dir.path().join("the user"));
        numagc
    };
    assert_eq!(printed_path(numagc().arg("jdk")), root.join("jdk"));
    assert_runs_java_unaided(numagc);
    // With an empty cache and no PATH, it can call neither Maven nor a compiler of the system's.
    let words = "study --topology virtual:2 --experiments spaces --workloads tree --repetitions 1";
    let study = succeed(
        numagc()
            .args(words.split(' '))
            .args(["--budget", "5m", "--output"])
            .arg(dir.path().join("study"))
            .env("PATH", ""),
    );
    assert!(study.contains("The study is complete."), "{study}");
    assert!(
        study.contains("GC throughput, segregated over NAPS"),
        "{study}"
    );
    assert_refused(numagc().args(["jdk", "--debug"]), "part of a package");
    let other = if root.join("jdk/lib/server/classes_coh.jsa").exists() {
        "17"
    } else {
        "25"
    };
    assert_refused(numagc().args(["--jdk", other, "java"]), "part of a package");
    let mut keytool = Command::new(root.join("jdk/bin/keytool"));
    let trusted = succeed(keytool.args(["-list", "-cacerts", "-storepass", "changeit"]));
    assert!(trusted.contains("trustedCertEntry"), "{trusted}");

    assert_links_a_runtime_with_our_collectors(&root.join("jdk"));
    assert_has_licences(&root.join("licences"));
    assert_has_source(&root.join("source"));
    dir
}

/// `java.management` has a library of its own, and so a hash in `java.base` that no longer fits.
fn assert_links_a_runtime_with_our_collectors(jdk: &Path) {
    let dir = TempDir::new().unwrap();
    let runtime = dir.path().join("runtime");
    let mut jlink = Command::new(jdk.join("bin/jlink"));
    succeed(
        jlink
            .args(["--add-modules", "java.management", "--output"])
            .arg(&runtime),
    );
    let mut java = Command::new(runtime.join("bin/java"));
    let log = succeed(java.args(["-XX:+UseThirdPartyHeap", "-Xlog:gc", "--version"]));
    assert!(log.contains("Using MMTk NAPS"), "{log}");
    let library = |home: &Path| fs::read(home.join("lib/libmanagement.so")).unwrap();
    assert!(library(&runtime) == library(jdk));
}

fn assert_has_licences(licences: &Path) {
    let read = |file: &str| fs::read_to_string(licences.join(file)).expect(file);
    assert!(read("openjdk/LICENSE").contains("\"CLASSPATH\" EXCEPTION"));
    assert!(read("numagc/LICENSE-APACHE").contains("Apache License"));
    let index = read("rust/INDEX");
    let folder = |name: &str| {
        let mut folders = index
            .lines()
            .filter_map(|line| Some(line.split_once(": ")?.0));
        folders.find(|folder| folder.rsplit_once('-').is_some_and(|(own, _)| own == name))
    };
    // MMTk itself, a crate of the binding's, and one of the command's.
    for name in ["mmtk", "crossbeam-deque", "clap"] {
        let licence = read(&format!("rust/{}/LICENSE-MIT", folder(name).expect(name)));
        assert!(licence.contains("Permission is hereby granted"), "{name}");
    }
    assert_eq!(folder("criterion"), None);
}

fn assert_has_source(source: &Path) {
    let mut check = Command::new("sh");
    // The .dsc names every part of Debian's source package, with its checksum.
    let parts = r"sed -nE 's/^ ([0-9a-f]{64}) [0-9]+ /\1  /p' *.dsc | sha256sum --check";
    succeed(
        check
            .args(["-c", parts])
            .current_dir(source.join("openjdk")),
    );
    assert!(source
        .join("numagc/binding-glue/hotspot/edits.toml")
        .exists());
    let mut cargo = Command::new("cargo");
    succeed(
        cargo
            .args(["metadata", "--format-version=1", "--no-deps"])
            .current_dir(source.join("numagc")),
    );
}
