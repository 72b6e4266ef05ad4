//! Starting a collection: on request, or when an allocation fails.

use crate::error::{require, Error};
use crate::heap::{heap, started};
use crate::suspension::unstoppable;
use crate::{roots, workers};
use mmtk::util::Address;
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Instant;

/// Other threads may use up what a collection frees before this one gets any, but not this often.
const MOST_ATTEMPTS: usize = 200;
/// The first failure may come before any collection, and the second after one that began earlier.
const MOST_FUTILE_ATTEMPTS: usize = 3;

/// Held from the first hook to the second.
static COLLECTION_LOCK: Mutex<()> = Mutex::new(());
/// Raised only under `COLLECTION_LOCK`.
static DISABLED: AtomicUsize = AtomicUsize::new(0);
static UNDER_WAY: Mutex<bool> = Mutex::new(false);
static ENDED: Condvar = Condvar::new();
static PAUSED_NANOSECONDS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static HOLDS_LOCK: Cell<bool> = const { Cell::new(false) };
}

/// None in a hook, whose thread holds the lock already.
pub fn lock_collection() -> Option<MutexGuard<'static, ()>> {
    (!HOLDS_LOCK.get()).then(|| COLLECTION_LOCK.lock().unwrap())
}

/// Collects, unless collection is disabled or the caller is a hook. Returns whether it did.
pub fn collect() -> Result<bool, Error> {
    heap().map(|_| collect_unless(|| false))
}

/// No collection starts until [`enable`] has been called as often. The heap grows to its maximum instead.
pub fn disable() {
    let _guard = lock_collection();
    DISABLED.fetch_add(1, Relaxed);
}

pub fn enable() -> Result<(), Error> {
    let lowered = DISABLED.fetch_update(Relaxed, Relaxed, |depth| depth.checked_sub(1));
    require(lowered.is_ok(), || "collection is not disabled".into())
}

/// False if no collection is allowed.
fn collect_unless(is_needless: impl FnOnce() -> bool) -> bool {
    let Some(_guard) = lock_collection().filter(|_| DISABLED.load(Relaxed) == 0) else {
        return false;
    };
    if !is_needless() {
        let heap = started();
        HOLDS_LOCK.set(true);
        heap.config.before_collection.inspect(|hook| hook());
        workers::resume_after_fork(heap.mmtk);
        roots::with_snapshot(|| {
            let began = Instant::now();
            *UNDER_WAY.lock().unwrap() = true;
            assert!(unstoppable(|| mmtk::numa::request_collection(
                heap.mmtk, true
            )));
            drop(ENDED.wait_while(UNDER_WAY.lock().unwrap(), |under_way| *under_way));
            PAUSED_NANOSECONDS.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
        });
        heap.config.after_collection.inspect(|hook| hook());
        HOLDS_LOCK.set(false);
    }
    true
}

/// Called once the threads have been resumed, since one may have been stopped with the lock.
pub fn notify_end() {
    *UNDER_WAY.lock().unwrap() = false;
    ENDED.notify_one();
}

pub fn paused_nanoseconds() -> u64 {
    PAUSED_NANOSECONDS.load(Relaxed)
}

/// Tries `allocate`, and collects or grows the heap until it succeeds or that cannot help.
#[inline]
pub fn allocate_slowly(
    bytes: usize,
    mut allocate: impl FnMut() -> Option<Address>,
) -> Result<Address, Error> {
    let pages = started().pages;
    let mut futile = 0;
    for _ in 0..MOST_ATTEMPTS {
        let collections = pages.collections();
        if let Some(start) = unstoppable(&mut allocate) {
            return Ok(start);
        }
        let usage = unstoppable(|| pages.usage());
        futile += usize::from(usage.capacity == usage.max && !pages.was_outrun(bytes));
        if bytes > usage.max || futile == MOST_FUTILE_ATTEMPTS {
            break;
        }
        let may_retry = if collect_unless(|| pages.collections() != collections) {
            !pages.overhead_limit_exceeded()
        } else {
            unstoppable(|| pages.grow(bytes.max(usage.capacity / 8)))
        };
        if !may_retry {
            break;
        }
    }
    let max_bytes = unstoppable(|| pages.usage()).max;
    Err(Error::Exhausted { bytes, max_bytes })
}
