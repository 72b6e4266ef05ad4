//! A run's longest pause, reduced to what a picture of it can show.
//!
//! MMTk gives up to thousands of slices for each worker. Here a row is cut into equal columns of
//! time, and each column names the phase that took most of it. That bounds both the result file
//! and the report, however many slices there were.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The most columns in a row: one for each pixel of the picture.
pub const COLUMNS: usize = 480;
/// The most phases of work that keep their names, each of which needs a colour.
pub const NAMED_PHASES: usize = 14;
/// The phases in which a worker has no work.
pub const WAITING: [&str; 2] = ["Stealing", "Termination"];
/// The rows share this many stretches equally. One that would have more gets wider columns.
const STRETCHES: usize = 16_384;
const NAME_LETTERS: usize = 120;
const FIRST_PHASE: u8 = b'a';
const NO_PHASE: u8 = b'.';

/// As the statistics file has it.
#[derive(Deserialize)]
pub struct TracedPause {
    kind: String,
    cause: Option<String>,
    pause_ms: f64,
    rows: Vec<TracedRow>,
}

#[derive(Deserialize)]
struct TracedRow {
    worker: Option<usize>,
    node: Option<usize>,
    /// The phase, its start and its length, in milliseconds.
    slices: Vec<(String, f64, f64)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LongestPause {
    pub kind: String,
    pub cause: Option<String>,
    pub pause_ms: f64,
    pub phases: Vec<Phase>,
    pub rows: Vec<Row>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Phase {
    /// `None` for all those that are too brief to be among the [`NAMED_PHASES`].
    pub name: Option<String>,
    /// Summed over the rows, from the slices and not from the columns.
    pub total_ms: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    /// `None` for the VM thread.
    pub worker: Option<usize>,
    pub node: Option<usize>,
    /// A letter for each column: `a` for the first phase, `b` for the second, and `.` for none.
    columns: String,
}

/// Neighbouring columns of one phase. Its ends are shares of the pause.
pub struct Stretch {
    pub phase: usize,
    pub start: f64,
    pub end: f64,
}

impl LongestPause {
    /// `None` if the pause took no time.
    pub fn of(traced: TracedPause) -> Option<Self> {
        if traced.pause_ms <= 0.0 {
            return None;
        }
        let names = names_to_keep(&traced.rows);
        let mut totals = vec![0.0; names.len() + 1];
        let most_stretches = STRETCHES / traced.rows.len().max(1);
        let mut rows = Vec::new();
        for row in &traced.rows {
            let mut slices = Vec::new();
            for (name, start, length) in &row.slices {
                let phase = names.iter().position(|kept| kept == name);
                let phase = phase.unwrap_or(names.len());
                totals[phase] += length;
                slices.push(Stretch {
                    phase,
                    start: start / traced.pause_ms,
                    end: (start + length) / traced.pause_ms,
                });
            }
            rows.push(Row {
                worker: row.worker,
                node: row.node,
                columns: finest_columns(&slices, totals.len(), most_stretches),
            });
        }
        let names = names.into_iter().map(|name| Some(shortened(name)));
        let phases = names.chain([None]).zip(totals);
        Some(Self {
            phases: phases
                .filter(|(name, total_ms)| name.is_some() || *total_ms > 0.0)
                .map(|(name, total_ms)| Phase { name, total_ms })
                .collect(),
            rows,
            kind: traced.kind,
            cause: traced.cause,
            pause_ms: traced.pause_ms,
        })
    }
}

impl Row {
    pub fn stretches(&self) -> impl Iterator<Item = Stretch> + '_ {
        let share = |column: usize| column as f64 / self.columns.len() as f64;
        let mut column = 0;
        let alike = self.columns.as_bytes().chunk_by(u8::eq);
        alike.filter_map(move |letters| {
            column += letters.len();
            Some(Stretch {
                phase: letters[0].checked_sub(FIRST_PHASE)?.into(),
                start: share(column - letters.len()),
                end: share(column),
            })
        })
    }
}

/// Work, and then waiting. Work is ranked by its most time on any one row, since a sum over the
/// rows would drop the serial steps, which are what limits a pause of many workers.
fn names_to_keep(rows: &[TracedRow]) -> Vec<&str> {
    let mut greatest: BTreeMap<&str, f64> = BTreeMap::new();
    for row in rows {
        let mut sums: BTreeMap<&str, f64> = BTreeMap::new();
        for (name, _, length) in &row.slices {
            *sums.entry(name).or_default() += length;
        }
        for (name, sum) in sums {
            let most = greatest.entry(name).or_default();
            *most = most.max(sum);
        }
    }
    let (waiting, mut work): (Vec<&str>, Vec<&str>) =
        greatest.keys().partition(|name| WAITING.contains(name));
    work.sort_by(|a, b| greatest[b].total_cmp(&greatest[a]));
    work.truncate(NAMED_PHASES);
    work.extend(waiting);
    work
}

fn finest_columns(slices: &[Stretch], phases: usize, most_stretches: usize) -> String {
    let mut count = COLUMNS;
    loop {
        let letters = columns(slices, phases, count);
        if count == 1 || letters.chunk_by(u8::eq).count() <= most_stretches {
            return letters.into_iter().map(char::from).collect();
        }
        count /= 2;
    }
}

/// A column that is less than half covered has no phase.
fn columns(slices: &[Stretch], phases: usize, count: usize) -> Vec<u8> {
    let mut covered = vec![0.0; count * phases];
    for slice in slices {
        let [start, end] = [slice.start, slice.end].map(|end| end.clamp(0.0, 1.0) * count as f64);
        for column in start as usize..end.ceil() as usize {
            let left = column as f64;
            covered[column * phases + slice.phase] += end.min(left + 1.0) - start.max(left);
        }
    }
    let letter = |shares: &[f64]| {
        let most = (0..phases).max_by(|a, b| shares[*a].total_cmp(&shares[*b]));
        most.filter(|_| shares.iter().sum::<f64>() >= 0.5)
            .map_or(NO_PHASE, |phase| FIRST_PHASE + phase as u8)
    };
    covered.chunks(phases).map(letter).collect()
}

/// The name of a generic packet can fill many lines.
fn shortened(name: &str) -> String {
    match name.char_indices().nth(NAME_LETTERS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Slice = (String, f64, f64);

    fn slice(name: &str, start: f64, length: f64) -> Slice {
        (name.into(), start, length)
    }

    /// A pause in which a column is a millisecond.
    fn reduce(rows: Vec<Vec<Slice>>) -> LongestPause {
        let row = |(worker, slices)| TracedRow {
            worker: Some(worker),
            node: Some(0),
            slices,
        };
        let traced = TracedPause {
            kind: "young".into(),
            cause: None,
            pause_ms: COLUMNS as f64,
            rows: rows.into_iter().enumerate().map(row).collect(),
        };
        LongestPause::of(traced).unwrap()
    }

    #[test]
    fn a_column_has_the_phase_that_took_most_of_it_and_totals_stay_exact() {
        let pause = reduce(vec![vec![
            slice("Cards", 0.0, 1.75),
            slice("Stealing", 1.75, 0.5),
            slice("Copying", 2.25, 3.0),
        ]]);
        assert_eq!(pause.rows[0].columns[..7], *"bbaaa..");
        let phases = pause.phases.iter();
        assert_eq!(
            Vec::from_iter(phases.map(|phase| (phase.name.as_deref().unwrap(), phase.total_ms))),
            [("Copying", 3.0), ("Cards", 1.75), ("Stealing", 0.5)]
        );
    }

    #[test]
    fn slices_are_cut_off_at_the_ends_of_the_pause() {
        let outside = vec![slice("Cards", -9.0, 2.0), slice("Cards", 1e300, 1.0)];
        let pause = reduce(vec![vec![slice("Cards", -5.0, 1e300)], outside]);
        assert_eq!(pause.rows[0].columns, "a".repeat(COLUMNS));
        assert_eq!(pause.rows[1].columns, ".".repeat(COLUMNS));
    }

    #[test]
    fn a_serial_step_keeps_its_name_among_many_parallel_phases() {
        let parallel = (0..40).map(|phase| slice(&phase.to_string(), phase as f64, 1.0));
        let mut rows = vec![Vec::from_iter(parallel); 64];
        rows.push(vec![slice("Unloading", 40.0, 5.0)]);
        let phases = reduce(rows).phases;
        assert_eq!(phases[0].name.as_deref(), Some("Unloading"));
        let rest = &phases[NAMED_PHASES];
        assert_eq!((&rest.name, rest.total_ms), (&None, 27.0 * 64.0));
    }

    #[test]
    fn only_rows_that_change_phase_too_often_get_wider_columns() {
        let busy = (0..COLUMNS).map(|at| slice(["Cards", "Copying"][at % 3 % 2], at as f64, 1.0));
        let mut rows = vec![Vec::from_iter(busy); 256];
        rows.push(vec![slice("Cards", 0.0, 1.0)]);
        let rows = reduce(rows).rows;
        assert!(rows.iter().flat_map(Row::stretches).count() <= STRETCHES);
        assert!(rows[0].columns.len() < COLUMNS);
        assert_eq!(rows[256].columns.len(), COLUMNS);
    }
}
