//! The HTML report, as Chromium lays it out.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{json, Value};

use crate::stand_in::{Reply, StandIn, COUNTING};

const NAME: &str = "\"><img/src=x>&amp;";
const NAPS: &str = "NAPS:-Da=</title></svg><marquee>";

/// See inspect.html for the account that it returns.
pub fn open_report(jdk: &StandIn) -> Value {
    numagc::packages::install(&["chromium", "fonts-dejavu-core"]).unwrap();
    fs::write(jdk.path("inspect.html"), include_str!("inspect.html")).unwrap();
    let mut chromium = Command::new("chromium");
    chromium.current_dir(jdk.path("")).args([
        "--headless",
        "--disable-gpu",
        "--user-data-dir=profile",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        "--dump-dom",
    ]);
    // Chromium's sandbox does not start as root.
    if fs::metadata("/proc/self").unwrap().uid() == 0 {
        chromium.arg("--no-sandbox");
    }
    chromium.arg(jdk.path("inspect.html"));
    let page = Reply::success(chromium).stdout;
    let body = page
        .split_once("<body>")
        .and_then(|(_, rest)| rest.split_once("</body>"));
    serde_json::from_str(body.expect(&page).0).expect(&page)
}

fn numbers(array: &Value) -> Vec<f64> {
    serde_json::from_value(array.clone()).unwrap()
}

#[test]
fn the_report_draws_its_figures_loads_nothing_and_keeps_names_as_text() {
    let jdk = StandIn::new(&format!(
        "pause=$((768 / heap / threads)); {COUNTING} && pause=$((pause * 2))
         [ $collector$heap = G164 ] && exit 1"
    ));
    let command = jdk.own(&format!(
        "--collectors Parallel,{NAPS},G1 --heap 64m,128m --threads 1,2 --repetitions 2 \
         --html report.html --name {NAME} -- Main"
    ));
    Reply::failure(command, "runs failed");
    let page = open_report(&jdk);

    assert_eq!([&page["foreign"], &page["fetched"], &page["cut"]], [0; 3]);
    assert_eq!(page["collapse"], "collapse", "the style sheet applies");
    let rows = &page["ratios"]["rows"];
    assert_eq!(rows[1][0], format!("{NAME}, heap 64 MiB, GC threads 1"));
    assert_eq!([&rows[3][0], &rows[3][2]], [NAPS, "2.00 [2.00, 2.00]"]);
    assert!(rows[4][1].as_str().unwrap().starts_with("crash in round 1"));

    let chart = |section: &str, title: &str| {
        let charts = page[section]["charts"].as_array().unwrap();
        let is_wanted = |chart: &&Value| chart["title"].as_str().unwrap().starts_with(title);
        charts.iter().find(is_wanted).expect(title).clone()
    };
    let ratios = chart("ratios", "GC time: heap 128 MiB");
    let bars = numbers(&ratios["bars"]);
    assert!(
        bars[1] > 20.0 && (bars[0] / bars[1] - 2.0).abs() < 0.01,
        "{ratios}"
    );
    assert_eq!(
        (&ratios["legend"], &ratios["whiskers"]),
        (&json!([NAPS, "G1"]), &json!(2))
    );

    // GC time falls as the heap grows, and G1 has no figure in the smaller heap.
    let dots = numbers(&chart("heap", &format!("GC time: {NAME}"))["dots"]);
    assert!(
        dots.len() == 5 && dots[0] < dots[1] && dots[2] < dots[0],
        "{dots:?}"
    );
    // Twice the threads halve it under both collectors, so their speed-ups rise alike.
    let dots = numbers(&chart("scaling", &format!("speed-up in GC time: {NAME}"))["dots"]);
    assert!(dots[0] > dots[1] && dots[..2] == dots[2..], "{dots:?}");
    assert_eq!(numbers(&chart("pauses", NAME)["bars"]).len(), 2 * 4);
    assert_eq!(
        page["locality"]["rows"][2],
        json!([NAPS, "2 virtual nodes", "0.75", "-", "-", "-", "-"])
    );
    assert_eq!(
        chart("traffic", "messages of NAPS")["labels"],
        json!(["to 0", "to 1", "from 0", "0", "70", "from 1", "9", "0"])
    );
    assert_eq!(page["latency"], Value::Null, "an empty section is left out");
}
