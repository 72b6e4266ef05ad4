//! `MMTK_STATS_FILE`.

use std::fs;
use std::path::Path;

use numagc_test_vm::*;
use serde_json::{json, Value};

use crate::heap_size::grow_list;

/// The file that a run of three young collections and two full ones leaves.
fn statistics(config: Config, name: &str) -> Option<Value> {
    statistics_of(config.option("threads", 3), name, |thread| {
        grow_list(thread, 0, MIB);
        (0..3).for_each(|_| thread.collect(Scope::Young));
        (0..2).for_each(|_| thread.collect(Scope::Full));
    })
}

/// The file that a run of `body` leaves; `None` in that run.
pub fn statistics_of(config: Config, name: &str, body: impl FnOnce(&mut Thread)) -> Option<Value> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let folder = folder.join(format!("{name}, {}", std::process::id()));
    if Case::is_parent() {
        fs::create_dir_all(&folder).unwrap();
    }
    let pattern = folder.join("%p.json");
    let case = Case::new(name).env("MMTK_STATS_FILE", pattern.to_str().unwrap());
    case.passes(|| body(&mut config.start()));
    Case::is_parent().then(|| {
        let file = fs::read_dir(&folder).unwrap().next();
        let file = file.expect("the run wrote a file").unwrap().path();
        let process_id = file.file_stem().unwrap().to_str().unwrap();
        assert!(process_id.parse::<u32>().is_ok(), "{file:?}");
        let text = fs::read_to_string(file).unwrap();
        fs::remove_dir_all(folder).unwrap();
        serde_json::from_str(&text).unwrap()
    })
}

fn assert_complete(file: &Value) {
    let fields = "format plan scheduler nodes virtual workers gc_cpu_ms \
        collections/young collections/full pause_ms/total pause_ms/max pause_ms/p50 pause_ms/p99 \
        steals/attempts steals/failed steals/remote \
        locality/gc_access locality/spatial locality/copy locality/imbalance \
        messages/sent messages/received refills/total refills/foreign";
    for field in fields.split_whitespace() {
        let found = file.pointer(&format!("/{field}"));
        assert!(found.is_some(), "no {field} in {file}");
    }
    assert_eq!(file["workers"], 3);
    assert_eq!(file.get("concurrent"), Some(&Value::Null));
    assert_eq!(file["collections"], json!({"young": 3, "full": 2}));
    let pause = |name: &str| file["pause_ms"][name].as_f64().unwrap();
    assert!(0.0 < pause("p50") && pause("p50") <= pause("p99"), "{file}");
    assert!(pause("p99") <= pause("max") && pause("max") < pause("total"));
    assert!(file["gc_cpu_ms"].as_f64().unwrap() > 0.0);
    for uncounted in ["gc_access", "spatial", "copy"] {
        assert!(file["locality"][uncounted].is_null(), "{file}");
    }
    assert_eq!(
        file["messages"],
        json!({"sent": null, "received": null, "matrix": null})
    );
}

#[test]
fn the_statistics_file_has_every_field_and_null_for_what_was_not_counted() {
    let config = Config::new("NAPS").option("numa_topology", "virtual:2");
    let Some(file) = statistics(config, "naps") else {
        return;
    };
    assert_complete(&file);
    assert_eq!(file["plan"], "NAPS");
    assert_eq!(
        (&file["nodes"], &file["virtual"]),
        (&json!(2), &json!(true))
    );
    assert!(file["refills"]["total"].as_u64() > Some(0), "{file}");
}

#[test]
fn a_built_in_plan_writes_the_statistics_file_too() {
    let Some(file) = statistics(Config::new("GenImmix"), "built-in") else {
        return;
    };
    assert_complete(&file);
    assert_eq!(file["plan"], "GenImmix");
    assert_eq!(file["scheduler"], "stock");
    assert_eq!(file["refills"], json!({"total": null, "foreign": null}));
}
