//! Random programs, checked against the shadow graph.

use mmtk::AllocationSemantics::{Immortal, Los};
use numagc_test_vm::*;

use crate::bindings;

const SCHEDULERS: [&str; 2] = ["stock", "node-local"];

/// Also checks that the run was not idle in any respect.
fn run(config: Config, program: Program) {
    eprintln!("{config:?}\n{program:?}");
    let tally = program.run(&mut config.start());
    assert!(tally.objects > 100 && tally.weak_kept > 0);
    if mmtk().get_plan().constraints().collects_garbage {
        assert!(tally.checks > 10 && tally.weak_cleared > 0 && tally.finalised > 0);
    }
}

/// Any 12 seeds in a row cover each node count with each binding.
fn naps(seed: u64) -> Config {
    let mut rng = fastrand::Rng::with_seed(!seed);
    let nodes = [1, 2, 3, 8][seed as usize % 4];
    let max_heap = rng.usize(40 * MIB..80 * MIB);
    let min_heap = if rng.bool() { max_heap } else { 4 * MIB };
    let config = Config::new("NAPS")
        .option("numa_topology", format!("virtual:{nodes}"))
        .option("threads", 1 + seed % 7)
        .option(
            "scheduler",
            SCHEDULERS[usize::from(!seed.is_multiple_of(5))],
        )
        .option("verify", rng.bool())
        .layout([Layout::Wide, Layout::Compressed, Layout::Tight][rng.usize(..3)])
        .heap(min_heap, max_heap);
    bindings(config)[seed as usize % 3].1.clone()
}

#[test]
fn naps_keeps_the_heap_isomorphic_to_the_shadow() {
    for_each_seed(24, |seed| run(naps(seed), Program::new(seed)));
}

#[test]
fn naps_keeps_a_crowded_heap_isomorphic_to_the_shadow() {
    for_each_seed(12, |seed| {
        let config = naps(seed).heap(16 * MIB, 16 * MIB);
        run(config, Program::new(seed));
    });
}

#[test]
fn naps_keeps_the_heap_isomorphic_under_stress_factor() {
    for_each_seed(4, |seed| {
        // Only the plain flavour allocates through MMTk, which does the counting.
        let config = naps(3 * seed)
            .option("stress_factor", 64 * KIB)
            .option("precise_stress", seed % 2 == 0);
        let program = Program {
            live_bytes: MIB,
            ..Program::new(seed)
        };
        run(config, program);
    });
}

/// Any mix of the papers' choices, on 1 to 64 nodes.
fn any_combination(seed: u64) -> Config {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut config = naps(seed)
        .option("plan", "NumaGiC")
        .option("scheduler", "node-local");
    for (name, values) in [
        (
            "numa_young",
            "fragmented fragmented interleaved segregated first-touch",
        ),
        ("numa_old", "fragmented fragmented interleaved first-touch"),
        ("numa_trace", "steal distributed adaptive adaptive"),
        ("numa_roots", "true false"),
        ("numa_copy", "true false"),
        ("numa_compact", "true false"),
        ("numa_batch", "1 16 128"),
        ("numa_channel", "1 2 32"),
        ("alloc_buffers", "global node cache core"),
        ("count_locality", "true false"),
        ("threads", "1 2 3 8 16"),
    ] {
        config = config.option(name, rng.choice(Vec::from_iter(values.split(' '))).unwrap());
    }
    let nodes = [1, 2, 3, 5, 8, 17, 64][seed as usize % 7];
    config.option("numa_topology", format!("virtual:{nodes}"))
}

#[test]
fn any_combination_of_policies_keeps_the_heap_isomorphic_to_the_shadow() {
    for_each_seed(28, |seed| run(any_combination(seed), Program::new(seed)));
}

#[test]
fn numagic_keeps_the_heap_isomorphic_when_its_channels_are_full() {
    for_each_seed(8, |seed| {
        let config = naps(seed)
            .option("plan", "NumaGiC")
            .option("numa_topology", "virtual:3")
            .option("threads", 4)
            .option("numa_batch", 1)
            .option("numa_channel", 1);
        run(
            config,
            Program {
                threads: 4,
                ..Program::new(seed)
            },
        );
    });
}

#[test]
fn bibop_keeps_the_heap_isomorphic_to_the_shadow_and_moves_nothing() {
    for_each_seed(18, |seed| {
        let mut config = naps(seed).option("plan", "BIBOP");
        if seed % 6 == 1 {
            config = config.heap(24 * MIB, 24 * MIB);
        } else if seed % 6 == 2 {
            config = config
                .option("numa_trace", "adaptive")
                .option("numa_roots", true);
        }
        run(config, Program::new(seed));
        assert_eq!(Shadow::lock().tally.moved, 0);
    });
}

fn built_in(plan: &str, flavour: Flavour) {
    for_each_seed(2, |seed| {
        let (heap, live_bytes) = match plan {
            "NoGC" => (1024 * MIB, 2 * MIB),
            // Each object takes a page.
            "PageProtect" => (256 * MIB, MIB / 4),
            _ => (64 * MIB, 4 * MIB),
        };
        let config = Config::new(plan)
            .flavour(flavour)
            .layout([Layout::Wide, Layout::Compressed][(plan.len() + seed as usize / 2) % 2])
            .option("scheduler", SCHEDULERS[seed as usize % 2])
            .option("numa_topology", "virtual:2")
            .option("threads", 3)
            .heap(heap, heap);
        let program = Program {
            threads: 3,
            live_bytes,
            // Upstream's non-moving space fails under most of its plans, and Compressor does not
            // update the fields of immortal objects.
            semantics: match plan {
                "Compressor" => &[Los],
                _ => &[Los, Immortal],
            },
            ..Program::new(seed)
        };
        run(config, program);
    });
}

macro_rules! built_in_plans {
    ($($test:ident: $plan:literal, $flavour:ident;)*) => {
        mod the_heap_stays_isomorphic_under {
            use super::*;
            $(#[test]
            fn $test() {
                built_in($plan, Flavour::$flavour);
            })*
        }
    };
}

built_in_plans! {
    no_gc: "NoGC", Plain;
    semi_space: "SemiSpace", Plain;
    gen_copy: "GenCopy", Extended;
    gen_immix: "GenImmix", Plain;
    mark_sweep: "MarkSweep", Plain;
    page_protect: "PageProtect", Plain;
    immix: "Immix", Extended;
    mark_compact: "MarkCompact", Extended;
    compressor: "Compressor", Plain;
    sticky_immix: "StickyImmix", Plain;
    concurrent_immix: "ConcurrentImmix", Plain;
}
