#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkVMOperations.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/mmtk/mmtkOverhead.hpp"
#include "gc/mmtk/mmtkPause.hpp"
#include "gc/mmtk/mmtkRelease.hpp"
#include "gc/shared/softRefPolicy.hpp"
#include "memory/universe.hpp"

// Without generations, a full collection that came first may have unloaded nothing.
bool VM_MMTkCollect::skip_operation() const {
  return (!_full || MMTkHeap::heap()->traits().has_generations) &&
         VM_GC_Operation::skip_operation();
}

void VM_MMTkCollect::doit() {
  if (MMTkRelease::puts_off_collection()) {
    return;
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
  if (MMTkRelease::puts_off_collection()) {
    return;
  }
  _has_collected = true;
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
