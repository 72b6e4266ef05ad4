//! What JDK 25 has and 17 lacks. `ci/test-25` runs these.

use crate::java::Java;
use crate::programs::jar;

const COMPACT: &str = "-XX:+UseCompactObjectHeaders";
const WIDE_OOPS: &str = "-XX:-UseCompressedOops";
const MMTKS_PLANS: [&str; 7] = [
    "SemiSpace",
    "GenCopy",
    "GenImmix",
    "Immix",
    "StickyImmix",
    "MarkSweep",
    "MarkCompact",
];

/// All that can have compact headers, with Parallel as a check on the program.
fn every_collector() -> impl Iterator<Item = Java> {
    let object_barrier = Java::naps().env("MMTK_BARRIER", "object");
    let others = [object_barrier, Java::hotspot("Parallel")];
    (Java::ours().into_iter().chain(others)).chain(MMTKS_PLANS.map(Java::plan))
}

#[test]
#[ignore = "needs JDK 25"]
fn parked_threads_keep_their_objects_and_monitors_under_every_collector() {
    for java in every_collector() {
        for flags in ["", COMPACT] {
            java.clone().flags(flags).passes("VirtualThreads 3000");
        }
    }
}

#[test]
#[ignore = "needs JDK 25"]
fn parked_frames_of_every_compiler_are_sound_on_many_nodes() {
    for plan in ["NAPS", "NumaGiC", "BIBOP"] {
        for flags in [
            "-Xint",
            "-Xbatch -XX:TieredStopAtLevel=1 -XX:-UseCompressedOops",
            "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=200 -XX:+UseCompactObjectHeaders",
        ] {
            let java = Java::on_nodes(plan, 4).env("MMTK_THREADS", "16");
            for verify in ["false", "true"] {
                let java = java.clone().env("MMTK_VERIFY", verify).flags(flags);
                java.passes("VirtualThreads 3000");
            }
        }
    }
}

#[test]
#[ignore = "needs JDK 25"]
fn a_million_parked_threads_are_moved_promoted_and_compacted() {
    for (java, flags) in Java::ours().into_iter().zip(["", COMPACT, COMPACT]) {
        let java = java.flags("-Xms3g -Xmx3g").flags(flags).for_up_to(600);
        java.passes("VirtualThreads 1000000");
    }
}

#[test]
#[ignore = "needs JDK 25"]
fn a_parked_frame_alone_keeps_its_class_and_code() {
    for java in Java::ours().into_iter().chain([Java::hotspot("G1")]) {
        for compiler in ["-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"] {
            let flags = "-Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,ParkedClasses::park";
            java.clone()
                .flags(flags)
                .flags(compiler)
                .passes("ParkedClasses");
        }
    }
}

#[test]
#[ignore = "needs JDK 25"]
fn concurrent_cycles_keep_what_parked_frames_hold() {
    for (java, headers) in Java::with_pause_goal().into_iter().zip([COMPACT, ""]) {
        let java = java.flags("-Xbatch -Xmn12m").flags(headers);
        java.clone().passes("BesideCycles VirtualThreads 3000");
        java.clone().passes("BesideCycles Evacuation");
        let flags = "-XX:CompileCommand=quiet -XX:CompileCommand=dontinline,ParkedClasses::park";
        java.flags(flags).passes("ParkedClasses");
    }
}

#[test]
#[ignore = "needs JDK 25"]
fn unused_code_is_unloaded_so_that_a_small_code_cache_does_not_fill() {
    let (guests, flags) = (
        6000,
        "-Xcomp -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=4m -XX:+PrintCompilation \
-XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Guests$Guest::*",
    );
    let compiled = |java: Java| {
        let run = java.flags(flags).run(&format!("CodeChurn {guests}"));
        let lines = run
            .stdout
            .lines()
            .filter(|line| line.contains("Guest::apply"));
        (lines.filter(|line| line.ends_with("bytes)")).count(), run)
    };
    let without_classes = Java::naps().flags("-XX:-ClassUnloading");
    for java in every_collector().chain([
        without_classes,
        Java::naps().flags("-XX:MaxGCPauseMillis=20"),
    ]) {
        let (count, run) = compiled(java);
        assert!(run.passed() && count >= guests * 9 / 10, "{count}: {run}");
    }
    let (count, run) = compiled(Java::naps().flags("-XX:-MethodFlushing"));
    assert!(
        count < guests / 2,
        "the cache holds too much: {count}: {run}"
    );
}

