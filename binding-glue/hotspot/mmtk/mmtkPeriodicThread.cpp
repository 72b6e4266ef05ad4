#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkPeriodicThread.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/shared/suspendibleThreadSet.hpp"
#include "runtime/java.hpp"
#include "runtime/os.hpp"

MMTkPeriodicThread* MMTkPeriodicThread::_thread = nullptr;

MMTkPeriodicThread::MMTkPeriodicThread() {
  set_name("MMTk Periodic GC");
  create_and_start();
  if (osthread() == nullptr) {
    vm_exit_during_initialization("Cannot start a thread", name());
  }
}

// Returns once no collection has ended for an interval. A tool may change the flag meanwhile.
static void await_idleness(const MMTkHeap* heap) {
  const uintx longest_sleep_millis = 500;
  uint collections = heap->total_collections();
  for (uintx idle_millis = 0; G1PeriodicGCInterval == 0 || idle_millis < G1PeriodicGCInterval;) {
    const uintx interval = G1PeriodicGCInterval;
    const uintx millis =
        interval == 0 ? longest_sleep_millis : MIN2(interval, longest_sleep_millis);
    os::naked_short_sleep(static_cast<jlong>(millis));
    const uint now = heap->total_collections();
    idle_millis = now == collections ? idle_millis + millis : 0;
    collections = now;
  }
}

void MMTkPeriodicThread::run_service() {
  MMTkHeap* heap = MMTkHeap::heap();
  while (true) {
    await_idleness(heap);
    if (heap->has_pause_goal()) {
      MMTk::calls().await_cycle(MMTk::calls().request_cycle());
    } else {
      heap->collect_in_pause(GCCause::_g1_periodic_collection);
    }
    SuspendibleThreadSetJoiner outside_safepoints;
    while (MMTk::calls().release_unused(MinHeapSize)) {
      if (outside_safepoints.should_yield()) {
        outside_safepoints.yield();
      }
    }
  }
}
