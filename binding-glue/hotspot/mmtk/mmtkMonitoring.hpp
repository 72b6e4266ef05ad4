// What tools see of the heap: the MXBeans, and through `MMTkCounters` jstat's counters.

#ifndef SHARE_GC_MMTK_MMTKMONITORING_HPP
#define SHARE_GC_MMTK_MMTKMONITORING_HPP

#include "memory/allocation.hpp"
#include "services/memoryManager.hpp"
#include "utilities/growableArray.hpp"

class CollectorCounters;
class MMTkCounters;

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
  MMTkCounters* const _counters;

  // Of the collection under way.
  jlong _start_ticks;

  void create_pools();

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
