//! The longest pauses as figures: a row for each worker, grouped by node and coloured by phase.

use std::collections::BTreeMap;

use maud::{html, Markup};

use super::chart::{self, pixel};
use super::colours::{Paint, OKABE_ITO};
use super::svg::{Svg, GRID};
use crate::compare::longest_pause::{LongestPause, Phase, Row, COLUMNS, NAMED_PHASES, WAITING};

const TOP: f64 = 6.0;
const LEFT: f64 = 70.0;
const PLOT_WIDTH: f64 = COLUMNS as f64;
const WIDTH: f64 = LEFT + PLOT_WIDTH + 18.0;
const AXIS_HEIGHT: f64 = 38.0;
/// Rows get thinner to fit in this, down to a pixel each.
const WORKERS_HEIGHT: f64 = 520.0;
const TALLEST_ROW: f64 = 18.0;
const LABEL_HEIGHT: f64 = 11.0;
const GROUP_GAP: f64 = 4.0;

/// For the phases that have no name. Its paler form would pass for waiting, so work does without it.
const BLACK: &str = "#000000";
const WAITING_GREYS: [&str; WAITING.len()] = ["#a0a0a0", "#d0d0d0"];
const HUES: usize = OKABE_ITO.len() - 1;
const _: () = assert!(NAMED_PHASES <= 2 * HUES);

pub struct Timeline<'a> {
    pub heading: &'a str,
    pub collector: &'a str,
    /// From 1.
    pub round: usize,
    pub pause: &'a LongestPause,
}

/// The workers of a node, or the VM thread.
struct Group<'a> {
    label: String,
    top: f64,
    row_height: f64,
    rows: Vec<&'a Row>,
}

impl Group<'_> {
    fn height(&self) -> f64 {
        self.row_height * self.rows.len() as f64
    }

    /// Each row with its top.
    fn placed_rows(&self) -> impl Iterator<Item = (&Row, f64)> {
        let rows = self.rows.iter().enumerate();
        rows.map(|(index, row)| (*row, self.top + index as f64 * self.row_height))
    }
}

pub fn draw(timelines: &[Timeline]) -> Vec<Svg> {
    let common = commonest_phases(timelines);
    let figure = |timeline: &Timeline| timeline.draw(&paints(&timeline.pause.phases, &common));
    timelines.iter().map(figure).collect()
}

impl Timeline<'_> {
    fn draw(&self, paints: &[Paint]) -> Svg {
        let pause = self.pause;
        let (groups, bottom) = layout(&pause.rows);
        let phases = || pause.phases.iter().zip(paints);
        let cause = pause.cause.as_ref().map(|cause| format!(" Cause: {cause}"));
        Svg {
            title: format!("longest pause of {}: {}", self.collector, self.heading),
            width: WIDTH,
            height: bottom + AXIS_HEIGHT,
            drawing: html! {
                (time_axis(pause.pause_ms, bottom))
                @for group in &groups { (labels(group)) }
                @for ((phase, (colour, opacity)), outline) in phases().zip(outlines(&groups, paints.len())) {
                    @if !outline.is_empty() {
                        path.phase shape-rendering="crispEdges" fill=(colour) opacity=(opacity) d=(outline) {
                            title { (describe(phase)) }
                        }
                    }
                }
            },
            legend: Vec::from_iter(phases().map(|(phase, paint)| (*paint, describe(phase)))),
            notes: vec![format!(
                "A {} pause of {:.2} ms, in round {}.{}",
                pause.kind,
                pause.pause_ms,
                self.round,
                cause.unwrap_or_default()
            )],
        }
    }
}

/// Also returns where the last group ends.
fn layout(rows: &[Row]) -> (Vec<Group<'_>>, f64) {
    let mut sorted = Vec::from_iter(rows);
    let group_of = |row: &Row| (row.worker.is_none(), row.node);
    sorted.sort_by_key(|row| (group_of(row), row.worker));
    let worker_height = (WORKERS_HEIGHT / rows.len() as f64).clamp(1.0, TALLEST_ROW);

    let mut groups = Vec::new();
    let mut top = TOP;
    for rows in sorted.chunk_by(|a, b| group_of(a) == group_of(b)) {
        let (label, row_height) = match group_of(rows[0]) {
            (true, _) => ("VM thread".into(), TALLEST_ROW),
            (false, Some(node)) => (format!("node {node}"), worker_height.floor()),
            (false, None) => ("workers".into(), worker_height.floor()),
        };
        let group = Group {
            label,
            top,
            row_height,
            rows: rows.into(),
        };
        top += (group.height() + GROUP_GAP).max(LABEL_HEIGHT);
        groups.push(group);
    }
    (groups, top)
}

fn labels(group: &Group) -> Markup {
    let baseline = |top: f64, height: f64| top + height / 2.0 + 4.0;
    html! {
        line stroke=(GRID) x1="0" x2=(LEFT + PLOT_WIDTH) y1=(group.top - GROUP_GAP / 2.0) y2=(group.top - GROUP_GAP / 2.0) {}
        text x="0" y=(baseline(group.top, group.height())) { (group.label) }
        @if group.row_height >= LABEL_HEIGHT {
            @for (row, top) in group.placed_rows() {
                @if let Some(worker) = row.worker {
                    text x=(LEFT - 4.0) y=(baseline(top, group.row_height)) text-anchor="end" { (worker) }
                }
            }
        }
    }
}

