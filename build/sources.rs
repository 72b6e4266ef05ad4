//! Upstream's source tree, and the checksum that pins it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The checksum of the `src` folder of the `mmtk` release that the hooks were written for.
const PINNED_CHECKSUM: &str = "115f79a52e54598ff2c8de779cb86d234a669024";

/// Source text by path under upstream's `src`.
pub type Sources = BTreeMap<PathBuf, String>;

pub fn read(root: &Path) -> io::Result<Sources> {
    let mut sources = Sources::new();
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let path = folder.join(entry.file_name());
            if entry.file_type()?.is_dir() {
                folders.push(path);
            } else {
                sources.insert(path, fs::read_to_string(entry.path())?);
            }
        }
    }
    Ok(sources)
}

/// Fails unless `sources`, which were read from the crate in `package`, are the pinned ones.
pub fn verify(sources: &Sources, package: &Path) -> Result<(), String> {
    let found = checksum(sources);
    if found == PINNED_CHECKSUM {
        return Ok(());
    }
    let package = package.display();
    Err(format!(
        "the source of mmtk in {package} has the checksum {found}, not {PINNED_CHECKSUM}.\n\
         If you did not mean to change it, delete that folder and build again: Cargo will unpack \
         a clean copy.\n\
         If you are moving to a newer mmtk, set PINNED_CHECKSUM in build/sources.rs to the new \
         value, and follow \"Moving to a newer mmtk\" in docs/architecture.md."
    ))
}

/// Covers each file's path and length too, so that text cannot move between files unnoticed.
fn checksum(sources: &Sources) -> String {
    let mut hash = sha1_smol::Sha1::new();
    for (path, text) in sources {
        hash.update(format!("{}\0{}\0", path.display(), text.len()).as_bytes());
        hash.update(text.as_bytes());
    }
    hash.digest().to_string()
}
