//! The JDK under test, and the command line that puts every collector on the same terms.

use std::collections::BTreeMap;
use std::env;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{bail, ensure, Context, Result};
use serde::{Deserialize, Serialize};

use super::binding::Binding;
use super::checksum;
use super::collector::{Collector, ZGC};
use super::heap::Mebibytes;
use super::logs::{STATS_FILE, TIMELINE_FILE};
use super::process;
use super::stats_file::StatsFile;

const START_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Jdk {
    pub home: PathBuf,
    /// The lines that `java -version` prints.
    pub version: Vec<String>,
    /// A checksum of the native libraries, which tells two builds of one version apart.
    pub build: String,
    /// The user's flags for every collector.
    #[serde(default)]
    pub flags: Vec<String>,
}

/// What is the same for every collector in a comparison.
#[derive(Clone)]
pub struct Terms {
    pub heap: Mebibytes,
    pub threads: usize,
    pub huge_pages: bool,
    /// Only MMTk's collectors can record one.
    pub timeline: bool,
    pub hardware_counters: bool,
    pub binding: Binding,
}

impl Terms {
    pub fn new(heap: Mebibytes, threads: usize) -> Self {
        Self {
            heap,
            threads,
            huge_pages: false,
            timeline: false,
            hardware_counters: false,
            binding: Binding::default(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub java: PathBuf,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
}

impl Jdk {
    /// The JDK at `home`, or else ours, which is built if need be.
    pub fn open(home: Option<&Path>, flags: Vec<String>) -> Result<Self> {
        let home = match home {
            Some(home) => std::path::absolute(home)?,
            None => numagc::jdk::ensure()?,
        };
        let output = tool(&home.join("bin/java"))
            .arg("-version")
            .output()
            .with_context(|| format!("{} is not a JDK: cannot run its bin/java", home.display()))?;
        let version = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "the JVM in {} does not start:\n{version}",
            home.display()
        );
        let build = checksum_libraries(&home)
            .with_context(|| format!("cannot read the libraries of {}", home.display()))?;
        Ok(Self {
            version: version.lines().map(String::from).collect(),
            build,
            flags,
            home,
        })
    }

    /// Such as `openjdk version "17.0.19" 2026-04-21`: the same for every build of a release.
    pub fn release(&self) -> &str {
        self.version.first().map_or("", String::as_str)
    }

    /// Such as 17; `None` if the JVM words its version in some other way.
    pub fn feature(&self) -> Option<u32> {
        let mut lines = self.version.iter();
        let (_, number) = lines.find_map(|line| line.split_once(" version \""))?;
        let mut parts = number.split(|letter: char| !letter.is_ascii_digit());
        parts.next()?.parse().ok()
    }

    /// What tells it from another, wherever it lies.
    pub fn identity(&self) -> String {
        format!("{}, build {}", self.release(), self.build)
    }

    /// The one that runs `collector`: its own, or else this.
    pub fn of<'a>(&'a self, collector: &'a Collector) -> &'a Self {
        collector.jdk.as_ref().unwrap_or(self)
    }

    pub fn launch(&self, collector: &Collector, terms: &Terms) -> Launch {
        let jdk = self.of(collector);
        let threads = collector
            .options
            .get("threads")
            .cloned()
            .unwrap_or(terms.threads.to_string());
        let mut environment = BTreeMap::new();
        let selector = if collector.is_mmtk() {
            let ours = [
                ("plan", collector.name.as_str()),
                ("threads", &threads),
                (
                    "transparent_hugepages",
                    if terms.huge_pages { "true" } else { "false" },
                ),
                ("stats_file", STATS_FILE),
            ];
            let timeline = terms.timeline.then_some(("timeline_file", TIMELINE_FILE));
            let users = collector
                .options
                .iter()
                .map(|(name, value)| (name.as_str(), value.as_str()));
            for (name, value) in ours.into_iter().chain(timeline).chain(users) {
                environment.insert(format!("MMTK_{}", name.to_ascii_uppercase()), value.into());
            }
            "-XX:+UseThirdPartyHeap".into()
        } else {
            format!("-XX:+Use{}GC", collector.name.trim_end_matches("GC"))
        };
        let mut arguments = vec![
            selector,
            format!("-Xms{}m", terms.heap.0),
            format!("-Xmx{}m", terms.heap.0),
            format!("-XX:ParallelGCThreads={threads}"),
            format!(
                "-XX:{}UseTransparentHugePages",
                if terms.huge_pages { '+' } else { '-' }
            ),
        ];
        if collector.name == ZGC && jdk.feature().is_some_and(|feature| feature < 15) {
            arguments.insert(0, "-XX:+UnlockExperimentalVMOptions".into());
        }
        arguments.extend_from_slice(&self.flags);
        arguments.extend_from_slice(&collector.flags);
        Launch {
            java: jdk.home.join("bin/java"),
            arguments,
            environment,
        }
    }

    /// Has the JVM judge the collector and terms. Returns the collector as the JVM spells it.
    pub fn probe(&self, collector: &Collector, terms: &Terms) -> Result<Collector> {
        let mut collector = collector.clone();
        if let Some(own) = collector.jdk.as_mut().filter(|own| own.version.is_empty()) {
            *own = Self::open(Some(&own.home), Vec::new())?;
        }
        let folder = tempfile::tempdir()?;
        self.start(&collector, terms, &[], folder.path())?;
        let stats = StatsFile::read(&folder.path().join(STATS_FILE));
        let stats = stats.figures.unwrap_or_default();
        let spelt = stats["plan"]
            .as_str()
            .filter(|plan| plan.eq_ignore_ascii_case(&collector.name));
        if let Some(spelt) = spelt {
            collector.name = spelt.into();
        }
        Ok(collector)
    }

    /// The JVM's list of its flags, once it has fitted them to the collector and the heap.
    pub fn final_flags(&self, collector: &Collector, terms: &Terms) -> Result<String> {
        let flags = ["-XX:-AlwaysPreTouch", "-XX:+PrintFlagsFinal"];
        self.start(collector, terms, &flags, tempfile::tempdir()?.path())
    }

    /// Starts a JVM that runs no program, and returns what it printed.
    fn start(
        &self,
        collector: &Collector,
        terms: &Terms,
        flags: &[&str],
        folder: &Path,
    ) -> Result<String> {
        let mut command = self.launch(collector, terms).command(folder);
        command.args(flags).arg("-version");
        let mut output = Vec::new();
        let finished = process::run(command, &terms.binding, START_LIMIT, |bytes, _| {
            output.extend_from_slice(bytes);
            Ok(())
        })?;
        let output = String::from_utf8_lossy(&output);
        if !finished.status.is_some_and(|status| status.success()) {
            let advice = output.contains("GC not supported").then(|| {
                format!(
                    "\nName a JDK that has it, as in {}:jdk=PATH",
                    collector.name
                )
            });
            bail!(
                "the JVM does not start with {collector} and a heap of {}:\n{}{}",
                terms.heap,
                output.trim_end(),
                advice.unwrap_or_default()
            );
        }
        Ok(output.into())
    }
}

impl Launch {
    /// The JVM runs in `folder`.
    pub fn command(&self, folder: &Path) -> Command {
        let mut command = tool(&self.java);
        command
            .args(&self.arguments)
            .envs(&self.environment)
            .current_dir(folder);
        command
    }
}

/// A command for a program that runs on a JVM, free of inherited settings.
pub fn tool(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null());
    for name in inherited_settings() {
        command.env_remove(name);
    }
    command
}

pub fn inherited_settings() -> impl Iterator<Item = String> {
    env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(|name| {
            name.starts_with("MMTK_")
                || ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"]
                    .contains(&name.as_str())
        })
}

fn checksum_libraries(home: &Path) -> io::Result<String> {
    let mut paths = Vec::new();
    for folder in ["lib", "lib/server"] {
        for entry in fs::read_dir(home.join(folder))? {
            paths.push(entry?.path());
        }
    }
    paths.retain(|path| path.is_file() && path.extension().is_some_and(|ending| ending == "so"));
    paths.sort();
    checksum::of_files(&paths)
}
