#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkRecord.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/mmtk/mmtkWorkerPhases.hpp"
#include "gc/shared/referenceProcessorStats.hpp"
#include "logging/log.hpp"
#include "memory/iterator.hpp"
#include "memory/metaspaceUtils.hpp"

Ticks MMTkRecord::_entered[phase_count];
const char* MMTkRecord::_label = nullptr;

static const char* kind(bool full) { return full ? "Full" : "Young"; }

static const char* cause() { return GCCause::to_string(Universe::heap()->gc_cause()); }

static void log_start(bool full) { log_info(gc, start)("Pause %s (%s)", kind(full), cause()); }

MMTkRecord::MMTkRecord(MMTkForecast forecast)
    : _forecast(forecast),
      _before(MMTk::calls().usage()),
      _used_before(Universe::heap()->used()),
      _metaspace_before(MetaspaceUtils::get_combined_statistics()) {
  _timer.register_gc_start();
  _label = nullptr;
  MMTkWorkerPhases::begin_pause(cause());
  for (Ticks& entered : _entered) {
    entered = Ticks();
  }
  if (forecast != MMTkForecast::Unknown) {
    log_start(forecast == MMTkForecast::Full);
  }
  Universe::heap()->trace_heap_before_gc(&_full);
}

void MMTkRecord::report_phases(bool full) {
  const char* const reclaiming = !full                              ? "Release"
                                 : MMTkHeap::heap()->traits().moves ? "Compaction Phase"
                                                                    : "Sweep Phase";
  const char* const names[] = {"Reference Processing", "Weak Processing", "Class Unloading",
                               reclaiming};
  const char* name = full ? "Marking Phase" : "Scavenge";
  Ticks start = _timer.gc_start();
  for (int next = 0; next <= phase_count; next++) {
    const Ticks end = next < phase_count ? _entered[next] : Ticks::now();
    if (end.value() != 0) {
      _timer.register_gc_phase_start(name, start);
      _timer.register_gc_phase_end(end);
      log_info(gc, phases)("%s %.3fms", name, (end - start).seconds() * MILLIUNITS);
      name = next < phase_count ? names[next] : nullptr;
      start = end;
    }
  }
}

void MMTkRecord::log_spaces() const {
  const MMTkHeapUsage after = MMTk::calls().usage();
  auto log_space = [](const char* name, MMTkSpaceUsage from, MMTkSpaceUsage to) {
    log_info(gc, heap)(HEAP_CHANGE_FORMAT, HEAP_CHANGE_FORMAT_ARGS(name, from.used, from.capacity,
                                                                   to.used, to.capacity));
  };
  if (UseHotSpotGCNames) {
    auto young = [](const MMTkHeapUsage& heap) -> MMTkSpaceUsage {
      return {heap.eden.used + heap.survivor.used, heap.eden.capacity + heap.survivor.capacity, 0};
    };
    log_space("PSYoungGen", young(_before), young(after));
    log_space("ParOldGen", _before.old, after.old);
  } else if (MMTkHeap::heap()->traits().has_generations) {
    log_space("Eden", _before.eden, after.eden);
    log_space("Survivor", _before.survivor, after.survivor);
    log_space("Old", _before.old, after.old);
  }
  MetaspaceUtils::print_metaspace_change(_metaspace_before);
}

Tickspan MMTkRecord::finish(const MMTkOutcome& outcome) {
  MMTkHeap* heap = MMTkHeap::heap();
  if (_forecast == MMTkForecast::Unknown) {
    log_start(outcome.full);
  }
  report_phases(outcome.full);
  MMTkWorkerPhases::end_pause();
  log_spaces();
  _timer.register_gc_end();
  const Tickspan pause = _timer.gc_end() - _timer.gc_start();
  stringStream label;
  if (_label != nullptr && UseHotSpotGCNames) {
    // A reader of Parallel's logs expects the cause alone.
    log_info(gc, marking)("Cycle Step: %s", _label);
  } else if (_label != nullptr) {
    label.print(" (%s)", _label);
  }
  log_info(gc)("Pause %s%s (%s) %zuM->%zuM(%zuM) %.3fms", kind(outcome.full), label.base(), cause(),
               _used_before / M, heap->used() / M, heap->capacity() / M,
               pause.seconds() * MILLIUNITS);

  GCTracer* tracer = outcome.full ? static_cast<GCTracer*>(&_full) : &_young;
  const size_t* counts = outcome.references;
  tracer->report_gc_start(heap->gc_cause(), _timer.gc_start());
  tracer->report_gc_reference_stats({counts[0], counts[1], counts[2], counts[3]});
  if (outcome.full) {
    AlwaysTrueClosure all_that_a_walk_finds;
    tracer->report_object_count_after_gc(&all_that_a_walk_finds, nullptr);
  } else {
    _young.report_tenuring_threshold(static_cast<uint>(outcome.tenuring_age));
  }
  heap->trace_heap_after_gc(tracer);
  tracer->report_gc_end(_timer.gc_end(), _timer.time_partitions());
  return pause;
}
