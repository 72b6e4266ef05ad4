//! The C++ side of the binding: files of our own, and insertions into HotSpot's.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};
use serde::Deserialize;
use sha1_smol::Sha1;
use walkdir::WalkDir;

use super::feature::Feature;
use super::files;

#[derive(Default)]
pub struct Glue {
    own_files: BTreeMap<OsString, Vec<u8>>,
    edits: Vec<Edit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EditList {
    edit: Vec<Edit>,
}

/// Puts `text` just before `anchor`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    reason: String,
    file: PathBuf,
    anchor: String,
    text: String,
}

impl Glue {
    /// What all releases share in `dir`, and what one needs besides.
    pub fn read(dir: &Path, feature: Feature) -> Result<Self> {
        let mut glue = Self::default();
        glue.add(dir)?;
        glue.add(&dir.join(format!("jdk{feature}")))?;
        Ok(glue)
    }

    fn add(&mut self, dir: &Path) -> Result<()> {
        let list = dir.join("edits.toml");
        let EditList { edit: edits } = toml::from_str(&fs_err::read_to_string(&list)?)
            .with_context(|| format!("cannot read {}", list.display()))?;
        self.edits.extend(edits);
        for entry in fs_err::read_dir(dir.join("mmtk"))? {
            let entry = entry?;
            let name = entry.file_name();
            // Editors keep their swap and backup files here.
            if !name.as_bytes().starts_with(b".") && !name.as_bytes().ends_with(b"~") {
                self.own_files.insert(name, fs_err::read(entry.path())?);
            }
        }
        Ok(())
    }

    /// Adds all that affects HotSpot's source to `digest`.
    pub fn hash_into(&self, digest: &mut Sha1) {
        let files = self
            .own_files
            .iter()
            .flat_map(|(name, content)| [name.as_bytes(), content]);
        let edits = self.edits.iter().flat_map(|edit| {
            [
                edit.file.as_os_str().as_bytes(),
                edit.anchor.as_bytes(),
                edit.text.as_bytes(),
            ]
        });
        for part in files.chain(edits) {
            digest.update(&part.len().to_le_bytes());
            digest.update(part);
        }
    }

    /// Makes `share` equal to `pristine` with this glue, whatever glue it had before. Only files
    /// that differ are written, so that make rebuilds no more than it must.
    pub fn apply(&self, pristine: &Path, share: &Path) -> Result<()> {
        let mut edited = self.edited_files(pristine)?;
        for entry in WalkDir::new(pristine) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let file = entry.path().strip_prefix(pristine)?;
                let content = match edited.remove(file) {
                    Some(text) => text.into_bytes(),
                    None => fs_err::read(entry.path())?,
                };
                files::write_if_changed(&share.join(file), content)?;
            }
        }

        let own_dir = share.join("gc/mmtk");
        for file in files::list(&own_dir)? {
            if !file
                .file_name()
                .is_some_and(|name| self.own_files.contains_key(name))
            {
                files::remove(&file)?;
            }
        }
        for (name, content) in &self.own_files {
            files::write_if_changed(&own_dir.join(name), content)?;
        }
        Ok(())
    }

    fn edited_files(&self, pristine: &Path) -> Result<BTreeMap<&Path, String>> {
        let mut edited = BTreeMap::new();
        for edit in &self.edits {
            let text = edited.remove(edit.file.as_path());
            let text = edit.apply(pristine, text).with_context(|| {
                format!(
                    "the edit \"{}\" does not fit {}",
                    edit.reason,
                    edit.file.display()
                )
            })?;
            edited.insert(edit.file.as_path(), text);
        }
        Ok(edited)
    }
}

