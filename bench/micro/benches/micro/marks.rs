//! Bit, byte and word marks under the same bare loop: two threads, a stack each, and a prefetch queue.
//! The collector itself has only the fastest.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, AtomicU8, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Of 32 bytes, so each has two of the 16-byte grains that marks cover.
const NODES: usize = 1 << 21;
const NONE: usize = usize::MAX;

pub trait Marks: Sync {
    fn new(grains: usize) -> Self;
    fn place(&self, grain: usize) -> *const u8;
    fn mark(&self, grain: usize) -> bool;
}

pub struct Bits(Vec<AtomicU64>);
pub struct Bytes(Vec<AtomicU8>);
pub struct Words(Vec<AtomicU64>);

impl Marks for Bits {
    fn new(grains: usize) -> Self {
        Self((0..grains / 64).map(|_| 0.into()).collect())
    }

    fn place(&self, grain: usize) -> *const u8 {
        self.0[grain / 64].as_ptr().cast()
    }

    fn mark(&self, grain: usize) -> bool {
        let (word, bit) = (&self.0[grain / 64], 1 << (grain % 64));
        word.load(Relaxed) & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0
    }
}

macro_rules! plain_stores {
    ($($marks:ty),*) => {$(
        impl Marks for $marks {
            fn new(grains: usize) -> Self {
                let marks = Self((0..grains).map(|_| 1.into()).collect());
                // Zeroing them afterwards keeps page faults out of the timing.
                marks.0.iter().for_each(|mark| mark.store(0, Relaxed));
                marks
            }

            fn place(&self, grain: usize) -> *const u8 {
                self.0[grain].as_ptr().cast()
            }

            fn mark(&self, grain: usize) -> bool {
                let is_new = self.0[grain].load(Relaxed) == 0;
                if is_new {
                    self.0[grain].store(1, Relaxed);
                }
                is_new
            }
        }
    )*};
}
plain_stores!(Bytes, Words);

/// A binary tree in the order of a recursive build. One node in eight also points at a random leaf.
pub struct Graph(Vec<[usize; 4]>);

impl Graph {
    pub fn new() -> Self {
        let mut graph = Self(Vec::with_capacity(NODES));
        graph.grow(NODES.ilog2() - 1);
        let leaves = Vec::from_iter((0..graph.0.len()).filter(|&node| graph.0[node][0] == NONE));
        let mut rng = fastrand::Rng::with_seed(1);
        for node in graph.0.iter_mut().step_by(8) {
            node[2] = leaves[rng.usize(..leaves.len())];
        }
        graph
    }

    fn grow(&mut self, depth: u32) -> usize {
        let node = self.0.len();
        self.0.push([NONE; 4]);
        for side in (0..2).filter(|_| depth > 0) {
            self.0[node][1 - side] = self.grow(depth - 1);
        }
        node
    }

    /// Each thread marks from one child of the root.
    pub fn time<M: Marks>(&self) -> Duration {
        let marks = M::new(2 * NODES);
        let start = Instant::now();
        let marked: usize = std::thread::scope(|scope| {
            let walk = |side: usize| {
                let marks = &marks;
                scope.spawn(move || self.walk(marks, self.0[0][side]))
            };
            [0, 1]
                .map(walk)
                .map(|thread| thread.join().unwrap())
                .iter()
                .sum()
        });
        let time = start.elapsed();
        assert!(marked >= self.0.len() - 1);
        time
    }

    fn walk(&self, marks: &impl Marks, root: usize) -> usize {
        let (mut stack, mut queue, mut marked) = (vec![root], VecDeque::new(), 0);
        loop {
            while queue.len() < 8 {
                let Some(node) = stack.pop() else { break };
                prefetch(marks.place(2 * node));
                prefetch(self.0[node].as_ptr().cast());
                queue.push_back(node);
            }
            let Some(node) = queue.pop_front() else {
                return marked;
            };
            if marks.mark(2 * node) {
                marked += 1;
                stack.extend(self.0[node].into_iter().filter(|&target| target != NONE));
            }
        }
    }
}

pub fn prefetch(address: *const u8) {
    use std::arch::x86_64::{_mm_prefetch, _MM_HINT_T0};
    // SAFETY: a prefetch is a hint, and faults on no address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
}
