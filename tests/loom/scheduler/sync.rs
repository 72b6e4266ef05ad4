//! What the protocol's files import, in loom's versions.

pub use loom::sync::atomic::{fence, AtomicBool, AtomicU64, AtomicUsize};

use loom::sync::atomic::AtomicU32;
use loom::sync::{Condvar, Mutex};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

pub type CachePadded<T> = T;

pub fn count_shared_write() {}

/// The mutex stands for the kernel's lock, under which it compares the word and sleeps. There are no
/// timeouts and no spurious returns, so a lost wake-up is a deadlock, which loom reports.
#[derive(Default)]
pub struct Futex {
    word: AtomicU32,
    kernel: Mutex<()>,
    sleeper: Condvar,
}

impl Futex {
    pub fn count(&self) -> u32 {
        self.word.load(Acquire)
    }

    pub fn wait(&self, count: u32, _: Option<Duration>) {
        let locked = self.kernel.lock().unwrap();
        if self.count() == count {
            drop(self.sleeper.wait(locked));
        }
    }

    pub fn advance_and_wake(&self) {
        let _locked = self.kernel.lock().unwrap();
        self.word.fetch_add(1, Release);
        self.sleeper.notify_one();
    }
}
