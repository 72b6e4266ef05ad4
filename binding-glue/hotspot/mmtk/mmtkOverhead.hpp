// The GC overhead limit: several full collections in a row that take more than GCTimeLimit of the
// time, and leave less than GCHeapFreeLimit of the heap.

#ifndef SHARE_GC_MMTK_MMTKOVERHEAD_HPP
#define SHARE_GC_MMTK_MMTKOVERHEAD_HPP

#include "gc/mmtk/mmtkLibrary.hpp"
#include "utilities/ticks.hpp"

class MMTkOverhead : AllStatic {
  // Both since the last full collection.
  static Ticks _since;
  static Tickspan _paused;
  static uint _fruitless;

 public:
  static bool is_little(size_t room);
  static void record(const MMTkOutcome& outcome, Tickspan pause);
  // True once for each run of fruitless collections.
  static bool take_exceeded();
};

#endif  // SHARE_GC_MMTK_MMTKOVERHEAD_HPP
