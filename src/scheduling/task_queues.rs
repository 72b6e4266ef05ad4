//! Work that outlasts a packet, and may wait through any number of pauses: one queue for each node.
//!
//! A task is *unfinished* from when it is added until its taker calls `finish`, which the taker does
//! only after it has added all tasks that follow from it. So the count falls to zero once, for one
//! caller, when the work is over. `tests/loom` includes this file as it is.

use super::sync::{AtomicUsize, CachePadded, Mutex};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

struct Queue<T> {
    tasks: Mutex<Vec<T>>,
    /// It changes under the lock.
    length: AtomicUsize,
}

pub struct TaskQueues<T> {
    queues: Box<[CachePadded<Queue<T>>]>,
    /// Each `finish` releases its tasks' writes, and the last acquires them all.
    unfinished: CachePadded<AtomicUsize>,
}

impl<T> TaskQueues<T> {
    pub fn new(nodes: usize) -> Self {
        let queue = |_| {
            CachePadded::from(Queue {
                tasks: Mutex::new(Vec::new()),
                length: AtomicUsize::new(0),
            })
        };
        Self {
            queues: (0..nodes).map(queue).collect(),
            unfinished: CachePadded::from(AtomicUsize::new(0)),
        }
    }

    pub fn add(&self, node: usize, task: T) {
        self.unfinished.fetch_add(1, Relaxed);
        let queue = &self.queues[node];
        let mut tasks = queue.tasks.lock().unwrap();
        tasks.push(task);
        queue.length.store(tasks.len(), Relaxed);
    }

    /// The node's newest task, which keeps the queues of a depth-first walk short.
    pub fn take(&self, node: usize) -> Option<T> {
        let queue = &self.queues[node];
        let mut tasks = (self.waiting_on(node) > 0).then(|| queue.tasks.lock().unwrap())?;
        let task = tasks.pop();
        queue.length.store(tasks.len(), Relaxed);
        task
    }

    /// Finishes so many taken tasks. Returns true if they were the last.
    pub fn finish(&self, tasks: usize) -> bool {
        tasks > 0 && self.unfinished.fetch_sub(tasks, AcqRel) == tasks
    }

    pub fn are_finished(&self) -> bool {
        self.unfinished.load(Acquire) == 0
    }

    pub fn waiting_on(&self, node: usize) -> usize {
        self.queues[node].length.load(Relaxed)
    }

    pub fn waiting(&self) -> usize {
        (0..self.queues.len())
            .map(|node| self.waiting_on(node))
            .sum()
    }

    /// Drops every task. None may have been taken and not finished.
    pub fn clear(&self) {
        for node in 0..self.queues.len() {
            self.finish(std::iter::from_fn(|| self.take(node)).count());
        }
    }
}
