#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkWorkerThread.hpp"
#include "memory/iterator.hpp"
#include "runtime/atomic.hpp"
#include "runtime/java.hpp"
#include "runtime/os.hpp"

MMTkWorkerThread* volatile MMTkWorkerThread::_last = nullptr;

bool MMTkWorkerThread::spawn(void (*run)(void*), void* worker, size_t ordinal) {
  MMTkWorkerThread* thread = new MMTkWorkerThread(run, worker);
  thread->set_name("MMTk Worker#%zu", ordinal);
  if (!os::create_thread(thread, os_type)) {
    if (Thread::current()->is_VM_thread()) {
      return false;
    }
    vm_exit_during_initialization("Cannot start so many MMTk workers", thread->name());
  }
  Atomic::release_store(&_last, thread);
  os::start_thread(thread);
  return true;
}

void MMTkWorkerThread::threads_do(ThreadClosure* closure) {
  MMTkWorkerThread* const last = Atomic::load_acquire(&_last);
  for (MMTkWorkerThread* thread = last; thread != nullptr; thread = thread->_previous) {
    closure->do_thread(thread);
  }
}
