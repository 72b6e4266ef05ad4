#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkCounters.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/mmtk/mmtkRelease.hpp"
#include "gc/shared/gcPolicyCounters.hpp"
#include "gc/shared/hSpaceCounters.hpp"
#include "logging/log.hpp"
#include "memory/metaspaceCounters.hpp"

static const size_t interval_millis = 50;

// jstat expects two survivor spaces. Between collections one is empty, and here it is the first.
MMTkCounters::MMTkCounters() : PeriodicTask(interval_millis) {
  const MMTkHeapUsage usage = MMTk::calls().usage();
  _young_generation = new MMTkGenerationCounters("new", 0, 3, usage.eden.max + usage.survivor.max);
  _old_generation = new MMTkGenerationCounters("old", 1, 1, usage.old.max);
  const char* young = _young_generation->name_space();
  _eden = new HSpaceCounters(young, "eden", 0, usage.eden.max, usage.eden.capacity);
  new HSpaceCounters(young, "s0", 1, 0, 0);
  _survivor = new HSpaceCounters(young, "s1", 2, usage.survivor.max, usage.survivor.capacity);
  _old = new HSpaceCounters(_old_generation->name_space(), "old", 0, usage.old.max,
                            usage.old.capacity);
  _policy = new GCPolicyCounters(MMTkHeap::heap()->name(), 2, 2);
  if (UsePerfData) {
    task();
    update_ages(/*logs=*/false);
    enroll();
  }
}

void MMTkCounters::task() {
  const MMTkHeapUsage usage = MMTk::calls().usage();
  _young_generation->set_capacity(usage.eden.capacity + usage.survivor.capacity);
  _old_generation->set_capacity(usage.old.capacity);
  _eden->update_all(usage.eden.capacity, usage.eden.used);
  _survivor->update_all(usage.survivor.capacity, usage.survivor.used);
  _old->update_all(usage.old.capacity, usage.old.used);
}

void MMTkCounters::update_ages(bool logs) {
  const MMTkAges ages = MMTk::calls().ages();
  const uint threshold = static_cast<uint>(ages.tenuring_age);
  const size_t survivor_bytes = MMTk::calls().usage().survivor.capacity;
  if (UsePerfData) {
    _policy->tenuring_threshold()->set_value(threshold);
    _policy->desired_survivor_size()->set_value(survivor_bytes);
  }
  if (logs) {
    log_debug(gc, age)("Desired survivor size %zu bytes, new threshold %u (max threshold %u)",
                       survivor_bytes, threshold, static_cast<uint>(MaxTenuringThreshold));
    for (uint age = 0; age < AgeTable::table_size; age++) {
      _ages.sizes[age] = ages.survivor_bytes[age] / HeapWordSize;
    }
    MMTkRelease::print_age_table(_ages, threshold);
  }
}

void MMTkCounters::after_collection(bool was_full) {
  update_ages(/*logs=*/!was_full && MMTkHeap::heap()->traits().has_generations);
  if (UsePerfData) {
    task();
    MetaspaceCounters::update_performance_counters();
  }
}
