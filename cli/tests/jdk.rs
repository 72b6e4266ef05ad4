//! `numagc jdk` and `numagc java`, as a user runs them.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const PROGRAM: &str = r#"
class Echo {
  public static void main(String[] args) throws Exception {
    System.out.println(String.join("|", args));
    int status = System.in.read();
    System.exit(status < 0 ? 0 : status);
  }
}"#;

fn numagc(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_numagc"));
    command.args(args);
    command
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

#[track_caller]
fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    output
}

/// Starts the program, and returns the first line that it prints.
fn start_echo(args: &[&str]) -> (std::process::Child, String) {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("Echo.java"), PROGRAM).unwrap();
    let mut java = numagc(&["java", "Echo.java"]);
    java.args(args).current_dir(&folder);
    let mut child = java
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    (child, line)
}

#[test]
fn jdk_prints_only_a_java_home_outside_the_checkout_and_then_leaves_it_alone() {
    let first = succeed(&mut numagc(&["jdk"]));
    let home = Path::new(text(&first.stdout).strip_suffix('\n').unwrap());
    assert!(home.starts_with(numagc::cache::root().unwrap()));
    let times = || {
        ["libjvm.so", "libnumagc_openjdk.so", "classes.jsa"].map(|file| {
            home.join("lib/server")
                .join(file)
                .metadata()
                .unwrap()
                .modified()
                .unwrap()
        })
    };
    let before = times();
    assert_eq!(succeed(&mut numagc(&["jdk"])).stdout, first.stdout);
    assert_eq!(times(), before);
}

#[test]
fn the_jdk_has_its_own_settings_and_trusts_some_authorities() {
    let home = numagc::jdk::ensure().unwrap();
    assert!(!home.join("conf/security/java.security").is_symlink());
    let mut keytool = Command::new(home.join("bin/keytool"));
    let listing = succeed(keytool.args(["-list", "-cacerts", "-storepass", "changeit"]));
    assert!(
        text(&listing.stdout).contains("trustedCertEntry"),
        "{listing:?}"
    );
}

#[test]
fn java_selects_mmtk_unless_another_collector_is_selected() {
    let selects_mmtk = |flags: &[&str], tool_options| {
        let mut java = numagc(&["java", "-XX:+PrintCommandLineFlags"]);
        java.args(flags)
            .arg("-version")
            .env("JAVA_TOOL_OPTIONS", tool_options);
        text(&succeed(&mut java).stdout).contains("-XX:+UseThirdPartyHeap")
    };
    assert!(selects_mmtk(&[], "-Xss1m"));
    assert!(!selects_mmtk(&["-XX:+UseParallelGC"], "-Xss1m"));
    assert!(!selects_mmtk(&[], "-XX:+UseG1GC"));
}

#[test]
fn java_passes_arguments_input_and_the_exit_status_through() {
    let (mut child, line) = start_echo(&["--help", "", "--", "a b", "-XX:+UseG1GC"]);
    child.stdin.take().unwrap().write_all(&[42]).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(42));
    assert_eq!(line, "--help||--|a b|-XX:+UseG1GC\n");
}

#[test]
fn a_signal_to_numagc_java_reaches_the_jvm() {
    let (mut child, _) = start_echo(&[]);
    let _open_input = child.stdin.take();
    succeed(Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]));
    // Only the JVM's own handler turns the signal into an exit status.
    assert_eq!(child.wait().unwrap().code(), Some(143));
}

#[test]
fn help_and_version_after_java_are_the_jvms() {
    for (flag, answer) in [("--help", "Usage: java"), ("--version", "openjdk ")] {
        let output = succeed(&mut numagc(&["java", flag]));
        assert!(text(&output.stdout).starts_with(answer), "{output:?}");
    }
}

#[test]
fn a_cache_that_cannot_work_is_refused_with_the_variable_that_moves_it() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("file"), "").unwrap();
    for (cache, cause) in [("a blank", "' '"), ("file/below", "Not a directory")] {
        let mut jdk = numagc(&["jdk"]);
        let output = jdk
            .env("NUMAGC_CACHE", folder.path().join(cache))
            .output()
            .unwrap();
        let message = text(&output.stderr);
        assert!(
            !output.status.success() && output.stdout.is_empty(),
            "{output:?}"
        );
        assert!(
            message.contains(cause) && message.contains("NUMAGC_CACHE"),
            "{message}"
        );
    }
}
