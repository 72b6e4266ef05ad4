//! Copies upstream's source to `OUT_DIR` and applies the hooks; `src/lib.rs` includes the result.

mod hooks;
mod upstream;

use hooks::{Edit, Hook, HOOKS};
use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Source text by path under upstream's `src`.
type Sources = BTreeMap<PathBuf, String>;

fn main() {
    println!("cargo::rerun-if-changed=build");
    if let Err(error) = generate() {
        println!("cargo::error={error}");
    }
}

fn generate() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let root = upstream::locate(&out)?.join("src");
    let mut sources = Sources::new();
    read_tree(&root, Path::new(""), &mut sources)?;
    for hook in HOOKS {
        apply(hook, &mut sources)?;
    }
    for (path, text) in sources {
        let mut text = without_tests(&text);
        if path == Path::new("lib.rs") {
            text = includable(&text);
        }
        let target = out.join("upstream").join(path);
        fs::create_dir_all(target.parent().expect("it is under OUT_DIR"))?;
        fs::write(target, text)?;
    }
    Ok(fs::write(out.join("built.rs"), build_information()?)?)
}

fn read_tree(root: &Path, folder: &Path, sources: &mut Sources) -> Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let path = folder.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            read_tree(root, &path, sources)?;
        } else {
            sources.insert(path, fs::read_to_string(entry.path())?);
        }
    }
    Ok(())
}

fn apply(hook: &Hook, sources: &mut Sources) -> Result<()> {
    let (reason, file, anchor) = (hook.reason, hook.file, hook.anchor);
    let text = sources
        .get_mut(Path::new(file))
        .ok_or_else(|| format!("hook \"{reason}\": upstream has no {file}"))?;
    let matches = text.matches(anchor).count();
    if matches != 1 {
        let fault = format!("{anchor:?} occurs {matches} times in {file}, not once");
        return Err(format!("hook \"{reason}\": {fault}").into());
    }
    let edited = match hook.edit {
        Edit::Before(new) => format!("{new} {anchor}"),
        Edit::After(new) => format!("{anchor} {new}"),
        Edit::Instead(new) => new.to_owned(),
    };
    *text = text.replace(anchor, &edited);
    Ok(())
}

/// Makes `cfg(test)` false, so that our unit tests build neither upstream's nor their dependencies.
fn without_tests(text: &str) -> String {
    text.split_inclusive('\n')
        .map(|line| {
            if line.contains("cfg") {
                line.replace("(test)", "(any())")
                    .replace("(test,", "(any(),")
                    .replace(" test)", " any())")
            } else {
                line.to_owned()
            }
        })
        .collect()
}

/// Drops the inner attributes, which `include!` forbids, and exempts the modules from our lints.
fn includable(crate_root: &str) -> String {
    const EXEMPT: &str = "#[allow(warnings, clippy::all, clippy::restriction)]";
    crate_root
        .lines()
        .filter(|line| !line.starts_with("//!") && !line.starts_with("#!["))
        .map(|line| {
            if line.starts_with("mod ") || line.starts_with("pub mod ") {
                format!("{EXEMPT} {line}\n")
            } else {
                format!("{line}\n")
            }
        })
        .collect()
}

/// The constants that upstream's `build_info` module includes.
fn build_information() -> Result<String> {
    let version = env::var("CARGO_PKG_VERSION")?;
    let features = env::var("CARGO_CFG_FEATURE")?.to_uppercase();
    let features = features.replace(',', ", ");
    Ok(format!(
        "pub const PKG_VERSION: &str = {version:?};
         pub const FEATURES_STR: &str = {features:?};
         pub const GIT_COMMIT_HASH: Option<&str> = None;
         pub const GIT_DIRTY: Option<bool> = None;"
    ))
}
