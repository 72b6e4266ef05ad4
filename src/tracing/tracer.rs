//! One packet's share of a trace.
//!
//! A packet traces depth-first from a private stack until that is empty. When the scheduler says that
//! there is nothing to steal, half of the stack becomes a packet on this worker's deque. So the loop has
//! no atomics of its own, and the scheduler's stealing and termination serve it as they serve any
//! packet. A full stack is halved in the same way, so it never grows.

use super::forks::{as_of, Forks};
use super::prefetch::prefetch_object;
use super::router::{Outboxes, STOLEN_EDGES};
use super::splitting::split;
use super::walks::Walks;
use super::workers::Workers;
use crate::object::bytes_of;
use crate::scheduler::{GCWork, GCWorkScheduler, GCWorker, WorkBucketStage};
use crate::scheduling::packet;
use crate::scheduling::{add_at, add_bound, share, wants_work};
use crate::statistics::recording::{chain, set_chain};
use crate::statistics::TrafficTallies;
use crate::topology::NodeId;
use crate::util::{Address, ObjectReference, VMWorkerThread};
use crate::vm::{Scanning, SlotVisitor, VMBinding};
use arrayvec::ArrayVec;
use std::collections::VecDeque;
use std::mem::replace;
use std::ops::Range;
use std::time::{Duration, Instant};

/// Where an object's neighbours start, from its own start.
const NEIGHBOURHOOD: Range<isize> = -192..320;
const NEAR_EDGES: usize = 32;
/// A longer array is scanned in parts of this size.
const ARRAY_PART_BYTES: usize = 8 << 10;

/// A transitive closure over the heap.
pub(crate) trait Closure<VM: VMBinding>: Sized + Sync + 'static {
    /// A unit of work.
    type Edge: Copy + Send + Sync + 'static;
    /// A worker's own state.
    type Local: Send + Sync;
    /// Whether all that it does not reach is dead.
    const WHOLE_HEAP: bool;
    /// Whether the order of the trace decides where objects lie.
    const COPIES: bool = false;

    fn workers(&self) -> &Workers<Self::Edge, Self::Local>;

    /// Pushes an edge for a slot, if it needs one. The holder is none for a root.
    fn visit(tracer: &mut Tracer<VM, Self>, holder: Option<ObjectReference>, slot: VM::VMSlot);

    fn target(edge: Self::Edge) -> Option<ObjectReference>;

    /// Starts to load what `follow` will need.
    fn prefetch(&self, edge: Self::Edge);

    /// Returns where the edge's target is now, if this call was the one to scan it.
    fn follow(
        tracer: &mut Tracer<VM, Self>,
        edge: Self::Edge,
        target: ObjectReference,
    ) -> Option<ObjectReference>;

    /// Keeps one object alive. Returns where it is now, and whether it is still to be scanned.
    fn keep(tracer: &mut Tracer<VM, Self>, object: ObjectReference) -> (ObjectReference, bool);

    /// Ends what other workers may be waiting for, or have yet to see. It is called every few
    /// microseconds while edges are followed, and after the last.
    fn settle(_tracer: &mut Tracer<VM, Self>) {}

    /// Says that the running walk has changed places with a parked one. See `walks`.
    fn switch_walk(_tracer: &mut Tracer<VM, Self>, _parked: usize) {}

    /// As `keep`, for a strong root, which weak processing never gives.
    fn keep_root(tracer: &mut Tracer<VM, Self>, root: ObjectReference) -> (ObjectReference, bool) {
        Self::keep(tracer, root)
    }
}

/// Calls a closure for each slot. Unlike upstream's visitor for closures, it is always inlined.
pub(crate) struct EachSlot<F>(pub F);

impl<S: crate::vm::slot::Slot, F: FnMut(S)> SlotVisitor<S> for EachSlot<F> {
    #[inline(always)]
    fn visit_slot(&mut self, slot: S) {
        self.0(slot)
    }
}

