//! The threads of MMTk's workers.

use crate::binding::Runtime;
use mmtk::scheduler::GCWorker;
use mmtk::util::{Address, OpaquePointer, VMThread, VMWorkerThread};
use mmtk::{memory_manager, MMTK};
use std::sync::{Arc, Barrier, Mutex};
use std::thread::JoinHandle;

static UNSTARTED: Mutex<Vec<GCWorker<Runtime>>> = Mutex::new(Vec::new());
/// None is running from a fork until the next collection.
static RUNNING: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// Keeps the worker for `run_all`.
pub fn add(worker: GCWorker<Runtime>) {
    UNSTARTED.lock().unwrap().push(worker);
}

/// Returns once no worker has anything left to ask of the C library's `malloc`.
pub fn run_all(mmtk: &'static MMTK<Runtime>) {
    let workers = std::mem::take(&mut *UNSTARTED.lock().unwrap());
    let count = workers.len();
    let ready = Arc::new(Barrier::new(count + 1));
    for worker in workers {
        let (ready, name) = (ready.clone(), format!("bibop-{}", worker.ordinal));
        let run = move || {
            // The first use registers a thread-local destructor, which allocates.
            drop(crossbeam::epoch::pin());
            // SAFETY: the set is filled before it is read. The program's signals are for its own threads.
            unsafe {
                let mut signals = std::mem::zeroed();
                libc::sigfillset(&mut signals);
                libc::pthread_sigmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
            }
            ready.wait();
            let thread = VMThread(OpaquePointer::from_address(Address::from_ref(mmtk)));
            memory_manager::start_worker(mmtk, VMWorkerThread(thread), Box::new(worker));
        };
        let thread = std::thread::Builder::new()
            .name(name)
            .spawn(run)
            .unwrap_or_else(|cause| {
                eprintln!("numagc: the system does not let {count} workers start: {cause}");
                // SAFETY: it has no preconditions. `exit` would run destructors that wait for our locks.
                unsafe { libc::_exit(1) }
            });
        RUNNING.lock().unwrap().push(thread);
    }
    ready.wait();
}

/// This and the next are called only under the lock of collections.
pub fn stop_all(mmtk: &'static MMTK<Runtime>) {
    let running = std::mem::take(&mut *RUNNING.lock().unwrap());
    if !running.is_empty() {
        mmtk.prepare_to_fork();
        running
            .into_iter()
            .for_each(|thread| thread.join().unwrap());
    }
}

pub fn resume_after_fork(mmtk: &'static MMTK<Runtime>) {
    if RUNNING.lock().unwrap().is_empty() {
        mmtk.after_fork(VMThread::UNINITIALIZED);
        run_all(mmtk);
    }
}
