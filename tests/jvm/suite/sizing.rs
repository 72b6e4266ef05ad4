//! The flags that say how large the heap should be, around 100 MB of live data.

use crate::java::Java;

fn growing() -> impl Iterator<Item = Java> {
    let plans = Java::ours().into_iter();
    plans.map(|java| java.flags("-Xms16m -Xmx1g"))
}

#[test]
fn a_full_collection_leaves_as_much_free_as_the_ratios_say() {
    for java in growing() {
        for (flags, sizes) in [
            ("-XX:MaxHeapFreeRatio=20", 120..140),
            ("-XX:MinHeapFreeRatio=85", 660..760),
        ] {
            let size = java.clone().flags(flags).figure("SizingGoals collected");
            assert!(sizes.contains(&size), "{flags}: {size}");
        }
    }
}

#[test]
fn a_soft_maximum_holds_while_the_live_data_fits_and_can_be_lowered() {
    for java in growing() {
        assert!(java.clone().figure("SizingGoals busy") > 250);
        for (flags, what) in [("-Xms1g -XX:SoftMaxHeapSize=160m", "busy"), ("", "lowered")] {
            let size = java
                .clone()
                .flags(flags)
                .figure(&format!("SizingGoals {what}"));
            assert!((150..=180).contains(&size), "{what}: {size}");
        }
        assert!(
            java.flags("-XX:SoftMaxHeapSize=20m")
                .figure("SizingGoals collected")
                > 100
        );
    }
}

/// No collector meets the second goal, and every one meets the first.
#[test]
fn the_time_ratio_decides_whether_the_heap_grows() {
    for java in growing() {
        let size = |ratio| {
            java.clone()
                .flags(&format!("-XX:GCTimeRatio={ratio}"))
                .figure("SizingGoals busy")
        };
        let [small, large] = [0, 1_000_000].map(size);
        assert!(small < 240 && large > 500, "{small} {large}");
    }
}

#[test]
fn an_idle_process_gives_memory_back() {
    let with_goal = Java::naps().flags("-Xms16m -Xmx1g -XX:MaxGCPauseMillis=20");
    for java in growing().chain([with_goal]) {
        java.flags("-XX:G1PeriodicGCInterval=200")
            .passes("SizingGoals idle");
    }
}
