//! What the buffers of threads cost the heap, and how they are counted.

use crate::java::{Java, OUR_PLANS};

#[test]
fn many_idle_threads_neither_exhaust_the_heap_nor_cause_a_storm_of_collections() {
    for plan in OUR_PLANS {
        for (nodes, heap, threads) in [(1, 24, 1000), (8, 24, 1000), (64, 256, 1500)] {
            let java = Java::on_nodes(plan, nodes).without_heap_size();
            let java = java.flags(&format!("-Xms{heap}m -Xmx{heap}m -Xss256k"));
            let run = java.passes(&format!("IdleThreads {threads}"));
            // The smaller heap is then collected once for each megabyte that is allocated.
            assert!(run.figure() <= 180, "{run}");
        }
    }
}

#[test]
fn a_threads_count_of_allocated_bytes_is_right_within_a_hundredth() {
    for java in Java::ours() {
        java.flags("-Xms32m -Xmx32m").passes("AllocatedBytes");
    }
}
