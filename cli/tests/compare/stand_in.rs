//! A scratch folder with its own cache and a JDK whose `java` is a script.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A behaviour: NAPS counts locality on two virtual nodes.
pub const COUNTING: &str = r#"[ $collector = NAPS ] && echo '{"plan": "NAPS", "nodes": 2, "virtual": true,
    "locality": {"gc_access": 0.75, "spatial": null}, "messages": {"matrix": [[0, 70], [9, 0]]}}' >"$MMTK_STATS_FILE""#;

pub struct StandIn(TempDir);

pub struct Reply {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl StandIn {
    /// See java.sh for what `behaviour` can do.
    pub fn new(behaviour: &str) -> Self {
        let this = Self(tempfile::Builder::new().prefix("a b'").tempdir().unwrap());
        this.add_jdk("jdk", behaviour);
        this
    }

    pub fn add_jdk(&self, name: &str, behaviour: &str) {
        let home = self.path(name);
        fs::create_dir_all(home.join("bin")).unwrap();
        fs::create_dir_all(home.join("lib/server")).unwrap();
        for tool in ["java", "jar"] {
            let script = format!("{}/tests/compare/{tool}.sh", env!("CARGO_MANIFEST_DIR"));
            symlink(script, home.join("bin").join(tool)).unwrap();
        }
        symlink("/bin/true", home.join("bin/javac")).unwrap();
        fs::write(home.join("behaviour"), behaviour).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn numagc(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_numagc"));
        command
            .args(words.split_whitespace())
            .current_dir(&self.0)
            .env("NUMAGC_CACHE", self.path("cache"));
        command
    }

    /// On `tree`, which needs no libraries, and into `out.json`.
    pub fn compare(&self, words: &str) -> Command {
        self.numagc(&format!(
            "compare --java-home jdk --workloads tree --output out.json {words}"
        ))
    }

    /// Into `out.json`, for a command that the caller adds.
    pub fn own(&self, words: &str) -> Command {
        self.numagc(&format!(
            "compare --java-home jdk --output out.json {words}"
        ))
    }

    pub fn calls(&self) -> Vec<String> {
        fs::read_to_string(self.path("jdk/calls"))
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    /// The collector of each run so far.
    pub fn order(&self) -> String {
        Vec::from_iter(
            self.calls()
                .iter()
                .map(|call| call.split(' ').next().unwrap()),
        )
        .join(" ")
    }

    pub fn saved(&self) -> Value {
        self.json("out.json")
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }
}

impl Reply {
    pub fn of(mut command: Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            succeeded: output.status.success(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn success(command: Command) -> Self {
        let reply = Self::of(command);
        assert!(reply.succeeded, "{}{}", reply.stdout, reply.stderr);
        reply
    }

    #[track_caller]
    pub fn failure(command: Command, cause: &str) -> Self {
        let reply = Self::of(command);
        assert!(
            !reply.succeeded && reply.stderr.contains(cause),
            "no `{cause}` in: {}",
            reply.stderr
        );
        reply
    }

    /// The cells of each of the table's rows that has this label.
    pub fn rows(&self, label: &str) -> Vec<Vec<&str>> {
        let rows = self
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix(&format!("  {label}  ")));
        rows.map(|row| {
            row.split("  ")
                .map(str::trim)
                .filter(|cell| !cell.is_empty())
                .collect()
        })
        .collect()
    }
}
