//! What a comparison keeps of MMTk's statistics file.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::longest_pause::{LongestPause, TracedPause};

pub struct StatsFile {
    /// Every field but `records` and `longest_pause`; `None` if the file is missing or unfinished.
    pub figures: Option<Value>,
    pub longest_pause: Option<LongestPause>,
}

#[derive(Deserialize)]
struct Fields<Pause> {
    /// It can be hundreds of megabytes. Naming it keeps it out of the buffer behind `flatten`.
    #[serde(default, rename = "records")]
    _records: IgnoredAny,
    longest_pause: Option<Pause>,
    #[serde(flatten)]
    figures: Map<String, Value>,
}

impl StatsFile {
    pub fn read(path: &Path) -> Self {
        if let Some(fields) = parse::<TracedPause>(path) {
            return Self {
                figures: Some(fields.figures.into()),
                longest_pause: fields.longest_pause.and_then(LongestPause::of),
            };
        }
        // A pause in a form that we do not know must not cost the run its other figures.
        Self {
            figures: parse::<IgnoredAny>(path).map(|fields| fields.figures.into()),
            longest_pause: None,
        }
    }
}

fn parse<Pause: DeserializeOwned>(path: &Path) -> Option<Fields<Pause>> {
    serde_json::from_reader(BufReader::new(File::open(path).ok()?)).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> StatsFile {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        StatsFile::read(file.path())
    }

    #[test]
    fn the_records_are_skipped_and_never_built() {
        // serde_json refuses to build a value this deep, but can skip it.
        let records = "[".repeat(1000) + &"]".repeat(1000);
        let file = read(&format!(r#"{{"plan":"NAPS","records":{records}}}"#));
        assert_eq!(file.figures, Some(json!({ "plan": "NAPS" })));
    }

    #[test]
    fn a_pause_that_cannot_be_drawn_leaves_the_other_figures() {
        for pause in [
            "null",
            r#"{"rows":7}"#,
            r#"{"kind":"young","cause":null,"pause_ms":0,"rows":[]}"#,
        ] {
            let file = read(&format!(r#"{{"longest_pause":{pause},"nodes":2}}"#));
            assert_eq!(file.figures, Some(json!({ "nodes": 2 })), "{pause}");
            assert!(file.longest_pause.is_none(), "{pause}");
        }
    }

    #[test]
    fn an_unfinished_file_has_no_figures() {
        assert_eq!(read(r#"{"plan":"NAPS","records":[{"#).figures, None);
    }
}
