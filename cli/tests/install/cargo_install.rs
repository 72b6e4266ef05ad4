//! `cargo install`, and then `--source` and `--boot-jdk`, with a cache that starts empty.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::shell::{assert_runs_java_unaided, printed_path, succeed, write_script};

/// How well the code is optimised is not at stake here, and costs minutes.
const QUICK_BUILDS: [(&str, &str); 4] = [
    ("CARGO_PROFILE_DEV_DEBUG", "false"),
    ("CARGO_PROFILE_DEV_OPT_LEVEL", "0"),
    ("CARGO_PROFILE_JVM_LTO", "off"),
    ("CARGO_PROFILE_JVM_OPT_LEVEL", "0"),
];

#[test]
fn an_installed_numagc_builds_a_given_openjdk_and_runs_it_with_no_checkout_and_no_apt() {
    let dir = TempDir::new().unwrap();
    let dir = dir.path();
    let built = numagc::jdk::ensure().unwrap();
    let release = built.ancestors().nth(3).unwrap();
    let installed = install(dir);

    let source = dir.join("upstream source");
    fs::create_dir(&source).unwrap();
    let unpack =
        r#"tar -xf "$0"/download/*.orig.tar.* --strip-components=1 --exclude='*/test/*/*'"#;
    succeed(
        Command::new("sh")
            .args(["-c", unpack])
            .arg(release)
            .current_dir(&source),
    );

    let numagc = || {
        let mut numagc = Command::new(&installed);
        numagc.env("NUMAGC_CACHE", dir.join("cache"));
        numagc
    };
    let mut jdk = numagc();
    jdk.args(["jdk", "--source"])
        .arg(&source)
        .arg("--boot-jdk")
        .arg(release.join("debian"));
    let home = printed_path(
        jdk.env("PATH", path_with_stand_ins(dir, &built))
            .envs(QUICK_BUILDS),
    );
    assert!(home.starts_with(dir.join("cache")), "{home:?}");
    assert_eq!(fs::read_to_string(dir.join("debian-calls")).ok(), None);
    assert!(!source.join("src/hotspot/share/gc/mmtk").exists());

    assert_eq!(printed_path(&mut jdk), home);
    fs::remove_dir_all(source).unwrap();
    assert_runs_java_unaided(numagc);
}

/// Installs the work tree from a repository, and then deletes that and Cargo's copies of it.
fn install(dir: &Path) -> PathBuf {
    let (repository, cargo_home) = (dir.join("repository"), dir.join("cargo"));
    fs::create_dir(&repository).unwrap();
    numagc::packages::install(&["git"]).unwrap();
    let checkout = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
    for arguments in [
        &["init"][..],
        &["--work-tree", checkout, "add", "--all"],
        &[
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.invalid",
            "commit",
            "--no-gpg-sign",
            "--message=All",
        ],
    ] {
        succeed(Command::new("git").args(arguments).current_dir(&repository));
    }

    // The user's registry and settings, but git checkouts of its own.
    fs::create_dir(&cargo_home).unwrap();
    let users = env::var_os("CARGO_HOME")
        .map_or_else(|| env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    for name in ["registry", "config.toml", "config"] {
        if users.join(name).exists() {
            std::os::unix::fs::symlink(users.join(name), cargo_home.join(name)).unwrap();
        }
    }
    let mut cargo = Command::new("cargo");
    cargo.args(["install", "--locked", "--debug", "--git"]);
    cargo
        .arg(format!("file://{}", repository.display()))
        .arg("numagc");
    cargo
        .arg("--root")
        .arg(dir)
        .arg("--target-dir")
        .arg(dir.join("target"));
    succeed(cargo.env("CARGO_HOME", &cargo_home).envs(QUICK_BUILDS));
    for gone in [repository, cargo_home, dir.join("target")] {
        fs::remove_dir_all(gone).unwrap();
    }
    dir.join("bin/numagc")
}

/// Debian's tools note that they were called. `make hotspot` takes the `libjvm.so` of `built`, which
/// is of the same release and glue, once it has seen the glue in the source that was configured.
fn path_with_stand_ins(dir: &Path, built: &Path) -> String {
    let (tools, path) = (dir.join("tools"), env::var("PATH").unwrap());
    for tool in [
        "apt-cache",
        "apt-get",
        "dpkg",
        "dpkg-deb",
        "dpkg-query",
        "dpkg-source",
    ] {
        let note = format!(r#"echo "$0 $*" >>'{}/debian-calls'; exit 1"#, dir.display());
        write_script(&tools.join(tool), &note);
    }
    let make = format!(
        r#"[ "$1" = hotspot ] || PATH='{path}' exec make "$@"
           source=$(sed -n 's/^TOPDIR *:= *//p' spec.gmk)
           grep UseThirdPartyHeap "$source/src/hotspot/share/gc/shared/gc_globals.hpp" &&
           install -D -t support/modules_libs/java.base/server '{}/lib/server/libjvm.so'"#,
        built.display()
    );
    write_script(&tools.join("make"), &make);
    format!("{}:{path}", tools.display())
}
