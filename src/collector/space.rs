//! The heap as upstream sees it: one space for each kind of allocation, all over the one reservation.

use super::liveness::Liveness;
use crate::object::bytes_of;
use crate::plan::tracing::OptionObjectQueue;
use crate::policy::sft::{GCWorkerMutRef, SFT};
use crate::policy::sft_map::SFTMap;
use crate::policy::space::{CommonSpace, PlanCreateSpaceArgs, Space};
use crate::spaces::{GenerationalHeap, LARGE_OBJECT_BYTES};
use crate::startup::refuse;
use crate::util::alloc::{Allocator, BumpAllocator};
use crate::util::conversions::bytes_to_pages_up;
use crate::util::heap::PageResource;
use crate::util::object_enum::ObjectEnumerator;
use crate::util::{Address, ObjectReference, VMMutatorThread};
use crate::vm::{Collection, VMBinding};
use std::sync::atomic::Ordering;
use std::sync::Arc;

/// A buffer is zeroed at once, so it should still be in the cache when it is used.
const BUFFER_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// In eden, if small enough. This space also answers for the whole heap.
    Ordinary,
    Unmoving,
    Immortal,
}

pub(crate) struct HeapSpace<VM: VMBinding> {
    common: CommonSpace<VM>,
    kind: Kind,
    liveness: Arc<Liveness>,
}

impl<VM: VMBinding> HeapSpace<VM> {
    /// `args` must request no address range: the heap has its own.
    pub(super) fn new(args: PlanCreateSpaceArgs<VM>, kind: Kind, liveness: Arc<Liveness>) -> Self {
        let mut common = CommonSpace::new(args.into_policy_args(true, false, Vec::new()));
        let span = liveness.heap.span;
        (common.contiguous, common.start, common.extent) = (true, span.start, span.bytes);
        Self {
            common,
            kind,
            liveness,
        }
    }

    fn heap(&self) -> &GenerationalHeap {
        &self.liveness.heap
    }

    /// The slow path of a bump allocator. Returns zeroed memory, or null for upstream to retry.
    /// With `exact`, it leaves the allocator empty, so that a stress test sees every allocation.
    pub(crate) fn refill(
        &self,
        allocator: &mut BumpAllocator<VM>,
        bytes: usize,
        exact: bool,
    ) -> Address {
        let options = allocator.get_context().get_alloc_options();
        let trigger = &self.common.gc_trigger;
        // Upstream's own test for an impossible size rounds it down to whole pages.
        let hopeless = || bytes > self.heap().max_bytes || self.heap().overhead_limit_exceeded();
        if options.at_safepoint && options.allow_oom_call && hopeless() {
            allocator.out_of_memory(allocator.tls);
            return Address::ZERO;
        }
        let stressed = trigger.is_collection_enabled() && trigger.should_do_stress_gc();
        if stressed {
            self.common
                .global_state
                .allocation_bytes
                .store(0, Ordering::Relaxed);
        } else if let Some(object) = self.allocate(allocator, bytes, exact) {
            return object;
        }
        let collecting = trigger.request();
        if options.allow_overcommit || !collecting {
            self.heap().overcommit(bytes.max(BUFFER_BYTES));
            if let Some(object) = self.allocate(allocator, bytes, exact) {
                return object;
            }
        }
        if options.at_safepoint && collecting {
            VM::VMCollection::block_for_gc(VMMutatorThread(allocator.tls));
        } else if options.at_safepoint {
            allocator.out_of_memory(allocator.tls);
        }
        Address::ZERO
    }

    fn allocate(
        &self,
        allocator: &mut BumpAllocator<VM>,
        bytes: usize,
        exact: bool,
    ) -> Option<Address> {
        let memory = if self.kind != Kind::Ordinary || bytes > LARGE_OBJECT_BYTES {
            let start = self.heap().allocate_large(bytes)?;
            start..start + bytes
        } else if exact || bytes > BUFFER_BYTES / 4 {
            self.heap().allocate_buffer(bytes, bytes)?
        } else {
            let buffer = self.heap().allocate_buffer(bytes, BUFFER_BYTES)?;
            allocator
                .bump_pointer
                .reset(buffer.start + bytes, buffer.end);
            buffer
        };
        crate::util::memory::zero(memory.start, memory.end - memory.start);
        Some(memory.start)
    }
}

