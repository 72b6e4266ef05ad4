//! Files that an earlier release wrote, which every later one must open with the same figures.

use std::collections::HashMap;
use std::fs;

use serde_json::Value;

use crate::stand_in::{Reply, StandIn};

const RESULTS: &str = include_str!("stored/format-1/results.json");
const STATS: &str = include_str!("stored/format-1/stats.json");
/// What `--csv` made of the results in that release.
const FIGURES: &str = include_str!("stored/format-1/figures.csv");

fn records(text: &str) -> Vec<HashMap<String, String>> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

/// Later releases may add records and columns.
fn assert_has_the_figures(csv: &str) {
    let agree = |old: &str, new: &str| match (old.parse::<f64>(), new.parse::<f64>()) {
        (Ok(old), Ok(new)) => (old - new).abs() <= old.abs() * 1e-9,
        _ => old == new,
    };
    let (stored, shown) = (records(FIGURES), records(csv));
    assert!(stored.len() > 100);
    for old in stored {
        let is_same =
            |new: &HashMap<_, String>| old.iter().all(|(name, old)| agree(old, &new[name]));
        assert!(shown.iter().any(is_same), "{old:?}");
    }
}

#[test]
fn a_result_file_of_format_1_gives_the_same_figures_and_so_does_its_merged_copy() {
    let jdk = StandIn::new("");
    fs::write(jdk.path("old.json"), RESULTS).unwrap();
    for words in [
        "--show old.json --html old.html",
        "--merge old.json old.json --output new.json",
        "--show new.json",
    ] {
        let reply = Reply::success(jdk.numagc(&format!("compare {words} --csv -")));
        assert_has_the_figures(&reply.stdout);
    }
    assert_eq!(fs::read_to_string(jdk.path("old.json")).unwrap(), RESULTS);
}

#[test]
fn a_statistics_file_of_format_1_is_kept_whole_and_shown() {
    let jdk = StandIn::new(r#"cp "$home/../stats.json" "$MMTK_STATS_FILE""#);
    fs::write(jdk.path("stats.json"), STATS).unwrap();
    let reply = Reply::success(jdk.compare("--collectors NAPS --heap 64m --repetitions 1 --csv -"));
    let stats: Value = serde_json::from_str(STATS).unwrap();
    assert_eq!(jdk.saved()["runs"][0]["mmtk_stats"], stats);
    let records = records(&reply.stdout);
    let sent = records
        .iter()
        .find(|record| record["metric"] == "sent_0_to_1");
    assert_eq!(sent.unwrap()["value"], "475498.0");
}
