// JDK 25 has no sweeper. A full collection or a cycle marks the code that has a frame, on a stack
// or in a stack chunk, and frees the code that refers to a dead object, is outdated or has long
// been unused.

#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkCodeCache.hpp"
#include "classfile/systemDictionary.hpp"
#include "code/codeCache.hpp"
#include "gc/mmtk/mmtkPrivateMember.hpp"
#include "gc/mmtk/mmtkStackChunk.hpp"
#include "gc/shared/classUnloadingContext.hpp"
#include "gc/shared/gc_globals.hpp"
#include "gc/shared/parallelCleaning.hpp"
#include "gc/shared/scavengableNMethods.hpp"
#include "gc/shared/scavengableNMethodsData.hpp"
#include "gc/shared/workerThread.hpp"
#include "runtime/safepoint.hpp"
#include "runtime/thread.hpp"

MMTK_PRIVATE_MEMBER(mmtk_set_worker_id, &WorkerThread::set_worker_id, void (*)(uint));

namespace {

class RunningCode : public NMethodClosure {
  OopClosure* const _slots;
  const MMTkUnloads _unloads;

 public:
  RunningCode(OopClosure* slots, MMTkUnloads unloads) : _slots(slots), _unloads(unloads) {}

  void do_nmethod(nmethod* method) override {
    const bool is_reported =
        _unloads == MMTkUnloads::ClassesAndCode ||
        (_unloads == MMTkUnloads::AtRemark && !ScavengableNMethodsData(method).on_list());
    OopClosure* slots = is_reported ? _slots : &do_nothing_cl;
    if (SafepointSynchronize::is_at_safepoint()) {
      MarkingNMethodClosure once(slots, !NMethodToOopClosure::FixRelocations,
                                 /*keepalive_nmethods=*/true);
      once.do_nmethod(method);
    } else {
      // Code can be claimed only in a pause.
      method->oops_do(slots);
      method->mark_as_maybe_on_stack();
    }
  }
};

// The scope must begin before classes are unloaded, and the task after.
struct Unlinking : CHeapObj<mtGC> {
  CodeCache::UnlinkingScope scope;
  const bool any_class;
  CodeCacheUnloadingTask task;

  explicit Unlinking(BoolObjectClosure* is_reached)
      : scope(is_reached),
        any_class(SystemDictionary::do_unloading(nullptr)),
        task(ParallelGCThreads, any_class) {}
};

ClassUnloadingContext* context = nullptr;
Unlinking* unlinking = nullptr;

void begin_unloading(uint workers) {
  context = new ClassUnloadingContext(workers, /*unregister_nmethods_during_purge=*/false,
                                      /*lock_nmethod_free_separately=*/false);
}

void free_unlinked() {
  context->purge_nmethods();
  ScavengableNMethods::prune_unlinked_nmethods();
  context->free_nmethods();
}

void unload_unused() {
  begin_unloading(/*workers=*/1);
  {
    AlwaysTrueClosure all_are_roots;
    CodeCache::UnlinkingScope scope(&all_are_roots);
    CodeCache::do_unloading(/*unloading_occurred=*/false);
  }
  free_unlinked();
}

}  // namespace

void MMTkCodeCache::all_do(NMethodClosure* closure) { CodeCache::nmethods_do(closure); }

void MMTkCodeCache::young_do(NMethodClosure* closure) {
  struct Each : NMethodToOopClosure {
    NMethodClosure* const closure;
    explicit Each(NMethodClosure* closure)
        : NMethodToOopClosure(nullptr, !FixRelocations), closure(closure) {}
    void do_nmethod(nmethod* method) override { closure->do_nmethod(method); }
  } each(closure);
  ScavengableNMethods::nmethods_do(&each);
}

void MMTkCodeCache::prune_young() { ScavengableNMethods::prune_nmethods_not_into_young(); }

void MMTkCodeCache::scan_thread(Thread* thread, OopClosure* slots, MMTkUnloads unloads) {
  RunningCode running(slots, unloads);
  thread->oops_do(slots, unloads != MMTkUnloads::Nothing ? &running : nullptr);
}

void MMTkCodeCache::scan_stack_chunk(oopDesc* chunk, OopClosure* slots, MMTkUnloads unloads) {
  RunningCode running(slots, unloads);
  mmtk_scan_stack_chunk(chunk, slots, unloads != MMTkUnloads::Nothing ? &running : nullptr);
}

void MMTkCodeCache::begin_marking() {
  if (!CodeCache::is_gc_marking_cycle_active()) {
    CodeCache::on_gc_marking_cycle_start();
  }
}

bool MMTkCodeCache::unload_classes(BoolObjectClosure* is_reached) {
  // The trace is over, and unloading requires that its claims on code are dropped.
  nmethod::oops_do_marking_epilogue();
  begin_unloading(ParallelGCThreads);
  unlinking = new Unlinking(is_reached);
  return unlinking->any_class;
}

void MMTkCodeCache::unlink(uint share) {
  // It picks the list that the context adds to.
  mmtk_set_worker_id()(share);
  unlinking->task.work(share);
}

void MMTkCodeCache::end_unlinking() {
  delete unlinking;
  free_unlinked();
}

void MMTkCodeCache::end_marking(MMTkUnloads unloads) {
  if (unloads == MMTkUnloads::UnusedCode) {
    unload_unused();
  }
  delete context;
  CodeCache::on_gc_marking_cycle_finish();
  CodeCache::arm_all_nmethods();
}
