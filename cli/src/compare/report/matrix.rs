//! The references that each node sent to each other, as a shaded grid.

use maud::html;

use super::colours::OKABE_ITO;
use super::svg::{Svg, LETTER_WIDTH};
use super::traffic::Traffic;

const LEFT: f64 = 56.0;
const ROW: f64 = 22.0;
const LEAST_WIDTH: f64 = 360.0;

/// `None` unless messages were counted between several nodes.
pub fn draw(title: String, traffic: &Traffic) -> Option<Svg> {
    let matrix = traffic.matrix.as_ref().filter(|matrix| matrix.len() > 1)?;
    let most = matrix.iter().flatten().copied().fold(1.0, f64::max);
    let column = (format!("{most:.0}").len().max("to 00".len()) + 2) as f64 * LETTER_WIDTH;
    let left = |node: usize| LEFT + node as f64 * column;
    let top = |node: usize| (node + 1) as f64 * ROW;
    let cell = |to: usize, top: f64, text: String| {
        html! { text x=(left(to + 1) - 6.0) y=(top + 15.0) text-anchor="end" { (text) } }
    };
    Some(Svg {
        title,
        width: left(matrix.len()).max(LEAST_WIDTH),
        height: top(matrix.len()) + 4.0,
        drawing: html! {
            @for to in 0..matrix.len() { (cell(to, 0.0, format!("to {to}"))) }
            @for (from, row) in matrix.iter().enumerate() {
                text y=(top(from) + 15.0) { "from " (from) }
                @for (to, sent) in row.iter().enumerate() {
                    rect x=(left(to)) y=(top(from)) width=(column) height=(ROW) fill=(OKABE_ITO[5])
                        opacity=(format!("{:.2}", sent / most)) {}
                    (cell(to, top(from), format!("{sent:.0}")))
                }
            }
        },
        legend: Vec::new(),
        notes: vec![format!(
            "References sent in a mean run, counted on {}.",
            traffic.topology()
        )],
    })
}
