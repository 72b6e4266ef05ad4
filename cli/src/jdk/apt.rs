//! APT with lists of its own, so that source packages need neither root nor a change to the
//! system's set-up.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{ensure, Result};

use super::build_folder::BuildFolder;
use super::files;

pub struct Apt<'a> {
    build_folder: &'a BuildFolder,
    dir: PathBuf,
}

impl<'a> Apt<'a> {
    /// Fetches the binary and source lists of the system's own archives.
    pub fn update(build_folder: &'a BuildFolder) -> Result<Self> {
        let dir = build_folder.dir().join("apt.partial");
        let parts = dir.join("sources.list.d");
        files::remove(&parts)?;
        for folder in ["sources.list.d", "lists/partial", "cache"] {
            fs_err::create_dir_all(dir.join(folder))?;
        }
        let mut sources = files::list(Path::new("/etc/apt/sources.list.d"))?;
        sources.push("/etc/apt/sources.list".into());
        for (index, file) in sources.iter().enumerate() {
            let format = file.extension().unwrap_or_default().to_string_lossy();
            if let ("list" | "sources", Ok(text)) = (&*format, std::fs::read_to_string(file)) {
                fs_err::write(parts.join(format!("{index}.{format}")), with_source(&text))?;
            }
        }
        // The hooks act on the system's own lists and caches.
        let settings = format!(
            r#"Dir::Etc::SourceList "/dev/null";
Dir::Etc::SourceParts "{0}/sources.list.d";
Dir::State::Lists "{0}/lists";
Dir::Cache "{0}/cache";
Acquire::Languages "none";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
"#,
            dir.display()
        );
        fs_err::write(dir.join("apt.conf"), settings)?;

        let apt = Self { build_folder, dir };
        // An archive that is dead or has no source fails this, and need not be the one we want.
        let _ = build_folder.run("apt-update", apt.tool("apt-get").arg("update"));
        Ok(apt)
    }

    /// The versions in which the archives list `package`, newest first.
    pub fn versions(&self, package: &str) -> Result<Vec<String>> {
        let mut madison = self.tool("apt-cache");
        self.build_folder
            .run("apt-versions", madison.args(["madison", package]))?;
        let versions = binary_versions(&self.build_folder.output("apt-versions"));
        ensure!(
            !versions.is_empty(),
            "no APT source lists {package}; numagc needs Debian 12 and access to its archive. \
             apt-get update said:\n{}",
            self.build_folder.output("apt-update").trim_end()
        );
        Ok(versions)
    }

    /// Downloads binary packages, and the source of the first, into `dir`. Files that are there
    /// already are checked and kept.
    pub fn download(&self, packages: &[&str], version: &str, dir: &Path) -> Result<()> {
        let wanted: Vec<_> = packages
            .iter()
            .map(|name| format!("{name}={version}"))
            .collect();
        fs_err::create_dir_all(dir)?;
        let get = |action: &[&str], packages| {
            let mut get = self.tool("apt-get");
            self.build_folder.run(
                "apt-download",
                get.args(action).args(packages).current_dir(dir),
            )
        };
        get(&["source", "--download-only"], &wanted[..1])?;
        get(&["download"], &wanted)
    }

    /// Removes the lists, which are large.
    pub fn close(self) -> Result<()> {
        files::remove(&self.dir)
    }

    fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.arg("-c").arg(self.dir.join("apt.conf"));
        command
    }
}

/// Gives every archive in a sources file, of either format, both binary and source packages.
fn with_source(text: &str) -> String {
    let line_with_source = |line: &str| match line.trim_start().split_once([' ', '\t', ':']) {
        Some(("deb", rest)) => format!("deb {rest}\ndeb-src {rest}\n"),
        Some((field, _)) if field.eq_ignore_ascii_case("Types") => "Types: deb deb-src\n".into(),
        _ => format!("{line}\n"),
    };
    text.lines().map(line_with_source).collect()
}

fn binary_versions(madison: &str) -> Vec<String> {
    let mut versions: Vec<_> = madison
        .lines()
        .filter(|line| line.ends_with(" Packages"))
        .filter_map(|line| Some(line.split('|').nth(1)?.trim().to_owned()))
        .collect();
    versions.dedup();
    versions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_line_sources_gain_a_twin_with_the_same_options() {
        let list = "# deb file:/off a b\n deb\t[signed-by=/k] file:/m bookworm main";
        let expected = "# deb file:/off a b\ndeb [signed-by=/k] file:/m bookworm main\n\
                        deb-src [signed-by=/k] file:/m bookworm main\n";
        assert_eq!(with_source(list), expected);
    }

    #[test]
    fn stanzas_gain_the_source_type_and_keep_the_rest() {
        let stanzas = "Types: deb\nURIs: file:/m\n\ntypes:deb\nEnabled: no\n";
        let expected = "Types: deb deb-src\nURIs: file:/m\n\nTypes: deb deb-src\nEnabled: no\n";
        assert_eq!(with_source(stanzas), expected);
    }

    #[test]
    fn each_binary_version_is_listed_once_in_apts_order() {
        let madison = "W: a warning\n\
                       jdk | 2-1 | file:/s security/main amd64 Packages\n\
                       jdk | 2-1 | file:/m bookworm/main amd64 Packages\n\
                       jdk | 1-1 | file:/m bookworm/main amd64 Packages\n\
                       src | 3-1 | file:/m bookworm/main Sources\n";
        assert_eq!(binary_versions(madison), ["2-1", "1-1"]);
    }
}
