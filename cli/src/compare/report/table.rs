//! The comparison as a table for the terminal.

use std::io::{self, Write};
use std::iter;

use super::summary::{Row, Summary};

pub fn write(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    writeln!(out, "{}\n", summary.preface().join("\n"))?;
    let metrics = summary.headline();
    let cells = |row: &Row| Vec::from_iter(metrics.iter().map(|metric| row.cell(metric)));
    let titles = Vec::from_iter(metrics.iter().map(|metric| metric.title.to_owned()));

    let labels = summary.collectors.iter();
    let label_width = labels.map(|label| label.chars().count()).max().unwrap_or(0);
    let mut widths = Vec::from_iter(titles.iter().map(String::len));
    for row in summary.blocks().flat_map(|block| &block.rows) {
        for (width, cell) in iter::zip(&mut widths, cells(row)) {
            *width = cell.len().max(*width);
        }
    }
    let line = |label: &str, cells: Vec<String>| {
        let cells = iter::zip(cells, &widths).map(|(cell, width)| format!("  {cell:width$}"));
        format!(
            "  {label:label_width$}{}",
            String::from_iter(cells).trim_end()
        )
    };

    writeln!(out, "{}", line("", titles))?;
    for block in summary.blocks() {
        writeln!(out, "{}", block.heading)?;
        for row in &block.rows {
            let cells = match &row.failure {
                Some(failure) => vec![failure.to_string()],
                None => cells(row),
            };
            writeln!(out, "{}", line(&row.collector, cells))?;
        }
    }
    if !summary.warnings.is_empty() {
        writeln!(out, "\nwarning: {}", summary.warnings.join("\nwarning: "))?;
    }
    Ok(())
}
