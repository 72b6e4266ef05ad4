//! `MMTK_TIMELINE_FILE`, the records of collections, and the measure of parallelism.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use mmtk::memory_manager::add_work_packet;
use mmtk::scheduler::{GCWork, GCWorker, WorkBucketStage};
use mmtk::MMTK;
use numagc_test_vm::*;
use serde_json::{json, Value};

use crate::statistics::statistics_of;

const CELL: Shape = Shape {
    kind: Kind::Record,
    fields: 2,
    bytes: 64,
};
const CELLS: usize = 1 << 19;

/// With an eden that holds all the cells.
fn config(plan: &str, workers: usize) -> Config {
    Config::new(plan)
        .flavour(Flavour::Extended)
        .heap(256 * MIB, 256 * MIB)
        .option("nursery", format!("Fixed:{}", 128 * MIB))
        .option("threads", workers)
}

/// The statistics and the timeline that a run of `body` leaves; `None` in that run.
fn files_of(config: Config, name: &str, body: impl FnOnce(&mut Thread)) -> Option<[Value; 2]> {
    let parent = match Case::is_parent() {
        true => std::process::id(),
        false => std::os::unix::process::parent_id(),
    };
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name} of {parent}.json"));
    let statistics = statistics_of(config.option("timeline_file", path.display()), name, body)?;
    let timeline = serde_json::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
    fs::remove_file(path).unwrap();
    Some([statistics, timeline])
}

/// Puts cells at root 0, of which number `n` refers to those that `children` gives.
fn build(thread: &mut Thread, children: fn(usize) -> [usize; 2]) {
    let cells = Vec::from_iter((0..CELLS).map(|_| thread.allocate(CELL)));
    assert_eq!(collections().total(), 0, "the cells would have moved");
    for (index, &cell) in cells.iter().enumerate() {
        for (field, child) in children(index).into_iter().enumerate() {
            thread.store(cell, field, cells.get(child).copied());
        }
    }
    thread.root(0).set(Some(cells[0]));
}

fn tree(index: usize) -> [usize; 2] {
    [2 * index + 1, 2 * index + 2]
}

/// Every other cell is a leaf, so the trace often has two edges, but never two long paths.
fn list(index: usize) -> [usize; 2] {
    match index % 2 {
        0 => [index + 1, index + 2],
        _ => [CELLS; 2],
    }
}

fn parallelism(config: Config, name: &str, body: impl FnOnce(&mut Thread)) -> Option<f64> {
    let [statistics, _] = files_of(config, name, body)?;
    let of = |kind: &str| statistics["parallelism"][kind].as_f64();
    Some(of("young").or(of("full")).unwrap())
}

#[test]
fn a_list_is_serial_and_a_tree_is_not_however_many_workers_there_are() {
    for (plan, workers, nodes) in [
        ("NAPS", 1, 1),
        ("NAPS", 4, 1),
        ("NumaGiC", 4, 2),
        ("BIBOP", 2, 1),
    ] {
        let [list, tree] = [("list", list as fn(_) -> _), ("tree", tree)].map(|(name, shape)| {
            let config = config(plan, workers).option("numa_topology", format!("virtual:{nodes}"));
            parallelism(config, &format!("{plan} {workers} {name}"), |thread| {
                build(thread, shape);
                thread.collect(Scope::Young);
            })
        });
        if let Some((list, tree)) = list.zip(tree) {
            assert!((1.0..1.5).contains(&list), "{plan} {workers}: {list}");
            assert!(tree > 5.0, "{plan} {workers}: {tree}");
        }
    }
}

/// Runs for so much CPU time, or sleeps for that long.
struct Step {
    time: Duration,
    sleeps: bool,
}

impl GCWork<TestVm> for Step {
    fn do_work(&mut self, _: &mut GCWorker<TestVm>, _: &'static MMTK<TestVm>) {
        let cpu_time = || {
            let mut time = libc::timespec {
                tv_sec: 0,
                tv_nsec: 0,
            };
            // SAFETY: `time` can be written.
            unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
            Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
        };
        let end = cpu_time() + self.time;
        if self.sleeps {
            std::thread::sleep(self.time);
        }
        while !self.sleeps && cpu_time() < end {}
    }
}

#[test]
fn steps_of_one_stage_add_work_those_of_two_add_span_and_sleep_adds_neither() {
    use WorkBucketStage::{Closure, Release};
    for (plan, stages, sleeps, work, span) in [
        ("NAPS", [Closure, Closure], false, 2, 1),
        ("NAPS", [Closure, Release], false, 2, 2),
        ("NAPS", [Closure, Release], true, 0, 0),
        ("GenImmix", [Closure, Closure], false, 2, 1),
        ("GenImmix", [Closure, Release], false, 2, 2),
    ] {
        let name = format!("{plan} {stages:?} {sleeps}");
        let time = Duration::from_millis(200);
        let files = files_of(Config::new(plan).option("threads", 1), &name, |thread| {
            for stage in stages {
                add_work_packet(mmtk(), stage, Step { time, sleeps });
            }
            thread.collect(Scope::Young);
        });
        if let Some([statistics, _]) = files {
            let record = &statistics["records"][0];
            let steps = |field: &str| (record[field].as_f64().unwrap() / 200.0).round() as u32;
            assert_eq!(
                (steps("work_ms"), steps("span_ms")),
                (work, span),
                "{name}: {record}"
            );
        }
    }
}

