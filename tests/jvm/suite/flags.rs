//! Parallel's flags mean the same here, or else get a warning.

use serde_json::json;

use crate::java::Java;

fn generational() -> impl Iterator<Item = Java> {
    let plans = Java::ours().into_iter().take(2);
    plans.map(|java| java.flags("-Xms240m -Xmx240m"))
}

#[test]
fn the_young_generation_has_the_size_asked_for() {
    for java in generational() {
        for (flags, megabytes) in [
            ("", 80),
            ("-Xmn16m", 16),
            ("-Xmn200m", 200),
            ("-Xms220m -Xmn200m", 200),
            ("-XX:NewRatio=1", 120),
            ("-XX:NewRatio=7", 30),
            ("-XX:MaxNewSize=40m", 40),
        ] {
            let eden = java.clone().flags(flags).figure("Shape young");
            assert!(
                (megabytes * 3 / 4..=megabytes).contains(&eden),
                "{flags}: {eden}"
            );
        }
    }
}

#[test]
fn mmtks_own_option_wins_over_xmn() {
    let java = Java::naps().env("MMTK_NURSERY", "Fixed:8388608");
    assert!(java.flags("-Xmn30m").figure("Shape young") <= 8);
}

#[test]
fn the_survivor_ratio_bounds_what_stays_young() {
    for java in generational() {
        for (ratio, megabytes) in [(1, 40), (8, 12), (58, 2)] {
            let flags = format!("-Xmn120m -XX:SurvivorRatio={ratio}");
            let young = java.clone().flags(&flags).figure("Shape survivors");
            assert!(
                (megabytes * 3 / 4..=megabytes).contains(&young),
                "{flags}: {young}"
            );
        }
    }
}

#[test]
fn the_tenuring_threshold_bounds_how_often_an_object_is_copied() {
    for java in generational() {
        for threshold in [0, 1] {
            let flags = format!("-Xmn8m -XX:MaxTenuringThreshold={threshold}");
            assert_eq!(
                java.clone().flags(&flags).figure("Shape age"),
                threshold + 1
            );
        }
        assert!(java.flags("-Xmn8m").figure("Shape age") > 2);
    }
}

#[test]
fn pre_touching_makes_the_first_heap_resident_and_no_more() {
    for java in Java::ours() {
        let java = java.flags("-Xms256m -Xmx2g");
        let resident = |flag| java.clone().flags(flag).figure("Shape resident");
        let more = resident("-XX:+AlwaysPreTouch") - resident("-XX:-AlwaysPreTouch");
        assert!((240..=272).contains(&more), "{more} MB");
        java.flags("-Xms64m -Xmx64m -XX:+AlwaysPreTouch")
            .env("MMTK_VERIFY", "true")
            .passes("RandomGraph");
    }
}

#[test]
fn the_heap_asks_for_huge_pages_only_when_told_to() {
    let modes = std::fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled");
    let possible = modes.is_ok_and(|modes| !modes.contains("[never]"));
    for java in Java::ours() {
        let advised = |flag| java.clone().flags(flag).figure("Shape advised");
        assert_eq!(advised("-XX:-UseTransparentHugePages"), 0);
        if possible {
            assert!(advised("-XX:+UseTransparentHugePages") >= 64);
        }
    }
}

/// A container's limits reach the JVM as these two flags do.
#[test]
fn the_heap_and_the_workers_follow_the_machines_limits() {
    for java in Java::ours() {
        let java = java.flags("-XX:MaxRAM=1g -XX:MaxRAMPercentage=75 -XX:ActiveProcessorCount=3");
        let (statistics, run) = java.without_heap_size().statistics("Shape max");
        assert_eq!(run.stdout, "768\npassed\n", "{run}");
        assert_eq!(statistics["workers"], json!(3), "{run}");
    }
}

#[test]
fn soft_references_last_as_long_as_the_policy_says() {
    for java in Java::ours() {
        assert_eq!(java.clone().figure("Shape soft"), 1);
        assert_eq!(
            java.flags("-XX:SoftRefLRUPolicyMSPerMB=0")
                .figure("Shape soft"),
            0
        );
    }
}

#[test]
fn the_overhead_limit_follows_its_three_flags() {
    for java in Java::ours() {
        let java = java.flags("-Xms32m -Xmx32m -XX:GCHeapFreeLimit=20 -XX:GCTimeLimit=0");
        for (flag, ending) in [
            ("", "GC overhead limit exceeded"),
            ("-XX:-UseGCOverheadLimit", "finished"),
            ("-XX:GCTimeLimit=100", "finished"),
            ("-XX:GCHeapFreeLimit=0", "finished"),
        ] {
            let run = java.clone().flags(flag).passes("Thrashing");
            assert!(run.stdout.starts_with(ending), "{run}");
        }
    }
}

#[test]
fn flags_that_do_not_apply_get_one_warning() {
    let flags = "-Xmn8m -XX:MaxTenuringThreshold=3 -XX:+AlwaysPreTouch -XX:G1HeapRegionSize=2m \
                 -XX:MaxGCPauseMillis=9 -XX:+DisableExplicitGC -XX:+UseNUMA";
    let always = ["G1HeapRegionSize", "UseNUMA"];
    for (plan, also) in [
        ("NAPS", &[][..]),
        (
            "BIBOP",
            &[
                "MaxGCPauseMillis",
                "MaxNewSize",
                "MaxTenuringThreshold",
                "NewSize",
            ],
        ),
        (
            "GenImmix",
            &["AlwaysPreTouch", "MaxGCPauseMillis", "MaxTenuringThreshold"],
        ),
    ] {
        let run = Java::plan(plan)
            .env("JAVA_TOOL_OPTIONS", flags)
            .passes("Hello");
        let said = run.said();
        let warnings = Vec::from_iter(said.lines().filter(|line| line.contains("ignores")));
        assert_eq!(warnings.len(), 1, "{run}");
        let mut named = Vec::from_iter(
            warnings[0]
                .split("-XX:")
                .skip(1)
                .map(|name| name.trim_end_matches(", ")),
        );
        let mut expected = [&always, also].concat();
        named.sort_unstable();
        expected.sort_unstable();
        assert_eq!(named, expected, "{run}");
    }
}
