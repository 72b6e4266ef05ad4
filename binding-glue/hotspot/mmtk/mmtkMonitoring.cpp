#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkMonitoring.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/mmtk/mmtkReleaseTypes.hpp"
#include "gc/shared/collectorCounters.hpp"
#include "gc/shared/gcPolicyCounters.hpp"
#include "gc/shared/hSpaceCounters.hpp"
#include "memory/metaspaceCounters.hpp"
#include "services/memoryPool.hpp"
#include "services/memoryService.hpp"

class MMTkMemoryPool : public CollectedMemoryPool {
  using Space = MMTkSpaceUsage MMTkHeapUsage::*;
  const Space _space;

  static MMTkSpaceUsage usage_of(Space space) { return MMTk::calls().usage().*space; }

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
    : _young("MMTk Young", 0),
      _full("MMTk Full", 1),
      _cycles("MMTk Cycles"),
      _pools(3),
      _start_ticks(0) {
  create_pools();
  create_counters();
  update_counters();
}

void MMTkMonitoring::create_pools() {
  const bool has_generations = MMTkHeap::heap()->traits().has_generations;
  if (has_generations) {
    _pools.append(new MMTkMemoryPool("MMTk Eden Space", &MMTkHeapUsage::eden));
    _pools.append(new MMTkMemoryPool("MMTk Survivor Space", &MMTkHeapUsage::survivor));
  }
  MemoryPool* old =
      new MMTkMemoryPool(has_generations ? "MMTk Old Gen" : "MMTk Heap", &MMTkHeapUsage::old);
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

// jstat expects two survivor spaces. Between collections one is empty, and here it is the first.
void MMTkMonitoring::create_counters() {
  const MMTkHeapUsage usage = MMTk::calls().usage();
  _young_generation = new MMTkGenerationCounters("new", 0, 3, usage.eden.max + usage.survivor.max);
  _old_generation = new MMTkGenerationCounters("old", 1, 1, usage.old.max);
  const char* young = _young_generation->name_space();
  _eden = new HSpaceCounters(young, "eden", 0, usage.eden.max, usage.eden.capacity);
  new HSpaceCounters(young, "s0", 1, 0, 0);
  _survivor = new HSpaceCounters(young, "s1", 2, usage.survivor.max, usage.survivor.capacity);
  _old = new HSpaceCounters(_old_generation->name_space(), "old", 0, usage.old.max,
                            usage.old.capacity);
  new GCPolicyCounters(MMTkHeap::heap()->name(), 2, 2);
}

void MMTkMonitoring::update_counters() {
  if (UsePerfData) {
    const MMTkHeapUsage usage = MMTk::calls().usage();
    _young_generation->set_capacity(usage.eden.capacity + usage.survivor.capacity);
    _old_generation->set_capacity(usage.old.capacity);
    _eden->update_all(usage.eden.capacity, usage.eden.used);
    _survivor->update_all(usage.survivor.capacity, usage.survivor.used);
    _old->update_all(usage.old.capacity, usage.old.used);
    MetaspaceCounters::update_performance_counters();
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
  update_counters();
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
