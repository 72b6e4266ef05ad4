//! Registered threads, and how they allocate.

use crate::collection::allocate_slowly;
use crate::error::{require, Error};
use crate::heap::{heap, started};
use crate::kind::{Contents, Source};
use crate::roots;
use crate::suspension::{unstoppable, Stoppable};
use crate::thread_exit;
use crate::thread_record::Record;
use mmtk::numa::{self, SizeClasses};
use mmtk::util::Address;
use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::{Arc, Mutex};

/// As `malloc` gives.
const KINDLESS_ALIGNMENT: usize = 16;

thread_local! {
    static RECORD: Cell<*const Record> = const { Cell::new(ptr::null()) };
}

fn own_stack() -> Result<Range<Address>, Error> {
    let (mut start, mut bytes) = (ptr::null_mut(), 0);
    // SAFETY: the attributes are read only once they are initialised, and then destroyed.
    let found = unsafe {
        let mut attributes = mem::zeroed();
        libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0
            && libc::pthread_attr_getstack(&attributes, &mut start, &mut bytes) == 0
            && libc::pthread_attr_destroy(&mut attributes) == 0
    };
    require(found, || {
        "the system does not say where this thread's stack is".into()
    })?;
    Ok(Address::from_mut_ptr(start)..Address::from_mut_ptr(start) + bytes)
}

fn unregister() {
    let record = RECORD.replace(ptr::null());
    if !record.is_null() {
        let _last = roots::remove_thread(record);
        // SAFETY: no collection knows of the thread any more.
        unsafe { Stoppable::set_current(ptr::null()) };
    }
}

/// The calling thread's registration, until this is dropped. Only a registered thread may allocate
/// or hold pointers to objects, and it must not switch stacks.
pub struct Thread(NonNull<Record>);

impl Thread {
    pub fn register() -> Result<Self, Error> {
        require(RECORD.get().is_null(), || {
            "this thread is registered already".into()
        })?;
        let record = Arc::new(Record {
            stoppable: Stoppable::current(),
            stack: own_stack()?,
            kindless: heap()?
                .classes
                .each_ref()
                .map(|classes| classes.0.map(numa::Pump::new))
                .into(),
            pumps: Mutex::default(),
        });
        thread_exit::at_end(unregister)?;
        let this = Self(NonNull::from(&*record));
        RECORD.set(this.0.as_ptr());
        // SAFETY: the roots keep the record until `unregister`, which calls this again.
        unsafe { Stoppable::set_current(&record.stoppable) };
        roots::add_thread(record);
        Ok(this)
    }

    /// For C, which keeps no value.
    #[inline]
    pub(crate) fn current() -> Result<mem::ManuallyDrop<Self>, Error> {
        let record = NonNull::new(RECORD.get().cast_mut());
        let record = record.ok_or_else(|| Error::Misuse("this thread is not registered".into()))?;
        Ok(mem::ManuallyDrop::new(Self(record)))
    }

    #[inline]
    fn record(&self) -> &Record {
        // SAFETY: it lasts until this is dropped.
        unsafe { self.0.as_ref() }
    }

    pub fn pump(&self, source: Source) -> Pump<'_> {
        let pump = NonNull::from(Box::leak(Box::new(numa::Pump::new(source.0))));
        unstoppable(|| {
            self.record()
                .pumps
                .lock()
                .unwrap()
                .push(Address::from_ptr(pump.as_ptr()))
        });
        Pump(pump, PhantomData)
    }

    /// Takes back a pump that C has been holding, if it is this thread's.
    pub(crate) fn own_pump(&self, pump: *mut numa::Pump) -> Result<Pump<'_>, Error> {
        let is_own = unstoppable(|| {
            self.record()
                .pumps
                .lock()
                .unwrap()
                .contains(&Address::from_ptr(pump))
        });
        let pump = NonNull::new(pump).filter(|_| is_own);
        let pump = pump.ok_or_else(|| Error::Misuse("this thread has no such pump".into()))?;
        Ok(Pump(pump, PhantomData))
    }

    /// A zeroed object without a kind, aligned to 16 bytes.
    #[inline]
    pub fn allocate(&self, bytes: usize, contents: Contents) -> Result<NonNull<c_void>, Error> {
        let aligned = bytes.checked_next_multiple_of(KINDLESS_ALIGNMENT);
        let Some(class) = aligned.and_then(SizeClasses::class_of) else {
            return allocate_large(bytes, contents);
        };
        // SAFETY: the pumps are this thread's, and the index is a class.
        unsafe { allocate_from(&raw mut (*self.record().kindless.get())[contents as usize][class]) }
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        unregister();
    }
}

/// One thread's allocator for one kind.
pub struct Pump<'thread>(pub(crate) NonNull<numa::Pump>, PhantomData<&'thread Thread>);

impl Pump<'_> {
    /// A zeroed object.
    #[inline(always)]
    pub fn allocate(&mut self) -> Result<NonNull<c_void>, Error> {
        // SAFETY: the pump is this thread's, and lasts as long as `self`.
        unsafe { allocate_from(self.0.as_ptr()) }
    }
}

impl Drop for Pump<'_> {
    fn drop(&mut self) {
        let (thread, pump) = (
            Thread::current().expect("it outlives its pumps"),
            self.0.as_ptr(),
        );
        unstoppable(|| {
            thread
                .record()
                .pumps
                .lock()
                .unwrap()
                .retain(|other| *other != Address::from_ptr(pump))
        });
        // SAFETY: `Thread::pump` made the box, and the collector can no longer find it.
        drop(unsafe { Box::from_raw(pump) });
    }
}

/// # Safety
/// The pump is the calling thread's. A pointer, because hooks may use the pump during a refill.
#[inline(always)]
pub(crate) unsafe fn allocate_from(pump: *mut numa::Pump) -> Result<NonNull<c_void>, Error> {
    match (*pump).allocate() {
        Some(cell) => Ok(opaque(cell)),
        None => refill(pump),
    }
}

#[inline(never)]
unsafe fn refill(pump: *mut numa::Pump) -> Result<NonNull<c_void>, Error> {
    let pages = started().pages;
    allocate_slowly((*pump).cell_bytes(), || {
        (*pump).allocate().or_else(|| (*pump).refill(pages))
    })
    .map(opaque)
}

#[inline(never)]
fn allocate_large(bytes: usize, contents: Contents) -> Result<NonNull<c_void>, Error> {
    let heap = started();
    let allocate = || {
        let start = heap
            .pages
            .allocate_large(heap.classes[contents as usize].0[0], bytes)?;
        mmtk::util::memory::zero(start, heap.pages.cell_at(start)?.bytes);
        Some(start)
    };
    allocate_slowly(bytes, allocate).map(opaque)
}

/// Keeps the compiler from dropping the address, and working it out again from the pump's cursor.
#[inline(always)]
fn opaque(cell: Address) -> NonNull<c_void> {
    // SAFETY: no cell is at address zero.
    std::hint::black_box(unsafe { NonNull::new_unchecked(cell.to_mut_ptr()) })
}
