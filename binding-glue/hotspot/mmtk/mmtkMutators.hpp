// The MMTk mutator of each thread that has roots or stores into the heap: Java's and the VM thread.

#ifndef SHARE_GC_MMTK_MMTKMUTATORS_HPP
#define SHARE_GC_MMTK_MMTKMUTATORS_HPP

#include "gc/mmtk/mmtkLibrary.hpp"
#include "runtime/thread.hpp"

class MMTkMutators : AllStatic {
 public:
  struct ThreadData {
    MMTkMutator* mutator;  // Generated code expects it first.
    uint resized_after;    // The collections that the size of its TLAB allows for.
    jlong
        sampled_bytes;  // Under BIBOP, those of its allocated bytes that JVMTI's sampler knows of.
  };

  static ThreadData* data(Thread* thread) { return thread->gc_data<ThreadData>(); }
  static MMTkMutator*& of(Thread* thread) { return data(thread)->mutator; }
  static MMTkMutator* current() { return of(Thread::current()); }

  static void on_create(Thread* thread) { *data(thread) = {nullptr, 0, 0}; }

  // Neither this nor `on_detach` overlaps a safepoint. The main thread allocates before it is
  // attached, so it comes here twice.
  static void on_attach(Thread* thread) {
    if (of(thread) == nullptr && (thread->is_Java_thread() || thread->is_VM_thread())) {
      of(thread) = MMTk::calls().bind_mutator(thread);
    }
  }

  static void on_detach(Thread* thread) {
    if (of(thread) != nullptr) {
      MMTk::calls().destroy_mutator(thread);
      of(thread) = nullptr;
    }
  }
};

#endif  // SHARE_GC_MMTK_MMTKMUTATORS_HPP
