//! What is timed. Each workload sets its heap up, and then times a given number of iterations.

use std::hint::black_box;
use std::time::{Duration, Instant};

use numagc_test_vm::{collections, Object, Scope, Shape, Thread, KIB, MIB};

use crate::{refills, termination};

type Run = Box<dyn Fn(&mut Thread, u64) -> Duration>;

pub struct Workload {
    pub name: String,
    /// What is measured and its peer, each as a plan and options: `NAPS:barrier=object`.
    pub contenders: [String; 2],
    pub heap_bytes: usize,
    pub run: Run,
}

/// A built-in peer is the plan that does the job in the most similar way.
pub fn all() -> Vec<Workload> {
    let workload = |name: &str, ours: &str, peer: &str, run: Run| Workload {
        name: name.into(),
        contenders: [ours.into(), peer.into()],
        heap_bytes: 256 * MIB,
        run,
    };
    let mut all = vec![
        workload("allocation", "NAPS", "GenImmix", Box::new(allocation)),
        workload("barrier", "NAPS", "GenImmix", Box::new(barrier)),
        workload("copy", "NAPS", "GenCopy", Box::new(copy)),
        workload("compaction", "NAPS", "Compressor", Box::new(compaction)),
        workload(
            "cards/records",
            "NAPS",
            "NAPS:barrier=object",
            Box::new(barrier),
        ),
        workload(
            "cards/array",
            "NAPS",
            "NAPS:barrier=object",
            Box::new(large_array),
        ),
        workload(
            "termination",
            "NAPS:scheduler_without=worker-limit:threads=256",
            "NAPS:scheduler_without=worker-limit:threads=16",
            Box::new(termination::run),
        ),
    ];
    for (bytes, threads) in [2 * KIB, 128 * KIB]
        .map(|bytes| [2, 20, 200, 2000].map(|threads| (bytes, threads)))
        .concat()
    {
        for depth in ["node", "cache", "core"] {
            let name = format!("refill/{} KiB/{threads} threads/{depth}", bytes / KIB);
            let run = Box::new(move |thread: &mut Thread, iterations| {
                refills::run(thread, iterations, bytes, threads)
            });
            let ours = format!("NAPS:alloc_buffers={depth}");
            all.push(Workload {
                heap_bytes: 1024 * MIB,
                ..workload(&name, &ours, "NAPS:alloc_buffers=global", run)
            });
        }
    }
    all
}

/// Objects allocated, or fields written, in one iteration.
const BATCH: usize = 1 << 20;
const OLD_OBJECTS: usize = 1 << 16;
/// A tree of this depth has 131,071 nodes, and takes 4 MiB.
const DEPTH: usize = 16;
/// Roots from here on hold the unfinished nodes of a tree, one for each level.
const PATH: usize = 8;

fn node() -> Shape {
    Shape::record(2, 8)
}

pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Objects that die at once, with the collections that they cause.
fn allocation(thread: &mut Thread, iterations: u64) -> Duration {
    let shape = node();
    time(|| {
        for _ in 0..iterations * BATCH as u64 {
            black_box(thread.allocate(shape));
        }
    })
}

/// Stores of a young object into random old ones, with the collection that then has to find them.
fn barrier(thread: &mut Thread, iterations: u64) -> Duration {
    let table = thread.root(0);
    if table.get().is_none() {
        table.set(Some(thread.allocate(Shape::array(OLD_OBJECTS))));
        for index in 0..OLD_OBJECTS {
            let object = thread.allocate(node());
            thread.store(table.get().unwrap(), index, Some(object));
        }
        // Enough for any tenuring age.
        (0..16).for_each(|_| thread.collect(Scope::Young));
    }
    let mut rng = fastrand::Rng::with_seed(1);
    time(|| {
        for _ in 0..iterations {
            let young = thread.allocate(node());
            let table = table.get().unwrap();
            for _ in 0..BATCH {
                let old = table.field(rng.usize(..OLD_OBJECTS)).get().unwrap();
                thread.store(old, 0, Some(young));
            }
            thread.collect(Scope::Young);
        }
    })
}

/// A few stores into one long old array, with the collection that then has to find them.
fn large_array(thread: &mut Thread, iterations: u64) -> Duration {
    const ELEMENTS: usize = 4 * BATCH;
    let array = thread.root(0);
    if array.get().is_none() {
        array.set(Some(thread.allocate(Shape::array(ELEMENTS))));
        thread.collect(Scope::Full);
    }
    let mut rng = fastrand::Rng::with_seed(1);
    time(|| {
        for _ in 0..iterations {
            let young = thread.allocate(node());
            for _ in 0..1000 {
                thread.store(array.get().unwrap(), rng.usize(..ELEMENTS), Some(young));
            }
            thread.collect(Scope::Young);
        }
    })
}

fn tree(thread: &mut Thread, depth: usize) -> Object {
    let parent = thread.root(PATH + depth);
    parent.set(Some(thread.allocate(node())));
    if depth > 0 {
        for side in 0..2 {
            let child = tree(thread, depth - 1);
            thread.store(parent.get().unwrap(), side, Some(child));
        }
    }
    let finished = parent.get().unwrap();
    parent.set(None);
    finished
}

/// One young collection in which a whole new tree survives.
fn copy(thread: &mut Thread, iterations: u64) -> Duration {
    let iteration = |_| {
        thread.root(0).set(None);
        thread.collect(Scope::Full);
        let before = collections();
        thread.root(0).set(Some(tree(thread, DEPTH)));
        let pause = time(|| thread.collect(Scope::Young));
        assert_eq!(collections().young, before.young + 1);
        assert_eq!(collections().full, before.full);
        pause
    };
    (0..iterations).map(iteration).sum()
}

/// Cuts off every other subtree `levels` below `node`.
fn thin(thread: &mut Thread, node: Object, levels: usize) {
    if levels == 0 {
        return thread.store(node, 0, None);
    }
    for side in 0..2 {
        thin(thread, node.field(side).get().unwrap(), levels - 1);
    }
}

/// One full collection of an old tree of 16 MiB, half of which has died in small pieces.
fn compaction(thread: &mut Thread, iterations: u64) -> Duration {
    let iteration = |_| {
        thread.root(0).set(None);
        thread.root(0).set(Some(tree(thread, DEPTH + 2)));
        thread.collect(Scope::Full);
        thin(thread, thread.root(0).get().unwrap(), DEPTH - 2);
        time(|| thread.collect(Scope::Full))
    };
    (0..iterations).map(iteration).sum()
}
