//! Finds the published source of the `mmtk` release that this package stands in for.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The folder that holds upstream's manifest.
pub fn locate(scratch: &Path) -> Result<PathBuf, Box<dyn Error>> {
    in_registry_cache().map_or_else(|| download(scratch), Ok)
}

fn in_registry_cache() -> Option<PathBuf> {
    let registries = Path::new(&env::var_os("CARGO_HOME")?).join("registry/src");
    fs::read_dir(registries)
        .ok()?
        .flatten()
        .map(|registry| registry.path().join(format!("mmtk-{VERSION}")))
        // Cargo writes this file last when it unpacks a crate.
        .find(|source| source.join(".cargo-ok").exists())
}

/// Has Cargo fetch the crate, by asking about a package that depends on it.
fn download(scratch: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let manifest = scratch.join("Cargo.toml");
    fs::write(
        &manifest,
        format!(
            "[workspace]
             [package]
             name = 'fetch-upstream'
             edition = '2021'
             [lib]
             path = 'none.rs'
             [dependencies]
             mmtk = {{ version = '={VERSION}', default-features = false }}"
        ),
    )?;
    let output = Command::new(env::var("CARGO")?)
        .args(["metadata", "--format-version=1", "--filter-platform"])
        .arg(env::var("TARGET")?)
        .arg("--manifest-path")
        .arg(manifest)
        .output()?;
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr).replace('\n', " ");
        return Err(format!("Cargo could not fetch mmtk {VERSION}: {cause}").into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    packages
        .find(|package| package["name"] == "mmtk")
        .and_then(|package| Path::new(package["manifest_path"].as_str()?).parent())
        .map(Path::to_owned)
        .ok_or_else(|| format!("Cargo did not say where mmtk {VERSION} is").into())
}
