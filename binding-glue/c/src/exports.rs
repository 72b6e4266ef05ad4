//! The functions of `include/bibop.h`, which states what each asks of its caller.

use crate::suspension::unstoppable;
use crate::thread::allocate_from;
use crate::{
    Config, Contents, Error, Finalizer, Kind, Object, Source, Statistics, Thread, Visitor, Weak,
};
use mmtk::numa::Pump;
use std::ffi::{c_char, c_void, CString};
use std::mem::{self, ManuallyDrop};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::Mutex;

type Handler = extern "C" fn(message: *const c_char);

static HANDLER: Mutex<Option<Handler>> = Mutex::new(None);

/// Written once, before any object exists.
#[no_mangle]
#[allow(non_upper_case_globals)]
static bibop_page_table: AtomicUsize = AtomicUsize::new(0);

/// C's way to fail: a report, and then null or false.
#[inline]
fn attempt<T>(function: &str, action: impl FnOnce() -> Result<T, Error>) -> Option<T> {
    action().map_err(|error| report(function, error)).ok()
}

#[cold]
fn report(function: &str, error: Error) {
    let message = format!("{function}: {error}");
    match unstoppable(|| *HANDLER.lock().unwrap()) {
        Some(handler) => handler(CString::new(message).unwrap_or_default().as_ptr()),
        None => {
            let line = message + "\n";
            // SAFETY: the bytes are the line's. Rust's own stderr has a lock, which a forked child may find held.
            unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
        }
    }
}

fn given<T>(argument: Option<T>, name: &str) -> Result<T, Error> {
    argument.ok_or_else(|| Error::Misuse(format!("the {name} is null")))
}

#[no_mangle]
extern "C" fn bibop_on_error(handler: Option<Handler>) {
    unstoppable(|| *HANDLER.lock().unwrap() = handler);
}

#[no_mangle]
extern "C" fn bibop_start(config: Option<&Config>) -> bool {
    let start = || {
        crate::start(config.copied().unwrap_or_default())?;
        bibop_page_table.store(
            crate::heap::started().pages.page_table_base().as_usize(),
            Relaxed,
        );
        Ok(())
    };
    attempt("bibop_start", start).is_some()
}

#[no_mangle]
extern "C" fn bibop_register_thread() -> bool {
    // A destructor cannot know whether its thread is still registered.
    let register = || attempt("bibop_register_thread", Thread::register).map(mem::forget);
    crate::thread_exit::is_ending() && Thread::current().is_ok() || register().is_some()
}

#[no_mangle]
extern "C" fn bibop_unregister_thread() -> bool {
    attempt("bibop_unregister_thread", Thread::current)
        .map(ManuallyDrop::into_inner)
        .is_some()
}

#[no_mangle]
unsafe extern "C" fn bibop_source_new(kind: Option<&Kind>) -> Option<Source> {
    attempt("bibop_source_new", || Source::new(*given(kind, "kind")?))
}

#[no_mangle]
extern "C" fn bibop_pump_new(source: Option<Source>) -> Option<NonNull<Pump>> {
    attempt("bibop_pump_new", || {
        Ok(ManuallyDrop::new(Thread::current()?.pump(given(source, "source")?)).0)
    })
}

#[no_mangle]
extern "C" fn bibop_pump_free(pump: *mut Pump) -> bool {
    attempt("bibop_pump_free", || {
        Thread::current()?.own_pump(pump).map(drop)
    })
    .is_some()
}

#[no_mangle]
unsafe extern "C" fn bibop_pump_refill(pump: *mut Pump) -> Option<NonNull<c_void>> {
    attempt("bibop_new", || {
        Thread::current()?;
        allocate_from(given(NonNull::new(pump), "pump")?.as_ptr())
    })
}

#[no_mangle]
extern "C" fn bibop_alloc(bytes: usize) -> Option<NonNull<c_void>> {
    attempt("bibop_alloc", || {
        Thread::current()?.allocate(bytes, Contents::Pointers)
    })
}

#[no_mangle]
extern "C" fn bibop_alloc_leaf(bytes: usize) -> Option<NonNull<c_void>> {
    attempt("bibop_alloc_leaf", || {
        Thread::current()?.allocate(bytes, Contents::NoPointers)
    })
}

#[no_mangle]
extern "C" fn bibop_visit(visitor: Option<&mut Visitor>, pointer: *const c_void) {
    attempt("bibop_visit", || {
        given(visitor, "visitor").map(|visitor| visitor.visit(pointer))
    });
}

#[no_mangle]
unsafe extern "C" fn bibop_find(pointer: *const c_void, object: *mut Object) -> bool {
    let found = crate::find(pointer);
    if let Some(found) = found.filter(|_| !object.is_null()) {
        object.write(found);
    }
    found.is_some()
}

#[no_mangle]
unsafe extern "C" fn bibop_add_roots(start: *const c_void, bytes: usize) -> bool {
    attempt("bibop_add_roots", || crate::add_roots(start, bytes)).is_some()
}

#[no_mangle]
extern "C" fn bibop_remove_roots(start: *const c_void) -> bool {
    attempt("bibop_remove_roots", || crate::remove_roots(start)).is_some()
}

#[no_mangle]
extern "C" fn bibop_collect() -> bool {
    attempt("bibop_collect", crate::collect).unwrap_or(false)
}

#[no_mangle]
extern "C" fn bibop_disable() {
    crate::disable();
}

#[no_mangle]
extern "C" fn bibop_enable() -> bool {
    attempt("bibop_enable", crate::enable).is_some()
}

#[no_mangle]
extern "C" fn bibop_get_statistics() -> Statistics {
    attempt("bibop_get_statistics", crate::statistics).unwrap_or_default()
}

#[no_mangle]
extern "C" fn bibop_weak_new(pointer: *mut c_void) -> Option<Weak> {
    attempt("bibop_weak_new", || Thread::current()?.weak(pointer))
}

#[no_mangle]
extern "C" fn bibop_weak_get(weak: ManuallyDrop<Option<Weak>>) -> *mut c_void {
    let get = || Thread::current().and_then(|_| Ok(given(weak.as_ref(), "weak reference")?.get()));
    attempt("bibop_weak_get", get).unwrap_or(ptr::null_mut())
}

#[no_mangle]
extern "C" fn bibop_weak_free(_weak: Option<Weak>) {}

#[no_mangle]
unsafe extern "C" fn bibop_set_finalizer(
    pointer: *mut c_void,
    finalizer: Option<Finalizer>,
) -> bool {
    attempt("bibop_set_finalizer", || {
        Thread::current()?.set_finalizer(pointer, finalizer)
    })
    .is_some()
}

#[no_mangle]
extern "C" fn bibop_run_finalizers() -> usize {
    attempt("bibop_run_finalizers", Thread::current).map_or(0, |thread| thread.run_finalizers())
}
