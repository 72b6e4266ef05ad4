// Retires and sizes the threads' TLABs. Under our plans no step of a pause goes through all
// threads: the worker that scans a stack retires its TLAB, and a thread resizes its own at its next
// refill.

#ifndef SHARE_GC_MMTK_MMTKTLABS_HPP
#define SHARE_GC_MMTK_MMTKTLABS_HPP

#include "gc/mmtk/mmtkLibrary.hpp"

class MMTkTLABs : AllStatic {
  // As of the start or the end of the last collection. HotSpot asks for it once for each thread.
  static MMTkSpaceUsage _space;

 public:
  static size_t capacity() { return _space.capacity; }
  static size_t used() { return _space.used; }

  // At start-up: cuts the flags for a TLAB's size to what the plan can give.
  static void fit_flags(size_t max_buffer_bytes);

  // At start-up, and then on the VM thread: before each collection, and after it.
  static void read_space();
  static void after_collection();

  // On a worker, under our plans.
  static void retire(Thread* thread);

  // On the thread itself, before a refill. Returns how many of the desired words to ask for.
  static size_t prepare_refill(Thread* thread, size_t desired_words);
};

#endif  // SHARE_GC_MMTK_MMTKTLABS_HPP
