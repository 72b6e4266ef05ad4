//! How near one worker's trace is to what the hardware allows: copying against `memcpy`, and marking
//! against a bare prefetching walk of the same objects. Each function gives one ratio of times.

use std::hint::black_box;
use std::time::{Duration, Instant};

use numagc_test_vm::{traced_at, Config, Flavour, Layout, Object, Scope, Shape, Thread, MIB};

use crate::marks::prefetch;
use crate::workloads::time;

/// More than a last-level cache holds.
const TREE_BYTES: usize = 64 * MIB;
const HEAP_BYTES: usize = 1024 * MIB;
const QUEUE_OBJECTS: usize = 8;

/// Where the children of a node lie.
#[derive(Clone, Copy)]
pub enum Order {
    /// As a recursive function would build them.
    DepthFirst,
    Random,
}

pub struct Bench {
    thread: Thread,
    buffers: [Vec<u8>; 2],
}

impl Bench {
    pub fn start() -> Self {
        let config = Config::new("NAPS").option("threads", "1");
        let config = config.flavour(Flavour::Extended).layout(Layout::Compressed);
        Self {
            thread: config.heap(HEAP_BYTES, HEAP_BYTES).start(),
            buffers: [1, 2].map(|byte| vec![byte; TREE_BYTES]),
        }
    }

    /// Makes a new binary tree the only thing in the heap, and returns the number of its nodes.
    fn plant(&mut self, node_bytes: usize, order: Order) -> usize {
        fn link(thread: &mut Thread, nodes: &[Object]) -> Option<Object> {
            let (&node, rest) = nodes.split_first()?;
            let (left, right) = rest.split_at(rest.len() / 2);
            for (side, nodes) in [left, right].into_iter().enumerate() {
                let child = link(thread, nodes);
                thread.store(node, side, child);
            }
            Some(node)
        }
        let thread = &mut self.thread;
        thread.root(0).set(None);
        thread.collect(Scope::Full);
        let before = traced_at();
        let shape = Shape::record(2, node_bytes - Shape::record(2, 0).bytes);
        let mut nodes =
            Vec::from_iter((0..TREE_BYTES / node_bytes).map(|_| thread.allocate(shape)));
        assert_eq!(traced_at(), before, "eden holds the whole tree");
        if let Order::Random = order {
            fastrand::Rng::with_seed(1).shuffle(&mut nodes);
        }
        thread.root(0).set(link(thread, &nodes));
        nodes.len()
    }

    fn time_trace(&mut self, scope: Scope) -> Duration {
        let start = Instant::now();
        self.thread.collect(scope);
        traced_at().expect("it collected") - start
    }

    pub fn copying(&mut self, node_bytes: usize, order: Order) -> f64 {
        self.plant(node_bytes, order);
        let ours = self.time_trace(Scope::Young);
        let [from, to] = &mut self.buffers;
        ours.div_duration_f64(time(|| black_box(to).copy_from_slice(from)))
    }

    pub fn marking(&mut self, node_bytes: usize, order: Order) -> f64 {
        let nodes = self.plant(node_bytes, order);
        // Sliding keeps the order, and after it nothing moves.
        self.thread.collect(Scope::Full);
        let ours = self.time_trace(Scope::Full);
        let root = self.thread.root(0).get().expect("a tree");
        let mut marks = vec![0; (4 * HEAP_BYTES) >> 9];
        ours.div_duration_f64(time(|| assert_eq!(walk(root, &mut marks), nodes)))
    }
}

/// Sets a bit for each node, and knows that every node has two fields. Returns how many it marked.
fn walk(root: Object, marks: &mut [u64]) -> usize {
    let mask = marks.len() - 1;
    let word_of = |node: Object| node.address().as_usize() >> 9 & mask;
    let (mut stack, mut queue) = (vec![root], [root; QUEUE_OBJECTS]);
    let (mut queued, mut taken, mut marked) = (0, 0, 0);
    loop {
        while queued - taken < QUEUE_OBJECTS {
            let Some(node) = stack.pop() else { break };
            prefetch(std::ptr::from_ref(&marks[word_of(node)]).cast());
            prefetch(node.address().to_ptr());
            queue[queued % QUEUE_OBJECTS] = node;
            queued += 1;
        }
        if queued == taken {
            return marked;
        }
        let node = queue[taken % QUEUE_OBJECTS];
        taken += 1;
        let bit = 1 << (node.address().as_usize() >> 3 & 63);
        if marks[word_of(node)] & bit == 0 {
            marks[word_of(node)] |= bit;
            marked += 1;
            for side in [1, 0] {
                stack.extend(node.field(side).get());
            }
        }
    }
}
