//! Stopping threads wherever they are.
//!
//! The collector sets a thread's `wanted` flag and sends it a signal. The kernel saves the thread's
//! registers on its stack, and the handler notes how deep the stack then is, answers, and sleeps until
//! the count of resumptions moves. Inside [`unstoppable`], the handler only notes the signal, and the
//! thread sends it to itself again on the way out.
//!
//! The invariant: a stopped thread holds no lock that the collector needs.
//!
//! A fork needs more: that no other thread is inside [`unstoppable`]. It cannot leave them stopped, since
//! it waits for the locks of `malloc`. So it closes a *gate*, at which they wait before they enter. A
//! thread that is not registered holds the gate for reading while it is inside. A registered one only
//! reads a flag, and the forking thread stops it for a moment to be sure that it is outside and sees that.

use mmtk::util::Address;
use std::cell::Cell;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{compiler_fence, AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{RwLock, RwLockWriteGuard};
use std::{mem, ptr};

/// Boehm's collector uses the same one, so programs that might use either already leave it alone.
const SIGNAL: libc::c_int = libc::SIGPWR;
const TIMEOUT_SECONDS: libc::time_t = 10;

/// Threads that have yet to answer. Each releases its own writes as it counts itself off.
static AWAITED: AtomicU32 = AtomicU32::new(0);
/// Moving it releases all that the collection wrote.
static RESUMPTIONS: AtomicU32 = AtomicU32::new(0);

static GATE: RwLock<()> = RwLock::new(());
/// Set only while `GATE` is held for writing. `Stoppable::wanted` releases it.
static GATE_IS_CLOSED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static OWN: Cell<*const Stoppable> = const { Cell::new(ptr::null()) };
    static DEPTH: AtomicUsize = const { AtomicUsize::new(0) };
    static DEFERRED: AtomicBool = const { AtomicBool::new(false) };
}

pub struct Stoppable {
    thread: libc::pthread_t,
    wanted: AtomicBool,
    stopped_at: AtomicUsize,
}

impl Stoppable {
    pub fn current() -> Self {
        Self {
            // SAFETY: it has no preconditions.
            thread: unsafe { libc::pthread_self() },
            wanted: false.into(),
            stopped_at: 0.into(),
        }
    }

    /// Lets the calling thread answer for this one, or with null for none.
    ///
    /// # Safety
    /// It stays valid until this is called again.
    pub unsafe fn set_current(own: *const Self) {
        OWN.set(own);
        let mut signals = mem::zeroed();
        libc::sigaddset(&mut signals, SIGNAL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &signals, ptr::null_mut());
    }

    pub fn is_current(&self) -> bool {
        ptr::eq(self, OWN.get())
    }

    /// While it is stopped: the lowest address of its stack that is in use.
    pub fn stack_pointer(&self) -> Address {
        Address::ZERO + self.stopped_at.load(Relaxed)
    }
}

pub fn install_handler() {
    // SAFETY: all zeroes is an empty action, and the handler calls only what a handler may.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as extern "C" fn(libc::c_int) as usize;
        action.sa_flags = libc::SA_RESTART;
        // The program's own handlers must not run during a collection.
        libc::sigfillset(&mut action.sa_mask);
        libc::sigaction(SIGNAL, &action, ptr::null_mut());
    }
}

/// Returns the new depth.
#[inline]
fn deepen(by: isize) -> usize {
    // The fences order this against the handler, which runs on this thread.
    compiler_fence(SeqCst);
    let now = DEPTH.with(|depth| {
        depth.store(depth.load(Relaxed).wrapping_add_signed(by), Relaxed);
        depth.load(Relaxed)
    });
    compiler_fence(SeqCst);
    now
}

#[inline]
fn leave() {
    if deepen(-1) == 0 && DEFERRED.with(|flag| flag.load(Relaxed) && flag.swap(false, Relaxed)) {
        // SAFETY: the handler is installed, since it set the flag.
        unsafe { libc::raise(SIGNAL) };
    }
}

