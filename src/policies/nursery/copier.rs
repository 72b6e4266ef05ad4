//! One worker's state in a young collection: where it copies to, and what it has counted.

use super::age_table::AGES;
use super::tally::Tally;
use super::young_space::Nursery;
use crate::allocation::{PromotionBuffer, RegionAllocator};
use crate::memory::{Demand, Role, Roles, SpacePolicy, Span, CARD_BYTES};
use crate::object::Claimer;
use crate::policies::concurrent::HandOver;
use crate::statistics::recording::{count, Flow};
use crate::topology::NodeId;
use crate::tracing::walks::PARKED_WALKS;
use crate::util::{Address, ObjectReference};
use crate::vm::{ObjectModel, VMBinding};
use std::ops::Range;

/// A worker's buffers and counts, and its own copy of what the loop reads.
pub(crate) struct Copier {
    /// Where it copies to.
    pub(super) node: NodeId,
    /// Whether each buffer comes from the next node, as it does without node-local copying.
    pub(super) wanders: bool,
    pub(super) heap: Span,
    pub(super) roles: Roles,
    pub(super) tenuring_age: usize,
    pub(super) claimer: Claimer,
    pub(super) survivor_buffer: PromotionBuffer<PARKED_WALKS>,
    pub(super) old_buffer: PromotionBuffer<PARKED_WALKS>,
    pub(super) tally: Tally,
    /// None unless a concurrent cycle needs something of this collection.
    pub(super) hand_over: Option<Box<HandOver>>,
}

impl Copier {
    pub(super) fn new(nursery: &Nursery, node: NodeId, wanders: bool, tenuring_age: usize) -> Self {
        Self {
            node,
            wanders,
            heap: nursery.memory.span,
            roles: nursery.memory.regions.roles(),
            tenuring_age,
            claimer: Claimer::NEW,
            survivor_buffer: PromotionBuffer::EMPTY,
            old_buffer: PromotionBuffer::EMPTY,
            tally: Tally::default(),
            hand_over: None,
        }
    }

    /// The object's age, and whether it is to stay young. None if its region is retained. An old
    /// object's age is beyond all others.
    #[inline(always)]
    pub(super) fn age<VM: VMBinding>(&self, object: ObjectReference) -> Option<(usize, bool)> {
        let age = match self.roles.of(object.to_raw_address()) {
            Role::Eden => 0,
            Role::Evacuated => return Some((AGES, false)),
            Role::Retained => return None,
            _ => match VM::VMObjectModel::age(object) {
                // It may have had no room for an age when it was last copied.
                Some(age) => usize::from(age).clamp(1, AGES - 1),
                None => return Some((1, false)),
            },
        };
        Some((age, age < self.tenuring_age))
    }

    /// Counts what it has copied into `space`, for the record of the pause.
    pub(super) fn record(&self, flow: Flow, space: &RegionAllocator, bytes: usize) -> Demand {
        let (policy, node) = (space.policy, self.node);
        let is_spread = self.wanders || policy == SpacePolicy::Interleaved;
        count(flow, (!is_spread).then_some(node), bytes as i64);
        Demand {
            policy,
            node,
            bytes,
        }
    }

    /// For an object that this worker has copied, or was the first to keep in place.
    #[inline(always)]
    pub(super) fn note_survivor<VM: VMBinding>(&mut self, object: ObjectReference, is_young: bool) {
        if let Some(hand_over) = &mut self.hand_over {
            hand_over.note_survivor::<VM>(object, is_young);
        }
    }

    /// For the dirty cards of a large object, or else of one region.
    pub(super) fn note_cards(&mut self, large: Option<ObjectReference>, runs: &[Range<Address>]) {
        let bytes: usize = runs.iter().map(|run| run.end - run.start).sum();
        self.tally.dirty_cards += bytes / CARD_BYTES;
        if let Some(hand_over) = &mut self.hand_over {
            hand_over.note_cards(large, runs);
        }
    }

    fn next_node(&mut self, nursery: &Nursery) -> NodeId {
        if self.wanders {
            self.node = NodeId::new((self.node.index() + 1) % nursery.memory.topology.node_count());
        }
        self.node
    }

    #[inline(always)]
    pub(super) fn buffer(&mut self, is_young: bool) -> &mut PromotionBuffer<PARKED_WALKS> {
        if is_young {
            &mut self.survivor_buffer
        } else {
            &mut self.old_buffer
        }
    }

    /// Room for a copy that its buffer has refused, and whether that room is young.
    pub(super) fn find_room(
        &mut self,
        nursery: &Nursery,
        bytes: usize,
        stays_young: bool,
    ) -> Option<(Address, bool)> {
        let survivor = stays_young
            .then(|| self.refill_survivor(nursery, bytes))
            .flatten();
        let to = survivor.or_else(|| self.old_buffer.allocate(bytes));
        Some((
            to.or_else(|| self.refill_old(nursery, bytes))?,
            survivor.is_some(),
        ))
    }

    fn refill_survivor(&mut self, nursery: &Nursery, bytes: usize) -> Option<Address> {
        let node = self.next_node(nursery);
        let mut wanted_buffer = false;
        let start = self.survivor_buffer.refill(bytes, |least, desired| {
            wanted_buffer = desired > least;
            nursery.allocate_survivors(node, least, desired)
        });
        if start.is_none() && wanted_buffer {
            self.tenuring_age = 0;
        }
        start
    }

    fn refill_old(&mut self, nursery: &Nursery, bytes: usize) -> Option<Address> {
        let node = self.next_node(nursery);
        let space = |least, desired| nursery.mature.allocate(node, least, desired);
        let start = self.old_buffer.refill(bytes, space);
        self.tally.has_failed |= start.is_none();
        start
    }
}
