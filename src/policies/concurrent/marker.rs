//! One worker's share of concurrent marking.
//!
//! Unlike the trace of a pause, it can stop at any object and leave its stack as tasks. It works for
//! one node at a time, and gathers the objects of the others in an outbox for each.

use super::state::Concurrent;
use super::task::{Part, Poll, Work, TASK_ITEMS};
use crate::memory::CARD_BYTES;
use crate::policies::mature::Mature;
use crate::topology::NodeId;
use crate::tracing::marking::Marks;
use crate::tracing::prefetch::{prefetch, prefetch_object};
use crate::tracing::splitting::split;
use crate::util::{ObjectReference, VMWorkerThread};
use crate::vm::slot::Slot;
use crate::vm::{Scanning, SlotVisitor, VMBinding};
use std::marker::PhantomData;
use std::mem::{replace, take};
use std::ops::Range;

const STACK_OBJECTS: usize = 8 * TASK_ITEMS;
const OUTBOX_OBJECTS: usize = 256;
/// Objects wait in a queue of this length while they are prefetched.
const PREFETCHED_OBJECTS: usize = 16;
/// A longer part is scanned in pieces of this size.
const PIECE_BYTES: usize = 4 * CARD_BYTES;
/// The objects between two polls. A piece counts as several.
const POLL_PERIOD: usize = 512;
const PIECE_WEIGHT: usize = 16;
/// A smaller stack is not worth waking a worker for.
const LEAST_SHARED_OBJECTS: usize = 4;

pub(super) struct Marker<'c, VM> {
    cycle: &'c Concurrent,
    mature: &'c Mature,
    tls: VMWorkerThread,
    /// No other thread is marking.
    alone: bool,
    /// The node that it is working for.
    pub node: NodeId,
    stack: Vec<ObjectReference>,
    parts: Vec<Part>,
    /// By node. There are none if the machine has one node.
    outboxes: Vec<Vec<ObjectReference>>,
    deferred: Vec<ObjectReference>,
    since_poll: usize,
    binding: PhantomData<VM>,
}

impl<VM: VMBinding> SlotVisitor<VM::VMSlot> for Marker<'_, VM> {
    #[inline(always)]
    fn visit_slot(&mut self, slot: VM::VMSlot) {
        if let Some(target) = slot.load() {
            if self.mature.is_old(target.to_raw_address()) {
                self.push(target);
            }
        }
    }
}

impl<'c, VM: VMBinding> Marker<'c, VM> {
    pub fn new(cycle: &'c Concurrent, tls: VMWorkerThread, node: NodeId, alone: bool) -> Self {
        let nodes = cycle.mature.memory.topology.node_count();
        Self {
            cycle,
            mature: &cycle.mature,
            tls,
            alone,
            node,
            stack: Vec::with_capacity(STACK_OBJECTS),
            parts: Vec::new(),
            outboxes: vec![Vec::new(); if nodes > 1 { nodes } else { 0 }],
            deferred: Vec::new(),
            since_poll: 0,
            binding: PhantomData,
        }
    }

    /// Adds an old object that may be unmarked.
    #[inline(always)]
    pub fn push(&mut self, object: ObjectReference) {
        if !self.outboxes.is_empty() {
            let home = self.mature.memory.regions.home(object.to_raw_address());
            if let Some(home) = home.filter(|&home| home != self.node) {
                return self.send(home, object);
            }
        }
        if self.stack.len() == STACK_OBJECTS {
            self.share_stack();
        }
        self.stack.push(object);
    }

    pub fn is_idle(&self) -> bool {
        self.stack.is_empty() && self.parts.is_empty()
    }

    pub fn push_parts(&mut self, parts: Vec<Part>) {
        self.parts.extend(parts);
    }

    fn send(&mut self, to: NodeId, object: ObjectReference) {
        let outbox = &mut self.outboxes[to.index()];
        outbox.push(object);
        if outbox.len() == OUTBOX_OBJECTS {
            let full = replace(outbox, Vec::with_capacity(OUTBOX_OBJECTS));
            self.cycle.add(to, Work::Grey(full));
        }
    }

    /// With an empty stack: works for `node` on what it has not yet sent there, if there is any.
    pub fn take_outbox(&mut self, node: NodeId) -> bool {
        let outbox = self.outboxes.get_mut(node.index());
        let outbox = outbox.filter(|outbox| !outbox.is_empty());
        outbox.is_some_and(|outbox| {
            self.stack.append(outbox);
            self.node = node;
            true
        })
    }

    /// Scans a marked object that is no long array.
    #[inline(always)]
    pub fn scan(&mut self, object: ObjectReference) {
        if let Some(referent) = VM::VMScanning::scan_object_concurrently(self.tls, object, self) {
            self.defer(object, referent);
        }
    }