impl<VM: VMBinding> SFT for HeapSpace<VM> {
    fn name(&self) -> &'static str {
        self.common.name
    }

    fn is_live(&self, object: ObjectReference) -> bool {
        self.liveness.is_live::<VM>(object)
    }

    fn get_forwarded_object(&self, object: ObjectReference) -> Option<ObjectReference> {
        self.liveness.forwarded::<VM>(object)
    }

    fn is_movable(&self) -> bool {
        true
    }

    fn initialize_object_metadata(&self, object: ObjectReference, _bytes: usize) {
        if self.kind == Kind::Immortal {
            self.heap().large.make_immortal(object.to_raw_address());
        }
    }

    fn sft_trace_object(
        &self,
        _: &mut OptionObjectQueue,
        _: ObjectReference,
        _: GCWorkerMutRef,
    ) -> ObjectReference {
        unreachable!("our plans trace in their own loop")
    }

    fn debug_print_object_info(&self, object: ObjectReference) {
        let young = self.heap().is_young(object.to_raw_address());
        println!("young = {young}, bytes = {}", bytes_of::<VM>(object));
    }

    // Start-up refuses the features below, but upstream's own plans must still build with them.

    #[cfg(feature = "object_pinning")]
    fn pin_object(&self, _: ObjectReference) -> bool {
        unreachable!()
    }

    #[cfg(feature = "object_pinning")]
    fn unpin_object(&self, _: ObjectReference) -> bool {
        unreachable!()
    }

    #[cfg(feature = "object_pinning")]
    fn is_object_pinned(&self, _: ObjectReference) -> bool {
        unreachable!()
    }

    #[cfg(feature = "sanity")]
    fn is_sane(&self) -> bool {
        unreachable!()
    }

    #[cfg(feature = "vo_bit")]
    fn is_mmtk_object(&self, _: Address) -> Option<ObjectReference> {
        unreachable!()
    }

    #[cfg(feature = "vo_bit")]
    fn find_object_from_internal_pointer(&self, _: Address, _: usize) -> Option<ObjectReference> {
        unreachable!()
    }
}

impl<VM: VMBinding> Space<VM> for HeapSpace<VM> {
    fn as_space(&self) -> &dyn Space<VM> {
        self
    }

    fn as_sft(&self) -> &(dyn SFT + Sync + 'static) {
        self
    }

    fn common(&self) -> &CommonSpace<VM> {
        &self.common
    }

    fn initialize_sft(&self, sft_map: &mut dyn SFTMap) {
        self.common.initialize_sft(self, sft_map)
    }

    fn initialize_side_metadata(&self) {
        let CommonSpace {
            metadata,
            start,
            extent,
            name,
            ..
        } = &self.common;
        if let Err(cause) = metadata.try_map_metadata_space(*start, *extent, name) {
            refuse(format!(
                "the system refused memory for the log bits: {cause}"
            ));
        }
    }

    fn address_in_space(&self, address: Address) -> bool {
        self.heap().span.contains(address)
    }

    fn reserved_pages(&self) -> usize {
        let usage = self.heap().usage();
        bytes_to_pages_up(usage.eden.used + usage.survivor.used + usage.old.used)
    }

    fn available_physical_pages(&self) -> usize {
        bytes_to_pages_up(self.heap().max_bytes).saturating_sub(self.reserved_pages())
    }

    fn maybe_get_page_resource_mut(&mut self) -> Option<&mut dyn PageResource<VM>> {
        None
    }

    fn get_page_resource(&self) -> &dyn PageResource<VM> {
        unreachable!("allocation goes through `refill`")
    }

    fn release_multiple_pages(&mut self, _: Address) {
        unreachable!("only collections free memory")
    }

    fn enumerate_objects(&self, _: &mut dyn ObjectEnumerator) {
        unreachable!("needs the vo_bit feature")
    }

    fn clear_side_log_bits(&self) {
        unreachable!("log bits follow the cards")
    }

    fn set_side_log_bits(&self) {
        unreachable!("log bits follow the cards")
    }
}
