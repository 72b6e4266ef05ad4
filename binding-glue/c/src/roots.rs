//! The roots: registered threads, and the ranges that the runtime names.

use crate::error::{require, Error};
use crate::thread_record::Record;
use mmtk::util::Address;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard};

#[derive(Clone)]
pub struct Roots {
    pub threads: Vec<Arc<Record>>,
    /// The end of each, by its start.
    pub ranges: BTreeMap<Address, Address>,
}

impl Roots {
    const NONE: Self = Self {
        threads: Vec::new(),
        ranges: BTreeMap::new(),
    };
}

/// The thread that starts a collection holds this until the end, so that no root comes or goes.
static ROOTS: Mutex<Roots> = Mutex::new(Roots::NONE);
/// Its copy for the workers.
pub static SNAPSHOT: Mutex<Roots> = Mutex::new(Roots::NONE);

pub fn lock() -> MutexGuard<'static, Roots> {
    ROOTS.lock().unwrap()
}

pub fn with_snapshot(collect: impl FnOnce()) {
    let roots = lock();
    *SNAPSHOT.lock().unwrap() = roots.clone();
    collect();
    *SNAPSHOT.lock().unwrap() = Roots::NONE;
}

pub fn add_thread(record: Arc<Record>) {
    lock().threads.push(record);
}

pub fn remove_thread(record: *const Record) -> Option<Arc<Record>> {
    let threads = &mut lock().threads;
    let index = threads
        .iter()
        .position(|other| Arc::as_ptr(other) == record)?;
    Some(threads.swap_remove(index))
}

/// Has every word of a range scanned for pointers. Static data is no root unless it is added.
///
/// # Safety
/// The range stays readable until it is removed.
pub unsafe fn add_roots(start: *const c_void, bytes: usize) -> Result<(), Error> {
    let end = (start as usize)
        .checked_add(bytes)
        .filter(|_| !start.is_null());
    let end =
        end.ok_or_else(|| Error::Misuse(format!("{bytes} bytes at {start:?} are no range")))?;
    let ranges = &mut lock().ranges;
    require(!ranges.contains_key(&Address::from_ptr(start)), || {
        format!("a range of roots starts at {start:?} already")
    })?;
    ranges.insert(Address::from_ptr(start), Address::ZERO + end);
    Ok(())
}

pub fn remove_roots(start: *const c_void) -> Result<(), Error> {
    let removed = lock().ranges.remove(&Address::from_ptr(start));
    require(removed.is_some(), || {
        format!("no range of roots starts at {start:?}")
    })
}
