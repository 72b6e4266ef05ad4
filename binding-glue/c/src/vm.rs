//! MMTk's view of a runtime that it knows nothing about. Objects have no header and never move.

use crate::roots::FROZEN;
use crate::scanning::cell_of;
use crate::{collection, suspension};
use mmtk::scheduler::GCWorker;
use mmtk::util::copy::{CopySemantics, GCWorkerCopyContext};
use mmtk::util::{
    Address, ObjectReference, OpaquePointer, VMMutatorThread, VMThread, VMWorkerThread,
};
use mmtk::vm::slot::{Slot, UnimplementedMemorySlice};
use mmtk::vm::*;
use mmtk::{memory_manager, Mutator, MMTK};
use std::sync::{Arc, Barrier, Mutex};

#[derive(Default)]
pub struct Runtime;

impl VMBinding for Runtime {
    type VMObjectModel = Self;
    type VMScanning = Self;
    type VMCollection = Self;
    type VMActivePlan = Self;
    type VMReferenceGlue = Self;
    type VMSlot = Found;
    type VMMemorySlice = UnimplementedMemorySlice<Found>;

    const MIN_ALIGNMENT: usize = 8;
    const MAX_ALIGNMENT: usize = 8;
}

/// An object that a word points into. It stands for the word, which never has to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Found(pub ObjectReference);

impl Found {
    #[inline(always)]
    pub fn at(cell: Address) -> Self {
        // SAFETY: cells are aligned, and none is at address zero.
        Self(unsafe { ObjectReference::from_raw_address_unchecked(cell) })
    }
}

impl Slot for Found {
    #[inline(always)]
    fn load(&self) -> Option<ObjectReference> {
        Some(self.0)
    }

    fn store(&self, _: ObjectReference) {
        unreachable!("nothing moves")
    }
}

/// Methods that BIBOP never calls.
macro_rules! unused {
    ($(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        $(fn $name($(_: $argument),*) $(-> $result)? {
            unreachable!(concat!("BIBOP does not call ", stringify!($name)))
        })*
    };
}

impl ObjectModel<Self> for Runtime {
    const GLOBAL_LOG_BIT_SPEC: VMGlobalLogBitSpec = VMGlobalLogBitSpec::side_first();
    const LOCAL_FORWARDING_POINTER_SPEC: VMLocalForwardingPointerSpec =
        VMLocalForwardingPointerSpec::in_header(0);
    const LOCAL_FORWARDING_BITS_SPEC: VMLocalForwardingBitsSpec =
        VMLocalForwardingBitsSpec::in_header(0);
    const LOCAL_MARK_BIT_SPEC: VMLocalMarkBitSpec = VMLocalMarkBitSpec::side_first();
    const LOCAL_LOS_MARK_NURSERY_SPEC: VMLocalLOSMarkNurserySpec =
        VMLocalLOSMarkNurserySpec::side_after(Self::LOCAL_MARK_BIT_SPEC.as_spec());
    const UNIFIED_OBJECT_REFERENCE_ADDRESS: bool = true;
    const OBJECT_REF_OFFSET_LOWER_BOUND: isize = 0;

    #[inline]
    fn get_current_size(object: ObjectReference) -> usize {
        cell_of(object).bytes
    }

    fn ref_to_object_start(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    unused! {
        fn copy(ObjectReference, CopySemantics, &mut GCWorkerCopyContext<Self>) -> ObjectReference;
        fn copy_to(ObjectReference, ObjectReference, Address) -> Address;
        fn get_reference_when_copied_to(ObjectReference, Address) -> ObjectReference;
        fn get_size_when_copied(ObjectReference) -> usize;
        fn get_align_when_copied(ObjectReference) -> usize;
        fn get_align_offset_when_copied(ObjectReference) -> usize;
        fn get_type_descriptor(ObjectReference) -> &'static [i8];
        fn ref_to_header(ObjectReference) -> Address;
        fn dump_object(ObjectReference);
    }
}

impl ReferenceGlue<Self> for Runtime {
    type FinalizableType = ObjectReference;

    unused! {
        fn clear_referent(ObjectReference);
        fn get_referent(ObjectReference) -> Option<ObjectReference>;
        fn set_referent(ObjectReference, ObjectReference);
        fn enqueue_references(&[ObjectReference], VMWorkerThread);
    }
}

impl ActivePlan<Self> for Runtime {
    fn is_mutator(_: VMThread) -> bool {
        false
    }

    fn mutators<'a>() -> Box<dyn Iterator<Item = &'a mut Mutator<Self>> + 'a> {
        Box::new(std::iter::empty())
    }

    fn number_of_mutators() -> usize {
        0
    }

    unused! {
        fn mutator(VMMutatorThread) -> &'static mut Mutator<Self>;
    }
}

static UNSTARTED: Mutex<Vec<GCWorker<Runtime>>> = Mutex::new(Vec::new());

/// Returns once no worker has anything left to ask of the C library's `malloc`.
pub fn run_workers(mmtk: &'static MMTK<Runtime>) {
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

impl Collection<Self> for Runtime {
    fn stop_all_mutators<F: FnMut(&'static mut Mutator<Self>)>(_: VMWorkerThread, _: F) {
        suspension::stop(
            FROZEN
                .lock()
                .unwrap()
                .threads
                .iter()
                .map(|thread| &thread.stoppable),
        );
    }

    fn resume_mutators(_: VMWorkerThread) {
        suspension::resume();
        collection::announce_end();
    }

    fn spawn_gc_thread(_: VMThread, GCThreadContext::Worker(worker): GCThreadContext<Self>) {
        UNSTARTED.lock().unwrap().push(*worker);
    }

    unused! {
        fn block_for_gc(VMMutatorThread);
    }
}
