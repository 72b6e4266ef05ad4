// A thread of MMTk's. It is one of HotSpot's too, because it walks Java stacks.

#ifndef SHARE_GC_MMTK_MMTKWORKERTHREAD_HPP
#define SHARE_GC_MMTK_MMTKWORKERTHREAD_HPP

#include "gc/mmtk/mmtkReleaseTypes.hpp"
#include "gc/shared/threadLocalAllocBuffer.hpp"

class MMTkWorkerThread : public MMTkGCThread {
  static MMTkWorkerThread* volatile _last;

  MMTkWorkerThread* const _previous;
  void (*const _run)(void* worker);
  void* const _worker;

  MMTkWorkerThread(void (*run)(void*), void* worker)
      : _previous(_last), _run(run), _worker(worker) {}

  void run() override { _run(_worker); }

 public:
  // Of the TLABs that it has retired in this collection.
  ThreadLocalAllocStats tlab_stats;

  static MMTkWorkerThread* current() { return static_cast<MMTkWorkerThread*>(Thread::current()); }

  // At start-up, where a failure ends the process, or on the VM thread.
  static bool spawn(void (*run)(void*), void* worker, size_t ordinal);
  static void threads_do(ThreadClosure* closure);
};

#endif  // SHARE_GC_MMTK_MMTKWORKERTHREAD_HPP
