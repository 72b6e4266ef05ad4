//! One run of the JDK's own `bin/java`, and what can be asserted of it.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use numagc::jdk::Feature;
use serde_json::Value;
use tempfile::TempDir;

use crate::programs::{built, EXPORT_UNSAFE};

pub const OUR_PLANS: [&str; 3] = ["NAPS", "NumaGiC", "BIBOP"];

/// Far more than any program needs: it only turns a hang into a failure.
const TIMEOUT_SECONDS: u64 = 60;
const LINES_SHOWN: usize = 30;

#[derive(Clone)]
pub struct Java {
    timeout_seconds: u64,
    variables: Vec<String>,
    wrapper: Vec<String>,
    flags: Vec<String>,
}

impl Java {
    fn new(collector: &str) -> Self {
        let java = Self {
            timeout_seconds: TIMEOUT_SECONDS,
            variables: Vec::new(),
            wrapper: Vec::new(),
            flags: Vec::new(),
        };
        let java = java.flags(collector).flags("-Xms64m -Xmx64m");
        java.flags(EXPORT_UNSAFE)
            .flags("--enable-native-access=ALL-UNNAMED")
    }

    /// MMTk, with no plan named.
    pub fn naps() -> Self {
        Self::new("-XX:+UseThirdPartyHeap -DmovesYoung=true -DarraysKeepClasses=true")
    }

    pub fn plan(name: &str) -> Self {
        Self::new("-XX:+UseThirdPartyHeap -DarraysKeepClasses=true").env("MMTK_PLAN", name)
    }

    /// NAPS, NumaGiC on two virtual nodes, and BIBOP.
    pub fn ours() -> [Self; 3] {
        let numagic = Self::naps().env("MMTK_PLAN", "NumaGiC");
        [
            Self::naps(),
            numagic.env("MMTK_NUMA_TOPOLOGY", "virtual:2"),
            Self::plan("BIBOP"),
        ]
    }

    /// NAPS, and NumaGiC with several markers on three virtual nodes. Each has a pause goal, collects
    /// concurrently for `System.gc()`, and is verified.
    pub fn with_pause_goal() -> [Self; 2] {
        let flags = "-XX:MaxGCPauseMillis=20 -XX:+ExplicitGCInvokesConcurrent";
        let naps = Self::naps().flags(flags).env("MMTK_VERIFY", "true");
        let numagic = naps
            .clone()
            .env("MMTK_PLAN", "NumaGiC")
            .env("MMTK_NUMA_TOPOLOGY", "virtual:3");
        [
            naps,
            numagic.flags("-XX:ParallelGCThreads=3 -XX:ConcGCThreads=3"),
        ]
    }

    /// `plan` on so many virtual nodes, or on the machine's own for 1.
    pub fn on_nodes(plan: &str, nodes: usize) -> Self {
        match nodes {
            1 => Self::plan(plan),
            _ => Self::plan(plan).env("MMTK_NUMA_TOPOLOGY", &format!("virtual:{nodes}")),
        }
    }

    /// One of HotSpot's own collectors. In JDK 17 they give up on an allocation that JNI critical
    /// sections have delayed twice, and Parallel unloads a class that only an array holds.
    pub fn hotspot(collector: &str) -> Self {
        let java = Self::new(&format!("-XX:+Use{collector}GC -DmovesYoung=true"));
        match built().feature {
            Feature::Jdk17 => {
                java.flags("-XX:+UnlockDiagnosticVMOptions -XX:GCLockerRetryAllocationCount=1000")
            }
            Feature::Jdk25 => java,
        }
    }

    /// Adds flags, which are separated by blanks. A later flag wins over an earlier one.
    pub fn flags(mut self, flags: &str) -> Self {
        self.flags
            .extend(flags.split_whitespace().map(String::from));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push(format!("{name}={value}"));
        self
    }

    pub fn without_heap_size(mut self) -> Self {
        self.flags.retain(|flag| !flag.starts_with("-Xm"));
        self
    }

    /// With them, the JVM does not use an archive's graph of modules.
    pub fn without_module_flags(mut self) -> Self {
        self.flags.retain(|flag| !flag.ends_with("ALL-UNNAMED"));
        self
    }

