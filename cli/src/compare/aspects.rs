//! The settings that must be equal for a fair comparison, and the flags and options that set them.

use anyhow::{bail, Result};

pub const POINTERS: &str = "pointer widths";
pub const PAGES: &str = "page sizes";

/// Something that must be the same on both sides for a ratio to be of the collectors alone.
pub struct Aspect {
    pub name: &'static str,
    /// How the flags and MMTk options that set it begin.
    settings: &'static [&'static str],
    /// The option of `compare` that sets it for all.
    option: Option<&'static str>,
}

pub const ASPECTS: [Aspect; 7] = [
    Aspect {
        name: "heap sizes",
        settings: &[
            "-Xmx",
            "-Xms",
            "-XX:MaxHeapSize=",
            "-XX:InitialHeapSize=",
            "gc_trigger=",
        ],
        option: Some("--heap"),
    },
    Aspect {
        name: "GC threads",
        settings: &["threads=", "-XX:ParallelGCThreads="],
        option: Some("--threads"),
    },
    Aspect {
        name: PAGES,
        settings: &[
            "transparent_hugepages=",
            "-XX:+UseTransparentHugePages",
            "-XX:-UseTransparentHugePages",
        ],
        option: Some("--huge-pages"),
    },
    Aspect {
        name: POINTERS,
        settings: &["-XX:-UseCompressedOops", "-XX:+UseCompressedOops"],
        option: None,
    },
    Aspect {
        name: "checks and counters, which cost time",
        settings: &["verify=true", "count_locality=true", "-XX:+Verify"],
        option: None,
    },
    Aspect {
        name: "topologies",
        settings: &["numa_topology=virtual"],
        option: None,
    },
    // Last, since it takes the flags that no other does.
    Aspect {
        name: "JVM flags",
        settings: &["-"],
        option: None,
    },
];

pub fn aspect_of(setting: &str) -> Option<&'static Aspect> {
    let begins = |start: &&str| {
        let head = setting.get(..start.len());
        head.is_some_and(|head| head.eq_ignore_ascii_case(start))
    };
    ASPECTS
        .iter()
        .find(|aspect| aspect.settings.iter().any(begins))
}

/// Refuses a flag for all collectors that would override what the report says they ran with.
pub fn ensure_ours_to_set(flag: &str) -> Result<()> {
    let selects =
        flag.starts_with("-XX:+Use") && (flag.ends_with("GC") || flag.ends_with("ThirdPartyHeap"));
    let option = match aspect_of(flag).filter(|_| flag.starts_with('-')) {
        _ if selects => Some("--collectors"),
        aspect => aspect.and_then(|aspect| aspect.option),
    };
    match option {
        Some(option) => bail!("`{flag}` would override the comparison's own setting; use {option}"),
        None => Ok(()),
    }
}
