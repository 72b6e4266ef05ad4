//! Writing a report's files.

use std::io;
use std::path::Path;

/// Replaces the file in one step: whenever we are stopped, it is whole.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let partial = path.with_extension("partial");
    fs_err::write(&partial, content)?;
    fs_err::rename(&partial, path)
}
