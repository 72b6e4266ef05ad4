//! Whatever starts under Parallel starts here.

use std::os::unix::fs::MetadataExt;

use crate::java::{Java, OUR_PLANS};

fn with_heap(java: Java, flags: &str) -> Java {
    java.without_heap_size().flags(flags)
}

#[test]
fn any_heap_starts_on_any_number_of_cpus_and_nodes() {
    // The length of this list shares no factor with the others, so the combinations vary.
    let mut node_counts = [1, 2, 64, 1, 7, 16, 64].into_iter().cycle();
    for plan in OUR_PLANS {
        for cpus in [1, 256, 384, 1024] {
            for heap in ["2m", "64m", "20g", "31g", "200g"] {
                let java = Java::on_nodes(plan, node_counts.next().unwrap());
                let java = with_heap(java, &format!("-Xmx{heap} -XX:ActiveProcessorCount={cpus}"));
                // The smallest heap has no room for a program's data.
                let run = java.run(if heap == "2m" { "-version" } else { "Hello" });
                assert!(run.status.success(), "{run}");
            }
        }
    }
}

#[test]
fn many_cpus_start_on_one_node() {
    for (heap, cpus) in [("20g", 256), ("64m", 384), ("8m", 1024)] {
        let flags = format!("-Xmx{heap} -XX:ActiveProcessorCount={cpus}");
        with_heap(Java::naps(), &flags).passes("Hello");
    }
}

#[test]
fn xmn_is_obeyed_up_to_nearly_the_whole_heap() {
    for (plan, nodes, cpus) in [("NAPS", 1, 2), ("NumaGiC", 8, 256)] {
        for heap in [64, 1 << 10, 20 << 10, 31 << 10] {
            for percent in [10, 50, 80, 95] {
                let young: u64 = heap * percent / 100;
                let flags = format!("-Xmx{heap}m -Xmn{young}m -XX:ActiveProcessorCount={cpus}");
                let run = with_heap(Java::on_nodes(plan, nodes), &flags).passes("Shape generation");
                // Each of the three spaces may be rounded to a region.
                assert!(run.figure().abs_diff(young) <= 3 + young / 100, "{run}");
            }
        }
    }
}

#[test]
fn a_survivor_ratio_that_parallel_takes_is_taken() {
    for java in [Java::hotspot("Parallel"), Java::naps()] {
        java.flags("-XX:SurvivorRatio=128").passes("Hello");
    }
}

#[test]
fn oops_stay_compressed_up_to_31_gb() {
    for java in Java::ours() {
        for (flags, compressed) in [
            ("-Xmx12g", 1),
            ("-Xmx26g", 1),
            ("-Xmx31g", 1),
            ("-Xmx31g -Xmn29g -XX:ActiveProcessorCount=256", 1),
            ("-Xmx32g", 0),
        ] {
            // BIBOP warns that it ignores -Xmn.
            let java = java.clone().flags("-Xlog:disable");
            let run = with_heap(java, flags).passes("Shape compressed");
            assert_eq!(run.figure(), compressed, "{run}");
        }
    }
}

/// Finds the least limit, up to `ample`, under which Parallel runs a program. Our plans must run
/// it under `with_margin` of that.
fn assert_starts_where_parallel_does(
    flags: &str,
    ample: usize,
    with_margin: impl Fn(usize) -> usize,
    limit: impl Fn(Java, usize) -> Java,
) {
    let run = |java: Java, amount| {
        // The C library reserves 64 MB for each further arena if it can, at moments that vary.
        let java = java.flags(flags).env("MALLOC_ARENA_MAX", "1");
        let java = java.flags("-XX:-UsePerfData -XX:-CreateCoredumpOnCrash");
        limit(java, amount).run("Hello")
    };
    // HotSpot may hang when it cannot start a thread. A run cut short only raises the limit.
    let parallel = |amount| run(Java::hotspot("Parallel").for_up_to(4), amount);
    let (mut too_little, mut enough) = (0, ample);
    while enough - too_little > 1 + enough / 100 {
        let middle = (too_little + enough) / 2;
        if parallel(middle).passed() {
            enough = middle;
        } else {
            too_little = middle;
        }
    }
    assert!(too_little > 0, "the limit has no effect: {}", parallel(1));
    assert!(enough < ample, "no limit is enough: {}", parallel(ample));
    for java in Java::ours() {
        let run = run(java, with_margin(enough));
        assert!(run.passed(), "Parallel needs {enough}: {run}");
    }
}

fn with_spare_megabytes(megabytes: usize) -> usize {
    megabytes + megabytes / 20 + 32
}

#[test]
fn a_limit_on_address_space_that_suits_parallel_suits_our_plans() {
    for heap in ["-Xmx64m", "-Xmx4g", "-Xmx40g"] {
        let flags = format!("{heap} -XX:ActiveProcessorCount=4");
        let limit = Java::within_megabytes;
        assert_starts_where_parallel_does(&flags, 64 << 10, with_spare_megabytes, limit);
    }
    Java::naps()
        .flags("-Xmx4g")
        .within_megabytes(10 << 10)
        .passes("Hello");
}

/// The kernel counts writable private mappings, as it does under strict overcommit.
#[test]
fn a_limit_on_data_that_suits_parallel_suits_our_plans() {
    for heap in ["-Xmx64m", "-Xmx20g"] {
        let flags = format!("{heap} -XX:ActiveProcessorCount=4");
        assert_starts_where_parallel_does(&flags, 4 << 10, with_spare_megabytes, |java, limit| {
            java.under(&format!("prlimit --data={}", limit << 20))
        });
    }
}

/// A command under which the JVM's threads are the only ones that count against its user.
fn as_a_user_of_its_own() -> String {
    if std::fs::metadata("/proc/self").unwrap().uid() != 0 {
        return "unshare --user --map-current-user".to_owned();
    }
    // The limit does not bind root. The other user must still reach the JDK in root's folders.
    let user = 50_000 + std::process::id() % 10_000;
    format!(
        "setpriv --reuid={user} --securebits=+no_setuid_fixup \
         --inh-caps=-all,+dac_override --ambient-caps=+dac_override"
    )
}

#[test]
fn a_limit_on_processes_that_suits_parallel_suits_our_plans() {
    let user = as_a_user_of_its_own();
    for cpus in [2, 256] {
        assert_starts_where_parallel_does(
            // Further compiler threads would start at moments that vary, and take the program's place.
            &format!("-XX:ActiveProcessorCount={cpus} -XX:CICompilerCount=2"),
            256,
            |threads| threads + 4,
            |java, limit| java.under(&format!("{user} prlimit --nproc={limit}")),
        );
    }
}
