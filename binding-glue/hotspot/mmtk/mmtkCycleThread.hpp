// Starts the young collections that a concurrent cycle asks for, so that it ends even if the
// program stops allocating. A worker cannot, since the collection would wait for it.

#ifndef SHARE_GC_MMTK_MMTKCYCLETHREAD_HPP
#define SHARE_GC_MMTK_MMTKCYCLETHREAD_HPP

#include "gc/shared/concurrentGCThread.hpp"
#include "gc/shared/gcCause.hpp"
#include "runtime/semaphore.hpp"

class MMTkCycleThread : public ConcurrentGCThread {
  static MMTkCycleThread* _thread;

  Semaphore _requests;

  MMTkCycleThread();
  void run_service() override;
  void stop_service() override { _requests.signal(); }

 public:
  // Logs call it "Concurrent GC".
  static const GCCause::Cause cause = GCCause::_shenandoah_concurrent_gc;

  static void start() { _thread = new MMTkCycleThread(); }
  // Null without a pause goal.
  static MMTkCycleThread* thread() { return _thread; }
  // On any thread.
  static void ask_for_pause() { _thread->_requests.signal(); }
};

#endif  // SHARE_GC_MMTK_MMTKCYCLETHREAD_HPP
