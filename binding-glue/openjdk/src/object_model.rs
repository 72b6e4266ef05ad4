//! How MMTk copies Java objects and what it keeps in their headers.
//!
//! HotSpot uses the low 47 bits of the mark word for a hash, an age, or a pointer to a lock. A compact
//! header has the class too, which `mmtkCompactHeaders.hpp` keeps below bit 62. The forwarding bits
//! lie above, so a copy carries all of that along and none is saved aside.

use crate::abi::hotspot;
use crate::binding::{OpenJdk, ALIGNMENT};
use crate::object;
use mmtk::util::copy::{CopySemantics, GCWorkerCopyContext};
use mmtk::util::{Address, ObjectReference};
use mmtk::vm::{
    ObjectModel, VMGlobalLogBitSpec, VMLocalForwardingBitsSpec, VMLocalForwardingPointerSpec,
    VMLocalLOSMarkNurserySpec, VMLocalMarkBitSpec,
};
use std::sync::atomic::Ordering::Relaxed;

impl ObjectModel<OpenJdk> for OpenJdk {
    const GLOBAL_LOG_BIT_SPEC: VMGlobalLogBitSpec = VMGlobalLogBitSpec::side_first();
    const LOCAL_FORWARDING_POINTER_SPEC: VMLocalForwardingPointerSpec =
        VMLocalForwardingPointerSpec::in_header(0);
    const LOCAL_FORWARDING_BITS_SPEC: VMLocalForwardingBitsSpec =
        VMLocalForwardingBitsSpec::in_header(62);
    const LOCAL_MARK_BIT_SPEC: VMLocalMarkBitSpec = VMLocalMarkBitSpec::side_first();
    const LOCAL_LOS_MARK_NURSERY_SPEC: VMLocalLOSMarkNurserySpec =
        VMLocalLOSMarkNurserySpec::side_after(Self::LOCAL_MARK_BIT_SPEC.as_spec());

    const UNIFIED_OBJECT_REFERENCE_ADDRESS: bool = true;
    const OBJECT_REF_OFFSET_LOWER_BOUND: isize = 0;
    const CAN_MARK_CARDS: bool = true;

    #[inline(always)]
    fn age(object: ObjectReference) -> Option<u8> {
        object::age(object)
    }

    #[inline(always)]
    fn set_age(copy: ObjectReference, age: u8) {
        object::set_age(copy, age)
    }

    #[inline(always)]
    fn copy(
        from: ObjectReference,
        semantics: CopySemantics,
        context: &mut GCWorkerCopyContext<OpenJdk>,
    ) -> ObjectReference {
        let bytes = object::size(from);
        let start = context.alloc_copy(from, bytes, ALIGNMENT, 0, semantics);
        let copy = Self::get_reference_when_copied_to(from, start);
        // SAFETY: `start` is fresh memory of the object's size.
        unsafe {
            std::ptr::copy_nonoverlapping::<u8>(
                from.to_raw_address().to_ptr(),
                start.to_mut_ptr(),
                bytes,
            )
        };
        context.post_copy(copy, bytes, semantics);
        copy
    }

    #[inline(always)]
    fn copy_to(from: ObjectReference, to: ObjectReference, _region: Address) -> Address {
        let bytes = object::size(from);
        let start = to.to_raw_address();
        if from != to {
            // SAFETY: compaction has given the object this place, which may overlap its old one.
            unsafe {
                std::ptr::copy::<u8>(from.to_raw_address().to_ptr(), start.to_mut_ptr(), bytes)
            };
        }
        start + bytes
    }

    #[inline(always)]
    fn get_reference_when_copied_to(_from: ObjectReference, to: Address) -> ObjectReference {
        // SAFETY: MMTk passes an address that it has allocated, which is aligned and not zero.
        unsafe { ObjectReference::from_raw_address_unchecked(to) }
    }

    #[inline(always)]
    fn get_current_size(object: ObjectReference) -> usize {
        object::size(object)
    }

    #[inline(always)]
    fn get_size_when_copied(object: ObjectReference) -> usize {
        object::size(object)
    }

    #[inline(always)]
    fn get_align_when_copied(_object: ObjectReference) -> usize {
        ALIGNMENT
    }

    #[inline(always)]
    fn get_align_offset_when_copied(_object: ObjectReference) -> usize {
        0
    }

    #[inline(always)]
    fn ref_to_object_start(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    #[inline(always)]
    fn ref_to_header(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    fn get_type_descriptor(_object: ObjectReference) -> &'static [i8] {
        unreachable!("no plan asks for a type descriptor")
    }

    fn dump_object(object: ObjectReference) {
        eprintln!(
            "{object}: mark word {:#x}",
            object::mark_word(object).load(Relaxed)
        );
    }

    fn is_object_sane(object: ObjectReference) -> bool {
        (hotspot().is_valid_object)(object)
    }
}
