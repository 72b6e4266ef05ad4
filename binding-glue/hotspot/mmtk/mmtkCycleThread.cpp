#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkCycleThread.hpp"
#include "gc/mmtk/mmtkHeap.hpp"
#include "gc/mmtk/mmtkPause.hpp"
#include "gc/mmtk/mmtkVMOperations.hpp"
#include "runtime/java.hpp"
#include "runtime/os.hpp"
#include "runtime/vmThread.hpp"

MMTkCycleThread* MMTkCycleThread::_thread = nullptr;

MMTkCycleThread::MMTkCycleThread() {
  set_name("MMTk Cycle Control");
  create_and_start();
  if (osthread() == nullptr) {
    vm_exit_during_initialization("Cannot start a thread", name());
  }
}

void MMTkCycleThread::run_service() {
  const jlong longest_sleep_nanos = NANOSECS_PER_SEC / 10;
  const MMTkHeap* heap = MMTkHeap::heap();
  for (_requests.wait(); !should_terminate(); _requests.wait()) {
    // The count is read first, so that a collection from here on makes this one needless.
    const uint collections = heap->total_collections();
    const jlong rest = MMTkPause::end_of_rest() - os::javaTimeNanos();
    if (rest > 0) {
      os::naked_short_nanosleep(MIN2(rest, longest_sleep_nanos));
    }
    if (MMTk::calls().cycle_wants_pause()) {
      VM_MMTkCollect operation(collections, heap->total_full_collections(), cause, /*full=*/false);
      VMThread::execute(&operation);
      // If another collection came first, its end may have asked before that count was read.
      _requests.signal();
    }
  }
}
