//! The trace loop.
//!
//! A packet traces depth-first from a private stack until that is empty. Edges wait in a short queue
//! between the stack and their use, while their targets are prefetched. When the scheduler says that
//! there is nothing to steal, the older half of the stack, which leads to the most work, becomes a
//! packet on this worker's deque. So the loop has no atomics of its own, and the scheduler's stealing
//! and termination serve it as they serve any packet. A full stack is halved in the same way, so it
//! never grows.

use crate::object::bytes_of;
use crate::packet::packet;
use crate::scheduler::{GCWorker, WorkBucketStage};
use crate::scheduling::{share, wants_work};
use crate::util::{Address, ObjectReference, VMWorkerThread};
use crate::vm::{Scanning, SlotVisitor, VMBinding};
use atomic_refcell::AtomicRefCell;
use crossbeam::utils::CachePadded;
use std::ops::Range;

const STACK_EDGES: usize = 16 << 10;
const PREFETCH_EDGES: usize = 8;
/// Edges followed between looks at the scheduler.
const SHARING_PERIOD: usize = 128;
/// A longer array is scanned in parts of this size.
const ARRAY_PART_BYTES: usize = 8 << 10;

/// A transitive closure over the heap.
pub(crate) trait Closure<VM: VMBinding>: Sized + Sync + 'static {
    /// A unit of work.
    type Edge: Copy + Send + Sync + 'static;
    /// A worker's own state.
    type Local: Copy + Send + Sync;

    fn workers(&self) -> &Workers<Self::Edge, Self::Local>;

    /// Pushes an edge for a slot, if it needs one. The holder is none for a root.
    fn visit(tracer: &mut Tracer<VM, Self>, holder: Option<ObjectReference>, slot: VM::VMSlot);

    /// Starts to load what `follow` will need.
    fn prefetch(&self, edge: Self::Edge);

    fn follow(tracer: &mut Tracer<VM, Self>, edge: Self::Edge);

    /// Keeps one object alive. Returns where it is now, and whether it is still to be scanned.
    fn keep(tracer: &mut Tracer<VM, Self>, object: ObjectReference) -> (ObjectReference, bool);
}

/// What each worker keeps from one packet to the next.
pub(crate) struct Workers<E, L>(Box<[CachePadded<AtomicRefCell<Parked<E, L>>>]>);

struct Parked<E, L> {
    stack: Vec<E>,
    local: L,
}

impl<E, L> Workers<E, L> {
    pub fn new(locals: impl Iterator<Item = L>) -> Self {
        let stack = || Vec::with_capacity(STACK_EDGES);
        let parked = locals.map(|local| Parked {
            stack: stack(),
            local,
        });
        Self(
            parked
                .map(|parked| AtomicRefCell::new(parked).into())
                .collect(),
        )
    }

    /// Visits every worker's state, while none is tracing.
    pub fn for_each(&self, mut visit: impl FnMut(&mut L)) {
        for parked in &self.0 {
            visit(&mut parked.borrow_mut().local);
        }
    }
}

