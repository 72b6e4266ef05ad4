//! Threads on several nodes fill the heap with mixed sizes: what it holds, and what is resident.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::OnceLock;

use fastrand::Rng;
use mmtk::AllocationSemantics::Default as Ordinary;
use numagc_test_vm::*;

use crate::residency::{resident_heap_bytes, within_resident_bound};
use crate::{bindings, OUR_PLANS};

const HEAP: usize = 128 * MIB;

/// Most of these divide a page or a region badly, or lie next to the bound for large objects.
const SIZES: [RangeInclusive<usize>; 10] = [
    24..=2 * KIB,
    8 * KIB..=10 * KIB,
    30 * KIB..=70 * KIB,
    114 * KIB..=114 * KIB,
    120 * KIB..=136 * KIB,
    130 * KIB..=130 * KIB,
    345 * KIB..=350 * KIB,
    513 * KIB..=600 * KIB,
    1126 * KIB..=1126 * KIB,
    MIB..=3 * MIB,
];

/// Each phase fills the heap with a new mix of sizes until it refuses, and then drops objects.
/// Thread `n` keeps its objects in a list at shared root `n`, each stamped with its size.
struct Filling {
    seed: u64,
    threads: usize,
    phases: usize,
    /// One object in so many outlives a phase.
    period: u32,
}

impl Filling {
    /// For each phase, the live bytes at the first refusal, with the object that was refused.
    fn run(&self, main: &mut Thread) -> Vec<usize> {
        let mut rng = Rng::with_seed(self.seed);
        let mut live = 0;
        let phase = |_| {
            let mix = Vec::from_iter((0..rng.usize(1..=3)).map(|_| rng.choice(SIZES).unwrap()));
            let needed = main.blocking(|| self.fill(&mix, rng.fork(), &mut live));
            let (resident, counted) = (resident_heap_bytes(), our_heap().unwrap().resident_bytes());
            eprintln!("{mix:?}: {needed} bytes needed, {resident} resident, {counted} counted");
            assert!([live, resident, counted, HEAP].is_sorted(), "{live} live");
            live = self.thin_out(main, rng.fork(), live);
            needed
        };
        within_resident_bound(HEAP, || (0..self.phases).map(phase).collect())
    }

    fn fill(&self, mix: &[RangeInclusive<usize>], mut rng: Rng, live: &mut usize) -> usize {
        let (total, refused) = (AtomicUsize::new(*live), OnceLock::new());
        let start = std::sync::Barrier::new(self.threads);
        let fill = |list: Slot, mut rng: Rng| {
            let mut thread = Thread::attach();
            thread.blocking(|| start.wait());
            while refused.get().is_none() {
                let sizes = rng.choice(mix).unwrap().clone();
                let bytes = rng.usize(sizes).next_multiple_of(8);
                let shape = Shape {
                    bytes,
                    ..Shape::record(1, 0)
                };
                let Some(object) = thread.try_allocate(shape, Ordinary) else {
                    refused.get_or_init(|| bytes);
                    return;
                };
                assert!(object.is_blank(), "new {object:?} is not zeroed");
                object.stamp(bytes);
                thread.store(object, 0, list.get());
                list.set(Some(object));
                total.fetch_add(bytes, Relaxed);
            }
        };
        std::thread::scope(|scope| {
            for index in 0..self.threads {
                let rng = rng.fork();
                scope.spawn(move || fill(shared_root(index), rng));
            }
        });
        // Only now does the total have the objects that other threads were still stamping at the refusal.
        *live = total.into_inner();
        *live + refused.into_inner().unwrap()
    }

    /// Checks that the lists hold `live` bytes intact, and returns how many are left in them.
    fn thin_out(&self, main: &mut Thread, mut rng: Rng, live: usize) -> usize {
        let (mut found, mut left) = (0, 0);
        for list in (0..self.threads).map(shared_root) {
            let mut next = list.get();
            list.set(None);
            while let Some(object) = next {
                let bytes = object.shape().bytes;
                assert!(object.has_stamp(bytes), "{object:?} is damaged");
                next = object.field(0).get();
                found += bytes;
                if rng.u32(..self.period) == 0 {
                    main.store(object, 0, list.get());
                    list.set(Some(object));
                    left += bytes;
                }
            }
        }
        assert_eq!(found, live);
        left
    }
}

