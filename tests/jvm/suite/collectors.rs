//! The same programs under each collector, execution tier and pointer size.

use crate::java::Java;

/// With `-Xbatch` and these thresholds, a method is compiled by the end of its warm-up.
const C1: &str = "-Xbatch -XX:TieredStopAtLevel=1";
const C2: &str = "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=1000";
const INTERPRETER: &str = "-Xint";
const WIDE_OOPS: &str = "-XX:-UseCompressedOops";
const COMPACT: &str = "-XX:+UseCompactObjectHeaders";

macro_rules! programs {
    (#[$when:meta] $java:expr; $($test:ident: $program:literal,)*) => {
        $(
            #[test]
            #[$when]
            fn $test() {
                $java.passes($program);
            }
        )*
    };
}

/// What depends on the code that allocates, stores and holds references.
macro_rules! mutator_programs {
    (#[$when:meta] $java:expr) => {
        programs! { #[$when] $java;
            stores_keep_young_objects_alive: "Stores",
            unsafe_and_var_handles_keep_young_objects_alive: "UnsafeStores",
            arraycopy_and_clone_keep_young_objects_alive: "Copies",
            code_and_frames_follow_objects_that_move: "CompiledCode",
            hashes_and_locks_stay_with_objects_that_move: "Headers",
            large_objects_are_zeroed_kept_and_reclaimed: "LargeObjects",
            random_graphs_match_their_shadows: "RandomGraph",
        }
    };
}

/// What depends on the JVM's runtime and on the plan.
macro_rules! runtime_programs {
    (#[$when:meta] $java:expr) => {
        programs! { #[$when] $java;
            references_of_each_strength_keep_their_promises: "References",
            vm_roots_follow_objects_and_weak_ones_let_them_die: "VmRoots",
            jni_critical_sections_lose_no_write_to_a_collection: "CriticalSections",
            threads_come_and_go_during_collections: "ThreadChurn",
            a_program_goes_on_after_out_of_memory: "OutOfMemory",
            management_beans_tell_the_truth: "Beans",
        }
    };
}

