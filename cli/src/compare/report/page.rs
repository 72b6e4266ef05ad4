//! A page that loads nothing and runs no script. `maud` escapes every name.

use maud::{html, Markup, PreEscaped, DOCTYPE};

use super::chart::Chart;
use super::svg::Svg;

pub struct Page {
    pub title: String,
    pub heading: String,
    pub preface: Vec<String>,
    pub warnings: Vec<String>,
    /// Those with nothing in them are left out.
    pub sections: Vec<Section>,
}

pub struct Section {
    pub id: &'static str,
    pub title: &'static str,
    pub before: Markup,
    pub figures: Vec<Svg>,
    pub after: Markup,
}

impl Section {
    pub fn text(id: &'static str, title: &'static str, text: Markup) -> Self {
        Self {
            id,
            title,
            before: text,
            figures: Vec::new(),
            after: Markup::default(),
        }
    }

    pub fn of(id: &'static str, title: &'static str, charts: Vec<Chart>) -> Self {
        Self {
            figures: charts.iter().filter_map(Chart::draw).collect(),
            ..Self::text(id, title, Markup::default())
        }
    }

    fn is_empty(&self) -> bool {
        self.before.0.is_empty() && self.figures.is_empty() && self.after.0.is_empty()
    }
}

impl Page {
    /// Each figure gets the note, since it may be shown without the page.
    pub fn with_note(mut self, note: Option<&str>) -> Self {
        for figure in self.sections.iter_mut().flat_map(|one| &mut one.figures) {
            figure.notes.extend(note.map(String::from));
        }
        self
    }

    /// Each with the id of its section.
    pub fn figures(&self) -> impl Iterator<Item = (&str, &Svg)> {
        let sections = self.sections.iter();
        sections.flat_map(|section| section.figures.iter().map(|figure| (section.id, figure)))
    }

    pub fn html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { (self.heading) }
                    p { @for line in &self.preface { (line) br; } }
                    @if !self.warnings.is_empty() {
                        ul #warnings { @for warning in &self.warnings { li { (warning) } } }
                    }
                    @for section in self.sections.iter().filter(|section| !section.is_empty()) {
                        section id=(section.id) {
                            h2 { (section.title) }
                            (section.before)
                            @if !section.figures.is_empty() {
                                div.figures { @for figure in &section.figures { (figure) } }
                            }
                            (section.after)
                        }
                    }
                }
            }
        };
        page.into_string() + "\n"
    }
}
