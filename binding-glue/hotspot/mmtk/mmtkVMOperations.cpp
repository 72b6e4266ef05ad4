#include "precompiled.hpp"
#include "gc/mmtk/mmtkVMOperations.hpp"
#include "gc/mmtk/mmtkOverhead.hpp"
#include "gc/mmtk/mmtkPause.hpp"
#include "gc/shared/gcLocker.hpp"
#include "gc/shared/softRefPolicy.hpp"
#include "memory/universe.hpp"

void VM_MMTkCollect::doit() {
  if (GCLocker::check_active_before_gc()) {
    return set_gc_locked();
  }
  SvcGCMarker marker(_full ? SvcGCMarker::FULL : SvcGCMarker::MINOR);
  CollectedHeap* heap = Universe::heap();
  GCCauseSetter cause(heap, _gc_cause);
  SoftRefPolicy* policy = heap->soft_ref_policy();
  MMTkPause::collect(_full, _full && policy->should_clear_all_soft_refs());
  if (_full) {
    policy->set_should_clear_all_soft_refs(false);
  }
}

bool VM_MMTkCollectForAllocation::retry(bool after_full) {
  const size_t bytes = _word_size * HeapWordSize;
  _result = MMTk::calls().allocate_for(_mutator, bytes, /*may_grow=*/after_full);
  return _result != nullptr;
}

void VM_MMTkCollectForAllocation::doit() {
  if (GCLocker::check_active_before_gc()) {
    return set_gc_locked();
  }
  SvcGCMarker marker(SvcGCMarker::MINOR);
  CollectedHeap* heap = Universe::heap();
  GCCauseSetter cause(heap, _gc_cause);

  if (!MMTkPause::collect(/*full=*/false, /*clear_soft_references=*/false)) {
    if (retry(/*after_full=*/false)) {
      return;
    }
    MMTkPause::collect(/*full=*/true, /*clear_soft_references=*/false);
  }
  const bool thrashing = MMTkOverhead::take_exceeded();
  if (!thrashing && retry(/*after_full=*/true)) {
    return;
  }

  // Java promises to clear soft references before any OutOfMemoryError.
  const size_t used_before = heap->used();
  MMTkPause::collect(/*full=*/true, /*clear_soft_references=*/true);
  const size_t freed = used_before - MIN2(used_before, heap->used());
  _overhead_limit_exceeded = thrashing && MMTkOverhead::is_little(freed);
  if (!_overhead_limit_exceeded) {
    retry(/*after_full=*/true);
  }
}
