#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkTLABs.hpp"
#include "gc/mmtk/mmtkMutators.hpp"
#include "gc/mmtk/mmtkRelease.hpp"
#include "gc/mmtk/mmtkWorkerThread.hpp"
#include "gc/shared/collectedHeap.hpp"
#include "gc/shared/tlab_globals.hpp"
#include "memory/universe.hpp"
#include "runtime/thread.inline.hpp"

MMTkSpaceUsage MMTkTLABs::_space;

void MMTkTLABs::fit_flags(size_t max_buffer_bytes) {
  // A larger least size would be taken for a large object.
  const size_t most_min_bytes = 64 * K;
  MinTLABSize = MIN3(MinTLABSize, max_buffer_bytes / 2, most_min_bytes);
  TLABSize = MIN2(TLABSize, max_buffer_bytes);
}

void MMTkTLABs::read_space() {
  const MMTkHeapUsage usage = MMTk::calls().usage();
  _space = usage.eden.max > 0 ? usage.eden : usage.old;
}

void MMTkTLABs::retire(Thread* thread) {
  if (UseTLAB && thread->is_Java_thread()) {
    MMTkRelease::retire_tlab(thread, &MMTkWorkerThread::current()->tlab_stats);
  }
}

void MMTkTLABs::after_collection() {
  struct Gather : ThreadClosure {
    ThreadLocalAllocStats all;
    void do_thread(Thread* thread) override {
      ThreadLocalAllocStats& stats = static_cast<MMTkWorkerThread*>(thread)->tlab_stats;
      all.update(stats);
      stats.reset();
    }
  } gather;
  MMTkWorkerThread::threads_do(&gather);
  gather.all.publish();
  read_space();
}

// A new thread's first size is meant for one that allocates alone, and a TLAB's pages are faulted
// in at once. So a TLAB grows only as its thread shows that it allocates.
size_t MMTkTLABs::prepare_refill(Thread* thread, size_t desired_words) {
  const size_t first_bytes = 128 * K;
  const size_t growth_divisor = 8;
  uint& resized_after = MMTkMutators::data(thread)->resized_after;
  if (ResizeTLAB && resized_after != Universe::heap()->total_collections()) {
    resized_after = Universe::heap()->total_collections();
    thread->tlab().resize();
  }
  const size_t earned = static_cast<size_t>(thread->allocated_bytes()) / growth_divisor;
  return MIN2(desired_words, MAX3(first_bytes, earned, TLABSize) / HeapWordSize);
}
