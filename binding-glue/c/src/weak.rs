//! Weak references and finalizers. A collection clears the references to what it did not reach, and
//! then revives the objects that have finalizers.

use crate::binding::Found;
use crate::error::Error;
use crate::heap::started;
use crate::suspension::unstoppable;
use crate::thread::Thread;
use mmtk::util::{Address, ObjectReference};
use mmtk::vm::ObjectTracer;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::Mutex;

pub type Finalizer = unsafe extern "C" fn(object: *mut c_void);

struct Tables {
    /// The addresses of the boxes of all `Weak`s.
    weak: BTreeSet<Address>,
    finalizable: BTreeMap<ObjectReference, Finalizer>,
    ready: Vec<(ObjectReference, Finalizer)>,
}

static TABLES: Mutex<Tables> = Mutex::new(Tables {
    weak: BTreeSet::new(),
    finalizable: BTreeMap::new(),
    ready: Vec::new(),
});

fn with_tables<R>(action: impl FnOnce(&mut Tables) -> R) -> R {
    unstoppable(|| action(&mut TABLES.lock().unwrap()))
}

fn object_around(pointer: *const c_void) -> Result<ObjectReference, Error> {
    let cell = started().pages.find(Address::from_ptr(pointer));
    let cell =
        cell.ok_or_else(|| Error::Misuse(format!("{pointer:?} does not point into an object")))?;
    Ok(Found::at(cell.start).0)
}

/// A pointer that does not keep its object alive. It changes only while its readers are stopped.
#[repr(transparent)]
pub struct Weak(Box<AtomicPtr<c_void>>);

impl Weak {
    /// Null once the object has died. Only a registered thread can keep what this returns alive.
    pub fn get(&self) -> *mut c_void {
        self.0.load(Relaxed)
    }
}

impl Drop for Weak {
    fn drop(&mut self) {
        with_tables(|tables| tables.weak.remove(&Address::from_ref(&*self.0)));
    }
}

impl Thread {
    pub fn weak(&self, pointer: *mut c_void) -> Result<Weak, Error> {
        with_tables(|tables| {
            object_around(pointer)?;
            let weak = Weak(Box::new(pointer.into()));
            tables.weak.insert(Address::from_ref(&*weak.0));
            Ok(weak)
        })
    }

    /// Replaces the object's finalizer. It runs once, in [`Self::run_finalizers`], after the object has died.
    ///
    /// # Safety
    /// The finalizer is sound for the object, on any registered thread.
    pub unsafe fn set_finalizer(
        &self,
        pointer: *mut c_void,
        finalizer: Option<Finalizer>,
    ) -> Result<(), Error> {
        with_tables(|tables| {
            let object = object_around(pointer)?;
            match finalizer {
                Some(finalizer) => tables.finalizable.insert(object, finalizer),
                None => tables.finalizable.remove(&object),
            };
            Ok(())
        })
    }

    /// Runs the finalizers that are due, in no order, and returns how many there were.
    pub fn run_finalizers(&self) -> usize {
        let due = std::iter::from_fn(|| with_tables(|tables| tables.ready.pop()));
        // SAFETY: whoever set the finalizer vouched for it, and this thread's stack now keeps the object.
        due.map(|(object, finalizer)| unsafe { finalizer(object.to_raw_address().to_mut_ptr()) })
            .count()
    }
}

pub fn awaiting_finalization() -> Vec<Found> {
    with_tables(|tables| {
        tables
            .ready
            .iter()
            .map(|&(object, _)| Found(object))
            .collect()
    })
}

pub fn process(tracer: &mut impl ObjectTracer) {
    let Tables {
        weak,
        finalizable,
        ready,
    } = &mut *TABLES.lock().unwrap();
    weak.retain(|reference| {
        // SAFETY: a box leaves the table before it is freed.
        let reference = unsafe { reference.as_ref::<AtomicPtr<c_void>>() };
        let is_live = object_around(reference.load(Relaxed)).is_ok_and(ObjectReference::is_live);
        if !is_live {
            reference.store(std::ptr::null_mut(), Relaxed);
        }
        is_live
    });
    // All are checked before the first is revived, since one may reach another.
    let revived = ready.len();
    finalizable.retain(|&object, &mut finalizer| {
        if !object.is_live() {
            ready.push((object, finalizer));
        }
        object.is_live()
    });
    for &(object, _) in &ready[revived..] {
        tracer.trace_object(object);
    }
}
