use std::fs;

use crate::stand_in::{Reply, StandIn};

const WORDS: &str = "--collectors naps,G1 --heap 64m --repetitions 2";

#[test]
fn an_interrupted_comparison_keeps_its_runs_and_makes_only_the_rest() {
    // The script's parent is the numagc that this test started.
    let jdk = StandIn::new("[ $call = 3 ] && kill -KILL $PPID && exec sleep 600");
    assert!(!Reply::of(jdk.compare(WORDS)).succeeded);
    let before = jdk.saved()["runs"].as_array().unwrap().clone();
    assert_eq!(before.len(), 2);
    let shown = Reply::success(jdk.numagc("compare --show out.json"));
    assert!(shown.stdout.contains("Runs still to make: 2"));

    Reply::success(jdk.compare("--collectors NAPS,g1 --heap 64MB --repetitions 2"));
    assert_eq!(jdk.order(), "NAPS G1 G1 G1 NAPS");
    assert_eq!(jdk.saved()["runs"].as_array().unwrap()[..2], before);
}

#[test]
fn more_repetitions_extend_a_file_and_fewer_lose_nothing() {
    let jdk = StandIn::new("");
    for (repetitions, runs) in [(1, 2), (3, 6), (2, 6)] {
        Reply::success(jdk.compare(&format!(
            "--collectors G1,Serial --heap 64m --repetitions {repetitions}"
        )));
        assert_eq!(
            (
                jdk.calls().len(),
                jdk.saved()["runs"].as_array().unwrap().len()
            ),
            (runs, runs)
        );
    }
}

#[test]
fn a_different_comparison_leaves_the_file_alone() {
    let jdk = StandIn::new("");
    Reply::success(jdk.compare(WORDS));
    let before = jdk.saved();
    for (words, difference) in [
        (
            "--collectors NAPS,Serial --heap 64m",
            "its collectors: NAPS, G1; now: NAPS, Serial",
        ),
        ("--collectors NAPS,G1", "its heaps: 64 MiB; now: 3x"),
        (&format!("{WORDS} --size small"), "now: tree (small)"),
        (&format!("{WORDS} --threads 999"), "its GC threads"),
        (
            &format!("{WORDS} --heap 1g"),
            "its heaps: 64 MiB; now: 64 MiB, 1024 MiB",
        ),
        (&format!("{WORDS} --jvm-flags -Xint"), "its JVM flags"),
        (&format!("{WORDS} --huge-pages"), "its huge pages"),
    ] {
        Reply::failure(jdk.compare(words), difference);
    }
    fs::write(jdk.path("jdk/lib/server/libjvm.so"), "rebuilt").unwrap();
    Reply::failure(jdk.compare(WORDS), "its JDK");
    assert_eq!((jdk.saved(), jdk.calls().len()), (before, 4));
}

#[test]
fn a_file_that_is_not_ours_is_left_alone() {
    let jdk = StandIn::new("");
    for (text, cause) in [
        ("my notes", "as a result file"),
        (r#"{"format":2}"#, "it has format 2"),
    ] {
        fs::write(jdk.path("out.json"), text).unwrap();
        Reply::failure(jdk.compare(WORDS), cause);
        assert_eq!(fs::read_to_string(jdk.path("out.json")).unwrap(), text);
    }
}

#[test]
fn a_file_that_is_being_written_is_refused() {
    let jdk = StandIn::new("");
    fs::create_dir(jdk.path("out.json.logs")).unwrap();
    let lock = fs::File::open(jdk.path("out.json.logs")).unwrap();
    lock.lock().unwrap();
    Reply::failure(jdk.compare(WORDS), "another comparison is writing out.json");
}
