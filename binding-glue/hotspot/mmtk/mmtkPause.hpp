// One MMTk collection as HotSpot sees it: what comes before and after MMTk's own work.

#ifndef SHARE_GC_MMTK_MMTKPAUSE_HPP
#define SHARE_GC_MMTK_MMTKPAUSE_HPP

#include "gc/mmtk/mmtkLibrary.hpp"

class ReferencePolicy;

class MMTkPause : AllStatic {
  static ReferencePolicy* _soft_policy;
  static jlong _soft_clock;

  static MMTkOutcome trace(bool full, bool clear_soft_references);
  static bool collect_once(bool full, bool clear_soft_references);

 public:
  // On the VM thread at a safepoint, with the Heap_lock held and the GC locker free.
  // Returns whether the collection was full, which it may be unasked.
  static bool collect(bool full, bool clear_soft_references);

  // On MMTk's workers.
  static bool keeps_soft_referent(oopDesc* reference);
};

#endif  // SHARE_GC_MMTK_MMTKPAUSE_HPP
