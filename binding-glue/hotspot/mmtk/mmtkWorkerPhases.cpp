#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkWorkerPhases.hpp"
#include "gc/mmtk/mmtkLibrary.hpp"
#include "gc/shared/gcId.hpp"
#include "jfr/jfrEvents.hpp"
#include "jfr/utilities/jfrTime.hpp"
#include "logging/log.hpp"

namespace {

JfrTicks pause_began;

// Flight Recorder's instants can otherwise only be read from the clock.
struct Instant : JfrTicks {
  Instant(const JfrTicks& from, jlong nanos) {
    const double ticks_per_nano = double(JfrTime::frequency()) / NANOSECS_PER_SEC;
    _rep = from.value() + static_cast<jlong>(nanos * ticks_per_nano);
  }
};

bool is_wanted() { return log_is_enabled(Debug, gc, phases) || EventGCPhaseParallel::is_enabled(); }

void report(const MMTkPhaseTimes* phase) {
  auto millis = [&](int index) { return double(phase->summary[index]) / NANOSECS_PER_MILLISEC; };
  log_debug(gc, phases)("  %s (ms): Min: %.3f, Avg: %.3f, Max: %.3f, Workers: %zu", phase->name,
                        millis(0), millis(1), millis(2), phase->thread_count);
  for (size_t index = 0; index < phase->thread_count; index++) {
    const MMTkThreadTime& thread = phase->threads[index];
    if (thread.worker >= 0 && EventGCPhaseParallel::is_enabled()) {
      EventGCPhaseParallel event(UNTIMED);
      event.set_starttime(Instant(pause_began, thread.start));
      event.set_endtime(Instant(pause_began, thread.start + thread.time));
      event.commit(GCId::current(), static_cast<uint>(thread.worker), phase->name);
    }
  }
}

bool is_reported = false;

}  // namespace

void MMTkWorkerPhases::begin_pause(const char* cause) {
  is_reported = is_wanted();
  if (EventGCPhaseParallel::is_enabled()) {
    pause_began = JfrTicks::now();
  }
  MMTk::calls().begin_pause(cause, is_reported);
}

void MMTkWorkerPhases::end_pause() { MMTk::calls().end_pause(is_reported ? report : nullptr); }

void MMTkWorkerPhases::report_concurrent(const char* name, uint64_t nanos) {
  if (EventGCPhaseConcurrent::is_enabled()) {
    const JfrTicks now = JfrTicks::now();
    EventGCPhaseConcurrent event(UNTIMED);
    event.set_starttime(Instant(now, -static_cast<jlong>(nanos)));
    event.set_endtime(now);
    event.set_gcId(GCId::current());
    event.set_name(name);
    event.commit();
  }
}