#[cold]
fn wait_at_gate() {
    while GATE_IS_CLOSED.load(Relaxed) {
        leave();
        drop(GATE.read());
        deepen(1);
    }
}

/// Runs `action`, which must not wait for a collection, to its end before the thread can be stopped or
/// another can fork.
#[inline]
pub fn unstoppable<R>(action: impl FnOnce() -> R) -> R {
    let is_outermost = deepen(1) == 1;
    let gate = (is_outermost && OWN.get().is_null()).then(|| GATE.read());
    if is_outermost && GATE_IS_CLOSED.load(Relaxed) {
        wait_at_gate();
    }
    let result = action();
    drop(gate);
    leave();
    result
}

/// While it lasts, only the thread that made it can be inside [`unstoppable`].
pub struct ClosedGate {
    _guard: RwLockWriteGuard<'static, ()>,
}

impl ClosedGate {
    /// `registered` are all registered threads. None may come or go meanwhile, and no collection be under way.
    pub fn new<'a>(registered: impl Iterator<Item = &'a Stoppable>) -> Self {
        let others = Vec::from_iter(registered.filter(|thread| !thread.is_current()));
        deepen(1);
        let _guard = GATE.write().unwrap();
        GATE_IS_CLOSED.store(true, Relaxed);
        stop(others.into_iter());
        resume();
        Self { _guard }
    }
}

impl Drop for ClosedGate {
    fn drop(&mut self) {
        GATE_IS_CLOSED.store(false, Relaxed);
        leave();
    }
}

extern "C" fn on_signal(_: libc::c_int) {
    // SAFETY: `set_current` keeps it valid.
    let Some(own) = (unsafe { OWN.get().as_ref() }) else {
        return;
    };
    if DEPTH.with(|depth| depth.load(Relaxed)) > 0 {
        return DEFERRED.with(|flag| flag.store(true, Relaxed));
    }
    if !own.wanted.swap(false, Acquire) {
        return;
    }
    // SAFETY: it points to this thread's `errno`, which the interrupted code may be about to read.
    let (errno, saved) = unsafe { (libc::__errno_location(), *libc::__errno_location()) };
    own.stopped_at
        .store(ptr::from_ref(&saved) as usize, Relaxed);
    let resumptions = RESUMPTIONS.load(Relaxed);
    if AWAITED.fetch_sub(1, AcqRel) == 1 {
        wake_all(&AWAITED);
    }
    while RESUMPTIONS.load(Acquire) == resumptions {
        wait(&RESUMPTIONS, resumptions);
    }
    // SAFETY: as above.
    unsafe { errno.write(saved) };
}

/// Returns once all of these threads, which must be alive, have stopped.
pub fn stop<'a>(threads: impl ExactSizeIterator<Item = &'a Stoppable>) {
    AWAITED.store(threads.len() as u32, Relaxed);
    for thread in threads {
        // It releases the count above to the handler.
        thread.wanted.store(true, Release);
        // SAFETY: the thread is alive.
        unsafe { libc::pthread_kill(thread.thread, SIGNAL) };
    }
    while let awaited @ 1.. = AWAITED.load(Acquire) {
        if !wait(&AWAITED, awaited) {
            eprintln!("bibop: {awaited} registered threads do not stop; none may block SIGPWR or replace its handler");
        }
    }
}

pub fn resume() {
    RESUMPTIONS.fetch_add(1, Release);
    wake_all(&RESUMPTIONS);
}

/// Sleeps unless `word` has moved on from `value`. False if it timed out.
fn wait(word: &AtomicU32, value: u32) -> bool {
    let timeout = libc::timespec {
        tv_sec: TIMEOUT_SECONDS,
        tv_nsec: 0,
    };
    let operation = libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the kernel only reads the word and the timeout, and both outlive the call.
    let status =
        unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, value, &timeout) };
    status == 0 || std::io::Error::last_os_error().raw_os_error() != Some(libc::ETIMEDOUT)
}

fn wake_all(word: &AtomicU32) {
    let operation = libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the kernel uses the word's address only as a key.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, i32::MAX) };
}
