// The account of one collection in -Xlog:gc and in Flight Recorder.

#ifndef SHARE_GC_MMTK_MMTKRECORD_HPP
#define SHARE_GC_MMTK_MMTKRECORD_HPP

#include "gc/mmtk/mmtkLibrary.hpp"
#include "gc/shared/gcTimer.hpp"
#include "gc/shared/gcTrace.hpp"
#include "memory/metaspaceStats.hpp"
#include "utilities/ticks.hpp"

class MMTkRecord : public StackObj {
  struct YoungTracer : YoungGCTracer {
    YoungTracer() : YoungGCTracer(MMTkYoung) {}
  };
  struct FullTracer : OldGCTracer {
    FullTracer() : OldGCTracer(MMTkFull) {}
  };

  static const int phase_count = static_cast<int>(MMTkPhase::Reclaiming) + 1;
  // When each phase of the collection under way began, or zero if it was left out.
  static Ticks _entered[phase_count];
  // What it does for a concurrent cycle, or null.
  static const char* _label;

  const MMTkForecast _forecast;
  const MMTkHeapUsage _before;
  const size_t _used_before;
  const MetaspaceCombinedStats _metaspace_before;
  STWGCTimer _timer;
  YoungTracer _young;
  FullTracer _full;

  void report_phases(bool full);
  void log_spaces() const;

 public:
  // On the VM thread, as is `finish`.
  explicit MMTkRecord(MMTkForecast forecast);
  // Returns the length of the pause.
  Tickspan finish(const MMTkOutcome& outcome);

  GCTracer* any_tracer() { return &_full; }

  // On one of MMTk's workers.
  static void set_label(const char* label) { _label = label; }
  static void enter_phase(MMTkPhase phase) { _entered[static_cast<int>(phase)] = Ticks::now(); }
};

#endif  // SHARE_GC_MMTK_MMTKRECORD_HPP
