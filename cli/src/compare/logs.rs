//! The files that a JVM leaves in the folder of its run.

use std::fs;
use std::path::Path;

/// The JVM's standard output and error.
pub const OUTPUT_LOG: &str = "output.log";
pub const GC_LOG: &str = "gc.log";
/// Where MMTk writes its statistics.
pub const STATS_FILE: &str = "mmtk-stats.json";
/// Where MMTk writes its trace, in a comparison with `--timeline`.
pub const TIMELINE_FILE: &str = "timeline.json";

/// A JVM that fails may leave a file unwritten, or write any bytes to it.
pub fn read_lossy(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
