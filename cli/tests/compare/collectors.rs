use std::fs;

use crate::stand_in::{Reply, StandIn};

const ONCE: &str = "--heap 64m --repetitions 1";

#[test]
fn a_label_names_a_collector_everywhere_and_can_be_changed() {
    let jdk = StandIn::new("[ $collector = NAPS ] && pause=4");
    let reply = Reply::success(jdk.compare(&format!(
        "--collectors NAPS:label=Ours:scheduler=stock,G1:label=Ours --baseline ours#2 {ONCE}"
    )));
    assert_eq!(reply.rows("Ours")[0][1], "2.00");
    assert!(
        reply.stderr.contains("tree under Ours#2"),
        "{}",
        reply.stderr
    );
    assert!(!jdk.calls()[0].contains("LABEL"));

    let words = format!("--collectors G1:label=Theirs,NAPS:scheduler=stock {ONCE}");
    let reply = Reply::success(jdk.compare(&words));
    assert_eq!(reply.rows("Theirs")[0][1], "0.50");
    assert_eq!((reply.rows("Ours").len(), jdk.calls().len()), (1, 2));
}

#[test]
fn a_collector_runs_on_its_own_jdk_and_a_rebuilt_one_is_not_resumed() {
    let jdk = StandIn::new("");
    jdk.add_jdk("other", "pause=6");
    fs::write(jdk.path("other/lib/server/libjvm.so"), "one").unwrap();
    let words = format!("--collectors G1,G1:jdk=other:label=New --jvm-flags -Xint {ONCE}");
    let reply = Reply::success(jdk.compare(&words));
    assert_eq!(reply.rows("New")[0][1], "3.00");
    assert!(
        reply.stdout.contains("Unequal JDKs: G1 has openjdk"),
        "{}",
        reply.stdout
    );
    assert!(fs::read_to_string(jdk.path("other/calls"))
        .unwrap()
        .contains("-Xint"));

    fs::write(jdk.path("other/lib/server/libjvm.so"), "two").unwrap();
    Reply::failure(jdk.compare(&words), "its collectors: G1, New (G1:jdk=");
    Reply::failure(
        jdk.compare("--collectors G1:jdk=nowhere"),
        "nowhere is not a JDK",
    );
}

#[test]
fn our_jdk_is_not_built_when_no_collector_uses_it() {
    let jdk = StandIn::new("");
    let words = format!("compare --collectors G1:jdk=jdk --output out.json {ONCE} -- Main");
    let mut command = jdk.numagc(&words);
    // A build would fail at once, with nowhere to go.
    command.env("NUMAGC_CACHE", jdk.path("jdk/behaviour/cache"));
    Reply::success(command);
    assert_eq!(jdk.order(), "G1");
}

#[test]
fn zgc_and_shenandoah_are_hotspots() {
    let jdk = StandIn::new("");
    let mut command = jdk.compare(&format!("--collectors zgc,shenandoah {ONCE}"));
    command.env("STAND_IN_VERSION", "11");
    let reply = Reply::success(command);
    assert_eq!(reply.rows("ZGC")[0][1], "2.00 ms");
    let calls = jdk.calls();
    assert!(calls[0].contains("-XX:+UnlockExperimentalVMOptions -XX:+UseZGC "));
    assert!(calls[0].contains("-Xlog:gc,gc+phases:"));
    assert!(calls[1].contains("-XX:+UseShenandoahGC ") && !calls[1].contains("MMTK_"));
}

#[test]
fn pointer_widths_are_those_of_the_jvm_and_not_of_the_flags() {
    // The stand-in's NAPS has wide pointers from 16 GiB, and its others from 32 GiB.
    for (words, warning) in [
        (
            "NAPS,G1 --heap 1g,20g,24g,40g",
            Some(" in 2 of 4 cases, such as a heap of 20480 MiB: NAPS has 64-bit pointers, and G1 has 32-bit"),
        ),
        ("NAPS,G1:-XX:-UseCompressedOops --heap 1g", Some(": NAPS has 32-bit")),
        ("NAPS,G1:-XX:-UseCompressedOops --heap 20g", None),
    ] {
        let jdk = StandIn::new("");
        let reply = Reply::success(jdk.compare(&format!("--repetitions 1 --collectors {words}")));
        let shown = Reply::success(jdk.numagc("compare --show out.json"));
        let (before_the_runs, _) = reply.stderr.split_once("[1/").unwrap();
        for text in [before_the_runs, &shown.stdout] {
            let found = text.split_once("Unequal pointer widths").map(|(_, rest)| rest);
            assert_eq!(found.is_some(), warning.is_some(), "{words}: {text}");
            assert!(found.unwrap_or("").starts_with(warning.unwrap_or("")), "{words}: {text}");
        }
    }
}

#[test]
fn page_sizes_differ_only_if_the_kernel_heeds_the_advice() {
    let jdk = StandIn::new("");
    let words = format!("--collectors NAPS,G1:-XX:+UseTransparentHugePages {ONCE}");
    let reply = Reply::success(jdk.compare(&words));
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let heeds = read("/sys/kernel/mm/transparent_hugepage/enabled").contains("[madvise]")
        && !read("/proc/self/status").contains("THP_enabled:\t0");
    let warns = reply
        .stdout
        .contains("Unequal page sizes: NAPS has pages of ");
    assert_eq!(warns, heeds, "{}", reply.stdout);
}
