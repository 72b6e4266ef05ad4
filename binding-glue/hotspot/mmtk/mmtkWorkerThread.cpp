#include "precompiled.hpp"
#include "gc/mmtk/mmtkWorkerThread.hpp"
#include "memory/iterator.hpp"
#include "runtime/java.hpp"
#include "runtime/os.hpp"

MMTkWorkerThread* MMTkWorkerThread::_last = nullptr;

void MMTkWorkerThread::spawn(void (*run)(void*), void* worker, size_t ordinal) {
  MMTkWorkerThread* thread = new MMTkWorkerThread(run, worker);
  thread->set_name("MMTk Worker#" SIZE_FORMAT, ordinal);
  if (!os::create_thread(thread, os::pgc_thread)) {
    vm_exit_during_initialization("Cannot start so many MMTk workers", thread->name());
  }
  _last = thread;
  os::start_thread(thread);
}

void MMTkWorkerThread::threads_do(ThreadClosure* closure) {
  for (MMTkWorkerThread* thread = _last; thread != nullptr; thread = thread->_previous) {
    closure->do_thread(thread);
  }
}
