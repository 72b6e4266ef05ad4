//! The papers' experiments, the most important first.

use super::papers::{self, Paper};
use crate::compare::report::locality::{Variant, VARIANTS};

/// Stands for whichever of [`BUILT_IN`] the study finds quickest.
pub const BEST_BUILT_IN: &str = "MMTk's best";
/// The first serves until they have been tried: docs/performance.md finds it quickest in such a heap.
pub const BUILT_IN: [&str; 3] = ["StickyImmix", "GenImmix", "Immix"];

pub struct Experiment {
    pub id: &'static str,
    pub title: &'static str,
    pub purpose: &'static str,
    /// The others are set against the first.
    pub variants: &'static [Variant],
    /// The first is run before any experiment's second.
    pub workloads: &'static [&'static str],
    pub sweep: Option<Sweep>,
    /// How long its longest run should take, in usual runs.
    pub length: f64,
    pub condition: Condition,
    /// On one node its variants do the same.
    pub needs_nodes: bool,
    /// It tests the central claim, so it gets its intervals before the others do.
    pub is_central: bool,
    pub paper: &'static Paper,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sweep {
    /// Whole nodes, each with its CPUs and memory.
    Nodes,
    /// CPUs that are taken from all nodes in turn.
    Cpus,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    Plain,
    /// Locality is counted, which costs time, so no time is shown.
    Counting,
    /// A small young generation makes pauses short and many, which is when a scheduler matters.
    ShortPauses,
    /// The same, with a busy loop on half of the CPUs.
    BesideLoad,
    /// Threads have buffers of 4 KiB, and so refill them often.
    SmallBuffers,
}

const fn variant(name: &'static str, collector: &'static str) -> Variant {
    Variant {
        name,
        collector,
        paper: [None; 5],
    }
}

const PARALLEL_NUMA: Variant = variant("Parallel+NUMA", "Parallel:-XX:+UseNUMA");
const PARALLEL: Variant = variant("Parallel", "Parallel");
const INTERLEAVED: Variant = VARIANTS[0];
const NAPS: Variant = VARIANTS[1];
const NUMAGIC: Variant = VARIANTS[4];

const COLLECTORS: &[Variant] = &[
    PARALLEL_NUMA,
    PARALLEL,
    variant("G1+NUMA", "G1:-XX:+UseNUMA"),
    variant("G1", "G1"),
    variant(BEST_BUILT_IN, ""),
    NAPS,
    NUMAGIC,
];

const SPACES: &[Variant] = &[
    variant(
        "first touch",
        "NAPS:numa_young=first-touch:numa_old=first-touch",
    ),
    INTERLEAVED,
    NAPS,
    variant("segregated", "NAPS:numa_young=segregated"),
];

/// The paper's PSB, PSB+Compact, PSB+CompRoot, NAPS, PSB+Numa, Pure Distributed and NumaGiC.
const PLACEMENTS: &[Variant] = &[
    INTERLEAVED,
    Variant {
        name: "local compaction",
        collector: "NAPS:numa_young=interleaved:numa_old=fragmented:numa_compact=true",
        paper: [Some(0.20), Some(0.32), None, None, None],
    },
    Variant {
        name: "local compaction and roots",
        collector:
            "NAPS:numa_young=interleaved:numa_old=fragmented:numa_compact=true:numa_roots=true",
        paper: [Some(0.33), None, None, None, None],
    },
    NAPS,
    VARIANTS[2],
    VARIANTS[3],
    NUMAGIC,
];

macro_rules! without {
    ($technique:literal) => {
        variant(
            concat!("no ", $technique),
            concat!("NAPS:scheduler_without=", $technique),
        )
    };
}

const SCHEDULERS: &[Variant] = &[
    NAPS,
    variant("stock scheduler", "NAPS:scheduler=stock"),
    variant(
        "none of Suo's",
        "NAPS:scheduler_without=binding+rebinding+root-affinity+last-victim+adaptive-termination",
    ),
    without!("node-queues"),
    without!("lazy-parking"),
    without!("binding"),
    without!("rebinding"),
    without!("root-affinity"),
    without!("last-victim"),
    without!("adaptive-termination"),
    without!("depth-first"),
    without!("worker-limit"),
];

const DEPTHS: &[Variant] = &[
    variant("global", "NAPS:alloc_buffers=global"),
    variant("node", "NAPS:alloc_buffers=node"),
    variant("cache", "NAPS:alloc_buffers=cache"),
    variant("core", "NAPS:alloc_buffers=core"),
];

const WHOLE_MACHINE: Experiment = Experiment {
    id: "collectors",
    title: "Collectors on the whole machine",
    purpose: "Every collector has all the CPUs and nodes. +NUMA stands for -XX:+UseNUMA. Three of MMTk's \
        own plans run the first workload, and the one with the least total time is a baseline from then on.",
    variants: COLLECTORS,
    workloads: &["warehouse", "spark", "neo4j", "tree", "routes"],
    sweep: None,
    length: 1.0,
    condition: Condition::Plain,
    needs_nodes: false,
    is_central: true,
    paper: &papers::COLLECTORS,
};

