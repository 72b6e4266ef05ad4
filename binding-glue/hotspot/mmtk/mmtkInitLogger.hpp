// The lines of -Xlog:gc+init, which VM.info and crash reports repeat.

#ifndef SHARE_GC_MMTK_MMTKINITLOGGER_HPP
#define SHARE_GC_MMTK_MMTKINITLOGGER_HPP

#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/shared/gcInitLogger.hpp"
#include "gc/shared/gcLogPrecious.hpp"

class MMTkInitLogger : public GCInitLogger {
  void print_numa() override {
    log_info_p(gc, init)("NUMA Support: %s", MMTkHeap::heap()->is_ours() ? "Enabled" : "Disabled");
  }

  void print_gc_specific() override {
    MMTk::calls().describe([](void*, const char* line) { log_info_p(gc, init)("%s", line); },
                           nullptr);
  }
};

#endif  // SHARE_GC_MMTK_MMTKINITLOGGER_HPP
