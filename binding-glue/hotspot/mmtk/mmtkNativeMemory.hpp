// Adds MMTk's memory to a summary of Native Memory Tracking. HotSpot sees none of it being mapped,
// so it is measured when a summary is made.

#ifndef SHARE_GC_MMTK_MMTKNATIVEMEMORY_HPP
#define SHARE_GC_MMTK_MMTKNATIVEMEMORY_HPP

#include "gc/mmtk/mmtkHeap.hpp"
#include "runtime/init.hpp"

// The arguments are the summary's own copies of the figures for the Java heap and for the GC.
template <typename Figures>
void mmtk_add_native_memory(Figures* java_heap, Figures* gc) {
  if (!UseThirdPartyHeap || !is_init_completed()) {
    return;
  }
  const MMTkHeap* heap = MMTkHeap::heap();
  const MMTkNativeBytes bytes = MMTk::calls().native_memory();
  const size_t reserved =
      heap->is_ours() ? pointer_delta(heap->traits().end, heap->traits().start, 1) : MaxHeapSize;
  // With compressed oops, HotSpot has reserved the range itself.
  java_heap->reserve_memory(reserved - MIN2(reserved, java_heap->reserved()));
  java_heap->commit_memory(
      MIN2(MAX2(heap->capacity(), bytes.heap_resident), java_heap->reserved()));
  gc->reserve_memory(bytes.other_reserved);
  gc->commit_memory(bytes.other_committed);
}

#endif  // SHARE_GC_MMTK_MMTKNATIVEMEMORY_HPP