    /// Limits the process's address space.
    pub fn within_megabytes(self, megabytes: usize) -> Self {
        self.under(&format!("prlimit --as={}", megabytes << 20))
    }

    /// Has a command, whose words are separated by blanks, start the JVM.
    pub fn under(mut self, command: &str) -> Self {
        self.wrapper
            .extend(command.split_whitespace().map(String::from));
        self
    }

    pub fn for_up_to(mut self, seconds: u64) -> Self {
        self.timeout_seconds = seconds;
        self
    }

    /// Runs a program, with any arguments after its name, in an empty folder and environment.
    pub fn run(self, program: &str) -> Run {
        let built = built();
        let programs = built.programs.display();
        let mut words = self.variables;
        words.extend(self.wrapper);
        words.push(built.java_home.join("bin/java").display().to_string());
        words.extend(self.flags);
        words.extend([
            format!("-Djava.library.path={programs}"),
            format!("--class-path={programs}"),
        ]);
        words.extend(program.split_whitespace().map(String::from));

        let folder = TempDir::new().unwrap();
        let output = Command::new("timeout")
            .args([
                "--foreground",
                "--verbose",
                "--signal=KILL",
                &self.timeout_seconds.to_string(),
                "env",
                "-i",
            ])
            .args(&words)
            .current_dir(&folder)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        Run {
            command: shlex::try_join(words.iter().map(String::as_str)).unwrap(),
            status: output.status,
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
            folder,
        }
    }

    #[track_caller]
    pub fn passes(self, program: &str) -> Run {
        let run = self.run(program);
        assert!(run.passed(), "{run}");
        run
    }

    /// Passes `program`, and returns the number that it printed first.
    #[track_caller]
    pub fn figure(self, program: &str) -> u64 {
        self.passes(program).figure()
    }

    /// Passes `program`, and returns what `MMTK_STATS_FILE` says of the run.
    #[track_caller]
    pub fn statistics(self, program: &str) -> (Value, Run) {
        let run = self.env("MMTK_STATS_FILE", "gc.json").passes(program);
        (run.json(&run.folder.path().join("gc.json")), run)
    }

    /// Asserts that the JVM stops before the program, without crashing, and says each of `words`.
    #[track_caller]
    pub fn refuses_to_start(self, words: &[&str]) {
        let run = self.run("Hello");
        let said = run.said();
        assert_eq!(run.status.code(), Some(1), "{run}");
        assert!(
            !said.contains("panicked") && !said.contains("Hello.main"),
            "{run}"
        );
        assert!(run.files().is_empty(), "it left files behind: {run}");
        for word in words {
            assert!(said.contains(word), "the message lacks {word:?}: {run}");
        }
    }
}

pub struct Run {
    command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    folder: TempDir,
}

impl Run {
    pub fn passed(&self) -> bool {
        self.status.success() && self.stdout.lines().any(|line| line == "passed")
    }

    /// The number that the program printed first.
    #[track_caller]
    pub fn figure(&self) -> u64 {
        let figure = self.stdout.lines().next().unwrap().parse();
        figure.unwrap_or_else(|_| panic!("{self}"))
    }

    /// HotSpot reports start-up errors on stdout, and MMTk on stderr.
    pub fn said(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// What the run left in its working folder.
    pub fn files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.folder).unwrap();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    #[track_caller]
    pub fn json(&self, file: &Path) -> Value {
        let text = fs::read_to_string(file).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_else(|error| panic!("{file:?}: {error}: {self}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}\n{}", self.status, self.command)?;
        for stream in [&self.stdout, &self.stderr] {
            let lines: Vec<_> = stream.lines().collect();
            writeln!(
                out,
                "{}",
                lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n")
            )?;
        }
        for file in self.files() {
            let report = String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned();
            let frames = report
                .lines()
                .skip_while(|line| !line.starts_with("Native frames"));
            for frame in frames.take_while(|line| !line.is_empty()).take(LINES_SHOWN) {
                writeln!(out, "{frame}")?;
            }
        }
        Ok(())
    }
}
