//! `numagc jdk --package`.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::shell::{assert_refused, assert_runs_java_unaided, printed_path, succeed, NUMAGC};

#[test]
fn a_package_runs_from_any_folder_without_rust_and_has_its_licences_and_source() {
    let dir = TempDir::new().unwrap();
    let tarball = printed_path(
        Command::new(NUMAGC)
            .args(["jdk", "--package"])
            .current_dir(&dir),
    );
    assert!(tarball.starts_with(dir.path()), "{tarball:?}");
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
    let mut keytool = Command::new(root.join("jdk/bin/keytool"));
    let trusted = succeed(keytool.args(["-list", "-cacerts", "-storepass", "changeit"]));
    assert!(trusted.contains("trustedCertEntry"), "{trusted}");

    assert_has_licences(&root.join("licences"));
    assert_has_source(&root.join("source"));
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
