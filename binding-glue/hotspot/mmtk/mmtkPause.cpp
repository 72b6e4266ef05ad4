#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkPause.hpp"
#include "classfile/javaClasses.hpp"
#include "gc/mmtk/mmtkArguments.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/mmtk/mmtkMonitoring.hpp"
#include "gc/mmtk/mmtkMutators.hpp"
#include "gc/mmtk/mmtkOverhead.hpp"
#include "gc/mmtk/mmtkRecord.hpp"
#include "gc/mmtk/mmtkRelease.hpp"
#include "gc/mmtk/mmtkRoots.hpp"
#include "gc/mmtk/mmtkUnloading.hpp"
#include "gc/shared/gcId.hpp"
#include "gc/shared/gcTraceTime.hpp"
#include "gc/shared/gc_globals.hpp"
#include "gc/shared/referencePolicy.hpp"
#include "memory/resourceArea.hpp"
#include "runtime/atomic.hpp"

ReferencePolicy* MMTkPause::_soft_policy = nullptr;
jlong MMTkPause::_soft_clock = 0;
volatile jlong MMTkPause::_end_of_rest = 0;

jlong MMTkPause::end_of_rest() { return Atomic::load(&_end_of_rest); }

bool MMTkPause::keeps_soft_referent(oopDesc* reference) {
  return !_soft_policy->should_clear_reference(reference, _soft_clock);
}

MMTkOutcome MMTkPause::trace(bool full, bool clear_soft_references) {
  AlwaysClearPolicy always;
  static ReferencePolicy* const least_recently_used = new LRUMaxHeapPolicy();
  least_recently_used->setup();
  _soft_policy = least_recently_used;
  if (clear_soft_references) {
    _soft_policy = &always;
  }
  _soft_clock = java_lang_ref_SoftReference::clock();

  MMTkGCActiveMark active;
  MMTkUnloading unloading(/*asked=*/full);
  MMTkRoots::before_collection();
  const MMTkOutcome outcome = MMTk::calls().collect(full, unloading.may_unload_classes());
  MMTkRoots::after_collection();

  _soft_policy = least_recently_used;
  _soft_clock = os::javaTimeNanos() / NANOSECS_PER_MILLISEC;
  java_lang_ref_SoftReference::set_clock(_soft_clock);
  Universe::swap_reference_pending_list(MMTk::calls().enqueue_references(
      MMTkMutators::current(), Universe::reference_pending_list()));
  return outcome;
}

static void verify_if(bool wanted, const char* when) {
  if (wanted && Universe::heap()->total_collections() >= VerifyGCStartAt) {
    Universe::verify(when);
  }
}

bool MMTkPause::collect_once(bool full, bool clear_soft_references) {
  MMTkHeap* heap = MMTkHeap::heap();
  ResourceMark resources;
  GCIdMark id;
  MMTkForecast forecast = MMTk::calls().forecast();
  if (full && forecast == MMTkForecast::Young) {
    forecast = MMTkForecast::Full;
  }
  STWGCTimer dump_timer;
  dump_timer.register_gc_start();
  if (full || forecast == MMTkForecast::Full) {
    heap->pre_full_gc_dump(&dump_timer);
  }
  verify_if(VerifyBeforeGC, "Before GC");
  MMTkRelease::log_heap_before_gc();

  MMTkRecord record(forecast);
  GCTraceCPUTime cpu_time(record.any_tracer());
  heap->monitoring()->begin_collection();
  MMTkTLABs::read_space();
  MMTkArguments::apply_sizing_flags();
  // A deferred card mark must be made before the cards are read, and so before stacks are scanned.
  if (!heap->is_ours() || DeferInitialCardMark) {
    heap->ensure_parsability(/*retire_tlabs=*/!heap->is_ours());
  }
  const MMTkOutcome outcome = trace(full, clear_soft_references);
  heap->count_collection(outcome.full);
  heap->monitoring()->end_collection(outcome.full);
  const Tickspan pause = record.finish(outcome);
  MMTkOverhead::record(outcome, pause);
  Atomic::store(&_end_of_rest, os::javaTimeNanos() + static_cast<jlong>(pause.nanoseconds()));

  MMTkRelease::log_heap_after_gc();
  verify_if(VerifyAfterGC, "After GC");
  if (outcome.full) {
    heap->post_full_gc_dump(&dump_timer);
  }
  return outcome.full;
}

// A collection that MMTk asked for itself is already planned, perhaps as young. Then the full one
// is the next.
bool MMTkPause::collect(bool full, bool clear_soft_references) {
  while (!collect_once(full, clear_soft_references)) {
    if (!full) {
      return false;
    }
  }
  return true;
}
