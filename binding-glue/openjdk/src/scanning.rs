//! MMTk's `Scanning`, made of `object`, `roots` and `references`.

use crate::abi::{hotspot, Mutator};
use crate::binding::OpenJdk;
use crate::slot::JavaSlot;
use crate::{mutators, object, references, roots};
use mmtk::scheduler::GCWorker;
use mmtk::util::{Address, ObjectReference, VMWorkerThread};
use mmtk::vm::{ObjectTracerContext, RootsWorkFactory, Scanning, SlotVisitor};
use std::ops::Range;

impl Scanning<OpenJdk> for OpenJdk {
    #[inline(always)]
    fn scan_object<V: SlotVisitor<JavaSlot>>(
        worker: VMWorkerThread,
        object: ObjectReference,
        visitor: &mut V,
    ) {
        if object::is_deduplicated(object) {
            references::discover_string(worker, object);
        }
        object::scan(object, visitor, move |reference| {
            references::discover(worker, reference)
        });
    }

    #[inline(always)]
    fn scan_object_strongly<V: SlotVisitor<JavaSlot>>(
        _worker: VMWorkerThread,
        object: ObjectReference,
        visitor: &mut V,
    ) {
        object::scan_strongly(object, visitor);
    }

    fn can_mark_concurrently() -> bool {
        true
    }

    #[inline(always)]
    fn scan_object_concurrently<V: SlotVisitor<JavaSlot>>(
        _worker: VMWorkerThread,
        object: ObjectReference,
        visitor: &mut V,
    ) -> Option<ObjectReference> {
        let mut deferred = None;
        object::scan(object, visitor, |reference| {
            deferred = references::deferred_referent(reference);
            deferred.is_some()
        });
        deferred
    }

    #[inline(always)]
    fn scan_metadata<V: SlotVisitor<JavaSlot>>(object: ObjectReference, visitor: &mut V) {
        object::scan_loaders(object, visitor);
    }

    #[inline(always)]
    fn is_reference_array(object: ObjectReference) -> bool {
        object::is_reference_array(object)
    }

    #[inline(always)]
    fn scan_array_part<V: SlotVisitor<JavaSlot>>(
        _worker: VMWorkerThread,
        array: ObjectReference,
        part: Range<Address>,
        visitor: &mut V,
    ) {
        object::scan_array_part(array, part, visitor);
    }

    #[inline(always)]
    fn may_scan_twice() -> bool {
        true
    }

    fn roots_may_overlap_trace() -> bool {
        true
    }

    fn scan_roots_in_mutator_thread(
        _worker: VMWorkerThread,
        mutator: &'static mut Mutator,
        factory: impl RootsWorkFactory<JavaSlot>,
    ) {
        mutators::retire_buffers(mutator);
        roots::scan_thread(mutator.mutator_tls.0, factory);
    }

    fn scan_vm_specific_roots(_worker: VMWorkerThread, factory: impl RootsWorkFactory<JavaSlot>) {
        roots::schedule_groups(factory);
    }

    fn prepare_for_roots_re_scanning() {
        (hotspot().before_second_root_scan)();
    }

    fn notify_initial_thread_scan_complete(_partial: bool, _worker: VMWorkerThread) {}

    fn supports_return_barrier() -> bool {
        false
    }

    fn process_weak_refs(
        worker: &mut GCWorker<OpenJdk>,
        context: impl ObjectTracerContext<OpenJdk>,
    ) -> bool {
        references::process(worker, &context)
    }

    fn forward_weak_refs(
        worker: &mut GCWorker<OpenJdk>,
        context: impl ObjectTracerContext<OpenJdk>,
    ) {
        roots::schedule_forwarding(&context);
        context.with_tracer(worker, references::forward);
    }
}