/// One packet's share of a closure.
pub(crate) struct Tracer<'w, VM: VMBinding, C: Closure<VM>> {
    pub closure: &'static C,
    pub local: C::Local,
    pub tls: VMWorkerThread,
    /// No other worker exists.
    pub alone: bool,
    pub(super) node: NodeId,
    /// How many more edges to other nodes it follows itself.
    pub(super) stealing: usize,
    pub(super) outboxes: Outboxes<C::Edge>,
    pub(super) worker: &'w mut GCWorker<VM>,
    pub(super) stack: Vec<C::Edge>,
    pub(super) walks: Walks<C::Edge>,
    /// Where the trace has last read an object, and so which others are its neighbours.
    pub origin: Address,
    /// Edges to neighbours, which are followed first.
    pub(super) near: ArrayVec<C::Edge, NEAR_EDGES>,
    /// Whether the last queued edges each led to a run of neighbours.
    pub(super) in_runs: bool,
    /// Whether it does without the queue. It counts only if `C::COPIES`.
    in_order: bool,
    pub(super) stage: WorkBucketStage,
    pub(super) is_recorded: bool,
    pub(super) forks: Forks<C::Edge>,
}

struct Visitor<'t, 'w, VM: VMBinding, C: Closure<VM>>(&'t mut Tracer<'w, VM, C>, ObjectReference);

impl<VM: VMBinding, C: Closure<VM>> SlotVisitor<VM::VMSlot> for Visitor<'_, '_, VM, C> {
    #[inline(always)]
    fn visit_slot(&mut self, slot: VM::VMSlot) {
        C::visit(self.0, Some(self.1), slot)
    }
}

