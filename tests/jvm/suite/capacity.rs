//! OutOfMemoryError means a full heap, whatever the sizes, their order and the nodes.

use crate::java::{Java, Run, OUR_PLANS};

const HEAP_MEGABYTES: u64 = 192;
/// Far more than the JVM needs. Under any limit, the heap takes the least address space it can.
const GENEROUS_LIMIT_MEGABYTES: usize = 32 << 10;

/// The phases of `Filling`.
const ORDERS: [&str; 4] = [
    // Each size leaves much of a region of 1 MiB unused.
    "114k/10 130k/10 600k/10 1126k/10",
    // No hole is large enough for the next size.
    "130k/2 300k/2 1126k/2 5000k/2",
    // Small objects need the room between large ones.
    "1126k/3 130k/3 40k/3 1000/3",
    "100,114k,9000,130k,600k,1126k/7 520k,500/3 65k,2100k/5",
];

/// Asserts that the heap grows to the load, which is `threads megabytes bytes`, in few steps.
#[track_caller]
fn assert_loads(java: Java, load: &str) {
    let (statistics, run) = java.statistics(&format!("Loading {load}"));
    let full = statistics["collections"]["full"].as_u64().unwrap();
    assert!(full <= 30, "{full} full collections: {run}");
}

#[test]
fn threads_on_many_nodes_load_buffers_of_any_size() {
    for plan in OUR_PLANS {
        for (nodes, load) in [
            (2, "2 160 140000"),
            (4, "4 160 1200000"),
            (8, "16 160 9000"),
            (64, "64 160 262144"),
            (64, "1 160 140000"),
        ] {
            // BIBOP rounds a large object up to pages of 16 KiB, which nearly doubles 9,000 bytes.
            assert_loads(Java::on_nodes(plan, nodes).flags("-Xmx384m"), load);
        }
    }
}

/// One test, so that only one of these JVMs runs at a time.
#[test]
fn threads_on_many_nodes_load_gigabytes_of_buffers() {
    for (plan, nodes, heap, load) in [
        ("BIBOP", 2, "4g", "2 500 9000"),
        ("NumaGiC", 2, "4g", "4 2500 140000"),
        ("NumaGiC", 4, "4g", "4 2500 140000"),
        ("NumaGiC", 8, "31g", "16 4000 262144"),
    ] {
        let java = Java::on_nodes(plan, nodes).for_up_to(180);
        assert_loads(java.flags(&format!("-Xms384m -Xmx{heap}")), load);
    }
}

fn fill(java: Java, threads: usize, order: &str) -> Run {
    java.flags(&format!("-Xmx{HEAP_MEGABYTES}m"))
        .passes(&format!("Filling {threads} {order}"))
}

fn assert_nine_tenths_are_held(adjust: impl Fn(Java) -> Java) {
    for (plan, nodes, threads) in [("NAPS", 1, 1), ("NumaGiC", 4, 4), ("NumaGiC", 64, 16)] {
        for order in ORDERS {
            let run = fill(adjust(Java::on_nodes(plan, nodes)), threads, order);
            assert!(run.figure() * 10 >= HEAP_MEGABYTES * 9, "{run}");
        }
    }
}

#[test]
fn naps_and_numagic_hold_nine_tenths_of_the_heap_in_any_order_of_sizes() {
    assert_nine_tenths_are_held(|java| java);
}

#[test]
fn naps_and_numagic_hold_nine_tenths_of_the_heap_in_the_least_address_space() {
    assert_nine_tenths_are_held(|java| java.within_megabytes(GENEROUS_LIMIT_MEGABYTES));
}

#[test]
fn a_large_young_generation_takes_nothing_from_what_the_heap_holds() {
    for (plan, nodes) in [("NAPS", 1), ("NumaGiC", 4)] {
        let java = Java::on_nodes(plan, nodes).flags("-Xms192m -Xmn160m");
        let run = fill(java, nodes, ORDERS[2]);
        assert!(run.figure() * 10 >= HEAP_MEGABYTES * 9, "{run}");
    }
}

#[test]
fn bibop_holds_on_many_nodes_what_it_holds_on_one() {
    for order in ["9000/2 1000/2", "140000/2 600k/2", ORDERS[3]] {
        let on_one = fill(Java::plan("BIBOP"), 16, order).figure();
        for nodes in [2, 64] {
            let run = fill(Java::on_nodes("BIBOP", nodes), 16, order);
            assert!(run.figure() * 10 >= on_one * 9, "{on_one} on one: {run}");
        }
    }
}

#[test]
fn ever_larger_buffers_fit_although_the_earlier_ones_left_holes() {
    let program = "Footprint holes 130k,1200k,11000k,110000k";
    for java in Java::ours() {
        java.flags("-Xms512m -Xmx512m").passes(program);
    }
    for plan in ["NAPS", "NumaGiC"] {
        let java = Java::on_nodes(plan, 4).within_megabytes(GENEROUS_LIMIT_MEGABYTES);
        java.flags("-Xms512m -Xmx512m").passes(program);
    }
}

#[test]
fn a_program_that_drops_its_data_can_allocate_however_often_it_was_refused() {
    for java in Java::ours() {
        for heap in ["-Xms8m -Xmx32m", "-Xms96m -Xmx96m"] {
            java.clone().flags(heap).passes("Recovery");
        }
    }
}
