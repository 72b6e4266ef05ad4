//! Random programs, checked against the shadow graph.

use mmtk::AllocationSemantics::{Immortal, Los};
use numagc_test_vm::*;

use crate::heap_size::{assert_list_intact, grow_list};
use crate::{bindings, OUR_PLANS};

const SCHEDULERS: [&str; 2] = ["stock", "node-local"];

/// Also checks that the run was not idle in any respect.
fn run(config: Config, program: Program) {
    let config = config.overlapping_roots(program.pinning.is_empty() && program.seed % 5 < 3);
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

/// With a pause goal. Small regions give mixed collections something to choose from.
fn run_with_cycles(config: Config, program: Program) {
    let config = config
        .option("scheduler", "node-local")
        .option("verify", !program.seed.is_multiple_of(4));
    let live_bytes = 4 * MIB;
    run(
        config.option("region_bytes", 256 * KIB),
        Program {
            live_bytes,
            ..program
        },
    );
    eprintln!("{:?}", cycles());
    assert!(cycles().remarks > 0);
}

#[test]
fn the_heap_stays_isomorphic_when_the_seed_steps_the_marker_between_mutations() {
    for_each_seed(12, |seed| {
        // Neither the goal nor the size of eden leaves anything to the clock.
        let config = naps(seed).pause_goal(1_000_000).option("threads", 1);
        let program = Program {
            threads: 1,
            marker: Some(Marker::Stepped),
            ..Program::new(seed)
        };
        run_with_cycles(
            config.option("nursery", format!("Fixed:{}", 4 * MIB)),
            program,
        );
        assert!(cycles().mixed > 0);
    });
}

#[test]
fn the_heap_stays_isomorphic_while_workers_mark_beside_the_mutators() {
    for_each_seed(21, |seed| {
        let mut config = any_combination(seed).option("concurrent_threads", 1 + seed % 4);
        if seed % 4 == 2 {
            config = config.heap(12 * MIB, 12 * MIB);
        }
        let program = Program {
            marker: Some(Marker::Workers),
            pinning: [
                &[][..],
                &[Pinning::Transitive, Pinning::Root, Pinning::Call],
            ][seed as usize % 2],
            ..Program::new(seed)
        };
        run_with_cycles(config.pause_goal([1, 20][seed as usize / 2 % 2]), program);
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

/// Any 9 seeds in a row cover each plan with each binding.
fn any_plan(seed: u64) -> Config {
    let config = naps(seed).option("scheduler", "node-local");
    config.option("plan", OUR_PLANS[seed as usize / 3 % 3])
}

#[test]
fn the_heap_stays_isomorphic_with_over_64_workers() {
    for_each_seed(9, |seed| {
        let config = any_plan(seed)
            .option("threads", [65, 96, 130, 257][seed as usize % 4])
            .option(
                "numa_topology",
                format!("virtual:{}", [1, 64, 2, 5, 1][seed as usize % 5]),
            );
        let program = Program {
            steps: 2000,
            ..Program::new(seed)
        };
        run(config, program);
    });
}

#[test]
fn the_heap_stays_isomorphic_in_small_regions() {
    for_each_seed(9, |seed| {
        run(
            any_plan(seed).option("region_bytes", 256 * KIB),
            Program::new(seed),
        );
    });
}

#[test]
fn the_heap_stays_isomorphic_with_thousands_of_regions_in_use() {
    for_each_seed(3, |seed| {
        let config = any_plan(4 * seed + 1)
            .option("plan", OUR_PLANS[seed as usize % 3])
            .option("region_bytes", 256 * KIB)
            .option("verify", false);
        let main = &mut config.heap(640 * MIB, 640 * MIB).start();
        // The first list dies once it is old, so that compaction has to move the second.
        grow_list(main, 0, 64 * MIB);
        main.root(1).set(main.root(0).get());
        main.root(0).set(None);
        let cells = grow_list(main, 0, 500 * MIB);
        assert_eq!(cells, 500 * KIB);
        main.collect(Scope::Full);
        main.root(1).set(None);
        let tally = Program::new(seed).run(main);
        assert!(tally.checks > 10 && tally.objects > 100);
        assert_list_intact(main, cells);
    });
}

#[test]
fn the_heap_stays_isomorphic_when_the_young_generation_leaves_no_room_to_copy_to() {
    for_each_seed(12, |seed| {
        let config = naps(seed)
            .option("plan", OUR_PLANS[seed as usize / 6 % 2])
            .option("scheduler", "node-local")
            .option("region_bytes", [256 * KIB, MIB][seed as usize % 2])
            .option("nursery", format!("Fixed:{}", 15 * MIB));
        run(config.heap(16 * MIB, 16 * MIB), Program::new(seed));
    });
}

#[test]
fn the_heap_stays_isomorphic_when_large_objects_move() {
    for_each_seed(12, |seed| {
        let config = naps(seed)
            .option("plan", OUR_PLANS[seed as usize / 6 % 2])
            .option("scheduler", "node-local")
            // A region with a pin or an unmoving object ends a run, so there must be many others.
            .option("region_bytes", 256 * KIB)
            .moving_large_objects()
            .layout(Layout::Tight);
        let program = Program {
            pinning: [&[][..], &[Pinning::Root, Pinning::Call]][seed as usize % 2],
            ..Program::new(seed)
        };
        run(config.heap(20 * MIB, 20 * MIB), program);
    });
}

#[test]
fn the_heap_stays_isomorphic_when_buffers_hold_objects_as_large_as_a_region() {
    for_each_seed(9, |seed| {
        let config = naps(seed).option("scheduler", "node-local").large_buffers();
        let program = Program {
            // Its largest objects are from an eighth to a half of this.
            live_bytes: 3 * MIB / 2,
            steps: 8000,
            ..Program::new(seed)
        };
        run(config, program);
    });
}

fn run_with_pins(pinning: &'static [Pinning]) {
    for_each_seed(9, |seed| {
        run(
            any_plan(seed),
            Program {
                pinning,
                ..Program::new(seed)
            },
        );
        let tally = Shadow::lock().tally;
        let moves = mmtk::numa::generational_heap(mmtk()).is_some();
        assert!(tally.pinned > 0 && (tally.moved > 0) == moves, "{tally:?}");
    });
}

#[test]
fn the_targets_of_pinning_roots_stay_put_while_other_objects_move() {
    run_with_pins(&[Pinning::Root]);
}

#[test]
fn objects_stay_put_from_their_first_pin_to_their_last_unpin() {
    run_with_pins(&[Pinning::Call]);
}

#[test]
fn all_that_a_transitively_pinning_root_reaches_stays_put_among_other_pins() {
    run_with_pins(&[Pinning::Transitive, Pinning::Root, Pinning::Call]);
}

fn built_in(plan: &str, flavour: Flavour) {
    for_each_seed(2, |seed| {
        let (heap, live_bytes) = match plan {
            "NoGC" => (1024 * MIB, 2 * MIB),
            // Each object takes a page.
            "PageProtect" => (256 * MIB, MIB / 4),
            _ => (64 * MIB, 4 * MIB),
        };
        let layout = match plan {
            // Spaces share the chunks of a compressed layout, and upstream leaves the pages of a
            // freed chunk protected for whichever space takes it next.
            "PageProtect" => Layout::Wide,
            _ => [Layout::Wide, Layout::Compressed][(plan.len() + seed as usize / 2) % 2],
        };
        let config = Config::new(plan)
            .flavour(flavour)
            .layout(layout)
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