    /// A young referent needs nothing: its holder's card keeps it alive, and it is grey once promoted.
    #[inline(never)]
    fn defer(&mut self, holder: ObjectReference, referent: ObjectReference) {
        let referent = referent.to_raw_address();
        if self.mature.is_old(referent) && !self.mature.live.is_live(referent) {
            self.deferred.push(holder);
            if self.deferred.len() == TASK_ITEMS {
                self.leave_deferred();
            }
        }
    }

    fn leave_deferred(&mut self) {
        if !self.deferred.is_empty() {
            let deferred = take(&mut self.deferred);
            self.cycle.deferred.lock().unwrap().push(deferred);
        }
    }

    #[inline(always)]
    fn mark(&mut self, object: ObjectReference) {
        let Some(bytes) = self.mature.live.mark_at_once::<VM>(object, self.alone) else {
            return;
        };
        if bytes > PIECE_BYTES && VM::VMScanning::is_reference_array(object) {
            let start = object.to_raw_address();
            self.parts.push(Part {
                object: Some(object),
                range: start..start + bytes,
            });
        } else {
            self.scan(object);
        }
        VM::VMScanning::scan_metadata(object, self);
    }

    /// Scans a piece of the newest part. Returns false if there is none.
    #[inline(never)]
    fn scan_piece(&mut self) -> bool {
        let Some(Part { object, mut range }) = self.parts.pop() else {
            return false;
        };
        let cut = range.start + PIECE_BYTES;
        if cut < range.end && object.is_none_or(VM::VMScanning::is_reference_array) {
            let range = cut..replace(&mut range.end, cut);
            self.parts.push(Part { object, range });
        }
        let mature = self.mature;
        let mut scan = |object: ObjectReference, elements: Option<Range<_>>| match elements {
            // It is scanned when it is marked.
            _ if !mature.live.is_live(object.to_raw_address()) => {}
            Some(elements) => VM::VMScanning::scan_array_part(self.tls, object, elements, self),
            None => self.scan(object),
        };
        match object {
            Some(object) => scan(
                object,
                VM::VMScanning::is_reference_array(object).then_some(range),
            ),
            None => mature.for_each_on_cards::<VM>(&[range], scan),
        }
        true
    }

    /// Marks all that it can reach on its node. Returns false if it was told to stop first.
    #[inline(never)]
    pub fn drain(&mut self, poll: &mut dyn FnMut() -> Poll) -> bool {
        let mut queue = [None; PREFETCHED_OBJECTS];
        let (mut queued, mut taken) = (0, 0);
        loop {
            while queued - taken < PREFETCHED_OBJECTS {
                let Some(object) = self.stack.pop() else {
                    break;
                };
                prefetch(self.mature.live.location(object));
                prefetch_object(object);
                queue[queued % PREFETCHED_OBJECTS] = Some(object);
                queued += 1;
            }
            if let Some(object) = queue[taken % PREFETCHED_OBJECTS].take() {
                taken += 1;
                self.mark(object);
                self.since_poll += 1;
            } else if self.scan_piece() {
                self.since_poll += PIECE_WEIGHT;
            } else {
                return true;
            }
            if self.since_poll >= POLL_PERIOD && !self.goes_on(poll()) {
                queue
                    .into_iter()
                    .flatten()
                    .for_each(|object| self.push(object));
                return false;
            }
        }
    }

    fn goes_on(&mut self, poll: Poll) -> bool {
        self.since_poll = 0;
        if poll == Poll::Share && !self.share_parts() && self.stack.len() >= LEAST_SHARED_OBJECTS {
            self.share_stack();
        }
        poll != Poll::Stop
    }

    #[cold]
    fn share_stack(&mut self) {
        let mut half = Vec::new();
        split(&mut self.stack, &mut half);
        self.cycle.add(self.node, Work::Grey(half));
    }

    fn share_parts(&mut self) -> bool {
        let half = match &mut self.parts[..] {
            [] => return false,
            [Part { object, range }] => {
                let pieces = (range.end - range.start) / PIECE_BYTES;
                if pieces < 2 || !object.is_none_or(VM::VMScanning::is_reference_array) {
                    return false;
                }
                let middle = range.start + pieces / 2 * PIECE_BYTES;
                let range = middle..replace(&mut range.end, middle);
                vec![Part {
                    object: *object,
                    range,
                }]
            }
            _ => self.parts.drain(..self.parts.len() / 2).collect(),
        };
        self.cycle.add(self.node, Work::Parts(half));
        true
    }

    /// Leaves all that it holds as tasks.
    pub fn leave(mut self) {
        self.leave_deferred();
        if !self.parts.is_empty() {
            self.cycle.add(self.node, Work::Parts(self.parts));
        }
        let outboxes = self.mature.memory.topology.nodes().zip(self.outboxes);
        for (node, mut objects) in outboxes.chain([(self.node, self.stack)]) {
            if !objects.is_empty() {
                objects.shrink_to_fit();
                self.cycle.add(node, Work::Grey(objects));
            }
        }
    }
}
