// What tools are told that the collector and its parts are called. Some know only HotSpot's own, so
// under -XX:+UseHotSpotGCNames they get Parallel's. The pool of a heap without generations then has
// the name of Shenandoah's, since Parallel has none like it.

#ifndef SHARE_GC_MMTK_MMTKNAMES_HPP
#define SHARE_GC_MMTK_MMTKNAMES_HPP

#include "gc/shared/gc_globals.hpp"
#include "memory/allStatic.hpp"

class MMTkNames : AllStatic {
  static const char* either(const char* own, const char* hotspots) {
    return UseHotSpotGCNames ? hotspots : own;
  }

 public:
  static const char* heap(const char* plan) { return either(plan, "Parallel"); }
  static const char* young_collector() { return either("MMTk Young", "PS Scavenge"); }
  static const char* full_collector() { return either("MMTk Full", "PS MarkSweep"); }
  static const char* eden_pool() { return either("MMTk Eden Space", "PS Eden Space"); }
  static const char* survivor_pool() { return either("MMTk Survivor Space", "PS Survivor Space"); }
  static const char* old_pool() { return either("MMTk Old Gen", "PS Old Gen"); }
  static const char* only_pool() { return either("MMTk Heap", "Shenandoah"); }
};

#endif  // SHARE_GC_MMTK_MMTKNAMES_HPP
