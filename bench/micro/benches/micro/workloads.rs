//! What is timed. Each workload sets its heap up, and then times a given number of iterations.

use std::hint::black_box;
use std::time::{Duration, Instant};

use numagc_test_vm::{collections, Object, Scope, Shape, Thread};

pub struct Workload {
    pub name: &'static str,
    /// The built-in plan that does this job in the most similar way.
    pub peer: &'static str,
    pub run: fn(&mut Thread, u64) -> Duration,
}

pub const WORKLOADS: [Workload; 4] = [
    Workload {
        name: "allocation",
        peer: "GenImmix",
        run: allocation,
    },
    Workload {
        name: "barrier",
        peer: "GenImmix",
        run: barrier,
    },
    Workload {
        name: "copy",
        peer: "GenCopy",
        run: copy,
    },
    Workload {
        name: "compaction",
        peer: "Compressor",
        run: compaction,
    },
];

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

fn time(work: impl FnOnce()) -> Duration {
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
