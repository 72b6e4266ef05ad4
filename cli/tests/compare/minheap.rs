use std::fs;

use crate::stand_in::{Reply, StandIn};

const MINHEAP: &str = "minheap --java-home jdk --workloads tree";
const OUT_OF_MEMORY: &str = "echo java.lang.OutOfMemoryError && exit 3";

fn found(reply: &Reply) -> u64 {
    reply
        .stdout
        .split_whitespace()
        .nth(2)
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn the_minimum_is_found_once_and_compare_multiplies_it() {
    for needed in [100, 3000] {
        let jdk = StandIn::new(&format!("[ $heap -lt {needed} ] && {OUT_OF_MEMORY}"));
        let heap = found(&Reply::success(jdk.numagc(MINHEAP)));
        assert!((needed..=needed * 105 / 100).contains(&heap), "{heap}");

        let searched = jdk.calls().len();
        Reply::success(jdk.compare("--collectors G1 --repetitions 1 --heap-multiple 2"));
        assert_eq!(jdk.calls().len(), searched + 1);
        assert!(jdk.calls()[searched].contains(&format!("-Xmx{}m", heap * 2)));
    }
}

#[test]
fn each_collector_and_size_has_its_own_minimum() {
    let jdk = StandIn::new(&format!(
        "case \"$collector $argument\" in G1*) need=200;; *small) need=20;; *) need=100;; esac
         [ $heap -lt $need ] && {OUT_OF_MEMORY}"
    ));
    for (words, needed) in [("", 100), ("--collectors G1", 200), ("--size small", 20)] {
        let heap = found(&Reply::success(jdk.numagc(&format!("{MINHEAP} {words}"))));
        assert!(
            (needed..=needed * 105 / 100).contains(&heap),
            "{words}: {heap}"
        );
    }
}

#[test]
fn a_heap_in_which_the_workload_crawls_is_too_small() {
    let jdk = StandIn::new("[ $heap -lt 48 ] && exec sleep 600");
    let reply = Reply::success(jdk.numagc(MINHEAP));
    assert!(
        reply.stderr.contains("46 MiB: too slow"),
        "{}",
        reply.stderr
    );
    assert_eq!(found(&reply), 48);
}

#[test]
fn a_crash_or_wrong_result_ends_the_search_with_its_log() {
    for (action, named) in [
        ("exit 134", "crash; see "),
        ("checksum=bad", "wrong result; see "),
    ] {
        let jdk = StandIn::new(&format!("[ $heap -lt 100 ] && echo last words && {action}"));
        let reply = Reply::failure(jdk.numagc(MINHEAP), named);
        let log = reply.stderr.split_once(named).unwrap().1.trim_end();
        assert!(fs::read_to_string(log).unwrap().starts_with("last words"));
    }
}

#[test]
fn nominal_heaps_need_no_search_and_are_not_pooled_with_found_ones() {
    let heaps = ["small", "large"].map(|size| {
        let jdk = StandIn::new("");
        let words = format!("--collectors G1 --repetitions 1 --heap-multiple 1,3 --size {size}");
        let reply = Reply::success(jdk.compare(&format!("{words} --nominal-heaps")));
        assert!(reply.stdout.contains("(3 x Parallel's nominal minimum)"));
        let heap = jdk.saved()["cases"][0]["heap_mib"].as_u64().unwrap();
        assert!(jdk.calls()[1].contains(&format!("-Xmx{}m", heap * 3)));

        let difference = "its heaps: 1x nominal, 3x nominal; now: 1x, 3x";
        Reply::failure(jdk.compare(&words), difference);
        assert_eq!(jdk.calls().len(), 2);
        heap
    });
    assert!(heaps[0] < heaps[1], "{heaps:?}");
}

#[test]
fn a_given_heap_or_the_users_command_takes_no_nominal_heap() {
    let jdk = StandIn::new("");
    for words in ["--heap 64m", "-- java Main"] {
        let command = jdk.own(&format!("--nominal-heaps {words}"));
        Reply::failure(command, "'--nominal-heaps' cannot be used with");
    }
}

#[test]
fn a_heap_beyond_the_machines_memory_gets_a_warning() {
    for (multiple, warns) in [(2, false), (10_000_000, true)] {
        let words =
            format!("--collectors G1 --repetitions 1 --nominal-heaps --heap-multiple {multiple}");
        let reply = Reply::success(StandIn::new("").compare(&words));
        assert_eq!(reply.stderr.contains("may swap"), warns, "{}", reply.stderr);
    }
}