#[inline(always)]
pub(crate) fn prefetch<T>(_pointer: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint, and faults on no address.
    unsafe {
        use std::arch::x86_64::{_mm_prefetch, _MM_HINT_T0};
        _mm_prefetch::<_MM_HINT_T0>(_pointer.cast());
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
    stack: Vec<C::Edge>,
    worker: &'w mut GCWorker<VM>,
    stage: WorkBucketStage,
}

struct Visitor<'t, 'w, VM: VMBinding, C: Closure<VM>>(&'t mut Tracer<'w, VM, C>, ObjectReference);

impl<VM: VMBinding, C: Closure<VM>> SlotVisitor<VM::VMSlot> for Visitor<'_, '_, VM, C> {
    #[inline(always)]
    fn visit_slot(&mut self, slot: VM::VMSlot) {
        C::visit(self.0, Some(self.1), slot)
    }
}

impl<VM: VMBinding, C: Closure<VM>> Tracer<'_, VM, C> {
    /// Runs `start`, and then follows every edge that it pushed. Shared work goes to `stage`.
    pub fn run<R>(
        closure: &'static C,
        worker: &mut GCWorker<VM>,
        stage: WorkBucketStage,
        start: impl FnOnce(&mut Tracer<VM, C>) -> R,
    ) -> R {
        let workers = &closure.workers().0;
        let mut parked = workers[worker.ordinal].borrow_mut();
        let mut tracer = Tracer {
            closure,
            local: parked.local,
            tls: worker.tls,
            alone: workers.len() == 1,
            stack: std::mem::take(&mut parked.stack),
            worker,
            stage,
        };
        let result = start(&mut tracer);
        tracer.drain();
        (parked.stack, parked.local) = (tracer.stack, tracer.local);
        result
    }

    #[inline(always)]
    pub fn push(&mut self, edge: C::Edge) {
        if self.stack.len() == STACK_EDGES {
            self.share_half();
        }
        let len = self.stack.len();
        // SAFETY: the capacity is `STACK_EDGES`, and `len` is less.
        unsafe {
            self.stack.as_mut_ptr().add(len).write(edge);
            self.stack.set_len(len + 1);
        }
    }

    /// Visits the slots of an object of `bytes` that has just been copied or marked.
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
    }

    /// Scans an object of any size. A long array gets a packet, so that it can be split.
    #[inline(never)]
    pub fn scan_any(&mut self, object: ObjectReference) {
        let bytes = bytes_of::<VM>(object);
        if bytes > ARRAY_PART_BYTES && VM::VMScanning::is_reference_array(object) {
            let start = object.to_raw_address();
            self.share_array(object, start..start + bytes);
        } else {
            self.scan_whole(object);
        }
    }

    /// Visits the slots of an old object, and discovers no weak references.
    #[inline(always)]
    pub fn scan_strongly(&mut self, object: ObjectReference) {
        VM::VMScanning::scan_object_strongly(self.tls, object, &mut Visitor(self, object));
    }

    /// Traces from the elements of `array` that lie in `rest`, a part at a time.
    pub fn trace_array(&mut self, array: ObjectReference, mut rest: Range<Address>) {
        while !rest.is_empty() {
            let parts = (rest.end - rest.start) / ARRAY_PART_BYTES;
            if parts >= 2 && wants_work(self.worker, self.stage) {
                let middle = rest.start + parts / 2 * ARRAY_PART_BYTES;
                self.share_array(array, middle..rest.end);
                rest.end = middle;
            }
            let part = rest.start..rest.end.min(rest.start + ARRAY_PART_BYTES);
            rest.start = part.end;
            VM::VMScanning::scan_array_part(self.tls, array, part, &mut Visitor(self, array));
            self.drain_if_deep();
        }
    }

    /// Follows the edges pushed so far, once there are enough to keep the prefetch queue busy.
    #[inline(always)]
    pub fn drain_if_deep(&mut self) {
        if self.stack.len() >= SHARING_PERIOD {
            self.drain();
        }
    }

    #[inline(never)]
    fn drain(&mut self) {
        let Some(&any) = self.stack.last() else {
            return;
        };
        let mut queue = [any; PREFETCH_EDGES];
        let (mut queued, mut followed) = (0, 0);
        loop {
            while queued - followed < PREFETCH_EDGES {
                let Some(edge) = self.stack.pop() else { break };
                self.closure.prefetch(edge);
                queue[queued % PREFETCH_EDGES] = edge;
                queued += 1;
            }
            if queued == followed {
                return;
            }
            C::follow(self, queue[followed % PREFETCH_EDGES]);
            followed += 1;
            if followed % SHARING_PERIOD == 0
                && self.stack.len() >= 2
                && wants_work(self.worker, self.stage)
            {
                self.share_half();
            }
        }
    }

    #[cold]
    fn share_half(&mut self) {
        let edges: Vec<_> = self.stack.drain(..self.stack.len() / 2).collect();
        self.share(move |tracer| tracer.stack.extend(edges));
    }

    fn share_array(&mut self, array: ObjectReference, part: Range<Address>) {
        self.share(move |tracer| tracer.trace_array(array, part));
    }

    /// Leaves `start` to whichever worker gets to it, with an empty stack.
    pub fn share(&mut self, start: impl FnOnce(&mut Tracer<VM, C>) + Send + 'static) {
        let (closure, stage) = (self.closure, self.stage);
        let work = packet(move |worker| Tracer::run(closure, worker, stage, start));
        share(self.worker, stage, work);
    }
}
