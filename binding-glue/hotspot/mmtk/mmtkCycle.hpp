// A concurrent cycle as HotSpot sees it: what each step means for roots and classes, and its
// account in -Xlog:gc, in Flight Recorder and in its bean.

#ifndef SHARE_GC_MMTK_MMTKCYCLE_HPP
#define SHARE_GC_MMTK_MMTKCYCLE_HPP

#include "gc/mmtk/mmtkLibrary.hpp"

class MMTkCycle : AllStatic {
 public:
  // On MMTk's workers.
  static void on_step(MMTkCycleStep step);
  static void end_phase(const char* name, uint64_t nanos, uint64_t cpu_nanos);
};

#endif  // SHARE_GC_MMTK_MMTKCYCLE_HPP
