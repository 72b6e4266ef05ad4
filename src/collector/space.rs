//! The heap as upstream sees it: one space for each kind of allocation, all over the one reservation.

use crate::object::bytes_of;
use crate::plan::global::CreateSpecificPlanArgs;
use crate::plan::tracing::OptionObjectQueue;
use crate::policy::sft::{GCWorkerMutRef, SFT};
use crate::policy::sft_map::SFTMap;
use crate::policy::space::{CommonSpace, Space};
use crate::spaces::geometry::Span;
use crate::spaces::large::LargeSpace;
use crate::startup::refuse;
use crate::util::alloc::{Allocator, BumpAllocator};
use crate::util::conversions::bytes_to_pages_up;
use crate::util::heap::{PageResource, VMRequest};
use crate::util::object_enum::ObjectEnumerator;
use crate::util::{Address, ObjectReference, VMMutatorThread};
use crate::vm::{Collection, VMBinding};
use std::sync::atomic::Ordering;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    /// This space also answers for the whole heap.
    Ordinary,
    Unmoving,
    Immortal,
}

/// The heap behind the spaces.
pub(super) trait Backing<VM: VMBinding>: Send + Sync + 'static {
    const MOVES: bool;

    fn span(&self) -> Span;
    fn large(&self) -> &LargeSpace;
    fn max_bytes(&self) -> usize;
    fn used_bytes(&self) -> usize;
    fn overhead_limit_exceeded(&self) -> bool;
    /// Lets an allocation of `bytes` succeed without a collection.
    fn overcommit(&self, bytes: usize);
    /// Zeroed room for one object. Unless `exact`, it may leave the allocator a buffer too.
    fn allocate(
        &self,
        allocator: &mut BumpAllocator<VM>,
        usage: Usage,
        bytes: usize,
        exact: bool,
    ) -> Option<Address>;
    fn is_live(&self, object: ObjectReference) -> bool;
    fn forwarded(&self, object: ObjectReference) -> Option<ObjectReference>;
}

pub(super) struct HeapSpace<VM: VMBinding, B> {
    common: CommonSpace<VM>,
    usage: Usage,
    heap: Arc<B>,
}

impl<VM: VMBinding, B: Backing<VM>> HeapSpace<VM, B> {
    /// One for each usage. They request no address range: the heap has its own.
    pub fn all(args: &mut CreateSpecificPlanArgs<VM>, heap: &Arc<B>) -> [Self; 3] {
        let usages = [
            ("heap", Usage::Ordinary),
            ("unmoving", Usage::Unmoving),
            ("immortal", Usage::Immortal),
        ];
        usages.map(|(name, usage)| {
            let args = args.get_normal_space_args(name, true, false, VMRequest::Discontiguous);
            let mut common = CommonSpace::new(args.into_policy_args(B::MOVES, false, Vec::new()));
            let (span, heap) = (heap.span(), heap.clone());
            (common.contiguous, common.start, common.extent) = (true, span.start, span.bytes);
            Self {
                common,
                usage,
                heap,
            }
        })
    }

    /// The slow path of a bump allocator. Returns zeroed memory, or null for upstream to retry.
    /// With `exact`, it leaves the allocator empty, so that a stress test sees every allocation.
    pub fn refill(&self, allocator: &mut BumpAllocator<VM>, bytes: usize, exact: bool) -> Address {
        let options = allocator.get_context().get_alloc_options();
        let trigger = &self.common.gc_trigger;
        // Upstream's own test for an impossible size rounds it down to whole pages.
        if options.at_safepoint && options.allow_oom_call && bytes > self.heap.max_bytes() {
            allocator.out_of_memory(allocator.tls);
            return Address::ZERO;
        }
        let stressed = trigger.is_collection_enabled() && trigger.should_do_stress_gc();
        if stressed {
            self.common
                .global_state
                .allocation_bytes
                .store(0, Ordering::Relaxed);
        } else if let Some(object) = self.heap.allocate(allocator, self.usage, bytes, exact) {
            return object;
        }
        let collecting = trigger.request();
        if options.allow_overcommit || !collecting {
            self.heap.overcommit(bytes);
            if let Some(object) = self.heap.allocate(allocator, self.usage, bytes, exact) {
                return object;
            }
        }
        if options.at_safepoint && collecting {
            VM::VMCollection::block_for_gc(VMMutatorThread(allocator.tls));
            if options.allow_oom_call && self.heap.overhead_limit_exceeded() {
                allocator.out_of_memory(allocator.tls);
            }
        } else if options.at_safepoint {
            allocator.out_of_memory(allocator.tls);
        }
        Address::ZERO
    }
}

impl<VM: VMBinding, B: Backing<VM>> SFT for HeapSpace<VM, B> {
    fn name(&self) -> &'static str {
        self.common.name
    }

    fn is_live(&self, object: ObjectReference) -> bool {
        self.heap.is_live(object)
    }

    fn get_forwarded_object(&self, object: ObjectReference) -> Option<ObjectReference> {
        self.heap.forwarded(object)
    }

    fn is_movable(&self) -> bool {
        B::MOVES
    }

    fn initialize_object_metadata(&self, object: ObjectReference, _bytes: usize) {
        if self.usage == Usage::Immortal {
            self.heap.large().make_immortal(object.to_raw_address());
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
        println!("bytes = {}", bytes_of::<VM>(object));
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

impl<VM: VMBinding, B: Backing<VM>> Space<VM> for HeapSpace<VM, B> {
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
        self.heap.span().contains(address)
    }

    fn reserved_pages(&self) -> usize {
        bytes_to_pages_up(self.heap.used_bytes())
    }

    fn available_physical_pages(&self) -> usize {
        bytes_to_pages_up(self.heap.max_bytes()).saturating_sub(self.reserved_pages())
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
