//! A set of workers that any thread can change.

use super::sync::{AtomicU64, CachePadded};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

/// One bit for each worker, so that a look at all of them reads few cache lines. A word holds
/// workers of one node only, so a worker that changes its own bit takes no line from another node.
pub struct WorkerSet {
    words: Vec<Word>,
    /// For each worker, its word and the number of its bit.
    places: Vec<(usize, u32)>,
}

#[derive(Default)]
struct Word {
    bits: CachePadded<AtomicU64>,
    /// Whose bits they are, in rising order.
    workers: Vec<usize>,
}

impl WorkerSet {
    /// `nodes` has the node of each worker.
    pub fn new(nodes: &[usize]) -> Self {
        let (mut words, mut places) = (Vec::<Word>::new(), Vec::new());
        for (worker, &node) in nodes.iter().enumerate() {
            let has_room = |word: &Word| {
                nodes[word.workers[0]] == node && word.workers.len() < u64::BITS as usize
            };
            let index = words.iter().position(has_room).unwrap_or(words.len());
            words.resize_with(words.len().max(index + 1), Word::default);
            places.push((index, words[index].workers.len() as u32));
            words[index].workers.push(worker);
        }
        Self { words, places }
    }

    fn place(&self, worker: usize) -> (&AtomicU64, u64) {
        let (word, bit) = self.places[worker];
        (&self.words[word].bits, 1 << bit)
    }

    pub fn insert(&self, worker: usize) {
        let (word, bit) = self.place(worker);
        word.fetch_or(bit, AcqRel);
    }

    /// Of several threads that remove the same worker, one gets true.
    pub fn remove(&self, worker: usize) -> bool {
        let (word, bit) = self.place(worker);
        word.fetch_and(!bit, AcqRel) & bit != 0
    }

    /// May be out of date, unless the caller's fence says otherwise. So may the next two.
    pub fn contains(&self, worker: usize) -> bool {
        let (word, bit) = self.place(worker);
        word.load(Relaxed) & bit != 0
    }

    pub fn any_below(&self, limit: usize) -> bool {
        self.words.iter().any(|word| {
            let first = word.bits.load(Relaxed).trailing_zeros() as usize;
            word.workers
                .get(first)
                .is_some_and(|&worker| worker < limit)
        })
    }

    /// The members, starting with the neighbours of `worker`, so that each worker has another order.
    pub fn around(&self, worker: usize) -> impl Iterator<Item = usize> + '_ {
        let (own, first) = self.places[worker];
        let (before, after) = self.words.split_at(own);
        after.iter().chain(before).flat_map(move |word| {
            let mut bits = word.bits.load(Relaxed).rotate_right(first);
            std::iter::from_fn(move || {
                let bit = (bits != 0).then(|| (bits.trailing_zeros() + first) % u64::BITS)?;
                bits &= bits - 1;
                Some(word.workers[bit as usize])
            })
        })
    }
}
