//! MMTk's traits. In the plain flavour, each added method does what its default does.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use mmtk::memory_manager;
use mmtk::numa::CycleEvent;
use mmtk::scheduler::GCWorker;
use mmtk::util::alloc::AllocationError;
use mmtk::util::copy::{CopySemantics, GCWorkerCopyContext};
use mmtk::util::{Address, ObjectReference, VMMutatorThread, VMThread, VMWorkerThread};
use mmtk::vm::*;
use mmtk::Mutator;

use crate::config::{is_extended, marks_concurrently, our_heap, overlaps_roots};
use crate::object::WORD;
use crate::slot::Slice;
use crate::world::Member;
use crate::{
    cycles, mmtk, outside_slot, pins, weak, world, Kind, Object, Shape, Slot, OUTSIDE_SLOTS,
};

thread_local! {
    /// Of the worker that the thread runs.
    static ORDINAL: Cell<usize> = const { Cell::new(0) };
}

#[derive(Default)]
pub struct TestVm;

impl VMBinding for TestVm {
    type VMObjectModel = Self;
    type VMScanning = Self;
    type VMCollection = Self;
    type VMActivePlan = Self;
    type VMReferenceGlue = Self;
    type VMSlot = Slot;
    type VMMemorySlice = Slice;

    const MIN_ALIGNMENT: usize = WORD;
    const MAX_ALIGNMENT: usize = WORD;
    const USE_ALLOCATION_OFFSET: bool = false;
}

impl ObjectModel<Self> for TestVm {
    const GLOBAL_LOG_BIT_SPEC: VMGlobalLogBitSpec = VMGlobalLogBitSpec::side_first();
    const LOCAL_FORWARDING_POINTER_SPEC: VMLocalForwardingPointerSpec =
        VMLocalForwardingPointerSpec::in_header(0);
    const LOCAL_FORWARDING_BITS_SPEC: VMLocalForwardingBitsSpec =
        VMLocalForwardingBitsSpec::in_header(56);
    const LOCAL_MARK_BIT_SPEC: VMLocalMarkBitSpec = VMLocalMarkBitSpec::side_first();
    const LOCAL_LOS_MARK_NURSERY_SPEC: VMLocalLOSMarkNurserySpec =
        VMLocalLOSMarkNurserySpec::side_after(Self::LOCAL_MARK_BIT_SPEC.as_spec());
    const UNIFIED_OBJECT_REFERENCE_ADDRESS: bool = true;
    const OBJECT_REF_OFFSET_LOWER_BOUND: isize = 0;
    const CAN_MARK_CARDS: bool = true;

    #[inline]
    fn copy(
        from: ObjectReference,
        semantics: CopySemantics,
        context: &mut GCWorkerCopyContext<Self>,
    ) -> ObjectReference {
        let bytes = Self::get_current_size(from);
        let start = context.alloc_copy(from, bytes, WORD, 0, semantics);
        let to = Self::get_reference_when_copied_to(from, start);
        Self::copy_to(from, to, start);
        context.post_copy(to, bytes, semantics);
        to
    }

    #[inline]
    fn copy_to(from: ObjectReference, to: ObjectReference, _: Address) -> Address {
        let bytes = Self::get_current_size(from);
        let (from, to) = (from.to_raw_address(), to.to_raw_address());
        // SAFETY: the collector has set `bytes` aside at `to`; `copy` allows an overlap.
        unsafe { std::ptr::copy(from.to_ptr::<u8>(), to.to_mut_ptr(), bytes) };
        to + bytes
    }

    #[inline]
    fn get_reference_when_copied_to(_: ObjectReference, to: Address) -> ObjectReference {
        ObjectReference::from_raw_address(to).expect("there is room for the copy")
    }

    #[inline]
    fn get_current_size(object: ObjectReference) -> usize {
        Object(object).shape().bytes
    }

    #[inline]
    fn get_size_when_copied(object: ObjectReference) -> usize {
        Self::get_current_size(object)
    }

    fn get_align_when_copied(_: ObjectReference) -> usize {
        WORD
    }

    fn get_align_offset_when_copied(_: ObjectReference) -> usize {
        0
    }

