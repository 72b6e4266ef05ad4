//! Very small and very large things. Those that take minutes or gigabytes run only with `--ignored`.

use crate::java::Java;

#[test]
fn a_heap_of_8_mb_runs() {
    for java in Java::ours() {
        java.flags("-Xms8m -Xmx8m")
            .env("MMTK_VERIFY", "true")
            .passes("Scale list 100000");
    }
}

#[test]
fn a_terabyte_is_reserved_without_being_touched() {
    for java in Java::ours() {
        let java = java.flags("-Xmx1t");
        assert_eq!(java.clone().figure("Shape max"), 1 << 20);
        assert!(java.clone().figure("Shape resident") < 128);
        java.passes("RandomGraph");
    }
}

#[test]
fn five_thousand_threads_keep_their_objects() {
    for java in Java::ours() {
        java.passes("Scale threads 5000");
    }
}

#[test]
#[ignore = "needs 6 GB"]
fn a_list_of_100_million_nodes_and_an_array_of_500_million_references_survive() {
    for java in Java::ours() {
        let java = java.flags("-Xms3g -Xmx3g").for_up_to(600);
        java.clone().passes("Scale list 100000000");
        java.passes("Scale array 500000000");
    }
}

#[test]
#[ignore = "needs 18 GB"]
fn a_heap_of_16_gb_fills_up_and_is_collected() {
    for java in Java::ours() {
        java.flags("-Xmx16g")
            .for_up_to(900)
            .passes("Scale megabytes 14000");
    }
}

#[test]
#[ignore = "takes 30 minutes"]
fn resident_memory_does_not_grow_in_half_an_hour() {
    std::thread::scope(|scope| {
        for java in Java::ours() {
            scope.spawn(|| print!("{}", java.for_up_to(2400).passes("Soak 1800").stdout));
        }
    });
}
