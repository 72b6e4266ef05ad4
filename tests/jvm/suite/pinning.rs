//! Under our plans a JNI critical section pins its array, and holds up no collection.

use crate::java::Java;

#[test]
fn collections_go_on_around_the_arrays_of_critical_sections() {
    for java in Java::ours() {
        java.env("MMTK_VERIFY", "true").passes("Pinning");
    }
    Java::naps()
        .env("MMTK_BARRIER", "object")
        .flags("-XX:-UseCompressedOops")
        .passes("Pinning");
    // A limit makes the address space tight, so that large objects have to move.
    Java::on_nodes("NumaGiC", 4)
        .within_megabytes(32 << 10)
        .passes("Pinning");
}

#[test]
fn system_gc_frees_direct_memory_during_a_critical_section() {
    for java in Java::ours() {
        java.flags("-Xms512m -Xmx512m -XX:MaxDirectMemorySize=32m")
            .passes("DirectBuffers");
    }
}
