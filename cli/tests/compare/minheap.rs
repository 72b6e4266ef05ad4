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
