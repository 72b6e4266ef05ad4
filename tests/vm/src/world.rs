//! The set of mutators, and stopping them.
//!
//! A thread is *running* from `enter` to `leave`, and touches the heap only then. A collection sets
//! `STOPPING`, which turns threads away from `enter`, and waits until none is running.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock};
use std::time::Instant;

use mmtk::util::{Address, OpaquePointer, VMMutatorThread, VMThread, VMWorkerThread};
use mmtk::{memory_manager, numa, Mutator};

use crate::{mmtk, weak, TestVm, ROOTS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Young,
    Full,
}

/// How many collections have finished. Under a plan with one generation, all are full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Collections {
    pub young: usize,
    pub full: usize,
}

impl Collections {
    pub fn total(self) -> usize {
        self.young + self.full
    }
}

/// A mutator and its roots. Its thread pointer is the address of the roots.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    mutator: Address,
    pub roots: &'static [AtomicUsize; ROOTS],
    /// The worker that scanned the roots last.
    pub scanned_by: &'static AtomicUsize,
}

impl Member {
    #[inline]
    pub fn mutator(self) -> &'static mut Mutator<TestVm> {
        // SAFETY: it lives until `unregister`. Its thread uses it only while running, and the
        // collector only while the thread is not.
        unsafe { self.mutator.as_mut_ref() }
    }

    pub fn tls(self) -> VMMutatorThread {
        thread_pointer(self.roots)
    }
}

fn thread_pointer(roots: &'static [AtomicUsize; ROOTS]) -> VMMutatorThread {
    let address = Address::from_ref(roots);
    VMMutatorThread(VMThread(OpaquePointer::from_address(address)))
}

struct World {
    members: Vec<Member>,
    running: usize,
    collections: Collections,
    traced_at: Option<Instant>,
}

static WORLD: Mutex<World> = Mutex::new(World {
    members: Vec::new(),
    running: 0,
    collections: Collections { young: 0, full: 0 },
    traced_at: None,
});
static CHANGED: Condvar = Condvar::new();
/// Written under `WORLD`'s lock; a read without the lock is only a hint to take it.
static STOPPING: AtomicBool = AtomicBool::new(false);
/// Called at the end of every pause, while the world is still stopped.
pub(crate) static OBSERVER: OnceLock<fn(Scope)> = OnceLock::new();

fn world() -> MutexGuard<'static, World> {
    WORLD.lock().unwrap()
}

/// Registers member 0, which has no thread: its roots are the shared ones, and its barrier takes
/// the stores that weak processing makes.
pub(crate) fn start() {
    register(&crate::thread::SHARED_ROOTS);
}

pub(crate) fn worker_tls() -> VMWorkerThread {
    let address = Address::from_ref(&WORLD);
    VMWorkerThread(VMThread(OpaquePointer::from_address(address)))
}

pub(crate) fn register(roots: &'static [AtomicUsize; ROOTS]) -> Member {
    let mutator = memory_manager::bind_mutator(mmtk(), thread_pointer(roots));
    let member = Member {
        mutator: Address::from_mut_ptr(Box::into_raw(mutator)),
        roots,
        scanned_by: Box::leak(Box::default()),
    };
    world().members.push(member);
    member
}

pub(crate) fn unregister(member: Member) {
    memory_manager::destroy_mutator(member.mutator());
    world().members.retain(|other| other.tls() != member.tls());
    // SAFETY: `register` made this box, and nothing can reach it now.
    drop(unsafe { Box::from_raw(member.mutator.to_mut_ptr::<Mutator<TestVm>>()) });
}

pub(crate) fn members() -> Vec<Member> {
    world().members.clone()
}

pub(crate) fn member(tls: VMMutatorThread) -> Member {
    let found = members().into_iter().find(|member| member.tls() == tls);
    found.expect("the thread is a mutator")
}

pub fn collections() -> Collections {
    world().collections
}

/// When the last collection had traced all that is strongly reachable.
pub fn traced_at() -> Option<Instant> {
    world().traced_at
}

pub(crate) fn note_trace_end() {
    world().traced_at = Some(Instant::now());
}

/// Whether a collection has stopped the mutators, or is waiting for them to stop.
#[inline]
pub fn is_stopping() -> bool {
    STOPPING.load(Relaxed)
}

fn enter_after(collections: usize) {
    let barred = |world: &mut World| is_stopping() || world.collections.total() < collections;
    CHANGED.wait_while(world(), barred).unwrap().running += 1;
}

pub(crate) fn enter() {
    enter_after(0);
}

pub(crate) fn leave() {
    world().running -= 1;
    CHANGED.notify_all();
}

/// Waits out the collection that has been requested. It cannot have ended: the caller is running.
pub(crate) fn await_collection() {
    let next = collections().total() + 1;
    leave();
    enter_after(next);
}

pub(crate) fn stop() {
    let world = world();
    assert!(!STOPPING.swap(true, Relaxed), "the world was stopped twice");
    drop(CHANGED.wait_while(world, |world| world.running > 0));
    weak::start_discovery(scope());
}

fn scope() -> Scope {
    if numa::is_young_collection(mmtk()) {
        Scope::Young
    } else {
        Scope::Full
    }
}

pub(crate) fn resume() {
    let scope = scope();
    weak::remember_survivors(members()[0].mutator());
    if let Some(observe) = OBSERVER.get() {
        observe(scope);
    }
    let mut world = world();
    match scope {
        Scope::Young => world.collections.young += 1,
        Scope::Full => world.collections.full += 1,
    }
    assert!(STOPPING.swap(false, Relaxed), "the world was not stopped");
    CHANGED.notify_all();
}
