//! A file that an option names, and that is written at exit.

use std::fs::{self, File};
use std::path::{self, PathBuf};
use std::{io, process};

pub(super) struct OutputFile {
    /// Where the process was at start-up. It may have moved by the time that it exits.
    folder: PathBuf,
    pattern: String,
}

impl OutputFile {
    /// Checks that the file could be written now, and leaves one that exists as it is.
    pub fn check(pattern: &str) -> io::Result<Self> {
        let folder = if pattern.starts_with('/') {
            PathBuf::new()
        } else {
            path::absolute(".")?
        };
        let file = Self {
            folder,
            pattern: pattern.to_owned(),
        };
        let (path, _) = file.paths();
        // Renaming over a device or a link would replace it, rather than write to it.
        if pattern.ends_with('/') || fs::symlink_metadata(path).is_ok_and(|found| !found.is_file())
        {
            return Err(io::Error::other("it is not a regular file"));
        }
        file.scratch()?;
        Ok(file)
    }

    /// An empty file without a name, on the same file system.
    pub fn scratch(&self) -> io::Result<File> {
        let (_, draft) = self.paths();
        let mut options = File::options();
        let file = options
            .read(true)
            .write(true)
            .create(true)
            .truncate(true)
            .open(&draft)?;
        fs::remove_file(draft).map(|()| file)
    }

    /// A reader sees the old content or all of the new.
    pub fn write(&self, content: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let (path, draft) = self.paths();
        File::create(&draft)
            .and_then(|mut file| content(&mut file))
            .and_then(|()| fs::rename(&draft, path))
            .inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// The file and its draft. A forked child has paths of its own.
    pub fn paths(&self) -> (PathBuf, PathBuf) {
        let id = process::id().to_string();
        let name = self.pattern.replace("%p", &id);
        (
            self.folder.join(&name),
            self.folder.join(format!("{name}.{id}.tmp")),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    fn empty_folder(name: &str) -> String {
        let folder = std::env::temp_dir().join(format!("numagc-{name}-{}", process::id()));
        fs::create_dir(&folder).unwrap();
        folder.to_str().unwrap().to_owned()
    }

    #[test]
    fn the_old_file_stays_until_the_new_one_is_written() {
        let folder = empty_folder("replace");
        let path = format!("{folder}/gc {}.json", process::id());
        fs::write(&path, "old").unwrap();
        let file = OutputFile::check(&format!("{folder}/gc %p.json")).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        file.write(|file| file.write_all(b"new")).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        fs::remove_dir_all(folder).unwrap();
    }

    #[test]
    fn a_path_that_cannot_be_a_regular_file_is_refused() {
        let folder = empty_folder("refuse");
        std::os::unix::fs::symlink("elsewhere", format!("{folder}/link")).unwrap();
        for name in ["", "/", "/link", "/new/", "/missing/gc.json"] {
            assert!(
                OutputFile::check(&format!("{folder}{name}")).is_err(),
                "{name}"
            );
        }
        fs::remove_dir_all(folder).unwrap();
    }
}
