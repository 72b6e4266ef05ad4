// Under -XX:G1PeriodicGCInterval: when a whole interval has passed without a collection, collects
// the heap and gives its free pages back to the system.

#ifndef SHARE_GC_MMTK_MMTKPERIODICTHREAD_HPP
#define SHARE_GC_MMTK_MMTKPERIODICTHREAD_HPP

#include "gc/shared/concurrentGCThread.hpp"

// It is never stopped, since the end of the process should not wait for a cycle.
class MMTkPeriodicThread : public ConcurrentGCThread {
  static MMTkPeriodicThread* _thread;

  MMTkPeriodicThread();
  void run_service() override;
  void stop_service() override { ShouldNotCallThis(); }

 public:
  static void start() { _thread = new MMTkPeriodicThread(); }
  // Null without the flag.
  static MMTkPeriodicThread* thread() { return _thread; }
};

#endif  // SHARE_GC_MMTK_MMTKPERIODICTHREAD_HPP
