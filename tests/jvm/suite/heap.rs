//! The generations, and our heaps at each size.

use crate::java::Java;

#[test]
fn objects_age_before_promotion_and_beans_and_statistics_count_alike() {
    let (statistics, run) = Java::naps().statistics("Generations");
    let collections = &statistics["collections"];
    let counts = format!(
        "{}\n{}\npassed\n",
        collections["young"], collections["full"]
    );
    assert_eq!(run.stdout, counts, "{run}");
}

#[test]
fn the_heap_grows_from_xms_and_gives_memory_back() {
    for (plan, topology) in [
        ("NAPS", "system"),
        ("NAPS", "virtual:4"),
        ("NumaGiC", "virtual:4"),
        ("BIBOP", "virtual:2"),
    ] {
        let java = Java::plan(plan).env("MMTK_NUMA_TOPOLOGY", topology);
        java.flags("-Xms16m -Xmx768m").passes("HeapSizing");
    }
}

#[test]
fn a_heap_that_is_three_quarters_live_keeps_working() {
    for (topology, barrier) in [("system", "card"), ("virtual:4", "object")] {
        let java = Java::naps().env("MMTK_NUMA_TOPOLOGY", topology);
        java.env("MMTK_BARRIER", barrier).passes("TightHeap");
    }
    for plan in ["NumaGiC", "BIBOP"] {
        Java::plan(plan)
            .env("MMTK_NUMA_TOPOLOGY", "virtual:4")
            .passes("TightHeap");
    }
}

#[test]
fn small_and_odd_heap_sizes_work() {
    for size in ["14m", "17m", "23001k", "33m", "127m"] {
        for plan in ["NAPS", "BIBOP"] {
            let java = Java::plan(plan).env("MMTK_VERIFY", "true");
            java.flags(&format!("-Xms8m -Xmx{size}"))
                .passes("RandomGraph");
        }
    }
}

/// Compressed oops are unscaled, then shifted, then based, and then impossible.
#[test]
fn large_heaps_work_in_each_mode_of_compressed_oops() {
    for size in ["512m", "4g", "23g", "31g", "40g"] {
        for plan in ["NAPS", "BIBOP"] {
            Java::plan(plan)
                .flags(&format!("-Xmx{size}"))
                .passes("RandomGraph");
        }
    }
    Java::naps()
        .flags("-XX:HeapBaseMinAddress=64g")
        .passes("Stores");
}

#[test]
fn allocation_works_without_thread_local_buffers() {
    for plan in ["NAPS", "BIBOP"] {
        Java::plan(plan).flags("-XX:-UseTLAB").passes("Headers");
    }
    Java::plan("BIBOP")
        .flags("-XX:+ZeroTLAB")
        .passes("RandomGraph");
}

#[test]
fn an_uncaught_out_of_memory_error_ends_the_program_as_any_exception_does() {
    let run = Java::naps().run("OutOfMemory uncaught");
    assert_eq!(run.status.code(), Some(1), "{run}");
    assert!(run.stderr.contains("java.lang.OutOfMemoryError"), "{run}");
}

#[test]
fn system_gc_is_one_full_collection_unless_it_is_disabled() {
    for java in Java::ours() {
        for (flag, full) in [("-XX:-DisableExplicitGC", 1), ("-XX:+DisableExplicitGC", 0)] {
            let (statistics, run) = java.clone().flags(flag).statistics("Hello");
            assert_eq!(statistics["collections"]["full"], full, "{run}");
        }
    }
}
