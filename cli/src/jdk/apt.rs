//! APT with lists of its own, so that source packages need neither root nor a change to the
//! system's set-up.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::build_folder::BuildFolder;
use super::files;

pub struct Apt<'a> {
    build_folder: &'a BuildFolder,
    dir: PathBuf,
}

/// Which release's packages are wanted from the system's archives.
#[derive(Clone, Copy, PartialEq)]
pub enum Suite {
    Own,
    /// On Debian 12.
    Debian13,
}

impl<'a> Apt<'a> {
    /// Fetches the binary and source lists.
    pub fn update(build_folder: &'a BuildFolder, suite: Suite) -> Result<Self> {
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
                let text = match suite {
                    Suite::Own => text,
                    Suite::Debian13 => for_debian_13(&text),
                };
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
        Ok(binary_versions(&self.build_folder.output("apt-versions")))
    }

    pub fn update_output(&self) -> String {
        self.build_folder.output("apt-update")
    }

    /// Downloads binary packages into `dir`. Files that are there already are checked and kept.
    pub fn download(&self, packages: &[String], version: &str, dir: &Path) -> Result<()> {
        self.get(&["download"], packages, version, dir)
    }

    /// The same for the source of a binary package.
    pub fn download_source(&self, package: &str, version: &str, dir: &Path) -> Result<()> {
        self.get(
            &["source", "--download-only"],
            &[package.into()],
            version,
            dir,
        )
    }

    fn get(&self, action: &[&str], packages: &[String], version: &str, dir: &Path) -> Result<()> {
        fs_err::create_dir_all(dir)?;
        let wanted = packages.iter().map(|name| format!("{name}={version}"));
        let mut get = self.tool("apt-get");
        get.args(action).args(wanted).current_dir(dir);
        self.build_folder.run("apt-download", &mut get)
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

/// Puts Debian 13's suites in the place of Debian 12's.
fn for_debian_13(text: &str) -> String {
    let rename = |word: &str| {
        let mut names = ["bookworm", "oldstable"].into_iter();
        let rest = names.find_map(|name| word.strip_prefix(name));
        rest.map_or(word.to_owned(), |rest| format!("trixie{rest}"))
    };
    text.split_inclusive(char::is_whitespace)
        .map(rename)
        .collect()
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
    fn only_suites_are_renamed_for_debian_13() {
        let sources = "Suites: bookworm\tbookworm-updates\n\
                       deb [signed-by=/k/bookworm.gpg] file:/bookworm oldstable-security main\n";
        let expected = "Suites: trixie\ttrixie-updates\n\
                        deb [signed-by=/k/bookworm.gpg] file:/bookworm trixie-security main\n";
        assert_eq!(for_debian_13(sources), expected);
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
