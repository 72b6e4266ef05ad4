//! The young regions: how threads and workers get buffers in them, and what becomes of them after a
//! young collection.

use crate::allocation::{Hierarchy, Place, RegionAllocator};
use crate::memory::{Budget, Memory, Role, SpacePolicy, CARD_BYTES};
use crate::object::Header;
use crate::options::BufferDepth;
use crate::policies::mature::Mature;
use crate::policies::space::Policy;
use crate::statistics::Refills;
use crate::topology::NodeId;
use crate::util::{Address, ObjectReference};
use crate::vm::VMBinding;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Arc;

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
    /// Whether a young collection is under way. It changes only between the scheduler's stages.
    collecting: AtomicBool,
}

impl Nursery {
    /// `refills` is where refills are counted, if they are.
    pub fn new(
        mature: Arc<Mature>,
        policy: SpacePolicy,
        depth: BufferDepth,
        refills: Option<Arc<Refills>>,
    ) -> Self {
        let memory = mature.memory.clone();
        let allocator = |role, by_node| RegionAllocator::new(memory.clone(), role, policy, by_node);
        Self {
            eden: allocator(Role::Eden, depth > BufferDepth::Global),
            survivors: allocator(Role::ToSurvivor, true),
            buffers: Hierarchy::new(&memory.topology, depth),
            eden_budget: Default::default(),
            survivor_budget: Default::default(),
            collecting: false.into(),
            refills,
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
            let piece = self.eden_budget.pay_between(least, desired, piece)?;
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
        self.survivor_budget.pay_between(least, desired, piece)
    }

    /// The pages of the survivor regions.
    pub fn survivor_bytes(&self) -> usize {
        let regions = &self.memory.regions;
        let survivors = regions.with_role(|role| role == Role::Survivor);
        let committed = |region| self.memory.committed_in(regions.around(region));
        survivors.map(committed).sum()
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
        let young = regions.with_role(Role::is_collected_young);
        let pinned = young.filter(|&region| regions.is_pinned(region));
        pinned.for_each(|region| self.retain(region));
    }

    /// Frees what the collection has evacuated, and promotes the regions that it has retained.
    pub(super) fn finish_collection(&self) {
        self.collecting.store(false, Relaxed);
        let (regions, mut evacuated) = (&self.memory.regions, Vec::new());
        for region in regions.with_role(|role| !role.has_cards()) {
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
        self.mature.large.sweep_young();
    }

    /// After a collection of either kind, starts afresh with these limits.
    pub fn reset(&self, eden_bytes: usize, survivor_bytes: usize) {
        self.eden.reset();
        self.survivors.reset();
        self.buffers.reset(eden_bytes);
        self.eden_budget.reset(eden_bytes);
        self.survivor_budget
            .reset(survivor_bytes / CARD_BYTES * CARD_BYTES);
        self.mature.large.ageing_budget.reset(survivor_bytes);
    }
}

/// A young collection decides the fate of young large objects too, and all else is live.
impl<VM: VMBinding> Policy<VM> for Nursery {
    const NAME: &'static str = "nursery";
    const MOVES: bool = true;

    fn holds(role: Role) -> bool {
        role.is_collected_young() || role == Role::ToSurvivor
    }

    fn is_live(&self, object: ObjectReference) -> Option<bool> {
        let start = object.to_raw_address();
        (self.collecting.load(Relaxed)).then(|| match self.memory.regions.role(start) {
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
