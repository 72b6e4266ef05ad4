//! MMTk's view of a runtime that it knows nothing about. Objects have no header and never move.

use crate::binding::Runtime;
use crate::heap::cell_of;
use crate::roots::SNAPSHOT;
use crate::{collection, suspension, workers};
use mmtk::util::copy::{CopySemantics, GCWorkerCopyContext};
use mmtk::util::{Address, ObjectReference, VMMutatorThread, VMThread, VMWorkerThread};
use mmtk::vm::*;
use mmtk::Mutator;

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

impl Collection<Self> for Runtime {
    fn stop_all_mutators<F: FnMut(&'static mut Mutator<Self>)>(_: VMWorkerThread, _: F) {
        suspension::stop(
            SNAPSHOT
                .lock()
                .unwrap()
                .threads
                .iter()
                .map(|thread| &thread.stoppable),
        );
    }

    fn resume_mutators(_: VMWorkerThread) {
        suspension::resume();
        collection::notify_end();
    }

    fn spawn_gc_thread(_: VMThread, GCThreadContext::Worker(worker): GCThreadContext<Self>) {
        workers::add(*worker);
    }

    unused! {
        fn block_for_gc(VMMutatorThread);
    }
}