impl Edit {
    /// `text` is the file after the earlier edits, if there were any.
    fn apply(&self, pristine: &Path, text: Option<String>) -> Result<String> {
        ensure!(
            self.file.is_relative() && !self.file.iter().any(|part| part == ".." || part == "."),
            "the file must be a plain path under src/hotspot/share"
        );
        let text = text.map_or_else(|| fs_err::read_to_string(pristine.join(&self.file)), Ok)?;
        let Self { anchor, .. } = self;
        let matches = text.matches(anchor).count();
        ensure!(
            matches == 1,
            "its anchor {anchor:?} occurs {matches} times, not once"
        );
        Ok(text.replace(anchor, &format!("{}{anchor}", self.text)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::MetadataExt;

    struct Tree(tempfile::TempDir);

    impl Tree {
        fn new() -> Self {
            let tree = Self(tempfile::tempdir().unwrap());
            for dir in ["pristine", "share"] {
                tree.write(&format!("{dir}/a.hpp"), "one two two");
                tree.write(&format!("{dir}/b.hpp"), "three");
            }
            tree.write("glue/mmtk/heap.cpp", "heap");
            tree.write("glue/jdk17/mmtk/release.cpp", "17");
            tree.write("glue/jdk17/edits.toml", "edit = []");
            tree.write("glue/jdk25/mmtk/release.cpp", "25");
            tree
        }

        fn path(&self, file: &str) -> PathBuf {
            self.0.path().join(file)
        }

        fn write(&self, file: &str, content: &str) {
            files::write_if_changed(&self.path(file), content).unwrap();
        }

        fn read(&self, file: &str) -> String {
            fs_err::read_to_string(self.path(file)).unwrap()
        }

        fn glue(&self, edits: &[(&str, &str)]) -> Glue {
            let entry = |(file, anchor): &(_, _)| {
                format!("[[edit]]\nreason='Why'\nfile='{file}'\nanchor='{anchor}'\ntext='+'\n")
            };
            self.write(
                "glue/edits.toml",
                &edits.iter().map(entry).collect::<String>(),
            );
            Glue::read(&self.path("glue"), Feature::Jdk17).unwrap()
        }

        fn apply(&self, edits: &[(&str, &str)]) -> Result<()> {
            self.glue(edits)
                .apply(&self.path("pristine"), &self.path("share"))
        }
    }

    #[test]
    fn applying_the_same_glue_again_writes_nothing() {
        let tree = Tree::new();
        let edits = [("a.hpp", "one"), ("a.hpp", " two two")];
        let inodes = || {
            ["share/a.hpp", "share/b.hpp", "share/gc/mmtk/heap.cpp"]
                .map(|file| tree.path(file).metadata().unwrap().ino())
        };
        tree.apply(&edits).unwrap();
        let before = inodes();
        tree.apply(&edits).unwrap();
        assert_eq!(tree.read("share/a.hpp"), "+one+ two two");
        assert_eq!(inodes(), before);
    }

    #[test]
    fn what_the_glue_no_longer_has_leaves_the_source() {
        let tree = Tree::new();
        tree.apply(&[("a.hpp", "one")]).unwrap();
        fs_err::rename(
            tree.path("glue/mmtk/heap.cpp"),
            tree.path("glue/mmtk/new.cpp"),
        )
        .unwrap();
        tree.apply(&[("b.hpp", "three")]).unwrap();
        assert_eq!(tree.read("share/a.hpp"), "one two two");
        assert_eq!(tree.read("share/b.hpp"), "+three");
        let own = files::list(&tree.path("share/gc/mmtk")).unwrap();
        let expected =
            ["new", "release"].map(|name| tree.path(&format!("share/gc/mmtk/{name}.cpp")));
        assert_eq!(own, expected);
        assert_eq!(tree.read("share/gc/mmtk/release.cpp"), "17");
    }

    #[test]
    fn an_edit_that_does_not_fit_fails_by_name_and_changes_nothing() {
        let tree = Tree::new();
        for (file, anchor, cause) in [
            ("a.hpp", "two", "\"two\" occurs 2 times"),
            ("a.hpp", "four", "\"four\" occurs 0 times"),
            ("c.hpp", "one", "No such file"),
            ("../share/a.hpp", "one", "plain path"),
        ] {
            let error = tree
                .apply(&[("b.hpp", "three"), (file, anchor)])
                .unwrap_err();
            let message = format!("{error:#}");
            assert!(
                message.contains(&format!("\"Why\" does not fit {file}")),
                "{message}"
            );
            assert!(message.contains(cause), "{message}");
            assert_eq!(tree.read("share/b.hpp"), "three");
        }
    }

    #[test]
    fn the_digest_follows_files_and_edits_but_not_an_editors_leavings() {
        let tree = Tree::new();
        let digest = |anchor| {
            let mut digest = Sha1::new();
            tree.glue(&[("a.hpp", anchor)]).hash_into(&mut digest);
            digest.digest()
        };
        let original = digest("one");
        assert_ne!(digest("ne"), original);
        tree.write("glue/mmtk/.heap.cpp.swp", "swap");
        assert_eq!(digest("one"), original);
        tree.write("glue/mmtk/heap.cpp", "changed");
        assert_ne!(digest("one"), original);
    }
}
