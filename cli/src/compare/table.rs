//! The comparison as a table for the terminal.

use std::io::{self, Write};
use std::iter;
use std::ops::Range;
use std::path::Path;

use super::collector;
use super::results::{Case, Results};
use super::statistics::Ratio;
use super::summary::{Metric, METRICS};

const NO_FIGURE: &str = "-";

enum Row {
    Heading(String),
    Figures(String, [String; METRICS.len()]),
    Failure(String, String),
}

/// `folder` holds the result file.
pub fn write(
    out: &mut impl Write,
    results: &Results,
    baseline: usize,
    folder: &Path,
) -> io::Result<()> {
    let table = Table {
        results,
        baseline,
        folder,
        labels: collector::labels(&results.collectors),
    };
    let machine = &results.machine;
    writeln!(out, "{}", results.jdk.release())?;
    writeln!(
        out,
        "{}, {} CPUs, NUMA nodes {}",
        machine.cpu.as_deref().unwrap_or("unknown CPU"),
        machine.cpus,
        machine.nodes.as_deref().unwrap_or("unknown")
    )?;
    writeln!(
        out,
        "Ratios to {}, with 95% confidence intervals; lower is better. Rounds: {}.",
        table.labels[baseline], results.repetitions
    )?;
    match results.pending().count() {
        0 => writeln!(out)?,
        pending => writeln!(out, "Unfinished. Runs still to make: {pending}.\n")?,
    }
    write_rows(out, &table.rows())
}

struct Table<'a> {
    results: &'a Results,
    baseline: usize,
    folder: &'a Path,
    labels: Vec<String>,
}

impl Table<'_> {
    fn rows(&self) -> Vec<Row> {
        let cases = &self.results.cases;
        let others = || (0..self.labels.len()).filter(|collector| *collector != self.baseline);
        let mut rows = vec![Row::Figures(
            String::new(),
            METRICS.map(|metric| metric.title.into()),
        )];
        for (index, case) in cases.iter().enumerate() {
            rows.push(Row::Heading(heading(case)));
            rows.extend(
                iter::once(self.baseline)
                    .chain(others())
                    .map(|collector| self.case_row(index, collector)),
            );
        }
        if cases.len() > 1 && self.labels.len() > 1 {
            rows.push(Row::Heading("geometric mean".into()));
            rows.extend(others().map(|collector| self.ratio_row(0..cases.len(), collector)));
        }
        rows
    }

    fn case_row(&self, case: usize, collector: usize) -> Row {
        let label = self.labels[collector].clone();
        if let Some(run) = self.results.failure_of(case, collector) {
            let log = self.folder.join(&run.log);
            let (outcome, round) = (run.execution.outcome, run.slot.round + 1);
            return Row::Failure(
                label,
                format!("{outcome} in round {round}; see {}", log.display()),
            );
        }
        // Without a baseline to divide by, a collector's own figures are all that there is to show.
        if collector != self.baseline && self.results.failure_of(case, self.baseline).is_none() {
            return self.ratio_row(case..case + 1, collector);
        }
        let figure = |metric: Metric| match metric.typical(self.results, case, collector) {
            Some(value) => format!(
                "{value:.*} {}",
                if value < 100.0 { 2 } else { 0 },
                metric.unit
            ),
            None => NO_FIGURE.into(),
        };
        Row::Figures(label, METRICS.map(figure))
    }

    fn ratio_row(&self, cases: Range<usize>, collector: usize) -> Row {
        let figure = |metric: Metric| match metric.ratio(
            self.results,
            cases.clone(),
            collector,
            self.baseline,
        ) {
            Some(Ratio {
                estimate,
                interval: Some((low, high)),
            }) => format!("{estimate:.2} [{low:.2}, {high:.2}]"),
            Some(Ratio {
                estimate,
                interval: None,
            }) => format!("{estimate:.2}"),
            None => NO_FIGURE.into(),
        };
        Row::Figures(self.labels[collector].clone(), METRICS.map(figure))
    }
}

fn heading(case: &Case) -> String {
    let multiple = case
        .heap_multiple
        .map(|multiple| format!(" ({multiple} x Parallel's minimum)"));
    format!(
        "{} ({}), heap {}{}, GC threads {}{}",
        case.workload,
        case.size.name(),
        case.heap_mib,
        multiple.unwrap_or_default(),
        case.threads,
        if case.huge_pages { ", huge pages" } else { "" }
    )
}

fn write_rows(out: &mut impl Write, rows: &[Row]) -> io::Result<()> {
    let mut label_width = 0;
    let mut widths = [0; METRICS.len()];
    for row in rows {
        if let Row::Figures(label, _) | Row::Failure(label, _) = row {
            label_width = label_width.max(label.chars().count());
        }
        if let Row::Figures(_, figures) = row {
            iter::zip(&mut widths, figures)
                .for_each(|(width, figure)| *width = figure.len().max(*width));
        }
    }
    for row in rows {
        match row {
            Row::Heading(text) => writeln!(out, "{text}")?,
            Row::Failure(label, text) => writeln!(out, "  {label:label_width$}  {text}")?,
            Row::Figures(label, figures) => {
                let cells =
                    iter::zip(figures, widths).map(|(figure, width)| format!("  {figure:width$}"));
                writeln!(
                    out,
                    "  {label:label_width$}{}",
                    String::from_iter(cells).trim_end()
                )?;
            }
        }
    }
    Ok(())
}
