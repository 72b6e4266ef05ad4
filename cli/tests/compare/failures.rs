use std::fs;

use crate::stand_in::{Reply, StandIn};

#[test]
fn a_failure_is_named_with_its_log_and_never_averaged() {
    for (action, named) in [
        ("kill -KILL $$", "crash"),
        ("exec sleep 600", "timeout"),
        (
            "echo Terminating due to java.lang.OutOfMemoryError; exit 3",
            "out of memory",
        ),
        ("echo numagc-wrong-result bad; exit 1", "wrong result"),
        ("exit 0", "wrong result"),
        ("checksum=bad", "wrong result"),
    ] {
        // Call 6 is NAPS in the second round.
        let jdk = StandIn::new(&format!(
            "if [ $call = 6 ]; then echo last words; {action}; fi"
        ));
        let command =
            jdk.compare("--collectors NAPS,G1,Parallel --heap 64m --repetitions 3 --timeout 3");
        let reply = Reply::failure(command, "runs failed");
        let rows = reply.rows("NAPS");
        let log = rows[0][0]
            .strip_prefix(&format!("{named} in round 2; see "))
            .expect(&reply.stdout);
        assert!(fs::read_to_string(jdk.path(log))
            .unwrap()
            .starts_with("last words"));
        assert_eq!(reply.rows("G1")[0][1], "1.00 [1.00, 1.00]");
        Reply::failure(jdk.numagc("compare --show out.json"), "runs failed");
    }
}

#[test]
fn a_collector_that_cannot_finish_a_workload_does_not_try_it_again() {
    let jdk = StandIn::new("[ $collector = NAPS ] && exit 1");
    Reply::failure(
        jdk.compare("--collectors NAPS,G1 --heap 64m --repetitions 3"),
        "1 of 4 runs failed",
    );
    assert_eq!(jdk.order(), "NAPS G1 G1 G1");
}

#[test]
fn hotspots_checksum_outweighs_earlier_and_commoner_ones() {
    let jdk = StandIn::new("[ $collector = NAPS ] && checksum=bad");
    let command = jdk.compare("--collectors NAPS,NAPS,G1 --heap 64m --repetitions 1");
    let reply = Reply::failure(command, "2 of 3 runs failed");
    assert!(reply.rows("NAPS")[0][0].starts_with("wrong result"));
    // NAPS is the baseline, so G1 can show only its own figures.
    assert_eq!(reply.rows("G1")[0][1], "2.00 ms");
}
