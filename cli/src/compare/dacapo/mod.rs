//! Drives a DaCapo jar that the user supplies: 9.12, 23.11 and their maintenance releases.

mod callback;
mod jar;
mod output;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{ensure, Context, Result};

use super::checksum;
use super::dacapo_benchmark::{Benchmark, Release};
use super::jdk::Jdk;
use super::logs::GC_LOG;
use super::program::{Kind, Program};
use jar::Jar;
pub use output::{says_failed, Iteration};

const DEFAULT_ITERATIONS: usize = 5;
/// Some benchmarks of 23.11 give up after a time that suits a fast machine and a roomy heap. This
/// stretches it, as DaCapo does to find its own minimum heaps, and leaves the limit to `--timeout`.
const PATIENCE: [&str; 2] = ["-f", "10"];

/// DaCapo's options that we pass, or that would keep it from checking its results, and our advice.
const RESERVED: [(&[&str], &str); 4] = [
    (&["-s", "--size"], "use --size before `--`"),
    (&["-n", "--iterations"], "use --iterations before `--`"),
    (&["-c", "--callback"], "numagc has its own callback"),
    (
        &["--no-validation", "--ignore-validation"],
        "a wrong result would pass",
    ),
];

pub struct Request {
    jar: PathBuf,
    /// None means all.
    benchmarks: Vec<String>,
    size: String,
    iterations: usize,
    options: Vec<String>,
}

impl Request {
    pub fn new(
        jar: &Path,
        benchmarks: Vec<String>,
        size: Option<String>,
        iterations: Option<usize>,
        options: &[String],
    ) -> Result<Self> {
        ensure!(
            jar.is_file(),
            "--dacapo takes DaCapo's jar, and {} is not a file",
            jar.display()
        );
        ensure!(
            options.first().is_none_or(|first| first.starts_with('-')),
            "with --dacapo, only DaCapo's options follow `--`; name benchmarks with --workloads"
        );
        for option in options {
            let name = option.split('=').next().unwrap_or_default();
            for (names, advice) in RESERVED {
                ensure!(
                    !names.contains(&name),
                    "`{option}` cannot follow `--`: {advice}"
                );
            }
        }
        Ok(Self {
            // 23.11 looks for its data beside the jar itself, not beside a link to it.
            jar: fs_err::canonicalize(jar)?,
            benchmarks,
            size: size.unwrap_or("default".into()),
            iterations: iterations.unwrap_or(DEFAULT_ITERATIONS),
            options: options.to_vec(),
        })
    }

    pub fn build(&self, jdk: &Jdk) -> Result<Vec<Program>> {
        let jar = Jar::open(&self.jar, jdk)
            .with_context(|| format!("cannot use {} as DaCapo's jar", self.jar.display()))?;
        let benchmarks = self.choose(&jar)?;
        let callback = callback::build(&jar, jdk)?;

        // `-jar` would leave no way to add the callback to the class path.
        let mut arguments = jar.module_flags.clone();
        let mut class_path = vec![&self.jar];
        if jar.has_own_loader() {
            arguments.push(format!(
                "-Ddacapo.callback.classpath={}",
                callback.display()
            ));
        } else {
            class_path.push(&callback);
        }
        let class_path =
            env::join_paths(class_path).context("the jar's path cannot hold a colon")?;
        let iterations = self.iterations.to_string();
        arguments.extend([
            format!(
                "-Dnumagc.probe={}",
                callback.join(callback::LIBRARY).display()
            ),
            format!("-Dnumagc.gclog={GC_LOG}"),
            "-cp".into(),
            class_path.to_string_lossy().into(),
            jar.main_class.clone(),
        ]);
        arguments
            .extend(["-c", callback::CLASS, "-s", &self.size, "-n", &iterations].map(String::from));
        let sets_patience =
            |option: &String| option.starts_with("-f") || option.contains("-timeout-dia");
        if jar.release() == Release::Chopin && !self.options.iter().any(sets_patience) {
            arguments.extend(PATIENCE.map(String::from));
        }
        arguments.extend_from_slice(&self.options);

        let texts = [&jar.checksum, &iterations]
            .into_iter()
            .chain(&self.options);
        let content = checksum::of_texts(texts.map(String::as_str).chain(callback::SOURCES));
        let program = |name: String| Program {
            size: self.size.clone(),
            content: content.clone(),
            arguments: [&arguments[..], std::slice::from_ref(&name)].concat(),
            kind: Kind::Dacapo(Benchmark {
                name: name.clone(),
                release: jar.release(),
                nominal_heap: jar.nominal_heap(&name, &self.size),
                is_named: !self.benchmarks.is_empty(),
            }),
            name,
        };
        Ok(benchmarks.into_iter().map(program).collect())
    }

    /// DaCapo itself would skip a benchmark that lacks the size, and exit as if all were well.
    fn choose(&self, jar: &Jar) -> Result<Vec<String>> {
        let size = &self.size;
        let all = Vec::from_iter(jar.sizes.keys().cloned());
        if self.benchmarks.is_empty() {
            let (chosen, lacking): (Vec<_>, Vec<_>) = all
                .into_iter()
                .partition(|name| jar.sizes[name].contains(size));
            ensure!(
                !chosen.is_empty(),
                "no benchmark of this DaCapo has the size `{size}`"
            );
            if !lacking.is_empty() {
                eprintln!(
                    "Leaving out what has no size `{size}`: {}",
                    lacking.join(", ")
                );
            }
            return Ok(chosen);
        }
        for name in &self.benchmarks {
            let sizes = jar.sizes.get(name).with_context(|| {
                format!(
                    "this DaCapo has no `{name}`; its benchmarks are {}",
                    all.join(", ")
                )
            })?;
            ensure!(
                sizes.contains(size),
                "{name} has no size `{size}`; its sizes are {}",
                sizes.join(", ")
            );
        }
        Ok(self.benchmarks.clone())
    }
}

/// DaCapo leaves up to gigabytes in the folder of each run. A failure to remove them harms no figure.
pub fn remove_scratch(folder: &Path) {
    drop(fs::remove_dir_all(folder.join("scratch")));
}
