//! Changes to files that an interruption, a reader or a hard link sees whole or not at all.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

/// Has `make` produce a file or folder under another name, and renames it to `path`.
pub fn replace(path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let mut partial = path.as_os_str().to_owned();
    partial.push(".partial");
    let partial = PathBuf::from(partial);
    remove(&partial)?;
    if let Some(parent) = path.parent() {
        fs_err::create_dir_all(parent)?;
    }
    make(&partial)?;
    Ok(fs_err::rename(partial, path)?)
}

pub fn create_once(path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if path.exists() {
        return Ok(());
    }
    replace(path, make)
}

pub fn holds(path: &Path, content: impl AsRef<[u8]>) -> bool {
    std::fs::read(path).is_ok_and(|held| held == content.as_ref())
}

pub fn starts_with(path: &Path, magic: &[u8; 4]) -> bool {
    let mut start = [0; 4];
    let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && &start == magic
}

pub fn is_elf(path: &Path) -> bool {
    starts_with(path, b"\x7fELF")
}

/// The programs and libraries under a folder, without the links to any.
pub fn elf_files(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in WalkDir::new(dir) {
        let entry = entry?;
        if entry.file_type().is_file() && is_elf(entry.path()) {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

/// Leaves the file and its time alone if it has this content already.
pub fn write_if_changed(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    if holds(path, &content) {
        return Ok(());
    }
    replace(path, |partial| Ok(fs_err::write(partial, content)?))
}

/// Removes a file or a folder, if there is one.
pub fn remove(path: &Path) -> Result<()> {
    match fs_err::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs_err::remove_dir_all(path)?,
        Ok(_) => fs_err::remove_file(path)?,
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

/// Copies a file, or a folder without its entries in `except`. A link becomes what it leads to, and
/// one that leads nowhere is left out.
pub fn copy_resolved(from: &Path, to: &Path, except: &[&str]) -> Result<()> {
    if from.is_file() {
        fs_err::copy(from, to)?;
        return Ok(());
    }
    let walk = WalkDir::new(from).follow_links(true).into_iter();
    let is_wanted = |entry: &walkdir::DirEntry| {
        entry.depth() != 1 || !except.iter().any(|name| entry.file_name() == *name)
    };
    for entry in walk.filter_entry(is_wanted) {
        let entry = match entry {
            Err(error)
                if error
                    .path()
                    .is_some_and(|path| path.is_symlink() && !path.exists()) =>
            {
                continue
            }
            entry => entry?,
        };
        let copy = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs_err::create_dir_all(copy)?;
        } else {
            fs_err::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

/// The paths in a folder, sorted; none if there is no such folder.
pub fn list(dir: &Path) -> Result<Vec<PathBuf>> {
    if !dir.exists() {
        return Ok(Vec::new());
    }
    let entries = fs_err::read_dir(dir)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_that_failed_midway_is_repeated_from_nothing_and_then_never_again() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("step");
        let failure = create_once(&path, |partial| {
            fs_err::create_dir_all(partial.join("half"))?;
            anyhow::bail!("interrupted")
        });
        assert!(failure.is_err() && !path.exists());
        create_once(&path, |partial| Ok(fs_err::create_dir(partial)?)).unwrap();
        assert!(list(&path).unwrap().is_empty());
        create_once(&path, |_| panic!("repeated")).unwrap();
    }

    #[test]
    fn a_resolved_copy_has_no_links_and_lacks_only_top_level_exceptions() {
        let dir = tempfile::tempdir().unwrap();
        let path = |name| dir.path().join(name);
        for file in ["outside", "from/build/a", "from/make/build/b"] {
            write_if_changed(&path(file), file).unwrap();
        }
        std::os::unix::fs::symlink(path("outside"), path("from/link")).unwrap();
        std::os::unix::fs::symlink("nowhere", path("from/dangling")).unwrap();
        copy_resolved(&path("from"), &path("to"), &["build"]).unwrap();
        assert_eq!(list(&path("to")).unwrap(), ["to/link", "to/make"].map(path));
        assert!(!path("to/link").is_symlink() && holds(&path("to/link"), "outside"));
        assert!(path("to/make/build/b").exists());
    }

    #[test]
    fn writing_leaves_other_links_to_the_file_alone() {
        let dir = tempfile::tempdir().unwrap();
        let (file, link) = (dir.path().join("file"), dir.path().join("link"));
        write_if_changed(&file, "old").unwrap();
        fs_err::hard_link(&file, &link).unwrap();
        write_if_changed(&file, "new").unwrap();
        assert!(holds(&file, "new") && holds(&link, "old"));
    }
}