const ABLATION: Experiment = Experiment {
    workloads: &["warehouse", "spark", "tree"],
    needs_nodes: true,
    is_central: false,
    ..WHOLE_MACHINE
};

const BRIEF_ABLATION: Experiment = Experiment {
    workloads: &["warehouse", "tree"],
    length: 0.5,
    needs_nodes: false,
    ..ABLATION
};

pub static ALL: [Experiment; 11] = [
    WHOLE_MACHINE,
    Experiment {
        id: "nodes",
        title: "Scaling with nodes",
        purpose: "The same work runs on more and more nodes, each with its CPUs and memory. \
            The program and the collector have a thread for each CPU.",
        workloads: &["warehouse", "spark", "neo4j", "tree"],
        sweep: Some(Sweep::Nodes),
        length: 2.0,
        needs_nodes: true,
        paper: &papers::NODES,
        ..WHOLE_MACHINE
    },
    Experiment {
        id: "cores",
        title: "Scaling with cores",
        purpose: "The same work runs on more and more CPUs, which are taken from all nodes in turn, and \
            the second threads of cores last. The program and the collector have a thread for each CPU.",
        workloads: &["warehouse", "tree"],
        sweep: Some(Sweep::Cpus),
        length: 2.0,
        paper: &papers::CORES,
        ..WHOLE_MACHINE
    },
    Experiment {
        id: "spaces",
        title: "NAPS's space policies",
        purpose: "The young generation is placed by first touch, interleaved, fragmented as in NAPS, or \
            segregated. The old generation is interleaved, except under first touch.",
        variants: SPACES,
        paper: &papers::SPACES,
        ..ABLATION
    },
    Experiment {
        id: "placement",
        title: "NumaGiC's placement policies and modes",
        purpose: "The policies are added to an interleaved heap. Placement alone has all four and steals \
            freely, distributed stays in local mode, and NumaGiC switches between the two modes.",
        variants: PLACEMENTS,
        paper: &papers::PLACEMENT,
        ..ABLATION
    },
    Experiment {
        id: "locality",
        title: "Locality",
        purpose: "The same policies and modes run with counters in the collector.",
        variants: PLACEMENTS,
        condition: Condition::Counting,
        paper: &papers::LOCALITY,
        ..ABLATION
    },
    Experiment {
        id: "scheduler",
        title: "The scheduler's techniques",
        purpose: "Each technique is switched off in turn, and a small young generation makes the pauses \
            short. A figure below 1 means that the technique helps. Workers do not outnumber the CPUs, \
            so the row for worker-limit shows only noise.",
        variants: SCHEDULERS,
        condition: Condition::ShortPauses,
        paper: &papers::SCHEDULER,
        ..BRIEF_ABLATION
    },
    Experiment {
        id: "load",
        title: "The scheduler beside other load",
        purpose: "The same techniques are switched off while a busy loop runs on half of the CPUs.",
        variants: SCHEDULERS,
        condition: Condition::BesideLoad,
        paper: &papers::LOAD,
        ..BRIEF_ABLATION
    },
    Experiment {
        id: "buffers",
        title: "Depths of allocation buffers",
        purpose: "Threads refill their buffers from shared ones, down to each depth. \
            HotSpot sizes the threads' buffers.",
        variants: DEPTHS,
        paper: &papers::BUFFERS,
        ..BRIEF_ABLATION
    },
    Experiment {
        id: "small-buffers",
        title: "Depths of allocation buffers, with small thread buffers",
        purpose: "The same depths serve threads whose buffers are fixed at 4 KiB.",
        variants: DEPTHS,
        condition: Condition::SmallBuffers,
        paper: &papers::SMALL_BUFFERS,
        ..BRIEF_ABLATION
    },
    Experiment {
        id: DACAPO,
        title: "DaCapo",
        purpose: "Each benchmark runs three iterations at its default size, of which the last is timed.",
        workloads: &[],
        is_central: false,
        paper: &papers::DACAPO,
        ..WHOLE_MACHINE
    },
];

pub const DACAPO: &str = "dacapo";

/// Single runs that find out how quick a workload is on this machine.
pub static SIZING: Experiment = Experiment {
    id: "sizing",
    variants: &[PARALLEL_NUMA],
    ..WHOLE_MACHINE
};

impl Experiment {
    /// Whether its first workload runs under all of [`BUILT_IN`].
    pub fn tries_built_in(&self) -> bool {
        self.id == WHOLE_MACHINE.id
    }
}

pub fn named(id: &str) -> Option<&'static Experiment> {
    ALL.iter().chain([&SIZING]).find(|one| one.id == id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::report::colours;

    #[test]
    fn a_variant_has_one_colour_in_every_experiment() {
        let mut seen = std::collections::HashMap::new();
        for experiment in &ALL {
            let labels = Vec::from_iter(experiment.variants.iter().map(|one| one.name.to_owned()));
            for (label, paint) in labels.iter().zip(colours::of(&labels)) {
                assert_eq!(
                    *seen.entry(label.clone()).or_insert(paint),
                    paint,
                    "{label}"
                );
            }
        }
    }
}
