//! A plot: a series for each collector, with its confidence intervals.

use std::iter;

use maud::{html, Markup};

use super::colours::Paint;
use super::svg::{Svg, GRID, INK, LETTER_WIDTH};
use crate::compare::statistics::Estimate;

const HEIGHT: f64 = 250.0;
const TOP: f64 = 10.0;
const LEFT: f64 = 56.0;
const RIGHT: f64 = 16.0;
const LEAST_WIDTH: f64 = 290.0;
const BAR_WIDTH: f64 = 14.0;
/// A plot widens by this for each of its lines, so that many stay apart.
const LINE_ROOM: f64 = 68.0;
/// An interval may stretch the axis to this many times the highest mean. Beyond, it runs off the top.
const HEADROOM: f64 = 1.5;

pub struct Chart<'a> {
    pub title: String,
    pub x_title: &'a str,
    pub y_title: String,
    pub shape: Shape,
    /// A name for each place along the x axis.
    pub places: Vec<String>,
    pub series: Vec<Series<'a>>,
}

pub enum Shape {
    Bars,
    /// Bars, with a line across at 1.
    Ratios,
    /// The places are these numbers, in ascending order.
    Lines(Vec<f64>),
    /// Lines, beside one that rises from 1 in proportion to the numbers.
    SpeedUps(Vec<f64>),
}

pub struct Series<'a> {
    pub label: &'a str,
    pub paint: Paint,
    /// One for each place.
    pub points: Vec<Option<Estimate>>,
}

/// Where things go, in pixels.
struct Layout {
    right: f64,
    bottom: f64,
    /// Of each place.
    centres: Vec<f64>,
    step: f64,
    steps: usize,
}

impl Layout {
    fn y(&self, value: f64) -> f64 {
        let share = (value / (self.step * self.steps as f64)).min(1.0);
        pixel(self.bottom - share * (self.bottom - TOP))
    }
}

