//! `-Xmx` bounds resident memory, and pages that are about to be used again stay resident.

use std::sync::LazyLock;

use numagc::jdk::Feature;

use crate::java::Java;
use crate::programs::built;

const HEAP: &str = "-Xmx512m";

/// In KB, with a full heap.
static PEAK_OF_G1: LazyLock<u64> = LazyLock::new(|| {
    let peak = Java::hotspot("G1")
        .flags(HEAP)
        .figure("Footprint leak 1000");
    assert!(peak > 512 << 10, "G1 filled only {peak} KB");
    peak
});

#[track_caller]
fn assert_peak_is_near_g1s(java: Java, usage: &str) {
    let run = java.flags(HEAP).passes(&format!("Footprint {usage}"));
    let g1 = *PEAK_OF_G1;
    // G1 has one mark bitmap fewer in JDK 25.
    let percent = match built().feature {
        Feature::Jdk17 => 103,
        Feature::Jdk25 => 104,
    };
    assert!(run.figure() * 100 <= g1 * percent, "G1 took {g1} KB: {run}");
}

#[test]
fn a_leak_takes_no_more_memory_than_under_g1() {
    for java in Java::ours() {
        assert_peak_is_near_g1s(java, "leak 1000");
    }
    for plan in ["NumaGiC", "BIBOP"] {
        assert_peak_is_near_g1s(Java::on_nodes(plan, 64), "leak 100,9000,130k");
    }
}

#[test]
fn a_large_young_generation_takes_no_more_memory_than_g1() {
    for (plan, nodes, young) in [("NAPS", 1, 256), ("NAPS", 1, 480), ("NumaGiC", 4, 400)] {
        let java = Java::on_nodes(plan, nodes).flags(&format!("-Xms512m -Xmn{young}m"));
        assert_peak_is_near_g1s(java, "leak 1000");
    }
}

#[test]
fn small_objects_after_buffers_take_no_more_memory_than_under_g1() {
    for java in Java::ours() {
        assert_peak_is_near_g1s(java, "refill 160k");
    }
}

#[test]
fn buffers_of_mixed_sizes_take_no_more_memory_than_under_g1() {
    for java in Java::ours() {
        assert_peak_is_near_g1s(java.flags("-Xms512m"), "holes 9k,90k,900k,9000k,90000k");
    }
}

#[test]
fn dead_buffers_of_any_size_reuse_their_pages() {
    for java in Java::ours() {
        java.clone()
            .flags("-Xms128m -Xmx128m")
            .passes("PageReuse 1000,8192,20k,64k,140k,1126k 3");
        // One such buffer is live in each young collection. If it were promoted, the heap would go on growing.
        java.flags("-Xms512m -Xmx512m").passes("PageReuse 9000k 3");
    }
}