impl<VM: VMBinding, C: Closure<VM>> Tracer<'_, VM, C> {
    /// The phase in which edges are followed.
    pub const PHASE: &'static str = if C::COPIES { "Copying" } else { "Marking" };

    /// Adds a packet that runs `start` in `phase`, and then follows every edge that it pushed.
    pub fn schedule(
        phase: &'static str,
        closure: &'static C,
        scheduler: &GCWorkScheduler<VM>,
        stage: WorkBucketStage,
        home: Option<NodeId>,
        start: impl FnOnce(&mut Tracer<VM, C>) + Send + 'static,
    ) {
        add_at(
            scheduler,
            stage,
            home,
            Self::packet(phase, closure, stage, home, start),
        );
    }

    fn packet(
        phase: &'static str,
        closure: &'static C,
        stage: WorkBucketStage,
        home: Option<NodeId>,
        start: impl FnOnce(&mut Tracer<VM, C>) + Send + 'static,
    ) -> impl GCWork<VM> {
        packet(phase, move |worker: &mut GCWorker<VM>| {
            let own = worker.scheduler().numa.node_of_worker(worker.ordinal);
            let owner = closure.workers().router.as_ref().zip(home);
            let owner = owner.map(|(router, home)| (router.serving(home), router.may_steal));
            match owner.filter(|&(owner, _)| owner != own) {
                None => Tracer::run(closure, worker, stage, start),
                Some((_, true)) => Tracer::run(closure, worker, stage, |tracer| {
                    tracer.stealing = STOLEN_EDGES;
                    start(tracer)
                }),
                // The scheduler stole it, which a purely distributed trace does not allow.
                Some((owner, false)) => {
                    let work = packet(phase, move |worker| {
                        Tracer::run(closure, worker, stage, start)
                    });
                    add_bound(worker.scheduler(), stage, owner, work)
                }
            }
        })
    }

    /// Does the same at once, in the caller's packet. Shared work goes to `stage`.
    pub fn run(
        closure: &'static C,
        worker: &mut GCWorker<VM>,
        stage: WorkBucketStage,
        start: impl FnOnce(&mut Tracer<VM, C>),
    ) {
        Self::open(closure, worker, stage, |tracer| {
            start(tracer);
            tracer.drain();
            if let Some(router) = &closure.workers().router {
                while tracer.refill(router) {
                    tracer.drain();
                }
            }
        })
    }

    /// [`Closure::keep`], which follows no edge.
    pub fn keep(
        closure: &'static C,
        worker: &mut GCWorker<VM>,
        object: ObjectReference,
    ) -> (ObjectReference, bool) {
        Self::open(closure, worker, WorkBucketStage::Closure, |tracer| {
            C::keep(tracer, object)
        })
    }

    fn open<R>(
        closure: &'static C,
        worker: &mut GCWorker<VM>,
        stage: WorkBucketStage,
        work: impl FnOnce(&mut Tracer<VM, C>) -> R,
    ) -> R {
        let workers = &closure.workers().states;
        let state = &mut *workers[worker.ordinal].borrow_mut();
        let mut tracer = Tracer {
            closure,
            local: state
                .local
                .take()
                .expect("a worker has one tracer at a time"),
            tls: worker.tls,
            alone: workers.len() == 1,
            node: state.node,
            stealing: 0,
            outboxes: replace(&mut state.outboxes, Outboxes::new(0)),
            stack: std::mem::take(&mut state.stack),
            walks: std::mem::take(&mut state.walks),
            origin: Address::ZERO,
            near: ArrayVec::new(),
            in_runs: false,
            in_order: closure.workers().router.is_none(),
            is_recorded: worker.scheduler().numa.recorder.is_on(),
            forks: std::mem::take(&mut state.forks),
            worker,
            stage,
        };
        let began = closure.workers().is_timed.then(Instant::now);
        let result = work(&mut tracer);
        state.busy += began.map_or(Duration::ZERO, |began| began.elapsed());
        (state.stack, state.outboxes) = (tracer.stack, tracer.outboxes);
        state.walks = tracer.walks;
        (state.forks, state.local) = (tracer.forks, Some(tracer.local));
        result
    }

    pub(super) fn tallies(&self) -> &'static TrafficTallies {
        self.closure.workers().traffic.worker(self.worker.ordinal)
    }

    /// Whether this is the trace from the roots. In later stages a binding may keep objects alive while
    /// it holds a lock that its scans need, so a worker that scans must not make it wait.
    #[inline(always)]
    pub fn is_strong_trace(&self) -> bool {
        self.stage == WorkBucketStage::Closure
    }

    /// Whether an object lies so near to `origin` that it is likely to be in the cache.
    #[inline(always)]
    pub(super) fn is_neighbour(&self, object: ObjectReference) -> bool {
        NEIGHBOURHOOD.contains(&object.to_raw_address().get_offset(self.origin))
    }

    /// Adds an edge of the object at `origin`.
    #[inline(always)]
    pub fn push_towards(&mut self, target: ObjectReference, edge: C::Edge) {
        if C::COPIES && self.in_order {
            prefetch_object(target);
            return self.push(edge);
        }
        if !self.is_neighbour(target) || self.near.try_push(edge).is_err() {
            self.push(edge);
        }
    }

    #[inline(always)]
    pub fn push(&mut self, edge: C::Edge) {
        if self.stack.len() == self.stack.capacity() {
            self.share_half();
        }
        let len = self.stack.len();
        // SAFETY: `len` is less than the capacity, since a full stack has been halved.
        unsafe {
            self.stack.as_mut_ptr().add(len).write(edge);
            self.stack.set_len(len + 1);
        }
    }

    /// Visits the slots of an object of at most `bytes` that has just been copied or marked.
    #[inline(always)]
    pub fn scan(&mut self, object: ObjectReference, bytes: usize) {
        if bytes > ARRAY_PART_BYTES {
            self.scan_any(object);
        } else {
            self.scan_whole(object);
        }
    }

    #[inline(always)]
    fn scan_whole(&mut self, object: ObjectReference) {
        let by_slots = VM::VMScanning::support_slot_enqueuing(self.tls, object);
        assert!(
            by_slots,
            "this plan needs a binding that can scan every object by slots"
        );
        VM::VMScanning::scan_object(self.tls, object, &mut Visitor(self, object));
        self.scan_metadata(object);
    }

    #[inline(always)]
    fn scan_metadata(&mut self, object: ObjectReference) {
        if C::WHOLE_HEAP {
            VM::VMScanning::scan_metadata(object, &mut Visitor(self, object));
        }
    }

    /// Keeps objects alive that no slot need lead to, and traces from them.
    pub fn keep_all(&mut self, objects: Vec<ObjectReference>) {
        for object in objects {
            if let (object, true) = C::keep_root(self, object) {
                self.scan_any(object);
            }
        }
    }

    /// Scans an object of any size. A long array gets a packet, so that it can be split.
    #[inline(never)]
    pub fn scan_any(&mut self, object: ObjectReference) {
        let bytes = bytes_of::<VM>(object);
        if bytes > ARRAY_PART_BYTES && VM::VMScanning::is_reference_array(object) {
            let start = object.to_raw_address();
            self.share_array(object, start..start + bytes);
            self.scan_metadata(object);
        } else {
            self.scan_whole(object);
        }
    }

    /// Visits the slots of an old object, and discovers no weak references.
    #[inline(always)]
    pub fn scan_strongly(&mut self, object: ObjectReference) {
        self.count_remembered(object);
        VM::VMScanning::scan_object_strongly(self.tls, object, &mut Visitor(self, object));
    }

    /// Traces from the elements of `array` that lie in `rest`, a part at a time.
    pub fn trace_array(&mut self, array: ObjectReference, mut rest: Range<Address>) {
        // With a timeline, the halves that an idle worker would have taken. See `forks`.
        let mut forks = VecDeque::new();
        let mut own = None;
        while !rest.is_empty() {
            let parts = (rest.end - rest.start) / ARRAY_PART_BYTES;
            let middle = rest.start + parts / 2 * ARRAY_PART_BYTES;
            if (parts >= 2 || !forks.is_empty()) && wants_work(self.worker, self.stage) {
                match forks.pop_front() {
                    Some((half, made)) => as_of(made, || self.share_array(array, half)),
                    None => self.share_array(array, middle..replace(&mut rest.end, middle)),
                }
            } else if let Some(made) = (parts >= 2 && self.is_recorded).then(chain).flatten() {
                forks.push_back((middle..replace(&mut rest.end, middle), made));
            }
            let part = rest.start..rest.end.min(rest.start + ARRAY_PART_BYTES);
            rest.start = part.end;
            VM::VMScanning::scan_array_part(self.tls, array, part, &mut Visitor(self, array));
            self.drain_if_deep();
            if let Some((half, made)) = rest.is_empty().then(|| forks.pop_back()).flatten() {
                own = own.or(set_chain(|_| made));
                rest = half;
            }
        }
        if let Some(own) = own {
            set_chain(|_| own);
        }
    }

    #[cold]
    pub(super) fn share_half(&mut self) {
        let mut edges = Vec::new();
        split(&mut self.stack, &mut edges);
        self.share_edges(edges);
    }

    pub(super) fn share_edges(&mut self, edges: Vec<C::Edge>) {
        self.share(move |tracer| tracer.stack.extend(edges));
    }

    fn share_array(&mut self, array: ObjectReference, part: Range<Address>) {
        self.share(move |tracer| tracer.trace_array(array, part));
    }

    /// Leaves `start` to whichever worker gets to it, with an empty stack.
    fn share(&mut self, start: impl FnOnce(&mut Tracer<VM, C>) + Send + 'static) {
        let work = Self::packet(
            Self::PHASE,
            self.closure,
            self.stage,
            Some(self.node),
            start,
        );
        share(self.worker, self.stage, work);
    }

    /// Leaves `start` to the workers of another node.
    pub(super) fn post(
        &mut self,
        to: NodeId,
        start: impl FnOnce(&mut Tracer<VM, C>) + Send + 'static,
    ) {
        let work = Self::packet("Messages", self.closure, self.stage, Some(to), start);
        match &self.closure.workers().router {
            Some(router) if !router.may_steal => {
                add_bound(self.worker.scheduler(), self.stage, to, work)
            }
            _ => add_at(self.worker.scheduler(), self.stage, Some(to), work),
        }
    }
}
