//! Copies upstream's source to `OUT_DIR` and applies the hooks; `src/lib.rs` includes the result.

mod hook;
mod hooks;
mod sources;
mod upstream;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() {
    println!("cargo::rerun-if-changed=build");
    if let Err(error) = generate() {
        for line in error.to_string().lines() {
            println!("cargo::error={line}");
        }
    }
}

fn generate() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let package = upstream::locate(&out)?;
    // For `tests.rs`.
    println!("cargo::rustc-env=NUMAGC_UPSTREAM={}", package.display());
    let original = sources::read(&package.join("src"))?;
    sources::verify(&original, &package)?;
    for (path, text) in hook::apply_all(hooks::all(), &original)? {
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
