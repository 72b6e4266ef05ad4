//! The JDK's tools and the flags for diagnosis.

use crate::java::Java;

#[test]
fn jcmd_jstat_and_jvmti_see_the_heap() {
    for java in Java::ours() {
        java.passes("Tools");
    }
}

#[test]
fn flight_recorder_has_every_collection() {
    for java in Java::ours() {
        java.passes("FlightRecorder");
    }
}

#[test]
fn out_of_memory_dumps_the_heap_or_ends_the_process_when_asked() {
    for java in Java::ours() {
        let java = java.flags("-Xms16m -Xmx16m");
        let dumping = "-XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=full.hprof";
        java.clone().flags(dumping).passes("Tools full.hprof");
        let run = java.flags("-XX:+ExitOnOutOfMemoryError").run("Tools none");
        assert_eq!(run.status.code(), Some(3), "{run}");
    }
}

#[test]
fn the_heap_is_dumped_around_a_full_collection_when_asked() {
    let flags = "-XX:+HeapDumpBeforeFullGC -XX:+HeapDumpAfterFullGC";
    let run = Java::naps().flags(flags).passes("Hello");
    assert_eq!(run.files().len(), 2, "{run}");
}
