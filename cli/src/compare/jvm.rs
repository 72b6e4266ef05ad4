//! The command line that puts every collector on the same terms.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{bail, Result};
use serde::{Deserialize, Serialize};

use super::binding::Binding;
use super::collector::{Collector, ZGC};
use super::heap::Mebibytes;
use super::jdk::{tool, Jdk};
use super::logs::{STATS_FILE, TIMELINE_FILE};
use super::process;
use super::stats_file::StatsFile;

const START_LIMIT: Duration = Duration::from_secs(60);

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
