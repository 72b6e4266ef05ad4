// What tools see of the heap: the MXBeans and jstat's counters.
//
// Under a plan without eden and survivor spaces, the whole heap counts as the old generation.

#ifndef SHARE_GC_MMTK_MMTKMONITORING_HPP
#define SHARE_GC_MMTK_MMTKMONITORING_HPP

#include "memory/allocation.hpp"
#include "services/memoryManager.hpp"
#include "utilities/growableArray.hpp"

class CollectorCounters;
class MMTkGenerationCounters;
class HSpaceCounters;

class MMTkMonitoring : public CHeapObj<mtGC> {
  struct Collector {
    GCMemoryManager bean;
    CollectorCounters* counters;
    Collector(const char* name, int ordinal);
  };

  Collector _young;
  Collector _full;
  // Tools see it only if there is a pause goal.
  GCMemoryManager _cycles;
  GrowableArrayCHeap<MemoryPool*, mtGC> _pools;
  MMTkGenerationCounters* _young_generation;
  MMTkGenerationCounters* _old_generation;
  HSpaceCounters* _eden;
  HSpaceCounters* _survivor;
  HSpaceCounters* _old;

  // Of the collection under way.
  jlong _start_ticks;

  void create_pools();
  void create_counters();
  void update_counters();

 public:
  MMTkMonitoring();

  GrowableArray<GCMemoryManager*> managers();
  GrowableArray<MemoryPool*> pools();

  void begin_collection();
  void end_collection(bool was_full);

  // On one of MMTk's workers.
  void begin_cycle();
  void end_cycle();
};

#endif  // SHARE_GC_MMTK_MMTKMONITORING_HPP
