//! A figure as a whole SVG document, with its title, legend and notes. The same markup goes into a
//! page and into a file, so it depends on no style sheet.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use maud::{html, Markup, Render};

use super::colours::Paint;

pub const GRID: &str = "#e2e2e2";
pub const INK: &str = "#1a1a1a";
/// Of the axes' type, on average.
pub const LETTER_WIDTH: f64 = 7.0;
const TITLE_LETTER_WIDTH: f64 = 8.6;
const TITLE_LINE: f64 = 17.0;
const LINE: f64 = 15.0;
const MARGIN: f64 = 6.0;
const SWATCH: f64 = 10.0;
/// From the left of a swatch to its label.
const KEY_INDENT: f64 = 15.0;
const NAME_LETTERS: usize = 100;

pub struct Svg {
    pub title: String,
    /// Of the drawing, which has its origin at its own top left corner.
    pub width: f64,
    pub height: f64,
    pub drawing: Markup,
    pub legend: Vec<(Paint, String)>,
    pub notes: Vec<String>,
}

impl Render for Svg {
    fn render(&self) -> Markup {
        let room = self.width - MARGIN;
        let title = wrap(&self.title, room / TITLE_LETTER_WIDTH);
        let top = MARGIN + title.len() as f64 * TITLE_LINE;
        let (legend, below_legend) = self.legend(top + self.height);
        let notes = self.notes.iter();
        let notes = Vec::from_iter(notes.flat_map(|note| wrap(note, room / LETTER_WIDTH)));
        let width = self.width + MARGIN;
        let height = below_legend + notes.len() as f64 * LINE + MARGIN;
        let markup = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox=(format!("0 0 {width} {height}")) role="img" aria-label=(self.title)
                font-family="sans-serif" font-size="11" fill=(INK) {
                rect width=(width) height=(height) fill="#ffffff" {}
                text.title font-size="13" font-weight="bold" { (lines(&title, MARGIN, MARGIN, TITLE_LINE)) }
                g.drawing transform=(format!("translate({MARGIN} {top})")) { (self.drawing) }
                (legend)
                text.note fill="#555555" { (lines(&notes, MARGIN, below_legend, LINE)) }
            }
        };
        // XML has no way to write these, and a name can hold anything.
        let is_barred = |letter: char| letter < ' ' || matches!(letter, '\u{fffe}' | '\u{ffff}');
        maud::PreEscaped(markup.0.replace(is_barred, " "))
    }
}

impl Svg {
    /// The keys fill each line in turn. Also returns where they end.
    fn legend(&self, top: f64) -> (Markup, f64) {
        let most_letters = (self.width - MARGIN - KEY_INDENT) / LETTER_WIDTH;
        let (mut x, mut y, mut bottom) = (MARGIN, top, top);
        let mut keys = Vec::new();
        for (paint, label) in &self.legend {
            let text = wrap(label, most_letters);
            let width = KEY_INDENT + label.chars().map(letter_width).sum::<f64>();
            if x + width > self.width {
                (x, y) = (MARGIN, bottom);
            }
            keys.push(html! {
                g.key {
                    rect x=(x) y=(y + 2.0) width=(SWATCH) height=(SWATCH) fill=(paint.0) opacity=(paint.1) {}
                    text { (lines(&text, x + KEY_INDENT, y, LINE)) }
                }
            });
            x += width + SWATCH;
            bottom = y + text.len() as f64 * LINE;
        }
        (html! { @for key in keys { (key) } }, bottom)
    }
}

/// Names of collectors have many capitals, which the average does not allow for.
fn letter_width(letter: char) -> f64 {
    match letter {
        'a'..='z' | ' ' | '-' | ':' | '.' => LETTER_WIDTH - 0.5,
        _ => LETTER_WIDTH + 1.0,
    }
}

fn lines(lines: &[String], x: f64, top: f64, height: f64) -> Markup {
    html! {
        @for (index, line) in lines.iter().enumerate() {
            tspan x=(x) y=(top + (index + 1) as f64 * height - 4.0) { (line) }
        }
    }
}

/// Lines that join to `text` again. They break after a blank or a colon, unless a word fills one.
fn wrap(text: &str, most_letters: f64) -> Vec<String> {
    let most = (most_letters as usize).max(1);
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_inclusive([' ', ':']) {
        for piece in Vec::from_iter(word.chars()).chunks(most) {
            match lines.last_mut() {
                Some(line) if line.chars().count() + piece.len() <= most => line.extend(piece),
                _ => lines.push(String::from_iter(piece)),
            }
        }
    }
    lines
}

/// Writes each figure to a file in `folder` that is named for its group and its title.
pub fn write_all<'a>(
    folder: &Path,
    figures: impl IntoIterator<Item = (&'a str, &'a Svg)>,
) -> Result<()> {
    fs_err::create_dir_all(folder)?;
    let mut taken = HashSet::new();
    for (group, figure) in figures {
        let plain = file_stem(&format!("{group} {}", figure.title));
        let mut stem = plain.clone();
        for number in 2.. {
            if taken.insert(stem.clone()) {
                break;
            }
            stem = format!("{plain}-{number}");
        }
        super::file::replace(&folder.join(stem + ".svg"), figure.render().0 + "\n")?;
    }
    Ok(())
}

/// The letters and digits of `text`, with a hyphen between words.
pub fn file_stem(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut stem = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    stem.truncate(NAME_LETTERS);
    stem.to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_breaks_between_words_and_inside_only_those_that_fill_a_line() {
        assert_eq!(wrap("GC time: h2", 9.0), ["GC time: ", "h2"]);
        assert_eq!(wrap("a éééééééé b", 5.5), ["a ", "ééééé", "ééé b"]);
        assert_eq!(wrap("", 5.0), [""; 0]);
    }
}
