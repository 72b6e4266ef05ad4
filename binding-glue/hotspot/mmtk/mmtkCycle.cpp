#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkCycle.hpp"
#include "gc/mmtk/mmtkCycleThread.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/mmtk/mmtkMonitoring.hpp"
#include "gc/mmtk/mmtkRecord.hpp"
#include "gc/mmtk/mmtkRoots.hpp"
#include "gc/mmtk/mmtkUnloading.hpp"
#include "gc/mmtk/mmtkWorkerPhases.hpp"
#include "gc/shared/gcId.hpp"
#include "logging/log.hpp"
#include "memory/resourceArea.hpp"
#include "utilities/ticks.hpp"

namespace {

// Of the cycle under way.
uint gc_id = 0;
Ticks began;

void begin() {
  GCIdMark id;
  gc_id = GCId::current();
  began = Ticks::now();
  log_info(gc)("Concurrent Cycle");
  MMTkHeap::heap()->monitoring()->begin_cycle();
}

void end(bool is_abandoned) {
  GCIdMark id(gc_id);
  const GCCause::Cause cause = MMTkHeap::heap()->gc_cause();
  if (is_abandoned) {
    const bool is_asked_for =
        cause != GCCause::_allocation_failure && cause != MMTkCycleThread::cause;
    log_info(gc)("Concurrent Cycle Abandoned: %s (%s)",
                 is_asked_for ? "a full collection was asked for" : "the heap has no room left",
                 GCCause::to_string(cause));
  }
  log_info(gc)("Concurrent Cycle %.3fms", (Ticks::now() - began).seconds() * MILLIUNITS);
  MMTkHeap::heap()->monitoring()->end_cycle();
}

void log_outrun() {
  GCIdMark id(gc_id);
  log_info(gc)("Concurrent Cycle Outrun: the heap is filling too fast, so pauses help the cycle");
}

}  // namespace

void MMTkCycle::on_step(MMTkCycleStep step) {
  ResourceMark resources;
  switch (step) {
    case MMTkCycleStep::Began:
      return begin();
    case MMTkCycleStep::MarkingBegins:
      MMTkRecord::set_label("Concurrent Start");
      MMTkRoots::begin_marking();
      return MMTkUnloading::begin_concurrent_marking();
    case MMTkCycleStep::Remark:
      MMTkRecord::set_label("Remark");
      MMTkHeap::heap()->record_whole_heap_examined_timestamp();
      MMTkRoots::begin_remark();
      return MMTkUnloading::begin_remark();
    case MMTkCycleStep::FirstMixed:
      MMTkRoots::list_movable();
      return MMTkRecord::set_label("Mixed");
    case MMTkCycleStep::Mixed:
      return MMTkRecord::set_label("Mixed");
    case MMTkCycleStep::WantsPause:
      return MMTkCycleThread::ask_for_pause();
    case MMTkCycleStep::Outrun:
      return log_outrun();
    case MMTkCycleStep::Finished:
    case MMTkCycleStep::Abandoned:
      return end(step == MMTkCycleStep::Abandoned);
  }
}

void MMTkCycle::end_phase(const char* name, uint64_t nanos, uint64_t cpu_nanos) {
  ResourceMark resources;
  GCIdMark id(gc_id);
  log_info(gc, marking)("%s %.3fms", name, double(nanos) / NANOSECS_PER_MILLISEC);
  log_info(gc, cpu)("%s CPU=%.3fs", name, double(cpu_nanos) / NANOSECS_PER_SEC);
  MMTkWorkerPhases::report_concurrent(name, nanos);
}
