//! Classes and compiled code go when nothing can use them.

use numagc::jdk::Feature;

use crate::java::Java;
use crate::programs::built;

#[test]
fn a_class_stays_exactly_while_it_can_be_used() {
    for java in Java::ours() {
        java.clone().flags("-Xbatch").passes("Unloading");
        let verified = java.env("MMTK_VERIFY", "true");
        let flags = "-XX:-UseCompressedOops -XX:-UseCompressedClassPointers \
-XX:+UnlockDiagnosticVMOptions -XX:+VerifyAfterGC";
        verified.flags(flags).passes("Unloading");
    }
}

#[test]
fn code_that_depends_on_an_unloaded_class_is_unloaded() {
    let (flag, sign) = match built().feature {
        Feature::Jdk17 => ("-Xlog:class+unload+nmethod=trace", "unloadable"),
        // Without the first, code would also go for being unused.
        Feature::Jdk25 => (
            "-XX:-MethodFlushing -Xlog:codecache=debug",
            "Flushing nmethod",
        ),
    };
    for java in Java::ours() {
        let run = java.flags("-Xbatch").flags(flag).passes("Unloading");
        assert!(run.stdout.contains(sign), "{run}");
    }
}

#[test]
fn code_that_stays_is_still_a_root_after_several_workers_unloaded_other_code() {
    let flags = "-Xms200m -Xmx200m -Xmn32m -Xcomp -XX:TieredStopAtLevel=1 \
-XX:CompileCommand=quiet -XX:CompileCommand=compileonly,CodeUnloading$Code::*";
    for java in Java::ours() {
        let java = java.env("MMTK_THREADS", "2").flags(flags);
        java.passes("CodeUnloading");
    }
}

#[test]
fn a_hundred_thousand_loaders_run_in_64_mb_of_metaspace() {
    for java in Java::ours() {
        // In so large a heap, only the metaspace asks for collections.
        let flags = "-Xms2g -Xmx2g -XX:MaxMetaspaceSize=64m -Xlog:gc";
        let run = java.flags(flags).passes("Unloading 100000");
        assert!(
            run.stdout.contains("Pause Full (Metadata GC Threshold)"),
            "{run}"
        );
    }
}

#[test]
fn without_class_unloading_the_metaspace_fills_up() {
    let java = Java::naps().flags("-XX:-ClassUnloading -XX:MaxMetaspaceSize=8m");
    let run = java.run("Unloading 100000");
    assert!(
        !run.status.success() && run.said().contains("OutOfMemoryError"),
        "{run}"
    );
}

#[test]
fn a_jvm_that_unloads_no_classes_writes_a_class_data_archive() {
    for writer in [
        Java::plan("GenImmix"),
        Java::naps().flags("-XX:-ClassUnloading"),
    ] {
        let writer = writer.flags("-XX:ArchiveClassesAtExit=app.jsa");
        let run = writer.without_module_flags().run("--version");
        let archive = run
            .files()
            .into_iter()
            .find(|file| file.ends_with("app.jsa"));
        let archive = archive.unwrap_or_else(|| panic!("{run}"));
        let flags = format!("-Xshare:on -XX:SharedArchiveFile={}", archive.display());
        let run = Java::naps()
            .flags(&flags)
            .without_module_flags()
            .run("--version");
        assert!(
            run.status.success() && run.said().contains("sharing"),
            "{run}"
        );
    }
}