fn time_axis(pause_ms: f64, bottom: f64) -> Markup {
    let (step, steps) = chart::ticks(pause_ms);
    let decimals = chart::decimals(step);
    let times = (0..=steps).map(|tick| tick as f64 * step);
    html! {
        @for time in times.filter(|time| *time <= pause_ms) {
            @let x = pixel(LEFT + time / pause_ms * PLOT_WIDTH);
            line stroke=(GRID) x1=(x) x2=(x) y1=(TOP) y2=(bottom) {}
            text x=(x) y=(bottom + 13.0) text-anchor="middle" { (format!("{time:.decimals$}")) }
        }
        text x=(LEFT + PLOT_WIDTH / 2.0) y=(bottom + AXIS_HEIGHT - 6.0) text-anchor="middle" {
            "time from the start of the pause (ms)"
        }
    }
}

/// One path for each phase, which takes a fraction of the bytes of an element for each stretch.
fn outlines(groups: &[Group], phases: usize) -> Vec<String> {
    let mut outlines = vec![String::new(); phases];
    let x = |share: f64| (LEFT + share * PLOT_WIDTH).round();
    for group in groups {
        let parting = if group.row_height < 5.0 { 0.0 } else { 1.0 };
        let height = group.row_height - parting;
        for (row, top) in group.placed_rows() {
            for stretch in row.stretches() {
                let (left, right) = (x(stretch.start), x(stretch.end));
                if let Some(outline) = outlines.get_mut(stretch.phase) {
                    *outline += &format!("M{left} {top}H{right}v{height}H{left}z");
                }
            }
        }
    }
    outlines
}

fn describe(phase: &Phase) -> String {
    let name = phase.name.as_deref().unwrap_or("other phases");
    let waiting = if is_waiting(name) { " (waiting)" } else { "" };
    format!("{name}{waiting}: {:.2} ms", phase.total_ms)
}

fn is_waiting(name: &str) -> bool {
    WAITING.contains(&name)
}

/// The phases of work that fill most of the pictures. Each has one colour throughout the page.
fn commonest_phases<'a>(timelines: &[Timeline<'a>]) -> Vec<&'a str> {
    let mut areas: BTreeMap<&str, f64> = BTreeMap::new();
    for Timeline { pause, .. } in timelines {
        for phase in &pause.phases {
            if let Some(name) = phase.name.as_deref().filter(|name| !is_waiting(name)) {
                let whole = pause.pause_ms * pause.rows.len() as f64;
                *areas.entry(name).or_default() += phase.total_ms / whole;
            }
        }
    }
    let mut names = Vec::from_iter(areas.keys().copied());
    names.sort_by(|a, b| areas[b].total_cmp(&areas[a]));
    names.truncate(NAMED_PHASES);
    names
}

/// A different one for each phase. Those that are not `common` take what this picture leaves free.
fn paints(phases: &[Phase], common: &[&str]) -> Vec<Paint> {
    let is_here = |name: &&str| {
        let mut names = phases.iter().map(|phase| phase.name.as_deref());
        names.any(|here| here == Some(name))
    };
    let mut free = (0..2 * HUES).filter(|style| !common.get(*style).is_some_and(is_here));
    let paint = |phase: &Phase| {
        let name = phase.name.as_deref()?;
        if let Some(index) = WAITING.iter().position(|waiting| *waiting == name) {
            return Some((WAITING_GREYS[index], 1.0));
        }
        let style = common.iter().position(|common| *common == name);
        let style = style.or_else(|| free.next())?;
        let mut hues = OKABE_ITO.into_iter().filter(|colour| *colour != BLACK);
        let opacity = if style < HUES { 1.0 } else { 0.45 };
        Some((hues.nth(style % HUES)?, opacity))
    };
    let paints = phases.iter().map(paint);
    paints.map(|paint| paint.unwrap_or((BLACK, 1.0))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn phases<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<Phase> {
        let phase = |name: &str| Phase {
            name: Some(name.into()),
            total_ms: 1.0,
        };
        names.into_iter().map(phase).collect()
    }

    #[test]
    fn a_common_phase_keeps_its_colour_and_no_two_in_a_picture_share_one() {
        let common = ["Copying", "Cards", "Marking"];
        let rare = Vec::from_iter((1..NAMED_PHASES).map(|number| number.to_string()));
        let names = rare.iter().map(String::as_str).chain(["Cards"]);
        let crowded = paints(&phases(names.chain(WAITING)), &common);
        assert_eq!(crowded[rare.len()], paints(&phases(common), &common)[1]);
        for (index, paint) in crowded.iter().enumerate() {
            assert!(paint.0 != BLACK && !crowded[..index].contains(paint));
        }
    }
}
