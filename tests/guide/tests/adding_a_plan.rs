//! Follows `docs/adding-a-plan.md` in a copy of the workspace, and runs the plans that it adds.
//!
//! A code block of the guide names its file after its language. A `rust` block is the next part of a
//! new file, and a `diff` block adds lines to a file that exists.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

/// What Cargo needs to load the workspace.
const SOURCE: &str = ".cargo Cargo.lock Cargo.toml bench binding-glue build cli plans src tests";
const PLANS: [&str; 2] = ["LocalNAPS", "Sliding"];
const TIMEOUT_SECONDS: &str = "120";

/// Contents by path under the workspace's root.
type Files = BTreeMap<PathBuf, Vec<u8>>;

fn read_source(root: &Path) -> Files {
    let tops = SOURCE.split(' ').map(|top| root.join(top));
    let entries = tops.filter(|top| top.exists()).flat_map(WalkDir::new);
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let contents = fs::read(&path).unwrap();
        (path.strip_prefix(root).unwrap().to_owned(), contents)
    };
    paths.filter(|path| path.is_file()).map(read).collect()
}

/// Leaves alone the files that are right already, so that Cargo does not build them again.
fn write_source(root: &Path, files: &Files) {
    let present = read_source(root);
    for stale in present.keys().filter(|&path| !files.contains_key(path)) {
        fs::remove_file(root.join(stale)).unwrap();
    }
    for (path, contents) in files {
        if present.get(path) != Some(contents) {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), contents).unwrap();
        }
    }
}

fn follow(guide: &str, files: &mut Files) {
    for block in guide.split("\n```").skip(1).step_by(2) {
        let (heading, code) = block.split_once('\n').unwrap();
        if heading == "sh" {
            continue;
        }
        let (language, path) = heading.split_once(' ').unwrap_or((heading, ""));
        assert!(
            path.starts_with("plans/"),
            "the block `{heading}` must name a file under plans/"
        );
        let file = files.entry(path.into()).or_default();
        match language {
            "rust" => file.extend(format!("{code}\n").bytes()),
            "diff" => *file = patched(str::from_utf8(file).unwrap(), code).into(),
            _ => panic!("the block `{heading}` must be rust or diff"),
        }
    }
}

fn patched(text: &str, diff: &str) -> String {
    let lines_marked = |signs: &[char]| -> String {
        let lines = diff.lines().filter_map(|line| line.strip_prefix(signs));
        lines.map(|line| format!("{line}\n")).collect()
    };
    let (before, after) = (lines_marked(&[' ', '-']), lines_marked(&[' ', '+']));
    let places = text.matches(&before).count();
    assert!(places == 1, "this diff fits in {places} places:\n{diff}");
    text.replace(&before, &after)
}

/// Runs a command that must succeed, and returns its standard error.
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    let status = output.status;
    assert!(status.success(), "{command:?} failed ({status}):\n{log}");
    log
}

#[test]
fn the_guides_plans_build_and_collect_with_changes_to_the_plans_folder_alone() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("adding-a-plan");
    let (source, target) = (scratch.join("source"), scratch.join("target"));

    let guide = fs::read_to_string(workspace.join("docs/adding-a-plan.md")).unwrap();
    let mut files = read_source(&workspace);
    follow(&guide, &mut files);
    write_source(&source, &files);

    let log = run(Command::new(env!("CARGO"))
        .args(["build", "--locked", "--package", "numagc-test-vm"])
        .args(["--example", "check_plan", "--color", "never"])
        .current_dir(&source)
        // Unlike `--offline`, this reaches the Cargo that the build script may start.
        .env("CARGO_NET_OFFLINE", "true")
        .env("CARGO_TARGET_DIR", &target)
        .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
        .env("CARGO_PROFILE_DEV_DEBUG", "false"));
    assert!(!log.contains("plans/"), "the plans have warnings:\n{log}");

    for plan in PLANS {
        let log = run(Command::new("timeout")
            .arg(TIMEOUT_SECONDS)
            .arg(target.join("debug/examples/check_plan"))
            .arg(plan)
            // The caller's `MMTK_*` variables must not apply.
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("RUST_LOG", "warn"));
        eprintln!("{plan}:\n{log}");
    }
}