#[test]
#[ignore = "needs JDK 25"]
fn critical_downcalls_lose_no_write_to_a_collection() {
    for java in Java::ours().into_iter().chain([Java::plan("SemiSpace")]) {
        java.passes("CriticalDowncalls");
    }
}

#[track_caller]
fn loads_archived_objects(java: Java, program: &str) {
    let run = java
        .without_module_flags()
        .flags("-Xlog:aot*=info,cds*=info")
        .passes(program);
    assert!(
        run.stdout.contains("full module graph: enabled") && run.stdout.contains("Loaded heap"),
        "{run}"
    );
}

#[test]
#[ignore = "needs JDK 25"]
fn the_objects_of_the_default_archives_are_loaded_and_collected_soundly() {
    for java in every_collector() {
        loads_archived_objects(java.flags("-Xshare:on").flags(COMPACT), "ArchivedObjects");
    }
    for java in Java::ours() {
        for flags in ["", WIDE_OOPS, &format!("{WIDE_OOPS} {COMPACT}")] {
            let java = java
                .clone()
                .env("MMTK_VERIFY", "true")
                .env("MMTK_REGION_BYTES", "262144");
            loads_archived_objects(java.flags("-Xshare:on").flags(flags), "ArchivedObjects");
        }
    }
}

#[test]
#[ignore = "needs JDK 25"]
fn an_ahead_of_time_cache_that_one_plan_wrote_serves_the_others() {
    let program = format!("--class-path={} ArchivedObjects", jar().display());
    for (writer, headers) in [
        (Java::naps(), ""),
        (Java::plan("BIBOP"), COMPACT),
        (Java::plan("GenImmix"), ""),
    ] {
        let training = writer.flags(headers).flags("-XX:AOTCacheOutput=app.aot");
        let training = training
            .without_module_flags()
            .for_up_to(180)
            .passes(&program);
        let cache = training
            .files()
            .into_iter()
            .find(|file| file.ends_with("app.aot"));
        let cache = cache.unwrap_or_else(|| panic!("{training}"));
        let readers = Java::ours().map(|java| java.env("MMTK_VERIFY", "true"));
        for java in readers
            .into_iter()
            .chain([Java::plan("GenImmix"), Java::hotspot("Parallel")])
        {
            let flags = format!("{headers} -XX:AOTMode=on -XX:AOTCache={}", cache.display());
            loads_archived_objects(java.flags(&flags), &program);
        }
    }
}

#[test]
#[ignore = "needs JDK 25"]
fn compact_headers_limit_the_class_space_with_a_warning_and_leave_classes_usable() {
    for sharing in ["-Xshare:on", "-Xshare:off"] {
        let java = Java::naps().flags(COMPACT).flags(sharing);
        let run = java
            .clone()
            .flags("-XX:CompressedClassSpaceSize=3g")
            .passes("Stores");
        assert!(
            run.stdout.contains("lowers -XX:CompressedClassSpaceSize"),
            "{run}"
        );
        // Its classes come to fill the whole space, and so use every bit of a class pointer.
        let flags = "-XX:CompressedClassSpaceSize=8m -Xms256m -Xmx256m -Xmn8m";
        java.flags(flags).passes("Unloading 30000");
    }
}

#[test]
#[ignore = "needs JDK 25"]
fn the_compressor_has_everything_but_compact_headers() {
    let java = Java::plan("Compressor");
    java.clone().passes("VirtualThreads 3000");
    loads_archived_objects(java.clone(), "ArchivedObjects");
    java.flags(COMPACT)
        .refuses_to_start(&["Compressor", "UseCompactObjectHeaders"]);
}

#[test]
#[ignore = "needs JDK 25"]
fn zgc_and_shenandoah_are_built_in() {
    for (collector, bean) in [("Z", "ZGC Major"), ("Shenandoah", "Shenandoah Cycles")] {
        let run = Java::hotspot(collector).passes("Hello");
        assert!(run.stdout.contains(bean), "{run}");
    }
}
