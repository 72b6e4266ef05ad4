//! A policy as an MMTk `Space`.
//!
//! Upstream finds an object's space from its address, in units of 4 MiB or more. Our spaces share one
//! reservation and trade regions, so one of them is registered for the whole of it. Each space
//! answers what its policy knows, and passes any other question on to the next.

use crate::memory::{Memory, Role};
use crate::object::bytes_of;
use crate::plan::global::CreateSpecificPlanArgs;
use crate::plan::tracing::OptionObjectQueue;
use crate::policy::sft::{GCWorkerMutRef, SFT};
use crate::policy::sft_map::SFTMap;
use crate::policy::space::{CommonSpace, Space};
use crate::startup::refuse;
use crate::util::conversions::bytes_to_pages_up;
use crate::util::heap::pageresource::{CommonPageResource, PRAllocFail, PRAllocResult};
use crate::util::heap::space_descriptor::SpaceDescriptor;
use crate::util::heap::{PageResource, VMRequest};
use crate::util::metadata::side_metadata::SideMetadataSpec;
use crate::util::object_enum::ObjectEnumerator;
use crate::util::{Address, ObjectReference, VMThread};
use crate::vm::{ObjectModel, VMBinding};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Arc;

/// What a policy tells MMTk about its objects.
pub(crate) trait Policy<VM: VMBinding>: Send + Sync + 'static {
    const NAME: &'static str;
    const MOVES: bool;

    fn holds(role: Role) -> bool;

    /// Whether the collection under way has reached the object, if this policy's step decides that.
    /// An object that no policy answers for is live.
    fn is_live(&self, _object: ObjectReference) -> Option<bool> {
        None
    }

    /// The object's new address, if this policy's step has given it one.
    fn forwarded(&self, _object: ObjectReference) -> Option<ObjectReference> {
        None
    }

    /// Says that one of MMTk's allocators has made an object in this space.
    fn allocated(&self, _object: ObjectReference) {}
}

/// The spaces of a plan, while they are being made.
pub(crate) struct SpaceList<'a, 'p, VM: VMBinding> {
    args: &'a mut CreateSpecificPlanArgs<'p, VM>,
    memory: Arc<Memory>,
    spaces: Vec<&'static dyn Space<VM>>,
    /// The flag of the last space.
    is_registered: Arc<AtomicBool>,
}

impl<'a, 'p, VM: VMBinding> SpaceList<'a, 'p, VM> {
    pub fn new(args: &'a mut CreateSpecificPlanArgs<'p, VM>, memory: Arc<Memory>) -> Self {
        Self {
            args,
            memory,
            spaces: Vec::new(),
            is_registered: Default::default(),
        }
    }

    /// The space that is added last is the first to be asked about an object.
    pub fn add<P: Policy<VM>>(&mut self, policy: Arc<P>) -> &'static dyn Space<VM> {
        // It requests no address range, since the heap has its own.
        let args =
            (self.args).get_normal_space_args(P::NAME, true, false, VMRequest::Discontiguous);
        let mut common = CommonSpace::new(args.into_policy_args(P::MOVES, false, Vec::new()));
        let span = self.memory.span;
        (common.contiguous, common.start, common.extent) = (true, span.start, span.bytes);
        self.is_registered = Default::default();
        let space = Box::leak(Box::new(RegionSpace {
            pages: CommonPageResource::new(true, false, common.vm_map),
            common,
            memory: self.memory.clone(),
            policy,
            next: self.spaces.last().map(|&space| space.as_sft()),
            is_registered: self.is_registered.clone(),
        }));
        self.spaces.push(space);
        space
    }

    pub fn finish(self) -> Vec<&'static dyn Space<VM>> {
        self.is_registered.store(true, Relaxed);
        self.spaces
    }
}

struct RegionSpace<VM: VMBinding, P> {
    common: CommonSpace<VM>,
    pages: CommonPageResource,
    memory: Arc<Memory>,
    policy: Arc<P>,
    next: Option<&'static (dyn SFT + Sync)>,
    /// Whether it is the first to be asked. It changes only while the plan is being made.
    is_registered: Arc<AtomicBool>,
}

impl<VM: VMBinding, P: Policy<VM>> RegionSpace<VM, P> {
    fn regions(&self) -> impl Iterator<Item = Range<Address>> + '_ {
        let regions = &self.memory.regions;
        regions
            .with_role(P::holds)
            .map(|start| regions.around(start))
    }

    fn for_log_bits(&self, change: fn(&SideMetadataSpec, Address, usize)) {
        let log_bits = VM::VMObjectModel::GLOBAL_LOG_BIT_SPEC.extract_side_spec();
        for region in self.regions() {
            change(log_bits, region.start, region.end - region.start);
        }
    }
}

