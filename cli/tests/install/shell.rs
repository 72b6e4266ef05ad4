//! Running commands, and standing in for them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const NUMAGC: &str = env!("CARGO_BIN_EXE_numagc");

/// Returns what the command printed.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [said, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}:\n{said}\n{errors}");
    said
}

#[track_caller]
pub fn printed_path(command: &mut Command) -> PathBuf {
    succeed(command).strip_suffix('\n').unwrap().into()
}

#[track_caller]
pub fn assert_refused(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        !output.status.success() && output.stdout.is_empty(),
        "{output:?}"
    );
    assert!(message.contains(cause), "{message}");
}

pub fn write_script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    // A child that another test forks meanwhile would hold the file open, and it could not run.
    succeed(
        Command::new("sh")
            .args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" >"$0""#])
            .arg(path)
            .arg(body),
    );
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}

/// Has `numagc` run a program of the user's and a workload of its own, with no tool on its path.
#[track_caller]
pub fn assert_runs_java_unaided(numagc: impl Fn() -> Command) {
    let folder = tempfile::Builder::new()
        .prefix("at work")
        .tempdir()
        .unwrap();
    let program = "class Collect { public static void main(String[] args) { System.gc(); } }";
    fs::write(folder.path().join("Collect.java"), program).unwrap();
    let run = |arguments: &str| {
        succeed(
            numagc()
                .args(arguments.split(' '))
                .current_dir(&folder)
                .env("PATH", folder.path()),
        )
    };
    let log = run("java -Xshare:on -Xlog:gc Collect.java");
    assert!(
        log.contains("Using MMTk NAPS") && log.contains("Pause Full"),
        "{log}"
    );
    let report = run("compare --workloads tree --size small --heap 256m --repetitions 1");
    assert!(
        report.contains("tree") && report.contains("NAPS"),
        "{report}"
    );
}
