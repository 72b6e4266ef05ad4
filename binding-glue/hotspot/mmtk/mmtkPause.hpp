// One MMTk collection as HotSpot sees it: what comes before and after MMTk's own work.

#ifndef SHARE_GC_MMTK_MMTKPAUSE_HPP
#define SHARE_GC_MMTK_MMTKPAUSE_HPP

#include "gc/mmtk/mmtkLibrary.hpp"

class ReferencePolicy;

class MMTkPause : AllStatic {
  static ReferencePolicy* _soft_policy;
  static jlong _soft_clock;
  static volatile jlong _end_of_rest;

  static MMTkOutcome trace(bool full, bool clear_soft_references);
  static bool collect_once(bool full, bool clear_soft_references);

 public:
  // On the VM thread at a safepoint, with the Heap_lock held and the GC locker free.
  // Returns whether the collection was full, which it may be unasked.
  static bool collect(bool full, bool clear_soft_references);

  // When the program will have run for as long as the last pause took, as `os::javaTimeNanos`.
  static jlong end_of_rest();

  // On MMTk's workers. Between pauses the policy is that of LRU, as the last pause left it.
  static bool keeps_soft_referent(oopDesc* reference);
};

#endif  // SHARE_GC_MMTK_MMTKPAUSE_HPP