impl<VM: VMBinding, P: Policy<VM>> SFT for RegionSpace<VM, P> {
    fn name(&self) -> &'static str {
        P::NAME
    }

    fn is_live(&self, object: ObjectReference) -> bool {
        (self.policy.is_live(object))
            .unwrap_or_else(|| self.next.is_none_or(|next| next.is_live(object)))
    }

    fn get_forwarded_object(&self, object: ObjectReference) -> Option<ObjectReference> {
        (self.policy.forwarded(object)).or_else(|| self.next?.get_forwarded_object(object))
    }

    fn is_movable(&self) -> bool {
        P::MOVES || self.next.is_some_and(|next| next.is_movable())
    }

    fn initialize_object_metadata(&self, object: ObjectReference, _bytes: usize) {
        self.policy.allocated(object);
    }

    fn sft_trace_object(
        &self,
        _: &mut OptionObjectQueue,
        _: ObjectReference,
        _: GCWorkerMutRef,
    ) -> ObjectReference {
        unreachable!("a policy's step runs in our own trace loop, which makes no dynamic call")
    }

    fn debug_print_object_info(&self, object: ObjectReference) {
        let role = self.memory.regions.role(object.to_raw_address());
        println!("region = {role:?}, bytes = {}", bytes_of::<VM>(object));
    }

    // Start-up refuses the features below, but upstream's own plans must still build with them.

    #[cfg(feature = "object_pinning")]
    fn pin_object(&self, _: ObjectReference) -> bool {
        false
    }

    #[cfg(feature = "object_pinning")]
    fn unpin_object(&self, _: ObjectReference) -> bool {
        false
    }

    #[cfg(feature = "object_pinning")]
    fn is_object_pinned(&self, object: ObjectReference) -> bool {
        self.memory.regions.is_pinned(object.to_raw_address())
    }

    #[cfg(feature = "sanity")]
    fn is_sane(&self) -> bool {
        true
    }

    #[cfg(feature = "vo_bit")]
    fn is_mmtk_object(&self, _: Address) -> Option<ObjectReference> {
        None
    }

    #[cfg(feature = "vo_bit")]
    fn find_object_from_internal_pointer(&self, _: Address, _: usize) -> Option<ObjectReference> {
        None
    }
}

/// The region table and the budget do the accounting.
impl<VM: VMBinding, P: Policy<VM>> PageResource<VM> for RegionSpace<VM, P> {
    /// Upstream's allocators get their buffers from the plan, which knows when to collect.
    fn alloc_pages(
        &self,
        _: SpaceDescriptor,
        _: usize,
        _: usize,
        _: VMThread,
    ) -> Result<PRAllocResult, PRAllocFail> {
        Err(PRAllocFail)
    }

    fn reserved_pages(&self) -> usize {
        self.committed_pages()
    }

    fn committed_pages(&self) -> usize {
        let committed = |region| self.memory.committed_in(region);
        bytes_to_pages_up(self.regions().map(committed).sum())
    }

    fn get_available_physical_pages(&self) -> usize {
        bytes_to_pages_up(self.memory.free_bytes())
    }

    fn common(&self) -> &CommonPageResource {
        &self.pages
    }

    fn common_mut(&mut self) -> &mut CommonPageResource {
        &mut self.pages
    }
}

impl<VM: VMBinding, P: Policy<VM>> Space<VM> for RegionSpace<VM, P> {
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
        if self.is_registered.load(Relaxed) {
            self.common.initialize_sft(self, sft_map)
        }
    }

    fn initialize_side_metadata(&self) {
        let CommonSpace { start, extent, .. } = self.common;
        let metadata = &self.common.metadata;
        if let Err(cause) = metadata.try_map_metadata_space(start, extent, P::NAME) {
            refuse(format!(
                "the system refused memory for the log bits: {cause}"
            ));
        }
    }

    fn address_in_space(&self, address: Address) -> bool {
        P::holds(self.memory.regions.role(address))
    }

    fn get_page_resource(&self) -> &dyn PageResource<VM> {
        self
    }

    fn maybe_get_page_resource_mut(&mut self) -> Option<&mut dyn PageResource<VM>> {
        Some(self)
    }

    fn release_multiple_pages(&mut self, _: Address) {
        unreachable!("only a policy's own step frees its pages")
    }

    fn enumerate_objects(&self, enumerator: &mut dyn ObjectEnumerator) {
        for region in self.regions() {
            enumerator.visit_address_range(region.start, region.end);
        }
    }

    fn clear_side_log_bits(&self) {
        self.for_log_bits(SideMetadataSpec::bzero_metadata);
    }

    fn set_side_log_bits(&self) {
        self.for_log_bits(SideMetadataSpec::bset_metadata);
    }
}
