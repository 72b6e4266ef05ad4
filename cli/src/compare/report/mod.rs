//! What is made of a result file: a table for the terminal, JSON, CSV, an HTML page and SVG figures.

pub mod chart;
pub mod colours;
pub mod csv;
mod file;
pub mod html;
pub mod locality;
mod matrix;
pub mod metric;
pub mod noise;
pub mod page;
pub mod plots;
pub mod summary;
pub mod svg;
mod table;
mod timeline;
pub mod traffic;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};

use super::collector::{self, Collector};
use super::results::Results;
pub use file::replace;
use page::Page;
use summary::Summary;

/// In place of a file.
const STANDARD_OUTPUT: &str = "-";

type Render = fn(&Summary, &Page) -> Result<Vec<u8>>;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The collector that the others are divided by [default: Parallel if listed, else the first]
    #[arg(long, value_name = "COLLECTOR")]
    baseline: Option<String>,
    #[command(flatten)]
    pictures: Pictures,
    /// Write the figures and ratios as CSV; - prints them in place of the table
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write the figures and ratios as JSON; - prints them in place of the table
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Pictures {
    /// Write a report with plots, as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write each plot to this folder, as an SVG file with its title and legend
    #[arg(long, value_name = "DIR")]
    svg: Option<PathBuf>,
}

impl From<Pictures> for Args {
    fn from(pictures: Pictures) -> Self {
        Self {
            baseline: None,
            pictures,
            csv: None,
            json: None,
        }
    }
}

impl Args {
    fn exports(&self) -> impl Iterator<Item = (&'static str, &Path, Render)> {
        let formats: [(_, _, Render); 3] = [
            ("--html", &self.pictures.html, |_, page| {
                Ok(page.html().into())
            }),
            ("--csv", &self.csv, |summary, _| csv::render(summary)),
            ("--json", &self.json, |summary, _| {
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
        if let Some(folder) = &self.pictures.svg {
            ensure!(
                folder != Path::new(STANDARD_OUTPUT),
                "--svg writes several files, so it takes a folder"
            );
            fs::create_dir_all(folder)
                .and_then(|()| tempfile::tempfile_in(folder))
                .with_context(|| format!("--svg cannot write in {}", folder.display()))?;
        }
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

    pub fn write(&self, results: &Results, result_file: &Path) -> Result<()> {
        self.write_as(results, result_file, html::page, |summary| {
            table::write(&mut io::stdout(), summary)
        })
    }

    /// The files come before the table, so that a closed pipe loses none.
    pub fn write_as(
        &self,
        results: &Results,
        result_file: &Path,
        page: fn(&Summary) -> Page,
        print_table: fn(&Summary) -> io::Result<()>,
    ) -> Result<()> {
        let baseline = collector::baseline(&results.collectors, self.baseline.as_deref())?;
        let summary = Summary::of(
            results,
            baseline,
            result_file.parent().unwrap_or(Path::new("")),
        );
        let page = page(&summary);
        if let Some(folder) = &self.pictures.svg {
            svg::write_all(folder, page.figures())?;
            eprintln!(
                "Wrote {} figures in {}",
                page.figures().count(),
                folder.display()
            );
        }
        let mut printed = None;
        for (_, path, render) in self.exports() {
            let bytes = render(&summary, &page)?;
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
            None => print_table(&summary)?,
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
