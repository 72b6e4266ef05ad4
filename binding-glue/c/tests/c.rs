//! C programs, built with pkg-config against what `install.sh` installs.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

const HERE: &str = env!("CARGO_MANIFEST_DIR");

static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bibop");
    let built = env::current_exe().unwrap().with_file_name("");
    succeed(
        Command::new(format!("{HERE}/install.sh"))
            .arg(&prefix)
            .arg(built),
    );
    prefix
});

fn succeed(command: &mut Command) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    assert!(
        status.success(),
        "{command:?}: {status}\n{}",
        String::from_utf8_lossy(&stderr)
    );
    String::from_utf8(stdout).unwrap()
}

/// A command that runs the program, under a limit that only turns a hang into a failure.
fn build(source: &str, is_static: bool) -> Command {
    let mut flags = Command::new("pkg-config");
    flags
        .args(["--cflags", "--libs", "bibop"])
        .args(is_static.then_some("--static"));
    let flags = succeed(flags.env("PKG_CONFIG_PATH", PREFIX.join("lib/pkgconfig")));
    let flags = flags.replace(
        "-lbibop",
        if is_static {
            "-l:libbibop.a"
        } else {
            "-lbibop"
        },
    );
    let program = PREFIX.join(format!("{}-{is_static}", source.replace('/', "-")));
    let mut gcc = Command::new(env::var("NUMAGC_TEST_CC").unwrap_or("gcc".into()));
    gcc.args([
        "-O2",
        "-Wall",
        "-Werror",
        "-pthread",
        &format!("{HERE}/{source}"),
        "-o",
    ])
    .arg(&program);
    succeed(gcc.args(flags.split_whitespace()));

    let runner = env::var("NUMAGC_TEST_RUNNER").unwrap_or_default();
    let mut command = Command::new("timeout");
    command
        .args(["--signal=KILL", "120"])
        .args(runner.split_whitespace())
        .arg(program)
        .env_clear()
        .env("RUST_LOG", "warn");
    command.envs((!is_static).then(|| ("LD_LIBRARY_PATH", PREFIX.join("lib"))));
    command
}

#[test]
fn what_kinds_and_roots_reach_survives_and_nothing_else_does_with_either_library() {
    for is_static in [false, true] {
        succeed(build("tests/programs/objects.c", is_static).env("MMTK_VERIFY", "true"));
    }
}

#[test]
fn threads_can_be_stopped_anywhere() {
    let mut program = build("tests/programs/threads.c", false);
    // With one arena, a collector that called malloc would soon deadlock.
    succeed(program.env("MALLOC_ARENA_MAX", "1"));
    succeed(program.env("MMTK_NUMA_TOPOLOGY", "virtual:3"));
}

#[test]
fn a_forked_child_and_a_thread_that_is_ending_can_use_the_heap() {
    let mut program = build("tests/programs/forks.c", false);
    succeed(program.env("MALLOC_ARENA_MAX", "1"));
    succeed(program.env("MMTK_NUMA_TOPOLOGY", "virtual:3"));
}

#[test]
fn two_thousand_idle_threads_fit_in_a_small_heap_however_busy_they_were() {
    for (bytes_of_each_size, topology) in
        [("0", "system"), ("0", "virtual:64"), ("20000", "system")]
    {
        let mut program = build("tests/programs/idle.c", false);
        succeed(
            program
                .arg(bytes_of_each_size)
                .env("MMTK_NUMA_TOPOLOGY", topology),
        );
    }
}

#[test]
fn mixed_sizes_keep_no_more_resident_than_the_heaps_maximum() {
    let mut program = build("tests/programs/resident.c", false);
    for topology in ["system", "virtual:8"] {
        succeed(program.env("MMTK_NUMA_TOPOLOGY", topology));
    }
}

#[test]
fn misuse_and_exhaustion_fail_with_their_cause() {
    succeed(&mut build("tests/programs/errors.c", false));
}

#[test]
fn the_lisp_runs_its_threads_in_a_small_heap_and_says_when_it_is_too_small() {
    let mut lisp = build("examples/lisp.c", false);
    let mut run = |heap: &str| {
        lisp.stdin(File::open(format!("{HERE}/examples/threads.lisp")).unwrap());
        lisp.env("MMTK_GC_TRIGGER", format!("FixedHeapSize:{heap}"))
            .output()
            .unwrap()
    };
    let output = run("48m");
    assert_eq!(
        output.stdout, b"(121393 196418 45000150000)\n20000100000\n",
        "{output:?}"
    );
    let output = run("4m");
    assert_eq!(output.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("out of memory"),
        "{output:?}"
    );
}
