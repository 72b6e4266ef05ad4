//! Programs that are built once and kept in the cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{ensure, Context, Result};

/// The cache's folder of that name. If it is missing, `fill` makes it, and it appears only whole.
pub fn cached(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = numagc::cache::root()?.join("workloads");
    let folder = cache.join(name);
    if !folder.exists() {
        fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
        let partial = tempfile::tempdir_in(&cache)?;
        fill(partial.path())?;
        // Another process may have made the same folder meanwhile.
        if let Err(error) = fs::rename(partial.path(), &folder) {
            ensure!(
                folder.exists(),
                "cannot create {}: {error}",
                folder.display()
            );
        }
    }
    Ok(folder)
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    let messages = [output.stdout, output.stderr].concat();
    ensure!(
        output.status.success(),
        "{program} failed:\n{}",
        String::from_utf8_lossy(&messages).trim_end()
    );
    Ok(())
}
