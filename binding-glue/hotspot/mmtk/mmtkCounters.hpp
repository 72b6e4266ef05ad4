// The counters that jstat reads. Under a plan without eden and survivor spaces, the whole heap
// counts as the old generation.

#ifndef SHARE_GC_MMTK_MMTKCOUNTERS_HPP
#define SHARE_GC_MMTK_MMTKCOUNTERS_HPP

#include "gc/shared/ageTable.hpp"
#include "runtime/task.hpp"

class GCPolicyCounters;
class HSpaceCounters;
class MMTkGenerationCounters;

// The sizes are read at intervals, so that allocation pays nothing for them.
class MMTkCounters : public PeriodicTask {
  MMTkGenerationCounters* _young_generation;
  MMTkGenerationCounters* _old_generation;
  HSpaceCounters* _eden;
  HSpaceCounters* _survivor;
  HSpaceCounters* _old;
  GCPolicyCounters* _policy;
  AgeTable _ages;

  void task() override;
  void update_ages(bool logs);

 public:
  MMTkCounters();

  // It also logs the age table of a young collection.
  void after_collection(bool was_full);
};

#endif  // SHARE_GC_MMTK_MMTKCOUNTERS_HPP
