//! Where downloads and builds are kept, outside the checkout.

use std::env;
use std::path::{self, PathBuf};

use anyhow::{Context, Result};

/// The cache folder, created if need be: `NUMAGC_CACHE`, or `numagc` in the XDG cache folder.
pub fn root() -> Result<PathBuf> {
    let variable = |name| {
        env::var_os(name)
            .filter(|v| !v.is_empty())
            .map(PathBuf::from)
    };
    let root = variable("NUMAGC_CACHE")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("numagc")))
        .or_else(|| Some(env::home_dir()?.join(".cache/numagc")))
        .context("there is no home folder; set NUMAGC_CACHE to a folder for builds")?;
    let root = path::absolute(root)?;
    fs_err::create_dir_all(&root).context("set NUMAGC_CACHE to a writable folder")?;
    Ok(fs_err::canonicalize(root)?)
}
