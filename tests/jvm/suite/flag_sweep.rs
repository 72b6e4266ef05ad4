//! Any value of a collector's flag with which Parallel starts, starts our plans.

use crate::java::{Java, OUR_PLANS};

/// Parts of the names of the flags that Parallel reads.
const TOPICS: &str = "Adaptive AllocatePrefetch Card Compact GC Heap LAB MarkSweep New Old ParallelRef PreTouch Promot Scav SoftRef Survivor Tenur Young";
/// Those of other collectors, those that choose one, and those that only make a run long.
const OTHERS: &str =
    "G1 Shenandoah AggressiveHeap UseZGC UseSerialGC UseParallelGC UseEpsilonGC ThirdParty JVMCI Dump";

/// Every value that is tried for one line of `-XX:+PrintFlagsFinal`.
fn settings(line: &str) -> Vec<String> {
    let [kind, name, "=", value, ..] = *Vec::from_iter(line.split_whitespace()) else {
        return Vec::new();
    };
    let mentions = |list: &str| list.split(' ').any(|part| name.contains(part));
    let values: &[&str] = match kind {
        _ if !mentions(TOPICS)
            || mentions(OTHERS)
            || name.starts_with('Z') && name != "ZeroTLAB" =>
        {
            &[]
        }
        "bool" => {
            return vec![format!(
                "-XX:{}{name}",
                if value == "true" { '-' } else { '+' }
            )]
        }
        "size_t" => &["0", "4k", "256k", "8m", "2g"],
        "int" | "uint" | "intx" | "uintx" => &["0", "1", "100", "1024"],
        _ => &[],
    };
    Vec::from_iter(values.iter().map(|value| format!("-XX:{name}={value}")))
}

/// The plans take the settings in turn, unless `NUMAGC_TEST_EVERY_PLAN` is set.
#[test]
fn every_setting_that_parallel_starts_with_starts_our_plans() {
    let sized = |java: Java| {
        java.without_heap_size()
            .flags("-Xmx1g -XX:+UnlockDiagnosticVMOptions")
            .for_up_to(20)
    };
    let parallel = sized(Java::hotspot("Parallel"));
    let listing = parallel
        .clone()
        .flags("-XX:+PrintFlagsFinal")
        .run("-version");
    let settings = Vec::from_iter(listing.stdout.lines().flat_map(settings));
    assert!(settings
        .iter()
        .any(|setting| setting == "-XX:TLABSize=256k"));
    let plans_each = std::env::var_os("NUMAGC_TEST_EVERY_PLAN").map_or(1, |_| OUR_PLANS.len());
    let mut failures = Vec::new();
    for (turn, setting) in settings.iter().enumerate() {
        for plan in OUR_PLANS.iter().cycle().skip(turn).take(plans_each) {
            let run = sized(Java::plan(plan)).flags(setting).run("-version");
            if !run.status.success()
                && parallel
                    .clone()
                    .flags(setting)
                    .run("-version")
                    .status
                    .success()
            {
                failures.push(run.to_string());
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_program_runs_with_tlabs_larger_than_the_plan_has() {
    for plan in OUR_PLANS.into_iter().chain(["GenImmix"]) {
        Java::plan(plan)
            .flags("-XX:TLABSize=8m -XX:MinTLABSize=4m")
            .passes("Stores");
    }
}
