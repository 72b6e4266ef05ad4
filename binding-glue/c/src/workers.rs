//! The threads of MMTk's workers.

use crate::binding::Runtime;
use mmtk::scheduler::GCWorker;
use mmtk::util::{Address, OpaquePointer, VMThread, VMWorkerThread};
use mmtk::{memory_manager, MMTK};
use std::sync::{Arc, Barrier, Mutex};

static UNSTARTED: Mutex<Vec<GCWorker<Runtime>>> = Mutex::new(Vec::new());

/// Keeps the worker for `run_all`.
pub fn add(worker: GCWorker<Runtime>) {
    UNSTARTED.lock().unwrap().push(worker);
}

/// Returns once no worker has anything left to ask of the C library's `malloc`.
pub fn run_all(mmtk: &'static MMTK<Runtime>) {
    let workers = std::mem::take(&mut *UNSTARTED.lock().unwrap());
    let ready = Arc::new(Barrier::new(workers.len() + 1));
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
        std::thread::Builder::new()
            .name(name)
            .spawn(run)
            .expect("the system can start a worker");
    }
    ready.wait();
}
