// Each worker's phases of a pause, in -Xlog:gc+phases=debug and in Flight Recorder.

#ifndef SHARE_GC_MMTK_MMTKWORKERPHASES_HPP
#define SHARE_GC_MMTK_MMTKWORKERPHASES_HPP

#include "memory/allStatic.hpp"
#include "utilities/globalDefinitions.hpp"

// Both are called on the VM thread, around one collection.
class MMTkWorkerPhases : AllStatic {
 public:
  static void begin_pause(const char* cause);
  static void end_pause();

  // On a worker, for a concurrent phase that has just ended.
  static void report_concurrent(const char* name, uint64_t nanos);
};

#endif  // SHARE_GC_MMTK_MMTKWORKERPHASES_HPP