    fn get_type_descriptor(_: ObjectReference) -> &'static [i8] {
        &[]
    }

    #[inline]
    fn ref_to_object_start(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    #[inline]
    fn ref_to_header(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    fn dump_object(object: ObjectReference) {
        eprintln!("{object}: {:?}", Object(object).shape());
    }

    fn is_object_sane(object: ObjectReference) -> bool {
        Object(object).has_tag()
    }

    #[inline]
    fn age(object: ObjectReference) -> Option<u8> {
        has_age(Object(object)).then(|| Object(object).age())
    }

    #[inline]
    fn set_age(copy: ObjectReference, age: u8) {
        if has_age(Object(copy)) {
            Object(copy).set_age(age);
        }
    }
}

#[inline]
fn has_age(object: Object) -> bool {
    is_extended() && object.shape().kind != Kind::Locked
}

#[inline]
fn visit(object: Object, indices: Range<usize>, visitor: &mut impl SlotVisitor<Slot>) {
    for slot in object.fields(indices) {
        visitor.visit_slot(slot);
    }
}

/// Visits the fields from index `first` on, and the object's slots outside the heap.
#[inline]
fn visit_from(object: Object, shape: Shape, first: usize, visitor: &mut impl SlotVisitor<Slot>) {
    visit(object, first..shape.fields, visitor);
    if shape.kind == Kind::Owner {
        visit_outside(visitor);
    }
}

#[cold]
fn visit_outside(visitor: &mut impl SlotVisitor<Slot>) {
    (0..OUTSIDE_SLOTS).for_each(|index| visitor.visit_slot(outside_slot(index)));
}

impl Scanning<Self> for TestVm {
    #[inline]
    fn scan_object<V: SlotVisitor<Slot>>(
        _: VMWorkerThread,
        object: ObjectReference,
        visitor: &mut V,
    ) {
        let object = Object(object);
        let shape = object.shape();
        let skipped = shape.kind == Kind::Weak && weak::discover(object);
        visit_from(object, shape, usize::from(skipped), visitor);
    }

    #[inline]
    fn scan_object_strongly<V: SlotVisitor<Slot>>(
        tls: VMWorkerThread,
        object: ObjectReference,
        visitor: &mut V,
    ) {
        if is_extended() {
            visit_from(Object(object), Object(object).shape(), 0, visitor);
        } else {
            Self::scan_object(tls, object, visitor);
        }
    }

    #[inline]
    fn is_reference_array(object: ObjectReference) -> bool {
        is_extended() && Object(object).shape().kind == Kind::Array
    }

    #[inline]
    fn scan_array_part<V: SlotVisitor<Slot>>(
        _: VMWorkerThread,
        array: ObjectReference,
        part: Range<Address>,
        visitor: &mut V,
    ) {
        debug_assert!(Self::is_reference_array(array));
        visit(Object(array), Object(array).fields_within(part), visitor);
    }

    fn can_mark_concurrently() -> bool {
        marks_concurrently()
    }

    #[inline]
    fn scan_object_concurrently<V: SlotVisitor<Slot>>(
        _: VMWorkerThread,
        object: ObjectReference,
        visitor: &mut V,
    ) -> Option<ObjectReference> {
        let object = Object(object);
        let shape = object.shape();
        visit_from(object, shape, shape.strong_fields().start, visitor);
        let is_deferred = is_extended() && shape.kind == Kind::Weak;
        Some(is_deferred.then(|| object.field(0).get())??.0)
    }

    fn may_scan_twice() -> bool {
        overlaps_roots()
    }

    fn roots_may_overlap_trace() -> bool {
        overlaps_roots()
    }

    fn scan_roots_in_mutator_thread(
        _: VMWorkerThread,
        mutator: &'static mut Mutator<Self>,
        mut factory: impl RootsWorkFactory<Slot>,
    ) {
        let Member {
            roots, scanned_by, ..
        } = world::member(mutator.mutator_tls);
        scanned_by.store(ORDINAL.get(), Relaxed);
        factory.create_process_roots_work(roots.iter().map(Slot::root).collect());
    }

    /// Reports every other root again, where the plan allows that: upstream's compacting plans
    /// would forward such a root twice.
    fn scan_vm_specific_roots(_: VMWorkerThread, mut factory: impl RootsWorkFactory<Slot>) {
        pins::report(&mut factory);
        if our_heap().is_some() {
            let roots = world::members().into_iter().flat_map(|member| member.roots);
            factory.create_process_roots_work(roots.step_by(2).map(Slot::root).collect());
        }
    }

    fn process_weak_refs(
        worker: &mut GCWorker<Self>,
        context: impl ObjectTracerContext<Self>,
    ) -> bool {
        world::note_trace_end();
        if is_extended() {
            context.with_tracer(worker, weak::process);
        }
        false
    }

    fn forward_weak_refs(worker: &mut GCWorker<Self>, context: impl ObjectTracerContext<Self>) {
        if is_extended() {
            context.with_tracer(worker, weak::forward);
        }
    }

    fn notify_initial_thread_scan_complete(_: bool, _: VMWorkerThread) {}

    fn supports_return_barrier() -> bool {
        false
    }

    fn prepare_for_roots_re_scanning() {}
}

impl Collection<Self> for TestVm {
    fn stop_all_mutators<F: FnMut(&'static mut Mutator<Self>)>(_: VMWorkerThread, visitor: F) {
        world::stop();
        Self::mutators().for_each(visitor);
    }

    fn resume_mutators(_: VMWorkerThread) {
        world::resume();
    }

    fn on_cycle_event(event: CycleEvent) {
        cycles::on_event(event);
    }

    fn block_for_gc(_: VMMutatorThread) {
        world::await_collection();
    }

    fn spawn_gc_thread(_: VMThread, GCThreadContext::Worker(worker): GCThreadContext<Self>) {
        std::thread::spawn(|| {
            ORDINAL.set(worker.ordinal);
            memory_manager::start_worker(mmtk(), world::worker_tls(), worker)
        });
    }

    /// Returning makes the allocation yield null, which `Thread::try_allocate` passes on.
    fn out_of_memory(_: VMThread, error: AllocationError) {
        let heap_is_full = matches!(error, AllocationError::HeapOutOfMemory);
        assert!(heap_is_full, "{error:?}");
    }
}

impl ActivePlan<Self> for TestVm {
    fn is_mutator(tls: VMThread) -> bool {
        tls != world::worker_tls().0 && tls != VMThread::UNINITIALIZED
    }

    fn mutator(tls: VMMutatorThread) -> &'static mut Mutator<Self> {
        world::member(tls).mutator()
    }

    fn mutators<'a>() -> Box<dyn Iterator<Item = &'a mut Mutator<Self>> + 'a> {
        Box::new(world::members().into_iter().map(|member| member.mutator()))
    }

    fn number_of_mutators() -> usize {
        world::members().len()
    }
}
