//! MMTk's workers. The thread handle that MMTk passes around for one points to its own state.

use crate::abi::hotspot;
use crate::binding::OpenJdk;
use crate::heap::heap;
use crate::referents::Discovered;
use crate::unstarted::Unstarted;
use mmtk::memory_manager;
use mmtk::scheduler::GCWorker;
use mmtk::util::{Address, OpaquePointer, VMThread, VMWorkerThread};
use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::sync::{Mutex, OnceLock};

/// Aligned, so that no two workers write to one cache line.
#[repr(align(128))]
#[derive(Default)]
struct WorkerState(UnsafeCell<Discovered>);

// SAFETY: the only access is `discovered_by`, whose callers keep it exclusive.
unsafe impl Sync for WorkerState {}

static STATES: OnceLock<Vec<WorkerState>> = OnceLock::new();

fn states() -> &'static [WorkerState] {
    STATES.get_or_init(|| {
        let workers = memory_manager::num_of_workers(heap().mmtk);
        std::iter::repeat_with(WorkerState::default)
            .take(workers)
            .collect()
    })
}

fn thread_of(state: &WorkerState) -> VMWorkerThread {
    VMWorkerThread(VMThread(OpaquePointer::from_address(Address::from_ref(
        state,
    ))))
}

pub fn all() -> impl Iterator<Item = VMWorkerThread> {
    states().iter().map(thread_of)
}

pub fn is_worker(thread: VMThread) -> bool {
    states()
        .as_ptr_range()
        .contains(&thread.0.to_address().to_ptr())
}

/// # Safety
/// Either this is that worker's thread, or no worker is discovering. The result is the only one
/// in use for that worker.
pub unsafe fn discovered_by<'a>(worker: VMWorkerThread) -> &'a mut Discovered {
    &mut *worker.0 .0.to_address().as_ref::<WorkerState>().0.get()
}

static UNSTARTED: Mutex<Unstarted<Box<GCWorker<OpenJdk>>>> = Mutex::new(Unstarted::new());

/// With `on_demand`, it leaves the workers that no collection needs yet to `start_needed`.
pub extern "C" fn start(on_demand: bool) {
    let mmtk = heap().mmtk;
    memory_manager::initialize_collection(mmtk, VMThread::UNINITIALIZED);
    if on_demand {
        start_needed();
    } else {
        start_below(usize::MAX);
    }
    if !mmtk.get_plan().constraints().collects_garbage {
        // NoGC would panic at a full heap, where Java wants an OutOfMemoryError.
        mmtk.disable_collection().expect("no collection has begun");
    }
}

pub fn add(worker: Box<GCWorker<OpenJdk>>) {
    UNSTARTED.lock().unwrap().add(worker);
}

pub fn start_needed() {
    start_below(mmtk::numa::needed_workers(heap().mmtk));
}

fn start_below(limit: usize) {
    unsafe extern "C" fn run(worker: *mut c_void) {
        let worker = Box::from_raw(worker.cast::<GCWorker<OpenJdk>>());
        memory_manager::start_worker(heap().mmtk, thread_of(&states()[worker.ordinal]), worker);
    }
    UNSTARTED.lock().unwrap().start_below(limit, |worker| {
        let ordinal = worker.ordinal;
        let worker = Box::into_raw(worker);
        let started = (hotspot().spawn_worker)(run, worker.cast(), ordinal);
        // SAFETY: it came from a box, and no thread has been given it.
        (!started).then(|| unsafe { Box::from_raw(worker) })
    });
}
