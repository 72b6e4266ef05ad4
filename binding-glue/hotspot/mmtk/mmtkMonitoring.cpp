#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkMonitoring.hpp"
#include "gc/mmtk/mmtkCounters.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/mmtk/mmtkReleaseTypes.hpp"
#include "gc/shared/collectorCounters.hpp"
#include "services/memoryPool.hpp"
#include "services/memoryService.hpp"

class MMTkMemoryPool : public CollectedMemoryPool {
  using Space = MMTkSpaceUsage MMTkHeapUsage::*;
  const Space _space;

  // As under G1, the old generation may take the whole heap, and the others have no maximum of
  // their own. Dashboards add the maxima up.
  static MMTkSpaceUsage usage_of(Space space) {
    MMTkSpaceUsage usage = MMTk::calls().usage().*space;
    if (space != &MMTkHeapUsage::old) {
      usage.max = MemoryUsage::undefined_size();
    }
    return usage;
  }

 public:
  MMTkMemoryPool(const char* name, Space space)
      : CollectedMemoryPool(name, usage_of(space).capacity, usage_of(space).max,
                            /*support_usage_threshold=*/space == &MMTkHeapUsage::old),
        _space(space) {}

  size_t used_in_bytes() override { return usage_of(_space).used; }
  size_t max_size() const override { return usage_of(_space).max; }

  MemoryUsage get_memory_usage() override {
    const MMTkSpaceUsage now = usage_of(_space);
    return MemoryUsage(initial_size(), now.used, now.capacity, now.max);
  }
};

MMTkMonitoring::Collector::Collector(const char* name, int ordinal)
    : bean(name), counters(new CollectorCounters(name, ordinal)) {}

MMTkMonitoring::MMTkMonitoring()
    : _young(MMTkNames::young_collector(), 0),
      _full(MMTkNames::full_collector(), 1),
      _cycles("MMTk Cycles"),
      _pools(3),
      _counters(new MMTkCounters()),
      _start_ticks(0) {
  create_pools();
}

void MMTkMonitoring::create_pools() {
  const bool has_generations = MMTkHeap::heap()->traits().has_generations;
  if (has_generations) {
    _pools.append(new MMTkMemoryPool(MMTkNames::eden_pool(), &MMTkHeapUsage::eden));
    _pools.append(new MMTkMemoryPool(MMTkNames::survivor_pool(), &MMTkHeapUsage::survivor));
  }
  MemoryPool* old = new MMTkMemoryPool(
      has_generations ? MMTkNames::old_pool() : MMTkNames::only_pool(), &MMTkHeapUsage::old);
  _pools.append(old);
  for (MemoryPool* pool : _pools) {
    _full.bean.add_pool(pool);
    if (pool != old || !has_generations) {
      _young.bean.add_pool(pool);
    }
  }
  if (MMTkHeap::heap()->has_pause_goal()) {
    _cycles.add_pool(old);
  }
}

GrowableArray<GCMemoryManager*> MMTkMonitoring::managers() {
  GrowableArray<GCMemoryManager*> managers(2);
  managers.append(&_young.bean);
  managers.append(&_full.bean);
  if (MMTkHeap::heap()->has_pause_goal()) {
    managers.append(&_cycles);
  }
  return managers;
}

GrowableArray<MemoryPool*> MMTkMonitoring::pools() {
  GrowableArray<MemoryPool*> pools(_pools.length());
  pools.appendAll(&_pools);
  return pools;
}

// The kind of collection is known only afterwards, so both beans begin one.
void MMTkMonitoring::begin_collection() {
  _start_ticks = os::elapsed_counter();
  MemoryService::gc_begin(&_young.bean, /*recordGCBeginTime=*/true,
                          /*recordAccumulatedGCTime=*/true, /*recordPreGCUsage=*/true,
                          /*recordPeakUsage=*/true);
  _full.bean.gc_begin(/*recordGCBeginTime=*/true, /*recordPreGCUsage=*/true,
                      /*recordAccumulatedGCTime=*/true);
}

void MMTkMonitoring::end_collection(bool was_full) {
  MMTkHeap* heap = MMTkHeap::heap();
  Collector& collector = was_full ? _full : _young;
  MemoryService::track_memory_usage();
  collector.bean.gc_end(/*recordPostGCUsage=*/true, /*recordAccumulatedGCTime=*/true,
                        /*recordGCEndTime=*/true, /*countCollection=*/true, heap->gc_cause(),
                        /*allMemoryPoolsAffected=*/true,
                        was_full ? "end of major GC" : "end of minor GC");

  const jlong end_ticks = os::elapsed_counter();
  if (UsePerfData) {
    collector.counters->invocation_counter()->inc();
    collector.counters->time_counter()->inc(end_ticks - _start_ticks);
    collector.counters->last_entry_counter()->set_value(_start_ticks);
    collector.counters->last_exit_counter()->set_value(end_ticks);
  }
  _counters->after_collection(was_full);
}

void MMTkMonitoring::begin_cycle() {
  _cycles.gc_begin(/*recordGCBeginTime=*/true, /*recordPreGCUsage=*/true,
                   /*recordAccumulatedGCTime=*/true);
}

// Monitoring libraries know a concurrent phase by this cause, and do not count it as a pause.
void MMTkMonitoring::end_cycle() {
  _cycles.gc_end(/*recordPostGCUsage=*/true, /*recordAccumulatedGCTime=*/true,
                 /*recordGCEndTime=*/true, /*countCollection=*/true, GCCause::_no_gc,
                 /*allMemoryPoolsAffected=*/true, "end of GC cycle");
}
