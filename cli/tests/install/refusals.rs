//! What `numagc jdk` refuses before it builds anything.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::shell::{assert_refused, write_script, NUMAGC};

/// Has the version files of some sources and JDKs, an empty cache, and no tool on its path.
struct System(TempDir);

impl System {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        for (feature, update) in [(17, 9), (21, 1)] {
            let conf = dir.path().join(format!("source{feature}/make/conf"));
            fs::create_dir_all(&conf).unwrap();
            let numbers = format!(
                "DEFAULT_VERSION_FEATURE={feature}\nDEFAULT_VERSION_INTERIM=0\nDEFAULT_VERSION_UPDATE={update}\n"
            );
            fs::write(conf.join("version-numbers.conf"), numbers).unwrap();
        }
        for update in [9, 90] {
            let answer = format!(r#"echo 'openjdk full version "17.0.{update}+7"' >&2"#);
            for tool in ["java", "javac"] {
                write_script(&dir.path().join(format!("jdk{update}/bin/{tool}")), &answer);
            }
        }
        Self(dir)
    }

    fn jdk(&self, arguments: &str) -> Command {
        let mut numagc = Command::new(NUMAGC);
        numagc
            .arg("jdk")
            .args(arguments.split_whitespace())
            .current_dir(&self.0);
        numagc
            .env("NUMAGC_CACHE", "cache")
            .env_remove("NUMAGC_JDK")
            .env("PATH", self.0.path());
        numagc
    }
}

#[test]
fn bad_arguments_are_refused_with_their_cause() {
    let system = System::new();
    for (arguments, cause) in [
        ("--source source17", "--boot-jdk"),
        ("--boot-jdk jdk9", "--source"),
        (
            "--source jdk9 --boot-jdk jdk9",
            "jdk9 is not the source of OpenJDK 17 or 25",
        ),
        ("--source source21 --boot-jdk jdk9", "it is that of 21.0.1"),
        ("--source source17 --boot-jdk source17", "no bin/javac"),
        (
            "--source source17 --boot-jdk jdk90",
            "17.0.9, but --boot-jdk is 17.0.90+7",
        ),
        (
            "--package jdk9/bin/java/below",
            "cannot write a package in jdk9/bin/java/below",
        ),
        ("--jdk 21", "JDK 17 or 25, not \"21\""),
        ("--jdk-version 21.0.1", "JDK 17 or 25, not \"21\""),
        (
            "--jdk 25 --source source17 --boot-jdk jdk9",
            "JDK 25 is selected, but the version asked for is 17.0.9",
        ),
    ] {
        assert_refused(&mut system.jdk(arguments), cause);
    }
    assert_refused(
        system.jdk("").env("NUMAGC_JDK", "latest"),
        "NUMAGC_JDK: numagc runs on JDK 17 or 25",
    );
    assert!(!system.0.path().join("cache").exists());
}

#[test]
fn a_system_that_is_not_debian_is_told_what_to_supply() {
    for (arguments, advice) in [
        ("", "--source DIR --boot-jdk DIR"),
        ("", "the source of OpenJDK 17 and"),
        ("--jdk 25", "the source of OpenJDK 25 and"),
        ("--jdk 25", "the headers of ALSA"),
    ] {
        assert_refused(&mut System::new().jdk(arguments), advice);
    }
}

#[test]
fn a_given_openjdk_does_not_replace_the_one_in_the_cache() {
    let system = System::new();
    let release = system.0.path().join("cache/17.0.1_2");
    fs::create_dir_all(&release).unwrap();
    fs::write(release.join("version"), "17.0.1+2").unwrap();
    let mut jdk = system.jdk("--source source17 --boot-jdk jdk9");
    assert_refused(&mut jdk, "the cache has another OpenJDK");
}

#[test]
fn a_cache_inside_the_given_source_is_refused() {
    let system = System::new();
    let mut jdk = system.jdk("--source source17 --boot-jdk jdk9");
    assert_refused(
        jdk.env("NUMAGC_CACHE", "source17/cache"),
        "the cache is inside",
    );
}