/// NAPS or NumaGiC on 1 to 64 nodes, with any binding and any size of the young generation.
fn generational(seed: u64) -> Config {
    let mut rng = Rng::with_seed(!seed);
    let nodes = [1, 2, 4, 17, 64][seed as usize % 5];
    let mut config = Config::new(OUR_PLANS[seed as usize % 2])
        .option("numa_topology", format!("virtual:{nodes}"))
        .option("threads", rng.choice([1, 2, 8, 32]).unwrap())
        .heap(rng.choice([4 * MIB, HEAP]).unwrap(), HEAP);
    if rng.bool() {
        let young = rng.usize(HEAP / 16..HEAP / 100 * 95);
        config = config
            .option("nursery", format!("Fixed:{young}"))
            .heap(HEAP, HEAP);
    }
    bindings(config)[seed as usize % 3].1.clone()
}

fn assert_nine_tenths_are_held(config: Config, seed: u64, phases: usize, period: u32) {
    let threads = Rng::with_seed(seed).choice([1, 3, 8, ROOTS]).unwrap();
    eprintln!("{config:?}, {threads} threads");
    let filling = Filling {
        seed,
        threads,
        phases,
        period,
    };
    let needed = filling.run(&mut config.start());
    assert!(
        needed.iter().all(|&bytes| bytes >= HEAP / 10 * 9),
        "{needed:?} of {HEAP}"
    );
}

/// Each later phase needs new addresses for at most half the heap, so twice the heap is enough.
#[test]
fn naps_and_numagic_hold_nine_tenths_of_the_heap_around_large_objects_that_stay_put() {
    for_each_seed(15, |seed| {
        let layout = [Layout::Wide, Layout::Compressed][seed as usize / 2 % 2];
        assert_nine_tenths_are_held(generational(seed).layout(layout), seed, 3, 2);
    });
}

#[test]
fn naps_and_numagic_hold_nine_tenths_of_the_heap_in_the_least_address_space() {
    for_each_seed(15, |seed| {
        let config = generational(seed)
            .moving_large_objects()
            .layout(Layout::Tight);
        assert_nine_tenths_are_held(config, !seed, 5, [2, 3, 10, 4][seed as usize % 4]);
    });
}

#[test]
fn bibop_holds_on_many_nodes_what_it_holds_on_one() {
    for seed in 0..5 {
        // Each number of nodes needs a process of its own, which leaves its result in a file.
        let file = |nodes| format!("{}/held-{seed}-{nodes}.json", env!("CARGO_TARGET_TMPDIR"));
        let many = [2, 64, 8, 64, 17][seed as usize];
        for nodes in [1, many] {
            Case::new(format!("seed={seed}, {nodes} nodes")).passes(|| {
                let config =
                    Config::new("BIBOP").option("numa_topology", format!("virtual:{nodes}"));
                let filling = Filling {
                    seed,
                    threads: 16,
                    phases: 3,
                    period: 2,
                };
                let needed = filling.run(&mut config.heap(HEAP, HEAP).start());
                std::fs::write(file(nodes), format!("{needed:?}")).unwrap();
            });
        }
        if Case::is_parent() {
            let [on_one, on_many] = [1, many].map(|nodes| -> Vec<usize> {
                serde_json::from_slice(&std::fs::read(file(nodes)).unwrap()).unwrap()
            });
            let close = |(one, many): (&usize, &usize)| many * 10 >= one * 9;
            assert!(
                on_one.iter().zip(&on_many).all(close),
                "seed {seed}: {on_many:?} on {many} nodes, {on_one:?} on one"
            );
        }
    }
}
