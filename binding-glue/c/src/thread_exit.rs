//! Unregisters a thread as late as its end allows. A collection would wait for ever for one that had
//! ended while registered, but the program's own destructors may still use its pumps.
//!
//! The C library runs the destructors of Rust's thread-locals, and then up to four rounds of those of
//! pthread keys. Ours sets its key again until the last round. A thread that first registers during
//! those rounds cannot count them, and is unregistered in the next.

use crate::error::{require, Error};
use crate::suspension::unstoppable;
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::OnceLock;

/// `PTHREAD_DESTRUCTOR_ITERATIONS`.
const ROUNDS: usize = 4;

static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();

thread_local! {
    /// Some once the thread is known to be ending.
    static ROUNDS_LEFT: Cell<Option<usize>> = const { Cell::new(None) };
    static BEGINS_ROUNDS: BeginsRounds = const { BeginsRounds };
}

struct BeginsRounds;

impl Drop for BeginsRounds {
    fn drop(&mut self) {
        ROUNDS_LEFT.set(Some(ROUNDS));
    }
}

pub fn is_ending() -> bool {
    ROUNDS_LEFT.get().is_some()
}

extern "C" fn in_each_round(action: *mut c_void) {
    // SAFETY: the key holds only what `at_end` has stored.
    let action = unsafe { std::mem::transmute::<*mut c_void, fn()>(action) };
    ROUNDS_LEFT.set(ROUNDS_LEFT.get().map(|left| left.saturating_sub(1)));
    if !is_ending() || at_end(action).is_err() {
        action();
    }
}

/// Has `action` run once as the calling thread ends, in place of any earlier one.
pub fn at_end(action: fn()) -> Result<(), Error> {
    require(ROUNDS_LEFT.get() != Some(0), || {
        "this thread is in its last round of destructors".into()
    })?;
    let create = || {
        let mut key = 0;
        // SAFETY: `key` can be written, and the destructor is sound on any thread.
        (unsafe { libc::pthread_key_create(&mut key, Some(in_each_round)) } == 0).then_some(key)
    };
    let key = unstoppable(|| *KEY.get_or_init(create));
    let _ = BEGINS_ROUNDS.try_with(|_| ());
    // SAFETY: the key exists.
    let set = |key| unsafe { libc::pthread_setspecific(key, action as *const c_void) } == 0;
    require(key.is_some_and(set), || {
        "the system has no pthread key left".into()
    })
}