/// A module of tests for each configuration.
macro_rules! under {
    (#[$when:meta] $($name:ident: $java:expr => $($programs:ident),+;)*) => {
        $(
            mod $name {
                use super::*;
                $($programs!(#[$when] $java);)+
            }
        )*
    };
}

fn naps(flags: &str) -> Java {
    Java::naps().flags(flags)
}

fn object_barrier(flags: &str) -> Java {
    naps(flags).env("MMTK_BARRIER", "object")
}

fn verified(topology: &str) -> Java {
    Java::naps()
        .env("MMTK_VERIFY", "true")
        .env("MMTK_NUMA_TOPOLOGY", topology)
}

fn on_nodes(plan: &str, nodes: usize) -> Java {
    verified(&format!("virtual:{nodes}"))
        .env("MMTK_PLAN", plan)
        .env("MMTK_THREADS", &nodes.to_string())
        .flags(&format!("-DmovesYoung={}", plan != "BIBOP"))
}

under! {
    #[cfg(test)]
    naps_tiered: Java::naps() => mutator_programs, runtime_programs;
    naps_interpreter: naps(INTERPRETER) => mutator_programs;
    naps_interpreter_wide_oops: naps(INTERPRETER).flags(WIDE_OOPS) => mutator_programs;
    naps_c1: naps(C1) => mutator_programs;
    naps_c1_wide_oops: naps(C1).flags(WIDE_OOPS) => mutator_programs;
    naps_c2: naps(C2) => mutator_programs;
    naps_c2_wide_oops: naps(C2).flags(WIDE_OOPS) => mutator_programs, runtime_programs;
    naps_c2_verified: verified("system").flags(C2) => mutator_programs;
    naps_four_nodes_verified: verified("virtual:4").env("MMTK_THREADS", "4")
        => mutator_programs, runtime_programs;
    naps_object_barrier_interpreter: object_barrier(INTERPRETER) => mutator_programs;
    naps_object_barrier_c1: object_barrier(C1) => mutator_programs;
    naps_object_barrier_c2: object_barrier(C2) => mutator_programs, runtime_programs;
    naps_object_barrier_wide_oops: object_barrier(WIDE_OOPS).flags("-Xbatch") => mutator_programs;
    numagic_three_nodes_verified: on_nodes("NumaGiC", 3) => mutator_programs, runtime_programs;
    numagic_distributed: on_nodes("NumaGiC", 8).env("MMTK_NUMA_TRACE", "distributed").flags(C2)
        => mutator_programs, runtime_programs;
    bibop_two_nodes_verified: on_nodes("BIBOP", 2) => mutator_programs, runtime_programs;
    bibop_interpreter: Java::plan("BIBOP").flags(INTERPRETER) => mutator_programs;
    bibop_c1: Java::plan("BIBOP").flags(C1) => mutator_programs;
    bibop_c2: Java::plan("BIBOP").flags(C2) => mutator_programs, runtime_programs;
    bibop_wide_oops: Java::plan("BIBOP").flags(WIDE_OOPS).flags("-Xbatch") => mutator_programs;
    semi_space: Java::plan("SemiSpace") => mutator_programs, runtime_programs;
    gen_copy: Java::plan("GenCopy").flags(C1) => mutator_programs, runtime_programs;
    gen_immix: Java::plan("GenImmix").flags(C2) => mutator_programs, runtime_programs;
    immix: Java::plan("Immix").flags(C2) => mutator_programs, runtime_programs;
    sticky_immix: Java::plan("StickyImmix").flags(WIDE_OOPS) => mutator_programs, runtime_programs;
    mark_sweep: Java::plan("MarkSweep") => mutator_programs, runtime_programs;
    mark_compact: Java::plan("MarkCompact").flags(C2) => mutator_programs, runtime_programs;
    compressor: Java::plan("Compressor") => mutator_programs, runtime_programs;
    parallel: Java::hotspot("Parallel") => mutator_programs, runtime_programs;
    g1: Java::hotspot("G1") => mutator_programs, runtime_programs;
}

under! {
    #[ignore = "needs JDK 25"]
    jdk25_compact_naps_interpreter: naps(COMPACT).flags(INTERPRETER) => mutator_programs;
    jdk25_compact_naps_c1: naps(COMPACT).flags(C1) => mutator_programs;
    jdk25_compact_naps_c2: naps(COMPACT).flags(C2) => mutator_programs, runtime_programs;
    jdk25_compact_naps_wide_oops: naps(COMPACT).flags(WIDE_OOPS).flags("-Xbatch") => mutator_programs;
    jdk25_compact_numagic_verified: on_nodes("NumaGiC", 3).flags(COMPACT)
        => mutator_programs, runtime_programs;
    jdk25_compact_bibop_verified: on_nodes("BIBOP", 2).flags(COMPACT) => mutator_programs, runtime_programs;
    jdk25_compact_bibop_c1: Java::plan("BIBOP").flags(COMPACT).flags(C1) => mutator_programs;
    jdk25_compact_bibop_c2: Java::plan("BIBOP").flags(COMPACT).flags(C2) => mutator_programs;
    jdk25_compact_semi_space: Java::plan("SemiSpace").flags(COMPACT) => mutator_programs;
    jdk25_compact_gen_copy: Java::plan("GenCopy").flags(COMPACT).flags(C1) => mutator_programs;
    jdk25_compact_gen_immix: Java::plan("GenImmix").flags(COMPACT).flags(C2) => mutator_programs;
    jdk25_compact_immix: Java::plan("Immix").flags(COMPACT) => mutator_programs;
    jdk25_compact_sticky_immix: Java::plan("StickyImmix").flags(COMPACT) => mutator_programs;
    jdk25_compact_mark_sweep: Java::plan("MarkSweep").flags(COMPACT) => mutator_programs;
    jdk25_compact_mark_compact: Java::plan("MarkCompact").flags(COMPACT) => mutator_programs;
}

#[test]
fn each_compiler_really_compiles_the_methods_under_test() {
    for (plan, compiler) in [("NAPS", C1), ("NAPS", C2), ("BIBOP", C1), ("BIBOP", C2)] {
        let run = Java::plan(plan)
            .flags(compiler)
            .flags("-XX:+PrintCompilation")
            .passes("CompiledCode");
        for method in ["constant", "descend", "number", "escapeRarely"] {
            assert!(
                run.stdout.contains(&format!("CompiledCode::{method} (")),
                "{method}: {run}"
            );
        }
        assert!(!run.stdout.contains("COMPILE SKIPPED"), "{run}");
    }
}

#[test]
fn no_gc_runs_until_the_heap_is_full_and_then_throws() {
    Java::plan("NoGC").passes("Hello");
    let run = Java::plan("NoGC")
        .flags("-XX:+ExitOnOutOfMemoryError")
        .run("OutOfMemory uncaught");
    assert_eq!(run.status.code(), Some(3), "{run}");
}

#[test]
fn hotspots_collectors_only_warn_of_mmtks_plan_and_keep_their_beans() {
    for (collector, bean) in [("Parallel", "PS Scavenge"), ("G1", "G1 Young Generation")] {
        let run = Java::hotspot(collector)
            .env("MMTK_PLAN", "none such")
            .passes("Hello");
        assert!(
            run.stdout.contains(bean) && run.stderr.lines().count() == 1,
            "{run}"
        );
    }
}

#[test]
fn class_data_archives_fit_this_jvm_with_either_pointer_size() {
    for java in [Java::naps(), Java::hotspot("Parallel"), Java::hotspot("G1")] {
        for oops in ["-XX:+UseCompressedOops", WIDE_OOPS] {
            java.clone().flags(oops).flags("-Xshare:on").passes("Hello");
        }
    }
}
