//! `--svg`, and what `numagc locality` writes.

use std::fs;

use crate::stand_in::{Reply, StandIn};

/// The text of the one file in `folder` whose name starts so.
fn figure(jdk: &StandIn, folder: &str, start: &str) -> String {
    let files = fs::read_dir(jdk.path(folder)).unwrap().map(Result::unwrap);
    let found =
        Vec::from_iter(files.filter(|file| file.file_name().to_str().unwrap().starts_with(start)));
    assert_eq!(found.len(), 1, "{start}: {found:?}");
    fs::read_to_string(found[0].path()).unwrap()
}

/// The colour of the label's key in the legend.
fn colour(figure: &str, label: &str) -> String {
    let mut keys = figure.split("class=\"key\"").skip(1);
    let key = keys
        .find(|key| key.contains(&format!(">{label}<")))
        .expect(label);
    key.split("fill=\"").nth(1).unwrap()[..7].into()
}

#[test]
fn each_plot_of_the_page_is_a_whole_file_and_scaling_is_a_speed_up() {
    let jdk = StandIn::new(
        "pause=$((48 / threads)); [ $collector = NAPS ] && pause=$((96 / threads / threads))",
    );
    Reply::success(
        jdk.compare("--heap 64m --threads 1,4 --repetitions 2 --html page.html --svg figures"),
    );
    let page = fs::read_to_string(jdk.path("page.html")).unwrap();
    let files = Vec::from_iter(fs::read_dir(jdk.path("figures")).unwrap());
    assert_eq!(files.len(), page.matches("<svg").count());
    for file in files {
        assert!(page.contains(fs::read_to_string(file.unwrap().path()).unwrap().trim_end()));
    }

    let scaling = figure(&jdk, "figures", "scaling-speed-up-in-gc-time-tree");
    assert!(scaling.starts_with("<svg xmlns=\"http://www.w3.org/2000/svg\""));
    for text in [
        ">speed-up in GC time: tree",
        "NAPS, 1: 1.00 [",
        "NAPS, 4: 16.00 [",
        "Parallel, 4: 4.00 [",
    ] {
        assert!(scaling.contains(text), "no `{text}` in {scaling}");
    }
    for empty in [
        "Time against heap size",
        "Locality",
        "Traffic",
        "Latency",
        "Longest pauses",
    ] {
        assert!(!page.contains(empty), "{empty}");
    }
}

#[test]
fn a_collector_has_one_colour_in_different_comparisons() {
    let [first, second] = [
        "NAPS,G1,NAPS:verify=true",
        "NAPS:verify=true,Serial,Parallel,NAPS",
    ]
    .map(|list| {
        let jdk = StandIn::new("");
        Reply::success(jdk.compare(&format!(
            "--collectors {list} --heap 64m --repetitions 1 --svg f"
        )));
        let pauses = figure(&jdk, "f", "pauses");
        ["NAPS", "NAPS:verify=true"].map(|label| colour(&pauses, label))
    });
    assert_eq!(first, second);
    assert_ne!(first[0], first[1]);
}

#[test]
fn a_name_reaches_neither_the_markup_nor_the_path_of_a_figure() {
    let jdk = StandIn::new("");
    let words = "--heap 64m --repetitions 1 --svg f --name ../</text>\u{ffff}& -- Main";
    Reply::success(jdk.own(words));
    assert!(figure(&jdk, "f", "pauses-text-heap").contains("../&lt;/text&gt; &amp;"));
}

#[test]
fn a_folder_for_figures_that_cannot_be_written_is_refused_before_any_run() {
    let jdk = StandIn::new("");
    Reply::failure(
        jdk.compare("--heap 64m --svg jdk/behaviour"),
        "--svg cannot write in",
    );
    assert_eq!(jdk.calls(), [""; 0]);
}

#[test]
fn locality_writes_a_page_with_the_workers_that_ran_and_warns_of_one_node() {
    let jdk = StandIn::with_every_plan("");
    let locality = |words: &str| {
        Reply::success(jdk.numagc(&format!(
            "locality --java-home jdk --workloads tree --heap 64m {words}"
        )))
    };
    let reply = locality("--topology virtual:5 --html page.html --svg f --output five.json");
    let page = fs::read_to_string(jdk.path("page.html")).unwrap();
    for text in [&reply.stdout, &page] {
        assert!(
            text.contains("virtual topology of 5 nodes, with 5 workers"),
            "{text}"
        );
        assert!(text.contains("0.88") && text.contains("0.75") && !text.contains("only one node"));
    }
    assert_eq!(jdk.json("five.json")["cases"][0]["threads"], 5);
    assert!(figure(&jdk, "f", "locality-gc-access").contains("Virtual topology"));

    let reply = locality("--topology virtual:1");
    assert!(reply.stderr.contains("only one node") && reply.stdout.contains("only one node"));
}
