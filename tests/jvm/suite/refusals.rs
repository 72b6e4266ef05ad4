//! What cannot work stops start-up, with its cause and the valid choices.

use crate::java::Java;

#[test]
fn an_unknown_plan_refuses_to_start_with_the_valid_ones() {
    Java::plan("NASP").refuses_to_start(&["MMTK_PLAN", "NASP", "NAPS", "GenImmix"]);
}

#[test]
fn a_built_in_plan_that_cannot_run_refuses_to_start_by_name() {
    for plan in ["ConcurrentImmix", "PageProtect"] {
        Java::plan(plan).refuses_to_start(&[plan, "NAPS"]);
    }
}

#[test]
fn an_unknown_variable_refuses_to_start_with_the_known_options() {
    Java::naps()
        .env("MMTK_PALN", "NAPS")
        .refuses_to_start(&["MMTK_PALN", "plan", "numa_topology"]);
}

#[test]
fn a_bad_value_refuses_to_start_with_the_valid_ones() {
    for (variable, value, choice) in [
        ("MMTK_VERIFY", "perhaps", "true"),
        ("MMTK_NUMA_TOPOLOGY", "virtual:0", "virtual:N"),
        ("MMTK_BARRIER", "fence", "card"),
        ("MMTK_THREADS", "-1", "number"),
        ("MMTK_THREADS", "18446744073709551615", "up to"),
    ] {
        Java::naps()
            .env(variable, value)
            .refuses_to_start(&[variable, value, choice]);
    }
}

#[test]
fn bad_third_party_heap_options_are_refused() {
    for (options, words) in [
        ("paln=NAPS", ["paln", "numa_topology"]),
        ("plan=NASP", ["NASP", "GenImmix"]),
        ("verify", ["verify", "="]),
    ] {
        Java::naps()
            .flags(&format!("-XX:ThirdPartyHeapOptions={options}"))
            .refuses_to_start(&words);
    }
}

#[test]
fn a_statistics_file_that_cannot_be_written_refuses_to_start_before_the_run() {
    let java = Java::naps().env("MMTK_STATS_FILE", "missing/gc.json");
    java.refuses_to_start(&["missing/gc.json", "No such file"]);
}

#[test]
fn an_impossible_heap_size_refuses_to_start() {
    for java in [Java::naps(), Java::plan("BIBOP"), Java::plan("GenImmix")] {
        for (sizes, cause) in [
            ("-Xms1k -Xmx1k", "small"),
            ("-Xms128m -Xmx64m", "maximum heap size"),
            ("-Xmx1000t", "address space"),
        ] {
            java.clone().flags(sizes).refuses_to_start(&[cause]);
        }
    }
}

#[test]
fn a_second_collector_refuses_to_start() {
    Java::naps()
        .flags("-XX:+UseG1GC")
        .refuses_to_start(&["Multiple garbage collectors"]);
}

#[test]
fn an_object_alignment_that_mmtk_cannot_give_refuses_to_start() {
    Java::naps()
        .flags("-XX:ObjectAlignmentInBytes=16")
        .refuses_to_start(&["ObjectAlignmentInBytes"]);
}

#[test]
fn a_limit_on_address_space_refuses_to_start_with_the_cause() {
    for java in Java::ours() {
        for oops in ["-XX:+UseCompressedOops", "-XX:-UseCompressedOops"] {
            let java = java
                .clone()
                .flags("-Xmx4g")
                .flags(oops)
                .within_megabytes(3000);
            // BIBOP's heap is 4032 MiB, since its marks take the rest.
            java.refuses_to_start(&["address space", "heap of 40"]);
        }
    }
}

#[test]
fn a_young_generation_of_no_share_refuses_to_start() {
    Java::naps()
        .flags("-XX:NewRatio=0")
        .refuses_to_start(&["NewRatio"]);
}
