//! A scratch folder with its own cache, whose name needs quoting wherever it goes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

pub struct Scratch {
    folder: TempDir,
    jdk: PathBuf,
}

impl Scratch {
    pub fn new() -> Self {
        let given = env::var_os("NUMAGC_TEST_JDK").map(PathBuf::from);
        Self {
            folder: tempfile::Builder::new().prefix("a b,'").tempdir().unwrap(),
            jdk: given.unwrap_or_else(|| numagc::jdk::ensure().unwrap()),
        }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Runs one of the JDK's tools.
    pub fn run(&self, tool: &str, words: &str) {
        let mut command = Command::new(self.jdk.join("bin").join(tool));
        command
            .args(words.split_whitespace())
            .current_dir(&self.folder);
        assert!(command.status().unwrap().success(), "{tool} {words}");
    }

    /// One round into `out.json`. Returns what it printed, as an error if it failed.
    pub fn compare(&self, words: &str) -> Result<String, String> {
        let output = Command::new(env!("CARGO_BIN_EXE_numagc"))
            .args([
                "compare",
                "--repetitions=1",
                "--output=out.json",
                "--java-home",
            ])
            .arg(&self.jdk)
            .args(words.split_whitespace())
            .current_dir(&self.folder)
            .env("NUMAGC_CACHE", self.path("cache"))
            .output()
            .unwrap();
        let printed = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        if output.status.success() {
            Ok(printed)
        } else {
            Err(printed)
        }
    }

    pub fn runs(&self) -> Vec<Value> {
        let results: Value =
            serde_json::from_slice(&fs::read(self.path("out.json")).unwrap()).unwrap();
        results["runs"].as_array().unwrap().clone()
    }
}
