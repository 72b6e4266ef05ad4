//! The source of numagc that a JDK is built from: the checkout that this command was built in, or
//! the copy that it carries.

use std::fs::Permissions;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha1_smol::Sha1;

use super::build_folder::BuildFolder;
use super::feature::Feature;
use super::files;
use super::glue::Glue;

/// The path, mode and content of each file.
static CARRIED: &[(&str, u32, &[u8])] = include!(concat!(env!("OUT_DIR"), "/carried.rs"));

pub struct Checkout {
    pub dir: PathBuf,
    /// A carried copy never changes, so what was built from it stays up to date.
    pub is_carried: bool,
}

impl Checkout {
    pub fn find(cache: &Path) -> Result<Self> {
        let is_carried = !CARRIED.is_empty();
        let dir = if is_carried {
            unpack(cache)?
        } else {
            fs_err::canonicalize(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).context(
                "the checkout that this command was built from has gone; \
                 `cargo install --git` gives a command that needs none",
            )?
        };
        Ok(Self { dir, is_carried })
    }

    pub fn glue(&self, feature: Feature) -> Result<Glue> {
        Glue::read(&self.dir.join("binding-glue/hotspot"), feature)
    }

    /// A name for the folder of this checkout's builds.
    pub fn folder_name(&self) -> String {
        abbreviated(&Sha1::from(self.dir.as_os_str().as_bytes()))
    }
}

fn unpack(cache: &Path) -> Result<PathBuf> {
    let mut digest = Sha1::new();
    for (file, _, content) in CARRIED {
        digest.update(format!("{file} {}\n", content.len()).as_bytes());
        digest.update(content);
    }
    let copies = cache.join("carried");
    let dir = copies.join(abbreviated(&digest));
    let _lock = BuildFolder::enter(&copies)?;
    files::create_once(&dir, |partial| {
        CARRIED.iter().try_for_each(|(file, mode, content)| {
            let path = partial.join(file);
            files::write_if_changed(&path, content)?;
            Ok(fs_err::set_permissions(
                path,
                Permissions::from_mode(*mode),
            )?)
        })
    })?;
    Ok(dir)
}

fn abbreviated(digest: &Sha1) -> String {
    digest.digest().to_string()[..12].to_owned()
}
