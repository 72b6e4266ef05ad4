use crate::stand_in::{Reply, StandIn};

#[test]
fn every_heap_meets_every_count_of_threads_and_has_its_own_mean() {
    let jdk = StandIn::new("[ $collector = G1 ] && pause=$((heap * threads / 32))");
    let reply = Reply::success(jdk.compare(
        "--workloads shifting --collectors Parallel,G1 --heap 128m,64m,64MB --threads 3,1 --repetitions 1",
    ));
    assert_eq!(jdk.calls().len(), 2 * 2 * 2 * 2);
    let gc_times = Vec::from_iter(reply.rows("G1").iter().map(|row| row[1]));
    // Two workloads, and then the means.
    assert_eq!(gc_times, ["1.00", "3.00", "2.00", "6.00"].repeat(3));
    assert!(reply
        .stdout
        .contains("geometric mean, heap 128 MiB, GC threads 3\n"));
    assert!(reply
        .stderr
        .contains("[16/16] shifting (heap 128 MiB, GC threads 3) under "));
}

#[test]
fn multiples_share_one_search_with_the_most_threads() {
    let jdk =
        StandIn::new("[ $heap -lt $((threads * 5)) ] && echo java.lang.OutOfMemoryError && exit 3");
    let words = "--collectors G1 --heap-multiple 3x 1.5 --threads 1,4 --repetitions 1";
    let reply = Reply::success(jdk.compare(words));
    assert_eq!(reply.stderr.matches("Finding the minimum").count(), 1);
    let saved = jdk.saved();
    let heaps = saved["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| &case["heap_mib"]);
    assert_eq!(Vec::from_iter(heaps), [30, 30, 60, 60]);

    let made = jdk.calls().len();
    Reply::success(
        jdk.compare("--collectors G1 --heap-multiple 1.5,3 --threads 4,1 --repetitions 2"),
    );
    assert_eq!(jdk.calls().len(), made + 4);
}

#[test]
fn a_result_that_changes_with_the_heap_is_wrong() {
    let jdk = StandIn::new("[ $collector$heap = NAPS32 ] && checksum=bad");
    let command = jdk.compare("--collectors NAPS --heap 32m,64m,128m --repetitions 1");
    let reply = Reply::failure(command, "1 of 3 runs failed");
    assert!(reply.rows("NAPS")[0][0].starts_with("wrong result"));
}