#[test]
fn the_timeline_has_a_row_for_each_worker_in_its_node_with_slices_inside_the_pauses() {
    for (plan, phases) in [
        ("NumaGiC", &["Copying", "Marking", "Termination"][..]),
        ("GenImmix", &["ScheduleCollection"]),
    ] {
        let config = config(plan, 4).option("numa_topology", "virtual:2");
        let Some([statistics, timeline]) = files_of(config, plan, |thread| {
            build(thread, tree);
            thread.collect(Scope::Young);
            thread.collect(Scope::Full);
        }) else {
            continue;
        };
        let events = timeline["traceEvents"].as_array().unwrap();
        let title = |kind: &str, field: &str, id: &Value| {
            let is_it = |event: &&Value| event["name"] == kind && event[field] == *id;
            events.iter().find(is_it).unwrap()["args"]["name"]
                .as_str()
                .unwrap()
        };
        let mut rows = BTreeMap::<_, Vec<_>>::new();
        for event in events.iter().filter(|event| event["ph"] == "X") {
            let row = (
                title("process_name", "pid", &event["pid"]),
                title("thread_name", "tid", &event["tid"]),
            );
            let nanos = |field: &str| (event[field].as_f64().unwrap() * 1e3).round() as u64;
            let slice = (
                nanos("ts"),
                nanos("ts") + nanos("dur"),
                event["name"].as_str().unwrap(),
            );
            rows.entry(row).or_default().push(slice);
        }
        let pauses = rows.remove(&("Collector", "Pauses")).unwrap();
        assert_eq!([pauses[0].2, pauses[1].2], ["Pause Young", "Pause Full"]);
        for ((node, worker), slices) in &rows {
            let ordinal: usize = worker.strip_prefix("Worker ").unwrap().parse().unwrap();
            assert_eq!(*node, format!("Node {}", ordinal % 2));
            assert!(slices.windows(2).all(|pair| pair[0].1 <= pair[1].0));
            for &(start, end, _) in slices {
                assert!(pauses
                    .iter()
                    .any(|pause| pause.0 <= start && end <= pause.1));
            }
        }
        for phase in phases {
            let in_records = statistics["records"].to_string().contains(phase);
            assert!(in_records, "{plan} has no {phase}");
        }
        assert!(rows.values().flatten().any(|slice| slice.2 == phases[0]));
        let longest = pauses.iter().map(|pause| pause.1 - pause.0).max().unwrap();
        assert_eq!(
            statistics["longest_pause"]["pause_ms"],
            longest as f64 / 1e6
        );
    }
}

#[test]
fn records_count_the_bytes_of_each_collection_by_node() {
    let config = config("NumaGiC", 2).option("numa_topology", "virtual:2");
    let Some(file) = statistics_of(config, "bytes", |thread| {
        build(thread, tree);
        thread.collect(Scope::Young);
        thread.collect(Scope::Full);
        thread.root(0).set(None);
        thread.collect(Scope::Full);
    }) else {
        return;
    };
    let records = file["records"].as_array().unwrap();
    let kinds = Vec::from_iter(records.iter().map(|record| record["kind"].clone()));
    assert_eq!(kinds, ["young", "full", "full"]);
    let sum = |record: usize, flow: &str| {
        let by_node = records[record][flow].as_array().unwrap();
        assert_eq!(by_node.len(), 2);
        by_node
            .iter()
            .map(|bytes| bytes.as_i64().unwrap())
            .sum::<i64>()
    };
    let live = (CELLS * CELL.bytes) as i64;
    assert_eq!(sum(0, "copied") + sum(0, "promoted"), live);
    assert_eq!(
        [sum(0, "marked"), sum(1, "marked"), sum(2, "marked")],
        [0, live, 0]
    );
    assert_eq!(sum(1, "promoted"), sum(0, "copied"));
    assert!(sum(0, "freed").abs() < live / 16, "{}", records[0]);
    assert!(
        (live..live + live / 16).contains(&sum(2, "freed")),
        "{}",
        records[2]
    );
    assert_eq!(file["parallelism"], json!({"young": null, "full": null}));
    assert!(records[0]["span_ms"].is_null() && file["longest_pause"].is_null());
}

#[test]
fn a_timeline_that_cannot_be_written_stops_start_up() {
    let path = format!("{}/one file.json", env!("CARGO_TARGET_TMPDIR"));
    for (timeline, words) in [
        ("no such folder/t.json", "timeline_file"),
        (&path, "the same file"),
    ] {
        let case = Case::new(words).env("MMTK_TIMELINE_FILE", timeline);
        case.env("MMTK_STATS_FILE", &path)
            .stops_with(&[words], || drop(Config::new("NAPS").start()));
    }
}
