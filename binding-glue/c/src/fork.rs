//! Lets the child of a `fork` go on with the heap.
//!
//! The child has only the forking thread, so no other may hold one of our locks at that moment. Before a
//! fork, any collection ends, the workers exit, and the other threads are kept out of the library. In both
//! processes the next collection starts the workers again.

use crate::collection::lock_collection;
use crate::heap::started;
use crate::roots::{self, Roots};
use crate::suspension::ClosedGate;
use crate::workers;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::MutexGuard;

/// What the forking thread holds. They are released in this order.
struct Held {
    _gate: ClosedGate,
    roots: MutexGuard<'static, Roots>,
    _collection: Option<MutexGuard<'static, ()>>,
}

thread_local! {
    /// It has no destructor, so a thread can fork even as it ends.
    static HELD: Cell<Option<ManuallyDrop<Held>>> = const { Cell::new(None) };
}

pub fn install_handlers() {
    // SAFETY: the C library calls the first and then one of the others, on the same thread.
    unsafe { libc::pthread_atfork(Some(prepare), Some(in_parent), Some(in_child)) };
}

extern "C" fn prepare() {
    let _collection = lock_collection();
    workers::stop_all(started().mmtk);
    let roots = roots::lock();
    let _gate = ClosedGate::new(roots.threads.iter().map(|thread| &thread.stoppable));
    HELD.set(Some(ManuallyDrop::new(Held {
        _gate,
        roots,
        _collection,
    })));
}

fn take_held() -> Held {
    ManuallyDrop::into_inner(HELD.take().expect("the fork was prepared"))
}

extern "C" fn in_parent() {
    drop(take_held());
}

extern "C" fn in_child() {
    (take_held().roots.threads).retain(|thread| thread.stoppable.is_current());
}