impl Chart<'_> {
    /// `None` if there is no point above zero to show.
    pub fn draw(&self) -> Option<Svg> {
        let layout = self.layout()?;
        let key = |series: &Series| (series.paint, series.label.into());
        let has_reference = matches!(self.shape, Shape::SpeedUps(_));
        Some(Svg {
            title: self.title.clone(),
            width: layout.right + RIGHT,
            height: HEIGHT,
            drawing: html! {
                (self.axes(&layout))
                @for (index, series) in self.series.iter().enumerate() {
                    (self.marks(&layout, index, series))
                }
                @if let Some([x1, y1, x2, y2]) = self.reference(&layout) {
                    line stroke=(INK) stroke-dasharray="4 3" x1=(x1) y1=(y1) x2=(x2) y2=(y2) {}
                }
            },
            legend: self.series.iter().map(key).collect(),
            notes: Vec::from_iter(
                has_reference.then(|| "The dashed line is linear speed-up.".into()),
            ),
        })
    }

    /// The ends of the dashed line, which stops at the top of the plot.
    fn reference(&self, layout: &Layout) -> Option<[f64; 4]> {
        let one = layout.y(1.0);
        match &self.shape {
            Shape::Ratios => Some([LEFT, one, layout.right, one]),
            Shape::SpeedUps(numbers) => {
                let ideal = numbers.last()? / numbers[0];
                let end = ideal.min(layout.step * layout.steps as f64);
                let (first, last) = (layout.centres[0], layout.centres.last()?);
                let x = first + (last - first) * (end - 1.0) / (ideal - 1.0);
                (ideal > 1.0).then(|| [first, one, pixel(x), layout.y(end)])
            }
            _ => None,
        }
    }

    fn layout(&self) -> Option<Layout> {
        let points = || {
            self.series
                .iter()
                .flat_map(|series| series.points.iter().flatten())
        };
        let highest = points().map(|point| point.mean).reduce(f64::max);
        let highest = highest.filter(|highest| *highest > 0.0)?;
        let ends = points().filter_map(|point| Some(point.interval?.1.min(highest * HEADROOM)));
        let parity = matches!(self.shape, Shape::Ratios | Shape::SpeedUps(_)).then_some(1.0);
        let (step, steps) = ticks(ends.chain(parity).fold(highest, f64::max));

        let count = self.places.len() as f64;
        let longest = self.places.iter().map(|name| name.chars().count()).max()?;
        let mut slot = (longest + 1) as f64 * LETTER_WIDTH;
        let shares: Vec<f64> = match &self.shape {
            Shape::Lines(numbers) | Shape::SpeedUps(numbers) => {
                slot = slot.max(self.series.len().min(10) as f64 * LINE_ROOM / count);
                let (first, span) = (numbers[0], numbers[numbers.len() - 1] - numbers[0]);
                let share = |number: &f64| {
                    if span > 0.0 {
                        (number - first) / span
                    } else {
                        0.5
                    }
                };
                numbers
                    .iter()
                    .map(|number| 0.06 + 0.88 * share(number))
                    .collect()
            }
            _ => {
                slot = slot.max((self.series.len() + 1) as f64 * BAR_WIDTH);
                (0..self.places.len())
                    .map(|place| (place as f64 + 0.5) / count)
                    .collect()
            }
        };
        let width = (slot * count).max(LEAST_WIDTH);
        Some(Layout {
            right: LEFT + width,
            bottom: HEIGHT - if self.x_title.is_empty() { 24.0 } else { 42.0 },
            centres: shares
                .iter()
                .map(|share| pixel(LEFT + share * width))
                .collect(),
            step,
            steps,
        })
    }

    fn axes(&self, layout: &Layout) -> Markup {
        let decimals = decimals(layout.step);
        // Numbers can crowd together, and then only those with room are named.
        let mut taken_to = f64::MIN;
        let named = iter::zip(&self.places, &layout.centres).filter(|(name, x)| {
            let half = name.chars().count() as f64 * LETTER_WIDTH / 2.0;
            let has_room = **x - half >= taken_to;
            taken_to = if has_room { **x + half } else { taken_to };
            has_room
        });
        html! {
            @for value in (0..=layout.steps).map(|tick| tick as f64 * layout.step) {
                @let y = layout.y(value);
                line stroke=(GRID) x1=(LEFT) x2=(layout.right) y1=(y) y2=(y) {}
                text x=(LEFT - 6.0) y=(y + 4.0) text-anchor="end" { (format!("{value:.decimals$}")) }
            }
            @for (name, x) in named {
                text x=(x) y=(layout.bottom + 16.0) text-anchor="middle" { (name) }
            }
            text x=((LEFT + layout.right) / 2.0) y=(HEIGHT - 6.0) text-anchor="middle" { (self.x_title) }
            text transform=(format!("translate(12 {}) rotate(-90)", (TOP + layout.bottom) / 2.0))
                text-anchor="middle" { (self.y_title) }
        }
    }

    fn marks(&self, layout: &Layout, index: usize, series: &Series) -> Markup {
        let is_line = matches!(self.shape, Shape::Lines(_) | Shape::SpeedUps(_));
        // Side by side, so that no interval hides another.
        let from_middle = index as f64 - (self.series.len() - 1) as f64 / 2.0;
        let x = |place: usize| {
            pixel(layout.centres[place] + from_middle * if is_line { 2.0 } else { BAR_WIDTH })
        };
        let (colour, opacity) = series.paint;
        html! {
            g fill=(colour) stroke=(colour) opacity=(opacity) {
                @for (place, point) in series.points.iter().enumerate() {
                    @if let Some(point) = point {
                        @let y = layout.y(point.mean);
                        @let hint = html! { title { (series.label) ", " (self.places[place]) ": " (point) } };
                        @if is_line {
                            // A failed case leaves a gap.
                            @if let Some(Some(next)) = series.points.get(place + 1) {
                                line stroke-width="1.5" x1=(x(place)) y1=(y) x2=(x(place + 1)) y2=(layout.y(next.mean)) {}
                            }
                            circle cx=(x(place)) cy=(y) r="3" { (hint) }
                        } @else {
                            rect.bar x=(pixel(x(place) - BAR_WIDTH / 2.0 + 1.0)) y=(y) width=(BAR_WIDTH - 2.0)
                                height=(pixel(layout.bottom - y)) stroke="none" { (hint) }
                        }
                        @if let Some((low, high)) = point.interval {
                            path.interval fill="none" stroke=[(!is_line).then_some("#444444")]
                                d=(whisker(x(place), layout.y(low), layout.y(high))) {}
                        }
                    }
                }
            }
        }
    }
}

/// An end that runs off the top has no cap.
fn whisker(x: f64, low: f64, high: f64) -> String {
    let cap = if high > TOP { "m-3 0h6" } else { "" };
    format!("M{x} {low}m-3 0h6m-3 0V{high}{cap}")
}

/// A round step, and how many of it, at most 6, reach `highest`.
pub fn ticks(highest: f64) -> (f64, usize) {
    let least = highest / 6.0;
    let power = 10f64.powf(least.log10().floor());
    let round = [1.0, 2.0, 5.0]
        .into_iter()
        .find(|round| round * power >= least);
    let step = round.unwrap_or(10.0) * power;
    (step, (highest / step).ceil().min(6.0) as usize)
}

/// How many tell the ticks of a round `step` apart.
pub fn decimals(step: f64) -> usize {
    (-step.log10().floor()).max(0.0) as usize
}

pub fn pixel(position: f64) -> f64 {
    (position * 10.0).round() / 10.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_axis_ends_on_the_first_round_step_above_the_highest_point() {
        for (highest, step, steps) in [
            (1.0, 0.2, 5),
            (1.25, 0.5, 3),
            (5900.0, 1000.0, 6),
            (0.031, 0.01, 4),
        ] {
            let found = ticks(highest);
            assert!(
                (found.0 / step - 1.0).abs() < 1e-9 && found.1 == steps,
                "{highest}: {found:?}"
            );
        }
    }
}
