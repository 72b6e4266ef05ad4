//! Settings that put collectors on unequal terms.

use anyhow::{bail, Result};

use super::collector::{self, Collector};

/// Something that must be the same on both sides for a ratio to be of the collectors alone.
struct Aspect {
    name: &'static str,
    /// How the flags and MMTk options that set it begin.
    settings: &'static [&'static str],
    /// The option of `compare` that sets it for all.
    option: Option<&'static str>,
}

const ASPECTS: [Aspect; 7] = [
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
        name: "page sizes",
        settings: &[
            "transparent_hugepages=",
            "-XX:+UseTransparentHugePages",
            "-XX:-UseTransparentHugePages",
        ],
        option: Some("--huge-pages"),
    },
    Aspect {
        name: "pointer widths",
        settings: &["-XX:-UseCompressed"],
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

fn aspect_of(setting: &str) -> Option<&'static Aspect> {
    let begins = |start: &&str| {
        let head = setting.get(..start.len());
        head.is_some_and(|head| head.eq_ignore_ascii_case(start))
    };
    ASPECTS
        .iter()
        .find(|aspect| aspect.settings.iter().any(begins))
}

/// A warning for each aspect in which the collectors' own settings differ.
pub fn unequal_settings(collectors: &[Collector]) -> Vec<String> {
    let labels = collector::labels(collectors);
    let warning = |aspect: &Aspect| {
        let own = |collector: &Collector| {
            let options = collector.options.iter();
            let mut settings =
                Vec::from_iter(options.map(|(name, value)| format!("{name}={value}")));
            settings.extend_from_slice(&collector.flags);
            settings.retain(|setting| {
                aspect_of(setting).is_some_and(|found| found.name == aspect.name)
            });
            settings.sort();
            settings.join(" ")
        };
        let settings = Vec::from_iter(collectors.iter().map(own));
        let other = settings.iter().position(|own| *own != settings[0])?;
        let describe = |index: usize| match settings[index].as_str() {
            "" => format!("{} has the default", labels[index]),
            own => format!("{} has {own}", labels[index]),
        };
        Some(format!(
            "Unequal {}: {}, and {}.",
            aspect.name,
            describe(0),
            describe(other)
        ))
    };
    ASPECTS.iter().filter_map(warning).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    fn warnings(list: &str) -> Vec<String> {
        unequal_settings(&Vec::from_iter(
            list.split(',').map(|text| text.parse().unwrap()),
        ))
    }

    #[test]
    fn a_setting_on_one_side_is_named_once() {
        for (list, aspect) in [
            ("NAPS,G1:-Xmx2g", "heap sizes"),
            ("NAPS:threads=1,G1:threads=2", "GC threads"),
            ("NAPS:transparent_hugepages=true,G1", "page sizes"),
            ("NAPS,NAPS,G1:-XX:-UseCompressedOops", "pointer widths"),
            ("NAPS:verify=TRUE,G1", "checks"),
            ("NAPS:numa_topology=virtual:4,NumaGiC", "topologies"),
            ("NAPS:-Xint,G1", "JVM flags"),
        ] {
            let found = warnings(list);
            assert_eq!(found.len(), 1, "{found:?}");
            assert!(
                found[0].starts_with(&format!("Unequal {aspect}")),
                "{found:?}"
            );
        }
    }

    #[test]
    fn ablations_and_settings_on_every_side_are_fair() {
        for list in [
            "NAPS,NAPS:scheduler=stock:verify=false,G1",
            "NAPS:threads=1:-Xint:-Xss2m,G1:-Xss2m:-Xint:threads=1",
        ] {
            assert_eq!(warnings(list), [""; 0], "{list}");
        }
    }
}
