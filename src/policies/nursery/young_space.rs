//! The young regions: how threads and workers get buffers in them, and what becomes of them after a
//! young collection.

use super::prefaulting::Prefaulting;
use crate::allocation::{Hierarchy, Place, RegionAllocator};
use crate::memory::{Budget, Demand, Memory, Role, SpacePolicy, CARD_BYTES};
use crate::object::Header;
use crate::options::BufferDepth;
use crate::policies::mature::Mature;
use crate::policies::space::Policy;
use crate::scheduler::{GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::scheduling::packet;
use crate::statistics::Refills;
use crate::topology::NodeId;
use crate::util::{Address, ObjectReference};
use crate::vm::VMBinding;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Arc;

/// The regions that one packet frees.
const FREED_REGIONS: usize = 64;

pub(crate) struct Nursery {
    /// Where it promotes to.
    pub mature: Arc<Mature>,
    /// The one trigger of collections: bytes of eden and of new large objects, on all nodes.
    pub eden_budget: Budget,
    pub(super) memory: Arc<Memory>,
    eden: RegionAllocator,
    buffers: Hierarchy,
    refills: Option<Arc<Refills>>,
    pub(super) survivors: RegionAllocator,
    survivor_budget: Budget,
    pub(super) prefaulting: Prefaulting,
    /// Whether a young collection is under way. It changes only between the scheduler's stages.
    collecting: AtomicBool,
}

impl Nursery {
    pub fn new<VM: VMBinding>(
        mature: Arc<Mature>,
        policy: SpacePolicy,
        depth: BufferDepth,
        scheduler: &Arc<GCWorkScheduler<VM>>,
    ) -> Self {
        let memory = mature.memory.clone();
        Self {
            eden: RegionAllocator::new(
                memory.clone(),
                Role::Eden,
                policy,
                depth > BufferDepth::Global,
            ),
            survivors: RegionAllocator::for_copies(memory.clone(), Role::ToSurvivor, policy),
            buffers: Hierarchy::new(&memory.topology, depth),
            eden_budget: Default::default(),
            survivor_budget: Budget::with_credit(memory.topology.node_count()),
            prefaulting: Prefaulting::new(memory.clone(), scheduler.clone()),
            collecting: false.into(),
            refills: scheduler.numa.refills(),
            memory,
            mature,
        }
    }

    pub fn policy(&self) -> SpacePolicy {
        self.eden.policy
    }

    /// Whether a young collection may move or free the object at `address`.
    #[inline]
    pub fn is_young(&self, address: Address) -> bool {
        match self.memory.regions.role(address) {
            Role::Large => self.mature.large.is_young(address),
            role => role.is_collected_young() || role == Role::ToSurvivor,
        }
    }

    fn current_place(&self) -> Place {
        let topology = &self.memory.topology;
        (topology.current_node(), topology.current_cpu())
    }

    /// From `least` to `desired` bytes of eden, both whole words, on the calling thread's node.
    pub fn allocate(&self, least: usize, desired: usize) -> Option<Range<Address>> {
        let place @ (node, cpu) = self.current_place();
        let from_node = |least, desired| {
            let piece = |granted| self.eden.allocate(node, least, granted);
            let piece = self.eden_budget.pay_between(node, least, desired, piece)?;
            (self.prefaulting).poll(self.eden_budget.spent(), || self.rest_of_eden());
            Some(piece.start.as_usize()..piece.end.as_usize())
        };
        let own = self.buffers.allocate(place, least, desired, &from_node);
        let borrowed = own.is_none();
        let buffer = own.or_else(|| self.buffers.borrow(place, least, desired))?;
        let buffer = Address::ZERO + buffer.start..Address::ZERO + buffer.end;
        if let Some(refills) = &self.refills {
            let home = self.memory.regions.home(buffer.start);
            let moved = !self.buffers.are_siblings(place, self.current_place());
            refills.count(
                cpu,
                borrowed || moved || home.is_some_and(|home| home != node),
            );
        }
        Some(buffer)
    }

    fn rest_of_eden(&self) -> Vec<Demand> {
        let (topology, policy) = (&self.memory.topology, self.policy());
        let bytes = self.eden_budget.left() / topology.node_count();
        (topology.nodes().map(|node| Demand {
            policy,
            node,
            bytes,
        }))
        .collect()
    }

    /// The bytes of eden that threads have been given, and those of new large objects.
    pub fn eden_bytes(&self) -> usize {
        let spent = self.eden_budget.spent();
        spent.saturating_sub(self.buffers.unused())
    }

    /// A buffer for survivors, unless they have had their share.
    pub(super) fn allocate_survivors(
        &self,
        node: NodeId,
        least: usize,
        desired: usize,
    ) -> Option<Range<Address>> {
        let piece = |granted| self.survivors.allocate(node, least, granted);
        self.survivor_budget
            .pay_between(node, least, desired, piece)
    }

    /// The pages of the survivor regions, once a collection has ended.
    pub fn survivor_bytes(&self) -> usize {
        let regions = &self.memory.regions;
        let committed = |region| self.memory.committed_in(regions.around(region));
        regions.young().map(committed).sum()
    }

    /// Has the collection under way leave the objects of a region in place, if it is young and they
    /// have not been copied yet.
    pub fn retain(&self, address: Address) {
        if self.memory.regions.role(address).is_collected_young() {
            self.memory.regions.set_role(address, Role::Retained);
        }
    }

    pub(super) fn begin_collection(&self) {
        self.collecting.store(true, Relaxed);
        let regions = &self.memory.regions;
        let pinned = regions.young().filter(|&region| regions.is_pinned(region));
        pinned.for_each(|region| self.retain(region));
    }

    /// After the trace, has the young regions dealt with in the last stage. Until then, their objects may
    /// still be asked where they went.
    pub(super) fn schedule_freeing<VM: VMBinding>(&'static self, scheduler: &GCWorkScheduler<VM>) {
        for regions in Vec::from_iter(self.memory.regions.young()).chunks(FREED_REGIONS) {
            let regions = regions.to_vec();
            let free = move |_: &mut GCWorker<VM>| self.free_evacuated(&regions);
            scheduler.work_buckets[WorkBucketStage::Final].add(packet("Freeing", free));
        }
    }

    /// Frees those of `young` that the collection has evacuated, and promotes those that it has retained.
    fn free_evacuated(&self, young: &[Address]) {
        let (regions, mut evacuated) = (&self.memory.regions, Vec::new());
        for &region in young {
            match regions.role(region) {
                Role::ToSurvivor => regions.set_role(region, Role::Survivor),
                Role::Retained => {
                    let top = regions.filled(region).end.align_up(CARD_BYTES);
                    regions.set_role(region, Role::Old);
                    regions.set_top(region, top);
                    // Nothing has noted which of its objects refer to survivors.
                    self.mature.cards.dirty_range(region..top);
                }
                _ => evacuated.push(region),
            }
        }
        self.memory.free_regions(evacuated);
    }

    pub(super) fn finish_collection(&self) {
        self.collecting.store(false, Relaxed);
        self.mature.large.sweep_young();
    }

    /// After a collection of either kind, starts afresh with these limits.
    pub fn reset(&self, eden_bytes: usize, survivor_bytes: usize, young_large_bytes: usize) {
        self.eden.reset();
        self.survivors.reset();
        self.buffers.reset(eden_bytes);
        self.eden_budget.reset(eden_bytes);
        self.prefaulting.reset(eden_bytes);
        self.survivor_budget
            .reset(survivor_bytes / CARD_BYTES * CARD_BYTES);
        self.mature.large.ageing_budget.reset(young_large_bytes);
    }
}

/// A young collection decides the fate of young large objects too. All else is live, except in a remark.
impl<VM: VMBinding> Policy<VM> for Nursery {
    const NAME: &'static str = "nursery";
    const MOVES: bool = true;

    fn holds(role: Role) -> bool {
        role.is_collected_young() || role == Role::ToSurvivor
    }

    fn is_live(&self, object: ObjectReference) -> Option<bool> {
        let start = object.to_raw_address();
        let is_by_marks = self.mature.remarking.load(Relaxed) && self.mature.is_old(start);
        let answers = self.collecting.load(Relaxed) && !is_by_marks;
        answers.then(|| match self.memory.regions.role(start) {
            Role::Large => !self.mature.large.is_unreached(start),
            role if !role.is_collected_young() => true,
            // The header comes first: a worker notes an object that stays before it ends its claim.
            _ if !Header::<VM>::of(object).is_plain() => true,
            _ => self.memory.regions.role(start) == Role::Retained && self.mature.starts.get(start),
        })
    }

    fn forwarded(&self, object: ObjectReference) -> Option<ObjectReference> {
        let role = self.memory.regions.role(object.to_raw_address());
        let may_be_copied = role.is_collected_young() && self.collecting.load(Relaxed);
        may_be_copied.then(|| Header::<VM>::of(object).forwardee())?
    }
}
