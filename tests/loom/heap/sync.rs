//! What the included files import, in loom's versions.

pub use loom::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
pub use loom::sync::{Condvar, Mutex, MutexGuard};

use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// Loom takes a `SeqCst` access for a weaker one, but models the fence.
pub fn order_as_sequential() {
    loom::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
}

pub type CachePadded<T> = T;

pub struct Backoff;

impl Backoff {
    pub fn new() -> Self {
        Self
    }

    pub fn snooze(&self) {
        loom::thread::yield_now();
    }
}

/// Loom runs one thread at a time and cannot see into this, so it orders nothing.
pub use std::sync::OnceLock;

/// A bounded queue that promises as little as crossbeam's: `pop` may miss a push that does not
/// happen before it. Only the counters are loom's, so the mutex hides no missing ordering.
pub struct ArrayQueue<M> {
    capacity: usize,
    pushed: AtomicUsize,
    popped: AtomicUsize,
    messages: std::sync::Mutex<Vec<Option<M>>>,
}

impl<M> ArrayQueue<M> {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            pushed: AtomicUsize::new(0),
            popped: AtomicUsize::new(0),
            messages: Default::default(),
        }
    }

    pub fn push(&self, message: M) -> Result<(), M> {
        let popped = self.popped.load(Acquire);
        let has_room = |pushed: usize| (pushed < popped + self.capacity).then_some(pushed + 1);
        if self.pushed.fetch_update(AcqRel, Acquire, has_room).is_err() {
            return Err(message);
        }
        self.messages.lock().unwrap().push(Some(message));
        Ok(())
    }

    pub fn pop(&self) -> Option<M> {
        let pushed = self.pushed.load(Acquire);
        let has_one = |popped: usize| (popped < pushed).then_some(popped + 1);
        let index = self.popped.fetch_update(AcqRel, Acquire, has_one).ok()?;
        self.messages.lock().unwrap()[index].take()
    }
}
