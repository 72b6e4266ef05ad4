//! What is made of a result file: a table for the terminal, JSON, CSV and an HTML page.

mod chart;
mod csv;
mod html;
mod metric;
mod noise;
mod plots;
mod summary;
mod table;
mod timeline;
pub mod traffic;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};

use super::collector::{self, Collector};
use super::results::Results;
use summary::Summary;

/// In place of a file.
const STANDARD_OUTPUT: &str = "-";

type Render = fn(&Summary) -> Result<Vec<u8>>;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The collector that the others are divided by [default: Parallel if listed, else the first]
    #[arg(long, value_name = "COLLECTOR")]
    baseline: Option<String>,
    /// Write a report with plots, as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the figures and ratios as CSV; - prints them in place of the table
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write the figures and ratios as JSON; - prints them in place of the table
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

impl Args {
    fn exports(&self) -> impl Iterator<Item = (&'static str, &Path, Render)> {
        let formats: [(_, _, Render); 3] = [
            ("--html", &self.html, |summary| {
                Ok(html::page(summary).into())
            }),
            ("--csv", &self.csv, csv::render),
            ("--json", &self.json, |summary| {
                Ok((serde_json::to_string_pretty(summary)? + "\n").into())
            }),
        ];
        formats
            .into_iter()
            .filter_map(|(option, path, render)| Some((option, path.as_deref()?, render)))
    }

    /// Fails now if writing would fail after hours of runs, or would replace results.
    pub fn check(&self, collectors: &[Collector], result_file: Option<&Path>) -> Result<()> {
        collector::baseline(collectors, self.baseline.as_deref())?;
        let mut trials = Vec::new();
        let mut taken = Vec::new();
        for (option, path, _) in self.exports() {
            let mut place = path.to_owned();
            if path != Path::new(STANDARD_OUTPUT) {
                let refusal = || format!("{option} cannot write {}", path.display());
                trials.push(Trial::open(path).with_context(refusal)?);
                place = path.canonicalize().unwrap_or(place);
            }
            ensure!(
                result_file
                    .and_then(|file| file.canonicalize().ok())
                    .as_ref()
                    != Some(&place)
                    && !(place.is_file() && Results::load(&place).is_ok()),
                "{option} would replace the runs in {}; choose another file",
                path.display()
            );
            ensure!(
                !taken.contains(&place),
                "two reports would go to {}",
                path.display()
            );
            taken.push(place);
        }
        Ok(())
    }

    /// The files come first, so that a closed pipe loses none.
    pub fn write(&self, results: &Results, result_file: &Path) -> Result<()> {
        let baseline = collector::baseline(&results.collectors, self.baseline.as_deref())?;
        let summary = Summary::of(
            results,
            baseline,
            result_file.parent().unwrap_or(Path::new("")),
        );
        let mut printed = None;
        for (_, path, render) in self.exports() {
            let bytes = render(&summary)?;
            if path == Path::new(STANDARD_OUTPUT) {
                printed = Some(bytes);
                continue;
            }
            fs::write(path, bytes).with_context(|| {
                format!(
                    "cannot write {}; try again with --show {}",
                    path.display(),
                    result_file.display()
                )
            })?;
            eprintln!("Wrote {}", path.display());
        }
        match printed {
            Some(bytes) => {
                for warning in &summary.warnings {
                    eprintln!("warning: {warning}");
                }
                io::stdout().write_all(&bytes)?;
            }
            None => table::write(&mut io::stdout(), &summary)?,
        }
        Ok(())
    }
}

/// Proof that a file can be written. One that did not exist goes again when this is dropped.
struct Trial<'a>(Option<&'a Path>);

impl<'a> Trial<'a> {
    fn open(path: &'a Path) -> io::Result<Self> {
        let is_new = path.symlink_metadata().is_err();
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        fs::File::options().append(true).create(true).open(path)?;
        Ok(Self(is_new.then_some(path)))
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        drop(self.0.map(fs::remove_file));
    }
}
